"""sinter-camera against OpenCV's chain of colour conversion, resize, border and normalization."""

import cv2
import numpy as np
from PIL import Image

from .runner import DEVIATION, MEAN, Runner, in_8_bit_steps, median_ms

HEIGHT, WIDTH, PITCH = 1080, 1920, 2048
SCALE, ZERO_POINT = 0.0187, -14


def camera_buffer(photo: Image.Image) -> np.ndarray:
    """NV12, with noise in the padding of each row."""
    planes = cv2.cvtColor(np.asarray(photo.convert("RGB").resize((WIDTH, HEIGHT))), cv2.COLOR_RGB2YUV_I420)
    buffer = np.random.default_rng(1).integers(0, 256, (HEIGHT * 3 // 2, PITCH), dtype=np.uint8)
    buffer[:HEIGHT, :WIDTH] = planes[:HEIGHT]
    buffer[HEIGHT:, :WIDTH] = planes[HEIGHT:].reshape(2, -1).T.reshape(HEIGHT // 2, WIDTH)
    return buffer


def opencv_chain(buffer: np.ndarray, out: np.ndarray) -> None:
    """Normalizes each plane by a table, which is quicker than cv2.dnn.blobFromImage and gives either type."""
    rgb = cv2.cvtColor(buffer[:, :WIDTH], cv2.COLOR_YUV2RGB_NV12)
    small = cv2.resize(rgb, (640, 360), interpolation=cv2.INTER_LINEAR)
    boxed = cv2.copyMakeBorder(small, 140, 140, 0, 0, cv2.BORDER_CONSTANT, value=(114, 114, 114))
    tables = (np.arange(256) / 255 - MEAN[:, None]) / DEVIATION[:, None]
    if out.dtype == np.int8:
        tables = np.clip(np.rint(tables / SCALE) + ZERO_POINT, -128, 127)
    bits = f"i{out.itemsize}"
    for plane, table, destination in zip(cv2.split(boxed), tables.astype(out.dtype), out[0], strict=True):
        cv2.LUT(plane, table.view(bits), dst=destination.view(bits))


def compare(runner: Runner) -> None:
    buffer = camera_buffer(Image.open(runner.photos[0]))
    np.save(runner.folder / "frame.npy", buffer)
    halves = np.zeros((1, 3, 640, 640), np.float16)
    codes = np.zeros((1, 3, 640, 640), np.int8)
    times = median_ms(lambda: opencv_chain(buffer, halves)), median_ms(lambda: opencv_chain(buffer, codes))
    print(f"OpenCV {cv2.__version__}, {cv2.getNumThreads()} threads: float16 {times[0]:.3f} ms, int8 {times[1]:.3f} ms")

    for device in runner.devices:
        printed = runner.run("sinter-camera", device, runner.folder / "frame.npy")
        print(printed, end="")
        runner.check(f"one kernel a frame on {device}", printed.count("; 1 kernel, 0 compilations, 0 allocations") == 2)
        # OpenCV rounds to bytes on the way, which Sinter does not.
        steps = in_8_bit_steps(runner.take("camera-float16.npy"))
        runner.check_close(f"float16 on {device}, in 8-bit steps", steps, in_8_bit_steps(halves), 1)
        runner.check_close(f"int8 on {device}, in codes", runner.take("camera-int8.npy"), codes, 1)

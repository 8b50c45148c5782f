"""sinter-two-stage, and the OpenCV pipeline that it is timed beside, against OpenCV's and torchvision's plain forms."""

import cv2
import numpy as np
import torch
from torchvision.ops import batched_nms, box_convert

from .runner import Runner, in_8_bit_steps

SCENES, SIDE, CROP_SIDE, MARGIN, SCALE = 3, 640, 112, 140, 3


def detections(output: torch.Tensor) -> dict[str, np.ndarray]:
    scores, classes = output[4:].max(0)
    best = scores.argsort(descending=True, stable=True)[:300]
    best = best[scores[best] > 0.25]
    boxes = box_convert(output[:4].T, "cxcywh", "xyxy")
    kept = best[batched_nms(boxes[best], scores[best], classes[best], 0.45)][:16]
    in_frame = ((boxes[kept].numpy() - np.float32([MARGIN, 0, MARGIN, 0])) * SCALE).round().clip(0, [1080, 1920] * 2)
    return {"boxes": in_frame, "scores": scores[kept].numpy(), "classes": classes[kept].numpy()}


def crop(rgb: np.ndarray, box: np.ndarray) -> np.ndarray:
    """In double, since cv2.resize does not read outside its box, and cv2.warpAffine rounds its positions."""
    fractions = (np.arange(CROP_SIDE) + 0.5) / CROP_SIDE
    x, y = (2 * (box[k] + fractions * (box[k + 2] - box[k])) / rgb.shape[1 - k] - 1 for k in (0, 1))
    grid = torch.from_numpy(np.stack(np.meshgrid(x, y), -1))
    image = torch.from_numpy(rgb).permute(2, 0, 1).double()
    sampled = torch.nn.functional.grid_sample(image[None], grid[None], padding_mode="border", align_corners=False)
    return sampled[0].numpy()


def check_scene(runner: Runner, what: str, prefix: str, crop_limit: float, crop_edge: int) -> None:
    rgb = cv2.cvtColor(runner.take(f"{prefix}frame.npy"), cv2.COLOR_YUV2RGB_NV12)
    upright = cv2.rotate(rgb, cv2.ROTATE_90_COUNTERCLOCKWISE)
    small = cv2.resize(upright, (SIDE - 2 * MARGIN, SIDE))
    boxed = cv2.copyMakeBorder(small, 0, 0, MARGIN, MARGIN, cv2.BORDER_CONSTANT, value=(114, 114, 114))
    runner.check_close(
        f"{what}: input, in 8-bit steps", runner.take(f"{prefix}input.npy") * 255, boxed.transpose(2, 0, 1), 1
    )

    expected = detections(torch.from_numpy(runner.take(f"{prefix}output.npy")))
    for name, values in expected.items():
        runner.check_close(f"{what}: {name} of {len(values)}", runner.take(f"{prefix}{name}.npy"), values, 0)
    inner = np.s_[..., crop_edge : CROP_SIDE - crop_edge, crop_edge : CROP_SIDE - crop_edge]
    crops = np.stack([crop(upright, box) for box in expected["boxes"]])
    actual = in_8_bit_steps(runner.take(f"{prefix}crops.npy"))
    runner.check_close(f"{what}: crops, in 8-bit steps", actual[inner], crops[inner], crop_limit)


def compare(runner: Runner) -> None:
    for device in runner.devices:
        printed = runner.run("sinter-two-stage", device, runner.photos[0])
        print(printed, end="")
        runner.check(f"nothing is compiled or allocated on {device}", "plans: 0 compilations, 0 allocations" in printed)
        for scene in range(SCENES):
            # OpenCV rounds the frame to bytes, which Sinter does not.
            check_scene(runner, f"scene {scene} on {device}", f"two-stage-{scene}-sinter-", crop_limit=1, crop_edge=0)
    for scene in range(SCENES):
        # Its resize has weights of 11 bits, rounds to bytes, and repeats the edge of a box that it enlarges.
        check_scene(runner, f"scene {scene} in OpenCV", f"two-stage-{scene}-opencv-", crop_limit=1, crop_edge=3)

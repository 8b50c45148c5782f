"""sinter-imagenet against torchvision's transforms, which resize with Pillow or with PyTorch."""

from functools import partial

import numpy as np
import torch
from PIL import Image
from torchvision.transforms import v2

from .runner import DEVIATION, MEAN, Runner, in_8_bit_steps, median_ms

TRANSFORM = v2.Compose(
    [
        v2.Resize(256, antialias=True),
        v2.CenterCrop(224),
        v2.ToImage(),
        v2.ToDtype(torch.float32, scale=True),
        v2.Normalize(MEAN.tolist(), DEVIATION.tolist()),
    ]
)


def as_bytes(network_input: np.ndarray) -> np.ndarray:
    """The bytes that were normalized, without float32's noise. A value that stands for no byte gives NaN, and fails."""
    steps = in_8_bit_steps(network_input)
    return np.where(np.abs(steps - np.rint(steps)) < 1e-3, np.rint(steps), np.nan)


def compare(runner: Runner) -> None:
    for photo in runner.photos:
        for device in runner.devices:
            print(f"{photo.name} {runner.run('sinter-imagenet', device, photo)}", end="")
            steps = as_bytes(runner.take("imagenet-input.npy"))
            # All start from the same decoded pixels, as JPEG decoders differ by more than one step.
            pixels = runner.take("imagenet-photo.npy")
            sources = {"Pillow": Image.fromarray(pixels), "torchvision": torch.from_numpy(pixels).permute(2, 0, 1)}
            for peer, source in sources.items():
                expected = as_bytes(TRANSFORM(source).numpy())
                runner.check_close(f"{photo.name} on {device} against {peer}, in 8-bit steps", steps, expected, 1)
        times = [f"{peer} {median_ms(partial(TRANSFORM, source)):.3f} ms" for peer, source in sources.items()]
        print(f"{photo.name} on the CPU: {', '.join(times)}")

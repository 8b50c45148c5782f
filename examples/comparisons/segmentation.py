"""sinter-segmentation against PyTorch's interpolate and argmax."""

import numpy as np
import torch
from PIL import Image

from .runner import Runner, median_ms

# The first 21 colours of PASCAL VOC.
PALETTE = torch.tensor(
    [[red, green, blue] for blue in (0, 128) for green in (0, 128) for red in (0, 128)]
    + [[red, green, blue] for blue in (0, 128) for green in (0, 128) for red in (64, 192)]
    + [[0, 64, 0], [128, 64, 0], [0, 192, 0], [128, 192, 0], [0, 64, 128]],
    dtype=torch.float32,
)


def upsampled(logits: torch.Tensor, photo: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.interpolate(logits[None], photo.shape[:2], mode="bilinear")[0]


def painted(labels: torch.Tensor, photo: torch.Tensor) -> np.ndarray:
    return ((photo + PALETTE[labels]) / 2).round().to(torch.uint8).numpy()


def compare(runner: Runner) -> None:
    image = Image.open(runner.photos[0]).convert("RGB").resize((1000, 750))
    image.save(runner.folder / "photo.png")
    photo = torch.from_numpy(np.array(image))
    logits = torch.randn(len(PALETTE), 47, 63, generator=torch.Generator().manual_seed(1))
    np.save(runner.folder / "logits.npy", logits.numpy())

    # max is several times quicker than argmax along this axis.
    time = median_ms(lambda: painted(upsampled(logits, photo).max(0).indices, photo))
    print(f"PyTorch on the CPU, {torch.get_num_threads()} threads: {time:.3f} ms")
    best = upsampled(logits.double(), photo).topk(2, dim=0)
    winner, runner_up = painted(best.indices[0], photo), painted(best.indices[1], photo)
    near_tie = (best.values[0] - best.values[1] < 1e-5).numpy()

    result = runner.folder / "segmentation.png"
    for device in runner.devices:
        print(
            runner.run("sinter-segmentation", device, runner.folder / "photo.png", runner.folder / "logits.npy"), end=""
        )
        actual = np.asarray(Image.open(result))
        result.unlink()
        right = (actual == winner).all(-1) | (near_tie & (actual == runner_up).all(-1))
        what = (
            f"on {device}: {(~right).sum()} of {right.size} pixels differ; {near_tie.sum()} near ties may go either way"
        )
        runner.check(what, bool(right.all()))

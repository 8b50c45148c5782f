"""sinter-detr against the model's own processor: each half alone, and then from the photo to the boxes."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
from detr import network
from PIL import Image, ImageOps
from transformers import AutoImageProcessor

from .runner import Runner, in_8_bit_steps

THRESHOLD = 0.5
# Inputs that differ by a step of a byte, as those of Pillow and torchvision do too, move what the network gives.
SCORE_LIMIT = 0.05
EDGE_LIMIT = 0.01  # Of the photo's longer side.

Detections = dict[str, np.ndarray]


class Processor:
    def __init__(self, name: str, photos: list[Path]) -> None:
        self.own = AutoImageProcessor.from_pretrained(name)
        self.images = [ImageOps.exif_transpose(Image.open(photo)).convert("RGB") for photo in photos]
        self.inputs = self.own(self.images, return_tensors="pt")

    def detections(self, outputs: object, threshold: float) -> list[Detections]:
        sizes = [(image.height, image.width) for image in self.images]
        found = self.own.post_process_object_detection(outputs, threshold=threshold, target_sizes=sizes)
        return [{name: values.numpy() for name, values in each.items()} for each in found]


def check_before(runner: Runner, device: str, processor: Processor, photos: list[Path]) -> None:
    print(runner.run("sinter-detr", device, "before", *photos), end="")
    pixels, mask = (np.load(runner.folder / f"detr-{name}.npy") for name in ("pixels", "mask"))
    steps = [np.rint(in_8_bit_steps(each)) for each in (pixels, processor.inputs["pixel_values"].numpy())]
    # Each of the two passes of the resize may round a half the other way, and few values lie on one.
    runner.check_close(f"input on {device}, in 8-bit steps", steps[0], steps[1], 2)
    share = float((steps[0] != steps[1]).mean()) if steps[0].shape == steps[1].shape else 1
    runner.check(f"input on {device}: {share:.2%} of the values differ, limit 2%", share <= 0.02)
    runner.check_close(f"mask on {device}", mask, processor.inputs["pixel_mask"].numpy(), 0)


def check_after(runner: Runner, device: str, processor: Processor, photos: list[Path]) -> list[Detections]:
    """Both start from the same output of the network."""
    print(runner.run("sinter-detr", device, "after", *photos), end="")
    logits, boxes = (torch.from_numpy(runner.take(f"detr-{name}.npy")) for name in ("logits", "boxes"))
    results = []
    for number, expected in enumerate(
        processor.detections(SimpleNamespace(logits=logits, pred_boxes=boxes), THRESHOLD)
    ):
        found = {name: runner.take(f"detr-{number}-{name}.npy") for name in expected}
        for name, limit in {"labels": 0, "scores": 1e-6, "boxes": 1e-3}.items():
            runner.check_close(f"{photos[number].name} on {device}: {name}", found[name], expected[name], limit)
        drawn = np.asarray(Image.open(runner.folder / f"detr-{number}.png"))
        is_drawn = bool((drawn != np.asarray(processor.images[number])).any())
        runner.check(
            f"{photos[number].name} on {device}: its PNG is drawn on if any is found",
            is_drawn == bool(found["labels"].size),
        )
        results.append(found)
    return results


def check_whole(runner: Runner, what: str, found: Detections, queries: Detections, longer_side: int) -> None:
    """`queries` has every query of the reference. One whose score is near the threshold may be found or not."""
    same_label = found["labels"][:, None] == queries["labels"]
    score_gaps = np.abs(found["scores"][:, None] - queries["scores"])
    edge_gaps = np.abs(found["boxes"][:, None] - queries["boxes"]).max(-1)
    agree = same_label & (score_gaps <= SCORE_LIMIT) & (edge_gaps <= EDGE_LIMIT * longer_side)
    is_clear = queries["scores"] > THRESHOLD + SCORE_LIMIT
    partners = np.arange(len(agree)), np.where(same_label, edge_gaps, np.inf).argmin(1)
    runner.check(
        f"{what}: {len(agree)} found, and {(queries['scores'] > THRESHOLD).sum()} by the processor; scores within "
        f"{score_gaps[partners].max(initial=0):.4f}, edges within {edge_gaps[partners].max(initial=0):.2f} pixels",
        bool(agree.any(1).all() and agree.any(0)[is_clear].all()),
    )


def compare(runner: Runner) -> None:
    model = network.load(runner.detector)
    # In pairs, so that one is padded.
    for first in range(0, len(runner.photos), 2):
        photos = runner.photos[first : first + 2]
        processor = Processor(runner.detector, photos)
        with torch.inference_mode():
            references = processor.detections(model(**processor.inputs), threshold=0)
        for device in runner.devices:
            check_before(runner, device, processor, photos)
            network.run(model, runner.folder)
            for number, found in enumerate(check_after(runner, device, processor, photos)):
                what = f"{photos[number].name} on {device}, from the photo"
                check_whole(runner, what, found, references[number], max(processor.images[number].size))

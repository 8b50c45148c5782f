#!/usr/bin/env python3
"""Runs DETR's network, and nothing else, on what `sinter-detr before` has written in the current folder."""

import argparse
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForObjectDetection

MODEL = "facebook/detr-resnet-50"


def load(name: str = MODEL) -> torch.nn.Module:
    model: torch.nn.Module = AutoModelForObjectDetection.from_pretrained(name).eval()
    return model


@torch.inference_mode()
def run(model: torch.nn.Module, folder: Path) -> None:
    pixels, mask = (torch.from_numpy(np.load(folder / f"detr-{name}.npy")) for name in ("pixels", "mask"))
    outputs = model(pixel_values=pixels, pixel_mask=mask)
    np.save(folder / "detr-logits.npy", outputs.logits.numpy())
    np.save(folder / "detr-boxes.npy", outputs.pred_boxes.numpy())
    names = [model.config.id2label[label] for label in range(model.config.num_labels)]
    (folder / "detr-classes.txt").write_bytes("".join(f"{name}\n" for name in names).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL, help="a local copy of the model, instead of Hugging Face's")
    arguments = parser.parse_args()
    if not Path("detr-pixels.npy").exists():
        parser.error("there is no detr-pixels.npy here; run `sinter-detr before PHOTO...` first")
    try:
        run(load(arguments.model), Path())
    except OSError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()

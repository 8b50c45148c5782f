#!/usr/bin/env python3
"""Runs the examples on each device, and compares their results with OpenCV, Pillow, torchvision and PyTorch."""

import argparse
import sys
import tempfile
from pathlib import Path

from comparisons import camera, detection, imagenet, lessons, photo_files, segmentation, sentence_search, two_stage
from comparisons.runner import ExampleFailed, Runner
from detr.network import MODEL as DETECTOR
from sentences.export import MODEL

COMPARISONS = {
    "lessons": lessons.compare,
    "photo_files": photo_files.compare,
    "camera": camera.compare,
    "imagenet": imagenet.compare,
    "segmentation": segmentation.compare,
    "sentences": sentence_search.compare,
    "detection": detection.compare,
    "two_stage": two_stage.compare,
}


def shipped_photos() -> list[Path]:
    from skimage import data

    names = ["astronaut.png", "chelsea.png", "coffee.png", "rocket.jpg", "retina.jpg", "camera.png"]
    return [Path(data.data_dir) / name for name in names]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="a build folder, or any folder that holds the examples' programs")
    parser.add_argument("--devices", nargs="+", default=["cpu", "opencl"], help="values of SINTER_DEVICE")
    parser.add_argument("--only", nargs="+", choices=COMPARISONS, default=list(COMPARISONS))
    parser.add_argument("--photos", nargs="+", type=Path, help="JPEG or PNG files, instead of scikit-image's")
    parser.add_argument("--model", default=MODEL, help="a local copy of the sentence model, instead of Hugging Face's")
    parser.add_argument("--detector", default=DETECTOR, help="the same for DETR")
    arguments = parser.parse_args()

    photos = [photo.resolve() for photo in arguments.photos or shipped_photos()]
    for photo in photos:
        if not photo.is_file():
            parser.error(f"there is no photo {photo}")
    programs = arguments.programs.resolve()
    if (programs / "build.ninja").exists():
        programs /= "examples"

    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(programs, Path(folder), arguments.devices, photos, arguments.model, arguments.detector)
        for name in arguments.only:
            print(f"\n== {name}", flush=True)
            try:
                COMPARISONS[name](runner)
            except ExampleFailed as error:
                runner.check(str(error), passed=False)
    print(f"\n{runner.passes} passed, {runner.failures} failed")
    return 1 if runner.failures else 0


if __name__ == "__main__":
    sys.exit(main())

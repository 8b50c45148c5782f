"""Times Pillow on the sweep's antialiased resizes, and adds its rows to the sweep's JSON file."""

import argparse
import functools
import random
import statistics
import time
import timeit
from pathlib import Path

from PIL import Image
from results import Results, comparison

SOURCE = (1920, 1080)
TARGET = (224, 224)
FILTERS = {"antialias_bilinear": Image.Resampling.BILINEAR, "antialias_bicubic": Image.Resampling.BICUBIC}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", type=Path, required=True, help="what sinter-sweep wrote")
    path = parser.parse_args().json
    results = Results.load(path)

    pixels = random.Random(1).randbytes(SOURCE[0] * SOURCE[1] * 3)
    image = Image.frombytes("RGB", SOURCE, pixels)
    lines = [line for line in results.lines() if line.workload in FILTERS]
    for line in lines:
        resize = functools.partial(image.resize, TARGET, FILTERS[line.workload])
        microseconds = 1e6 * statistics.median(timeit.repeat(resize, timer=time.process_time, repeat=15, number=1))
        results.put(
            {
                "workload": line.workload,
                "size": line.size,
                "contender": "pillow",
                "microseconds": microseconds,
                "bytes": len(pixels) + TARGET[0] * TARGET[1] * 3,
            }
        )
    if lines:
        results.save(path)
        print("\n" + comparison([line for line in results.lines() if line.workload in FILTERS]))


if __name__ == "__main__":
    main()

"""Runs the examples' programs, and keeps the score."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

MEAN = np.array([0.485, 0.456, 0.406])
DEVIATION = np.array([0.229, 0.224, 0.225])


class ExampleFailed(Exception):
    pass


@dataclass
class Runner:
    programs: Path
    folder: Path  # Where the programs run, and leave their results.
    devices: list[str]
    photos: list[Path]
    model: str
    detector: str
    passes: int = 0
    failures: int = 0

    def run(self, program: str, device: str, *arguments: str | Path) -> str:
        """Gives what the program printed."""
        try:
            result = subprocess.run(
                [self.programs / program, *arguments],
                cwd=self.folder,
                env=os.environ | {"SINTER_DEVICE": device},
                capture_output=True,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            raise ExampleFailed(f"cannot start {program}: {error}") from error
        if result.returncode != 0:
            raise ExampleFailed(f"{program} on {device} exited with {result.returncode}: {result.stderr.strip()}")
        return result.stdout

    def take(self, name: str) -> np.ndarray:
        """Loads a result and deletes it, so that it can never pass for the next run's."""
        result = np.load(self.folder / name)
        (self.folder / name).unlink()
        return result

    def check(self, what: str, passed: bool) -> None:
        print("PASS" if passed else "FAIL", what, flush=True)
        self.passes += passed
        self.failures += not passed

    def check_close(self, what: str, actual: np.ndarray, expected: np.ndarray, limit: float) -> None:
        if actual.shape != expected.shape:
            self.check(f"{what}: shape {actual.shape}, but {expected.shape} was expected", passed=False)
            return
        difference = float(np.abs(actual.astype(np.float64) - expected).max(initial=0))
        self.check(f"{what}: largest difference {difference:.3g}, limit {limit:g}", difference <= limit)


def in_8_bit_steps(network_input: np.ndarray) -> np.ndarray:
    """Undoes ImageNet's normalization of a [..., 3, H, W] array."""
    return (network_input * DEVIATION[:, None, None] + MEAN[:, None, None]) * 255


def median_ms(work: Callable[[], object]) -> float:
    """As the programs time themselves: after one call, the median over half a second of calls, and at least three."""
    work()
    times: list[float] = []
    while sum(times) < 0.5 or len(times) < 3:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000

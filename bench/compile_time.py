"""Times the compiler on a one-line relu(a + b) program, in each of Sinter's build modes and with Eigen Tensor."""

import argparse
import os
import platform
import resource
import shlex
import statistics
import subprocess
import sys
from pathlib import Path

from results import figure, markdown, matching

BENCH = Path(__file__).resolve().parent
FLAGS = ["-std=c++20", "-O2", "-fopenmp"] + (["-march=native"] if platform.machine() == "x86_64" else [])


def programs() -> dict[str, list[str]]:
    eigen = subprocess.run(["pkg-config", "--cflags", "eigen3"], capture_output=True, text=True, check=True).stdout
    sinter = [str(BENCH / "compile_time/sinter.cpp"), *(f"-I{BENCH.parent / name}" for name in ("include", "codegen"))]
    return {
        "eigen_tensor": [str(BENCH / "compile_time/eigen.cpp"), "-w", *shlex.split(eigen)],
        "sinter_no_opencl": [*sinter, "-DSINTER_NO_OPENCL"],
        "sinter_separate_compilation": [*sinter, "-DSINTER_SEPARATE_COMPILATION"],
        "sinter_header_only_opencl": [*sinter, "-DCL_TARGET_OPENCL_VERSION=120"],
    }


def user_seconds(command: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    subprocess.run(command, env=os.environ | {"CCACHE_DISABLE": "1"}, check=True)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--filter", help="whole names of programs or parts of names, with commas between")
    parser.add_argument("--batches", type=int, default=3, help="compilations behind each median (default 3)")
    parser.add_argument("--compiler", default=os.environ.get("CXX", "c++"))
    options = parser.parse_args()
    compiler = shlex.split(options.compiler)

    arguments = programs()
    times: dict[str, list[float]] = {name: [] for name in ["eigen_tensor", *matching(arguments, options.filter)]}
    for batch in range(options.batches):
        for name, series in times.items():
            print(f"[{batch + 1}/{options.batches}] {name}", file=sys.stderr, flush=True)
            series.append(user_seconds([*compiler, *FLAGS, *arguments[name], "-c", "-o", os.devnull]))

    medians = {name: statistics.median(series) for name, series in times.items()}
    body = [[f"`{name}`", figure(time), figure(time / medians["eigen_tensor"])] for name, time in medians.items()]
    print(markdown(["Program", "User CPU seconds", "Over Eigen Tensor's"], body))
    version = subprocess.run([*compiler, "--version"], capture_output=True, text=True, check=True).stdout
    print(f"\n{version.splitlines()[0]}, {' '.join(FLAGS)} -c")


if __name__ == "__main__":
    main()

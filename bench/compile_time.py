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
FLAGS = ["-std=c++20", "-O2", "-fopenmp"]
# By the heading of their column.
INSTRUCTION_SETS: dict[str, list[str]] = {"No `-march`": []}
if platform.machine() == "x86_64":
    INSTRUCTION_SETS["`-march=native`"] = ["-march=native"]


def programs() -> dict[str, list[str]]:
    eigen = subprocess.run(["pkg-config", "--cflags", "eigen3"], capture_output=True, text=True, check=True).stdout
    paths = [f"-I{BENCH.parent / name}" for name in ("include", "codegen")]
    sinter = [str(BENCH / "compile_time/sinter.cpp"), *paths]
    opencl = "-DCL_TARGET_OPENCL_VERSION=120"
    separate = "-DSINTER_SEPARATE_COMPILATION"
    return {
        "eigen_tensor": [str(BENCH / "compile_time/eigen.cpp"), "-w", *shlex.split(eigen)],
        "sinter_no_opencl": [*sinter, "-DSINTER_NO_OPENCL"],
        "sinter_separate_compilation": [*sinter, separate],
        "sinter_implementation": [str(BENCH.parent / "packaging/implementation.cpp"), *paths, separate, opencl],
        "sinter_header_only_opencl": [*sinter, opencl],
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
    names = dict.fromkeys(["eigen_tensor", *matching(arguments, options.filter)])
    times: dict[tuple[str, str], list[float]] = {(name, column): [] for name in names for column in INSTRUCTION_SETS}
    for batch in range(options.batches):
        for (name, column), series in times.items():
            flags = [*FLAGS, *INSTRUCTION_SETS[column]]
            print(f"[{batch + 1}/{options.batches}] {name} {' '.join(flags)}", file=sys.stderr, flush=True)
            series.append(user_seconds([*compiler, *flags, *arguments[name], "-c", "-o", os.devnull]))

    medians = {key: statistics.median(series) for key, series in times.items()}
    headings = ["Program"]
    body = [[f"`{name}`"] for name in names]
    for column in INSTRUCTION_SETS:
        headings += [f"{column}: user CPU seconds", "Over Eigen Tensor's"]
        for name, row in zip(names, body, strict=True):
            row += [figure(medians[name, column]), figure(medians[name, column] / medians["eigen_tensor", column])]
    print(markdown(headings, body))
    version = subprocess.run([*compiler, "--version"], capture_output=True, text=True, check=True).stdout
    print(f"\n{version.splitlines()[0]}, {' '.join(FLAGS)} -c")


if __name__ == "__main__":
    main()

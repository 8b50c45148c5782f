"""Counts the AArch64 instructions that Sinter executes for each output element, under qemu.

A count is exact and repeatable, but it is not a time. It is that of two calls less that of one, on one thread.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from results import figure, markdown, matching

BENCH = Path(__file__).resolve().parent
ROOT = BENCH.parent
SOURCES = [
    BENCH / "neon/main.cpp",
    BENCH / "harness/array.cpp",
    BENCH / "harness/detections.cpp",
    BENCH / "harness/problem.cpp",
    BENCH / "harness/reference.cpp",
    BENCH / "harness/scene.cpp",
    BENCH / "harness/selection_reference.cpp",
    BENCH / "harness/vision_reference.cpp",
    BENCH / "harness/wider_reference.cpp",
    ROOT / "packaging/implementation.cpp",
    BENCH / "vision/expressions.cpp",
    BENCH / "vision/selection.cpp",
]
FLAGS = ["-std=c++20", "-O2", "-fopenmp-simd", "-Wno-psabi", "-DSINTER_NO_OPENCL", "-DSINTER_SEPARATE_COMPILATION"]

NINJA_RULES = """\
rule compile
  command = {compiler} {flags} -MMD -MF $out.d -c $in -o $out
  description = Cross-compiling $in
  depfile = $out.d
  deps = gcc
rule link
  command = {compiler} -static $in -o $out
  description = Linking $out
"""


def cross_build(folder: Path, compiler: str, jobs: int) -> Path:
    includes = [f"-I{ROOT / name}" for name in ("include", "codegen", "bench")]
    lines = [NINJA_RULES.format(compiler=compiler, flags=shlex.join(FLAGS + includes))]
    lines += [f"build {source.stem}.o: compile {str(source).replace(' ', '$ ')}" for source in SOURCES]
    lines += [f"build sinter-count-rows: link {' '.join(source.stem + '.o' for source in SOURCES)}", ""]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "build.ninja").write_text("\n".join(lines), encoding="utf-8")
    if subprocess.run(["ninja", "-C", folder, f"-j{jobs}"], stdout=sys.stderr).returncode != 0:
        raise SystemExit("the cross build failed")
    return folder / "sinter-count-rows"


def emulator(sve_bits: int | None) -> list[str]:
    cpu = f"max,pauth=off,sve-default-vector-length={sve_bits // 8}" if sve_bits else "neoverse-n1"
    return ["qemu-aarch64", "-cpu", cpu]


def instructions(qemu: list[str], program: Path, row: str, calls: int) -> int:
    # qemu 9 removed -singlestep, and its replacement came in 8.1. Each version ignores the other's variable.
    environment = os.environ | {"QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1"}
    # qemu writes each line by itself, and a pipe would wake its reader for every one.
    with tempfile.NamedTemporaryFile() as log:
        command = [*qemu, "-d", "exec,nochain", "-D", log.name, str(program), row, str(calls)]
        subprocess.run(command, env=environment, check=True)
        return int(subprocess.check_output(["grep", "-c", "^Trace", log.name]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--filter", help="whole names of rows or parts of names, with commas between")
    parser.add_argument("--json", type=Path, help="also write the counts there")
    parser.add_argument("--build", type=Path, default=ROOT / "build-bench/neon-count", help="the folder to build in")
    parser.add_argument("--compiler", default="aarch64-linux-gnu-g++")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="compilers to run at once")
    parser.add_argument("--program", type=Path, help="count this build of neon/main.cpp, and build nothing")
    parser.add_argument("--sve", type=int, metavar="BITS", help="count on a processor with SVE registers this wide")
    options = parser.parse_args()
    qemu = emulator(options.sve)
    program = options.program or cross_build(options.build, options.compiler, options.jobs)

    listing = subprocess.run([*qemu, program], capture_output=True, text=True, check=True).stdout
    rows = {name: [float(value) for value in values] for name, *values in map(str.split, listing.splitlines())}
    names = matching(rows, options.filter)
    body, counts = [], []
    for index, name in enumerate(names, 1):
        print(f"[{index}/{len(names)}] {name}", file=sys.stderr, flush=True)
        if subprocess.run([*qemu, program, name, "check"]).returncode != 0:
            continue
        elements, peer, target = rows[name]
        count = (instructions(qemu, program, name, 2) - instructions(qemu, program, name, 1)) / elements
        verdict = "-" if not target else "met" if count <= target else "missed"
        figures = [f"{count:.2f}", f"{peer or '-'}", figure(peer / count or None), f"{target or '-'}"]
        body.append([f"`{name}`", *figures, verdict])
        counts.append({"workload": name, "contender": "sinter", "instructions_per_element": count})

    print("Instructions executed for each output element. They are counts, not times.\n")
    print(markdown(["Row", "Sinter", "Arm Compute Library 24.11", "Theirs / Sinter", "Target", ""], body))
    if options.json:
        options.json.write_text(json.dumps({"device": " ".join(qemu), "results": counts}, indent=1), encoding="utf-8")
    return 0 if len(body) == len(names) else 1


if __name__ == "__main__":
    sys.exit(main())

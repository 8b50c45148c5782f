"""Checks what gdb shows of the tensors in debugged.cpp.

Usage: gdb_printer.py PRINTER PROGRAM [opencl]
"""

import fnmatch
import shutil
import subprocess
import sys

SKIPPED = 77

# An expression, and what gdb must print for it. A * stands for any text.
CASES = [
    ("matrix", "Tensor<float> shape [2, 3], on cpu = {0.5, 1, 2, 3, 4, -5}"),
    ("reference", "Tensor<float> shape [2, 3], on cpu = {0.5, 1, 2, 3, 4, -5}"),
    ("turned", "View<const float> shape [3, 2], strides [-1, 3], on cpu = {2, -5, 1, 4, 0.5, 3}"),
    ("huge", "View<float> shape [1048576, 1048576], strides [0, 0], on cpu = {" + "0.5, " * 8 + "...}"),
    ("bytes", "Tensor<uint8_t> shape [2], on cpu = {65, 200}"),
    ("indices", "Tensor<int64_t> shape [], on cpu = {-1152921504606846977}"),
    ("truths", "Tensor<bool> shape [2], on cpu = {true, false}"),
    ("halves", "Tensor<float16> shape [1], on cpu = {1.5}"),
    ("brains", "Tensor<bfloat16> shape [1], on cpu = {-2.5}"),
    ("doubles", "Tensor<double> shape [2], on cpu = {0.1, 1e+300}"),
    ("empty", "Tensor<float> shape [3, 0], on cpu = {}"),
    ("unbound", "Tensor <no storage: default-constructed or moved from>"),
    ("moved", "Tensor <no storage: default-constructed or moved from>"),
    ("*to_nowhere", "Tensor <uninitialized or destroyed>"),
    ("*to_noise", "Tensor <uninitialized or destroyed>"),
    ("*to_zeros", "Tensor <uninitialized or destroyed>"),
]
ON_OPENCL = ("remote", "Tensor<float> shape [2], on opencl* = <in device memory; *>")


def gdb(program: str, commands: list[str]) -> str:
    arguments = ["gdb", "-nx", "-batch", *(word for command in commands for word in ("-ex", command)), program]
    return subprocess.run(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False).stdout


def main() -> int:
    printer, program, *devices = sys.argv[1:]
    if shutil.which("gdb") is None:
        print("skipped: gdb is not installed")
        return SKIPPED
    cases = CASES + [ON_OPENCL] * ("opencl" in devices)
    prints = [f"print {expression}" for expression, _ in cases]
    output = gdb(program, [f"source {printer}", "break stop_here", "run", "up", *prints])
    if "Breakpoint 1," not in output and "ptrace" in output:
        print(f"skipped: gdb may not trace a program here\n{output}")
        return SKIPPED

    shown = [line.partition(" = ")[2] for line in output.splitlines() if line.startswith("$")]
    faults = [
        f"{expression}: expected {expected}"
        for (expression, expected), actual in zip(cases, shown, strict=False)
        if not fnmatch.fnmatchcase(actual, expected.replace("[", "[[]"))
    ]
    if faults or len(shown) != len(cases):
        print("\n".join([*faults, output]))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""Builds and runs one benchmark. Usage: ./dev bench [MODE] [OPTION...]

With no mode, times the workloads beside the peers and a plain copy. On a GPU, PyTorch and JAX join if they are
installed, and on the CPU PyTorch joins the wider suite and the selection rows. The modes are below; the last two have
their own --help.
  --sweep         awkward shapes, views and types, each beside the nearest convenient one
  --sharing       the CPU's threads beside one thread: on an idle machine, a busy one, and at 30 frames a second
  --statements    a plain statement beside a Plan, spelled-out normalizations beside the built-in ones, and chains of
                  Lazy beside their written-out forms
  --chains        random chains of views, resizes, windows and reductions, each beside the same with an eval in it
  --neon-count    AArch64 instructions for each output element, under qemu
  --compile-time  the time to compile a one-line program, beside Eigen Tensor's

Options for the workloads, the sweep, --sharing, --statements and --chains:
  --device D      cpu, opencl[:NAME] or gles[:NAME] (default: SINTER_DEVICE, else a GPU, else the CPU)
  --suite NAMES   of the workloads: core (the first fourteen), wider, vision, or selection (vision's last rows alone);
                  the default is all
  --filter NAMES  what to run: whole names or parts of names, with commas between
  --only NAMES    the contenders to run, such as sinter,copy
  --size SIZES    gpu, large or l2 (default: those that suit the device)
  --threads N     CPU threads (default 1, or for --sharing as many as Sinter would take)
  --batches N     timed batches behind each median (default 7)
  --json FILE     also write the results there; results.py prints it as Markdown, and chart.py draws it

Options for --chains:
  --seed N        what they are drawn from (default 1)
  --cases N       how many (default 40)
  --first N       the case to start from (default 1)
  --explain N     run that case alone, and print its kernels: fused, and at its best cut
"""

import argparse
import importlib.util
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from results import Results

BENCH = Path(__file__).resolve().parent
MODE_PROGRAMS = {"--sharing": "sinter-threads", "--statements": "sinter-statements", "--chains": "sinter-chains"}
SELECTION_PREFIXES = ("histogram", "integral", "top_", "sort_", "detector_")


def built(build: Path, program: str) -> Path:
    if subprocess.run(["meson", "compile", "-C", build, program], stdout=sys.stderr).returncode != 0:
        raise SystemExit(f"{program} did not build")
    return build / "bench" / program


def script(name: str, *arguments: str | Path) -> int:
    return subprocess.run([sys.executable, BENCH / name, *arguments]).returncode


def installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def default_device(build: Path) -> str:
    if named := os.environ.get("SINTER_DEVICE"):
        return named
    return subprocess.check_output([built(build, "sinter-default-device")], text=True).strip()


def add_python_peers(options: argparse.Namespace, device: str, path: Path) -> int:
    """Runs the script, if any, whose peers belong beside the results in `path`."""
    results = Results.load(path)
    names = [line.workload for line in results.lines()]
    wider = [line.workload for line in results.lines() if line.suite == "wider"]
    on_cpu = [] if options.sweep else wider + [name for name in names if name.startswith(SELECTION_PREFIXES)]
    if options.sweep and any(name.startswith("antialias") for name in names):
        if installed("PIL"):
            return script("pillow_peer.py", "--json", path)
        print("Install Pillow to see it beside the antialiased resizes.")
    elif not options.sweep and any(line.size == "gpu" for line in results.lines()):
        if installed("torch") and "NVIDIA" in results.device:
            only = [] if installed("jax") else ["--only", "torch"]
            return script("gpu_peers.py", "--json", path, "--filter", ",".join(dict.fromkeys(names)), *only)
        print("On an NVIDIA GPU, install PyTorch and JAX to see them in the table.")
    elif device == "cpu" and on_cpu:
        if installed("torch"):
            where = ["--device", "cpu", "--size", "large", "--threads", options.threads or "1"]
            return script("gpu_peers.py", "--json", path, "--filter", ",".join(on_cpu), *where)
        print("Install PyTorch and torchvision to see them beside the wider suite and the selection rows.")
    return 0


def program_for(device: str, options: argparse.Namespace) -> str:
    if options.sweep:
        return "sinter-sweep"
    program = "sinter-bench" if device == "cpu" else "sinter-bench-opencl"
    return f"{program}-{options.suite}" if options.suite in ("wider", "vision", "selection") else program


def time_on_device(build: Path, options: argparse.Namespace, rest: Sequence[str]) -> int:
    device = options.device or default_device(build)
    program = program_for(device, options)
    suites = ["--suite", options.suite] if options.suite else []
    only = ["--only", options.only] if options.only else []
    threads = ["--threads", options.threads] if options.threads else []
    with tempfile.TemporaryDirectory() as folder:
        path = options.json or Path(folder) / "results.json"
        arguments = ["--device", device, "--json", path, *suites, *only, *threads, *rest]
        status = subprocess.run([built(build, program), *arguments]).returncode
        # Status 1 means that a contender failed and the others were timed.
        if status in (0, 1) and not only:
            status |= add_python_peers(options, device, path)
    return status


def main() -> int:
    build, *arguments = sys.argv[1:]
    if "--neon-count" in arguments:
        arguments.remove("--neon-count")
        return script("neon_count.py", "--build", Path(build) / "neon-count", *arguments)
    if "--compile-time" in arguments:
        arguments.remove("--compile-time")
        return script("compile_time.py", *arguments)
    if "--help" in arguments or "-h" in arguments:
        print(__doc__, end="")
        return 0

    for mode, program in MODE_PROGRAMS.items():
        if mode in arguments:
            arguments.remove(mode)
            return subprocess.run([built(Path(build), program), *arguments]).returncode

    parser = argparse.ArgumentParser(prog="./dev bench", add_help=False)
    parser.add_argument("--sweep", action="store_true")
    parser.add_argument("--device")
    parser.add_argument("--suite")
    parser.add_argument("--only")
    parser.add_argument("--threads")
    parser.add_argument("--json", type=Path)
    return time_on_device(Path(build), *parser.parse_known_args(arguments))


if __name__ == "__main__":
    sys.exit(main())

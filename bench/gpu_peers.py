"""Times PyTorch eager, torch.compile and XLA on the workloads, and adds their rows to sinter-bench-opencl's JSON file.

Each result is checked against float64 first. A time is the median of 7 batches of 20 calls and a wait, with the
contenders taking turns. A contender that is missing or fails is reported, and costs only its own rows. XLA has
only the core suite. Most of the time goes into torch.compile, which `--only torch_eager` leaves out.

With `--suite wider,selection --device cpu --size large` it adds PyTorch on the CPU to sinter-bench's file instead.
"""

import argparse
import ctypes
import functools
import os
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from results import Results, matching, tables
from torch_selection import SELECTION_WORKLOADS
from torch_vision import VISION_WORKLOADS
from torch_wider import WIDER_WORKLOADS
from torch_workloads import WORKLOADS, Workload

BATCHES = 7
GPU_CALLS_PER_BATCH = 20
BATCH_MICROSECONDS = 2000
SUITES = {
    "core": WORKLOADS,
    "wider": WIDER_WORKLOADS,
    "vision": VISION_WORKLOADS | SELECTION_WORKLOADS,
    "selection": SELECTION_WORKLOADS,
}

# JAX would otherwise take most of the card's memory for itself.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@dataclass
class Run:
    call: Callable[[], Any]
    wait: Callable[[Any], object]
    to_torch: Callable[[Any], torch.Tensor] = lambda result: result


def wait_for_torch(result: object) -> None:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()


def eager_runs(workload: Workload, inputs: Sequence[torch.Tensor]) -> list[Run]:
    return [Run(functools.partial(form, *inputs), wait_for_torch) for form in (workload.formula, *workload.eager_forms)]


def compiled_runs(workload: Workload, inputs: Sequence[torch.Tensor]) -> list[Run]:
    # Otherwise each call would first test the guards of the shapes that a shared formula was compiled for before.
    torch.compiler.reset()
    others = [torch.compile(form, fullgraph=True, dynamic=False) for form in workload.compiled_forms]
    return [Run(functools.partial(form, *inputs), wait_for_torch) for form in (workload.compiled(), *others)]


def xla_runs(workload: Workload, inputs: Sequence[torch.Tensor]) -> list[Run]:
    import jax
    from jax_workloads import FORMULAS

    arrays = [jax.numpy.from_dlpack(tensor) for tensor in inputs]
    compiled = jax.jit(FORMULAS[workload.formula.__name__])
    return [Run(functools.partial(compiled, *arrays), lambda result: result.block_until_ready(), torch.from_dlpack)]


CONTENDERS = {"torch_eager": eager_runs, "torch_compile": compiled_runs, "xla": xla_runs}


@dataclass
class Method:
    """As in harness/timing.hpp."""

    clock: Callable[[], float] = time.perf_counter
    # If None, as many as fill two milliseconds.
    calls_per_batch: int | None = GPU_CALLS_PER_BATCH

    def time_batch(self, run: Run, calls: int) -> float:
        start = self.clock()
        for _ in range(calls - 1):
            run.call()
        run.wait(run.call())
        return (self.clock() - start) / calls * 1e6

    def calibrate(self, run: Run) -> int:
        """The calls in a batch. Doubles as the warm-up."""
        calls = self.calls_per_batch or 1
        while self.time_batch(run, calls) * calls < BATCH_MICROSECONDS and not self.calls_per_batch:
            calls *= 2
        return calls

    def median_microseconds(self, runs: Sequence[Run]) -> list[float]:
        counts = [self.calibrate(run) for run in runs]
        times: list[list[float]] = [[] for _ in runs]
        for _ in range(BATCHES):
            for run, calls, series in zip(runs, counts, times, strict=True):
                self.time_batch(run, 1)
                series.append(self.time_batch(run, calls))
        return [statistics.median(series) for series in times]


def set_up_cpu(threads: int) -> Method:
    """As sinter-bench does, which also keeps freed memory so that no call is timed taking page faults."""
    torch.set_num_threads(threads)
    trim_threshold, most_mappings = -1, -4  # glibc's M_TRIM_THRESHOLD and M_MMAP_MAX
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(most_mappings, 0)
    mallopt(trim_threshold, -1)
    return Method(time.process_time if threads == 1 else time.perf_counter, calls_per_batch=None)


def report_failure(what: str, error: Exception) -> None:
    print(f"FAILED {what}: {type(error).__name__}: {str(error)[:1000]}", file=sys.stderr, flush=True)


def compete(name: str, contenders: Sequence[str], size: str, device: str, method: Method, results: Results) -> bool:
    """Adds one workload's rows to `results`. False if a contender failed."""
    suite = next(suite for suite, workloads in SUITES.items() if name in workloads)
    workload = SUITES[suite][name]
    takes_part = {"torch_eager": True, "torch_compile": workload.compiles, "xla": suite == "core"}
    contenders = [contender for contender in contenders if takes_part[contender]]
    inputs = workload.inputs(size, device)
    expected = workload.expected(inputs)
    wait_for_torch(expected)
    moved = sum(tensor.nbytes for tensor in inputs) + workload.result_bytes(expected)

    entered: list[tuple[str, Run]] = []
    for contender in contenders:
        try:
            runs = CONTENDERS[contender](workload, workload.set_up(*inputs))
            for run in runs:
                result = run.call()
                run.wait(result)
                workload.check(run.to_torch(result), expected, inputs)
            entered += [(contender, run) for run in runs]
        except Exception as error:
            report_failure(f"{name}, {contender}", error)

    best: dict[str, float] = {}
    times = method.median_microseconds([run for _, run in entered])
    for (contender, _), microseconds in zip(entered, times, strict=True):
        best[contender] = min(microseconds, best.get(contender, microseconds))
    for contender, microseconds in best.items():
        row = {"workload": name, "size": size, "contender": contender, "microseconds": microseconds, "bytes": moved}
        results.put(row if suite == "core" else row | {"suite": suite})
    return len(best) == len(contenders)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", type=Path, help="the file to add to; it is made if it is missing")
    parser.add_argument("--suite", help="some of " + ",".join(SUITES))
    parser.add_argument("--filter", help="whole names of workloads or parts of names, with commas between")
    parser.add_argument("--only", help="some of " + ",".join(CONTENDERS))
    parser.add_argument("--device", default="cuda", help="PyTorch's name for it (default: cuda)")
    parser.add_argument(
        "--size",
        choices=["gpu", "large", "tiny"],
        default="gpu",
        help="large is a CPU's, for the wider suite and the selection rows; tiny is for trying out",
    )
    parser.add_argument("--threads", type=int, default=1, help="on the CPU (default: 1)")
    options = parser.parse_args()
    known = dict.fromkeys(name for suite in matching(SUITES, options.suite) for name in SUITES[suite])
    names = matching(known, options.filter)
    if options.size == "large" and not (WIDER_WORKLOADS | SELECTION_WORKLOADS).keys() >= set(names):
        raise SystemExit("--size: only some suites have large here; pass --suite wider,selection")
    contenders = matching(CONTENDERS, options.only)
    if options.device.startswith("cuda") and not torch.cuda.is_available():
        raise SystemExit("PyTorch finds no CUDA device")

    device_name = torch.cuda.get_device_name(options.device) if options.device.startswith("cuda") else options.device
    results = Results.load(options.json) if options.json and options.json.exists() else Results(device_name, [])
    method = set_up_cpu(options.threads) if options.device == "cpu" else Method()
    torch.set_grad_enabled(False)
    torch.manual_seed(1)
    start = time.perf_counter()
    all_right = True
    for index, name in enumerate(names, 1):
        print(f"[{index}/{len(names)}] {name} ({time.perf_counter() - start:.0f} s)", file=sys.stderr, flush=True)
        try:
            all_right &= compete(name, contenders, options.size, options.device, method, results)
        except Exception as error:
            report_failure(name, error)
            all_right = False
        if options.json:
            results.save(options.json)
    print(tables(results))
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())

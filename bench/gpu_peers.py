"""Times PyTorch eager, torch.compile and XLA on the workloads, and adds their rows to sinter-bench-opencl's JSON file.

Each result is checked against float64 first. A time is the median of 7 batches of 20 calls and a wait, with the
contenders taking turns. A contender that is missing or fails is reported, and costs only its own rows. XLA has
only the core suite. Most of the time goes into torch.compile, which `--only torch_eager` leaves out.
"""

import argparse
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
from torch_vision import VISION_WORKLOADS
from torch_workloads import WORKLOADS, Workload

BATCHES = 7
CALLS_PER_BATCH = 20
SUITES = {"core": WORKLOADS, "vision": VISION_WORKLOADS}

# JAX would otherwise take most of the card's memory for itself.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@dataclass
class Run:
    call: Callable[[], Any]
    wait: Callable[[Any], object]
    to_torch: Callable[[Any], torch.Tensor] = lambda result: result


def wait_for_torch(result: torch.Tensor) -> None:
    if result.is_cuda:
        torch.cuda.synchronize()


def eager_runs(workload: Workload, inputs: Sequence[torch.Tensor]) -> list[Run]:
    return [Run(functools.partial(form, *inputs), wait_for_torch) for form in (workload.formula, *workload.eager_forms)]


def compiled_runs(workload: Workload, inputs: Sequence[torch.Tensor]) -> list[Run]:
    # Otherwise each call would first test the guards of the shapes that a shared formula was compiled for before.
    torch.compiler.reset()
    compiled = torch.compile(workload.formula, fullgraph=True, dynamic=False)
    return [Run(functools.partial(compiled, *inputs), wait_for_torch)]


def xla_runs(workload: Workload, inputs: Sequence[torch.Tensor]) -> list[Run]:
    import jax
    from jax_workloads import FORMULAS

    arrays = [jax.numpy.from_dlpack(tensor) for tensor in inputs]
    compiled = jax.jit(FORMULAS[workload.formula.__name__])
    return [Run(functools.partial(compiled, *arrays), lambda result: result.block_until_ready(), torch.from_dlpack)]


CONTENDERS = {"torch_eager": eager_runs, "torch_compile": compiled_runs, "xla": xla_runs}


def check(run: Run, expected: torch.Tensor, dtype: torch.dtype, slack: float) -> None:
    """The tolerances are those of harness/reference.hpp."""
    result = run.call()
    run.wait(result)
    actual = run.to_torch(result)
    if actual.dtype != dtype or not actual.is_contiguous():
        raise ValueError(f"the result is {actual.dtype} with strides {actual.stride()}, not dense {dtype}")
    relative = 0 if dtype == torch.uint8 else 1e-3 if dtype == torch.float16 else 1e-4
    absolute = 0.501 if dtype == torch.uint8 else relative * expected.square().mean().sqrt().item()
    torch.testing.assert_close(actual.double(), expected, rtol=relative, atol=absolute + slack)


def time_batch(run: Run, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls - 1):
        run.call()
    run.wait(run.call())
    return (time.perf_counter() - start) / calls * 1e6


def median_microseconds(runs: Sequence[Run]) -> list[float]:
    for run in runs:
        time_batch(run, CALLS_PER_BATCH)
    times: list[list[float]] = [[] for _ in runs]
    for _ in range(BATCHES):
        for run, series in zip(runs, times, strict=True):
            time_batch(run, 1)
            series.append(time_batch(run, CALLS_PER_BATCH))
    return [statistics.median(series) for series in times]


def report_failure(what: str, error: Exception) -> None:
    print(f"FAILED {what}: {type(error).__name__}: {str(error)[:1000]}", file=sys.stderr, flush=True)


def compete(name: str, contenders: Sequence[str], size: str, device: str, results: Results) -> bool:
    """Adds one workload's rows to `results`. False if a contender failed."""
    suite = next(suite for suite, workloads in SUITES.items() if name in workloads)
    workload = SUITES[suite][name]
    contenders = [contender for contender in contenders if contender != "xla" or suite == "core"]
    inputs = workload.inputs(size, device)
    expected = workload.formula(*workload.set_up(*(tensor.double() for tensor in inputs)))
    wait_for_torch(expected)
    dtype = workload.result_type()
    moved = sum(tensor.nbytes for tensor in inputs) + expected.numel() * dtype.itemsize

    entered: list[tuple[str, Run]] = []
    for contender in contenders:
        try:
            runs = CONTENDERS[contender](workload, workload.set_up(*inputs))
            for run in runs:
                check(run, expected, dtype, workload.slack(inputs))
            entered += [(contender, run) for run in runs]
        except Exception as error:
            report_failure(f"{name}, {contender}", error)

    best: dict[str, float] = {}
    for (contender, _), microseconds in zip(entered, median_microseconds([run for _, run in entered]), strict=True):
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
    parser.add_argument("--size", choices=["gpu", "tiny"], default="gpu", help="tiny is for trying the script out")
    options = parser.parse_args()
    names = matching((name for suite in matching(SUITES, options.suite) for name in SUITES[suite]), options.filter)
    contenders = matching(CONTENDERS, options.only)
    if options.device.startswith("cuda") and not torch.cuda.is_available():
        raise SystemExit("PyTorch finds no CUDA device")

    device_name = torch.cuda.get_device_name(options.device) if options.device.startswith("cuda") else options.device
    results = Results.load(options.json) if options.json and options.json.exists() else Results(device_name, [])
    torch.set_grad_enabled(False)
    torch.manual_seed(1)
    start = time.perf_counter()
    all_right = True
    for index, name in enumerate(names, 1):
        print(f"[{index}/{len(names)}] {name} ({time.perf_counter() - start:.0f} s)", file=sys.stderr, flush=True)
        try:
            all_right &= compete(name, contenders, options.size, options.device, results)
        except Exception as error:
            report_failure(name, error)
            all_right = False
        if options.json:
            results.save(options.json)
    print(tables(results))
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())

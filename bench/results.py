"""Reads, extends and tabulates the benchmarks' JSON files.

As a program, prints each file's tables in Markdown: results.py FILE...
"""

import argparse
import json
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Row = dict[str, Any]

LABELS = {
    "sinter": "Sinter",
    "copy": "Copy",
    "sinter_unfused": "Sinter, unfused",
    "compute_clblast": "Boost.Compute + CLBlast",
    "torch_eager": "PyTorch eager",
    "torch_compile": "torch.compile",
    "xla": "XLA",
    "eigen_tensor": "Eigen Tensor",
    "eigen_rows": "Eigen row loop",
    "onednn": "oneDNN",
    "xnnpack": "XNNPACK",
    "opencv": "OpenCV",
    "pillow": "Pillow",
    "std": "C++ library",
    "by_hand": "Loop by hand",
}


def label(contender: str) -> str:
    return LABELS.get(contender, contender)


def suite_of(row: Row) -> str:
    """`core` is the first fourteen workloads, from which the headline figures come."""
    return row.get("suite", "core")


@dataclass
class Line:
    """One workload at one size, with each contender's microseconds."""

    workload: str
    size: str
    times: dict[str, float] = field(default_factory=dict)
    suite: str = "core"
    kernels: int | None = None

    def best_peer(self) -> str | None:
        peers = [name for name in self.times if name != "copy" and not name.startswith("sinter")]
        return min(peers, key=self.times.__getitem__, default=None)

    def ratio(self, over: str | None, under: str) -> float | None:
        return self.times[over] / self.times[under] if over in self.times and under in self.times else None

    def speedup(self) -> float | None:
        return self.ratio(self.best_peer(), "sinter")


@dataclass
class Results:
    device: str
    rows: list[Row]

    @staticmethod
    def load(path: Path) -> "Results":
        content = json.loads(path.read_text(encoding="utf-8"))
        return Results(content["device"], content["results"])

    def save(self, path: Path) -> None:
        path.write_text(json.dumps({"device": self.device, "results": self.rows}, indent=1) + "\n", encoding="utf-8")

    def put(self, row: Row) -> None:
        """Adds a row, in place of any earlier one for the same workload, size and contender."""
        same = [other for other in self.rows if (other["workload"], other["size"]) == (row["workload"], row["size"])]
        for other in same:
            if other["bytes"] != row["bytes"]:
                raise ValueError(f"it moves {row['bytes']} bytes, but {other['contender']} moved {other['bytes']}")
        self.rows = [other for other in self.rows if other not in same or other["contender"] != row["contender"]]
        self.rows.append(row)

    def lines(self) -> list[Line]:
        lines: dict[tuple[str, str], Line] = {}
        for row in self.rows:
            key = row["workload"], row["size"]
            line = lines.setdefault(key, Line(*key, suite=suite_of(row)))
            line.times[row["contender"]] = row["microseconds"]
            if "kernels" in row:
                line.kernels = int(row["kernels"])
        return list(lines.values())


def matching(names: Iterable[str], filters: str | None) -> list[str]:
    """The names that --filter picks. A whole name picks itself alone; any other text, the names that contain it."""
    known = list(names)
    picked: set[str] = set()
    for text in (filters or "").split(","):
        found = [text] if text in known else [name for name in known if text in name]
        if not found:
            raise SystemExit(f"--filter: '{text}' matches none of: {' '.join(known)}")
        picked.update(found)
    return [name for name in known if name in picked]


def figure(value: float | None) -> str:
    if value is None:
        return "-"
    decimals = 0 if value >= 100 or value == 0 else 1 if value >= 10 else 2 if value >= 0.1 else 4
    return f"{value:.{decimals}f}"


def markdown(heading: Sequence[str], body: Sequence[Sequence[str]]) -> str:
    """A table whose columns line up in a terminal too."""
    widths = [max(3, *map(len, column)) for column in zip(heading, *body, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]

    def joined(cells: Sequence[str]) -> str:
        padded = [cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:])]
        return "| " + " | ".join(padded) + " |"

    return "\n".join(map(joined, [heading, rule, *body]))


def speedups(lines: Iterable[Line]) -> dict[tuple[str, str], float]:
    """Best peer over Sinter, by workload and size, in the core suite. `small` measures overhead, and is left out."""
    counted = [line for line in lines if line.suite == "core" and line.workload != "small"]
    return {(line.workload, line.size): gain for line in counted if (gain := line.speedup())}


def comparison(lines: Sequence[Line]) -> str:
    contenders = list(dict.fromkeys(name for line in lines for name in line.times))
    heading = ["Workload", "Size", *map(label, contenders), "Sinter / copy", "Best peer / Sinter"]
    body = [
        [f"`{line.workload}`", line.size]
        + [figure(line.times.get(name)) for name in contenders]
        + [figure(line.ratio("sinter", "copy")), figure(line.speedup())]
        for line in lines
    ]
    text = "Microseconds a call.\n\n" + markdown(heading, body)
    if gains := speedups(lines):
        worst = min(gains, key=gains.__getitem__)
        text += (
            f"\n\nBest peer / Sinter over {len(gains)} rows, leaving out `small`: geometric mean "
            f"{statistics.geometric_mean(gains.values()):.2f}, worst {gains[worst]:.2f} (`{worst[0]}`, {worst[1]})."
        )
    return text


def beside_best_peer(lines: Sequence[Line]) -> str:
    """Peers are few on each row, so only the best is shown. Ratios are of times, as the suite's targets are."""
    heading = ["Workload", "Sinter", "Copy", "Best peer", "Its time", "Sinter / copy", "Sinter / peer", "Kernels"]
    body = []
    for line in lines:
        peer = line.best_peer() or "-"
        times = [figure(line.times.get("sinter")), figure(line.times.get("copy"))]
        ratios = [figure(line.ratio("sinter", other)) for other in ("copy", peer)]
        kernels = str(line.kernels or "-")
        body.append([f"`{line.workload}`", *times, label(peer), figure(line.times.get(peer)), *ratios, kernels])
    title = f"The {lines[0].suite} suite at size `{lines[0].size}`, in microseconds a call."
    return f"{title}\n\n{markdown(heading, body)}"


def first_calls(rows: Sequence[Row]) -> str:
    heading = ["Workload", "First call, ms", "With the disk cache, ms", "Extra memory, %"]
    body = [
        [
            f"`{row['workload']}`",
            figure(row["first_call_microseconds"] / 1000),
            figure(row["cached_first_call_microseconds"] / 1000),
            figure(100 * row["extra_bytes"] / row["bytes"]),
        ]
        for row in rows
    ]
    return markdown(heading, body)


def sweep(rows: Sequence[Row]) -> str:
    heading = ["Case", "Size", "Microseconds", "GB/s", "Baseline", "Time per byte / baseline's", "Limit"]
    body = [
        [
            f"`{row['workload']}`" + ("" if row["contender"] == "sinter" else f", {label(row['contender'])}"),
            row["size"],
            figure(row["microseconds"]),
            figure(row["bytes"] / row["microseconds"] / 1000),
            f"`{row['baseline']}`" if "baseline" in row else "-",
            figure(row.get("ratio")),
            figure(row.get("limit")),
        ]
        for row in rows
    ]
    return markdown(heading, body)


def suite_tables(results: Results, suite: str) -> list[str]:
    rows = [row for row in results.rows if suite_of(row) == suite]
    lines = [line for line in results.lines() if line.suite == suite]
    if suite != "core":
        sizes = dict.fromkeys(line.size for line in lines)
        parts = [beside_best_peer([line for line in lines if line.size == size]) for size in sizes]
    else:
        parts = [sweep(rows) if any("baseline" in row for row in rows) else comparison(lines)]
    if measured := [row for row in rows if "first_call_microseconds" in row]:
        parts.append(first_calls(measured))
    return parts


def tables(results: Results) -> str:
    suites = dict.fromkeys(map(suite_of, results.rows))
    parts = [part for suite in suites for part in suite_tables(results, suite)]
    return "\n\n".join([f"Device: {results.device}.", *parts])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    print("\n\n".join(tables(Results.load(path)) for path in parser.parse_args().files))

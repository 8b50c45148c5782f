"""Draws Sinter's speed over the best peer's, with a panel for each size in each JSON file. Needs Matplotlib."""

import argparse
import statistics
from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from results import Line, Results, label, speedups

INK = "#24292f"
MUTED = "#6e7781"
WIN = "#c8501e"
LOSS = "#8c959f"
SIZES = {"gpu": "Large tensors", "large": "Large tensors", "l2": "Data in L2"}

# Text stays text, and the same results give the same file.
matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "sinter", "font.size": 9, "text.color": INK})
matplotlib.rcParams["font.sans-serif"] = ["DejaVu Sans", "Verdana"]


def draw_panel(axes: Axes, title: str, lines: Sequence[Line], workloads: Sequence[str]) -> None:
    gains = speedups(lines)
    for line in lines:
        if gain := gains.get((line.workload, line.size)):
            row = workloads.index(line.workload)
            axes.barh(row, gain, height=0.66, color=WIN if gain >= 1 else LOSS)
            at = max(gain, 1), row
            value = axes.annotate(f"{gain:.2f}×", at, (4, 0), textcoords="offset points", va="center")
            peer = label(line.best_peer() or "")
            axes.annotate(peer, (1, 0.5), (4, 0), value, "offset points", va="center", color=MUTED, size=8)

    axes.axvline(1, color=INK, linewidth=0.8)
    axes.set_xticks([1], ["best peer"])
    axes.set_yticks(range(len(workloads)), workloads)
    axes.set_ylim(len(workloads) - 0.4, -0.6)
    axes.tick_params(length=0, colors=INK)
    axes.set_frame_on(False)
    axes.set_title(f"{title}: geometric mean {statistics.geometric_mean(gains.values()):.2f}×", loc="left", size=9.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--output", "-o", type=Path, required=True, help="an .svg or .png file")
    options = parser.parse_args()

    panels: list[tuple[str, list[Line]]] = []
    for results in map(Results.load, options.files):
        for size, caption in SIZES.items():
            lines = [line for line in results.lines() if line.size == size]
            if speedups(lines):
                panels.append((f"{results.device}\n{caption}", lines))
    if not panels:
        raise SystemExit("no workload in these files has times for both Sinter and a peer")

    workloads = list(dict.fromkeys(workload for _, lines in panels for workload, _ in speedups(lines)))
    figure = Figure(figsize=(1.6 + 3.3 * len(panels), 1.2 + 0.25 * len(workloads)), layout="constrained")
    figure.suptitle("Sinter's speed over the fastest peer on each workload", weight="bold", size=11)
    all_axes = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (title, lines) in zip(all_axes, panels, strict=True):
        draw_panel(axes, title, lines, workloads)
    all_axes[0].set_xlim(0, 1.6 * max(1, *(gain for _, lines in panels for gain in speedups(lines).values())))
    figure.savefig(options.output, dpi=130, metadata={"Date": None} if options.output.suffix == ".svg" else None)


if __name__ == "__main__":
    main()

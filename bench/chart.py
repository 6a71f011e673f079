"""Draws the share of copy speed of gpu_bench's rows that have a target and an NPP time.

Usage: gpu_bench | chart.py OUTPUT.svg
"""

import sys
from collections.abc import Iterable
from typing import NamedTuple

import matplotlib
from matplotlib.figure import Figure


class Row(NamedTuple):
    name: str
    own_percent: float
    npp_percent: float


def read_rows(lines: Iterable[str]) -> list[Row]:
    rows = []
    for line in lines:
        if not line.startswith("| 4K "):
            continue
        name, copy, npp, _, share, _, target = line.strip()[2:-2].split(" | ")
        if npp and target:
            name = name.removeprefix("4K ").replace("`", "").replace(r"\|", "|")
            rows.append(Row(name, float(share.strip("%")), 100 * float(copy) / float(npp)))
    return rows


def draw(rows: list[Row], hardware: str) -> Figure:
    figure = Figure(figsize=(9, 1.2 + 0.32 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for offset, label, color, shares in (
        (-0.2, "pixfuse", "#1f6fb2", [row.own_percent for row in rows]),
        (0.2, "NPP", "#b0b0b0", [row.npp_percent for row in rows]),
    ):
        places = [i + offset for i in range(len(rows))]
        bars = axes.barh(places, shares, 0.4, label=label, color=color)
        axes.bar_label(bars, fmt="%.0f", padding=2, fontsize=7)
    axes.axvline(100, color="black", linewidth=0.8, linestyle=":", zorder=0)
    axes.set_yticks(range(len(rows)), [row.name for row in rows], fontsize=8, family="monospace")
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.set_xlabel("Share of a plain copy's speed at 3840×2160, %")
    axes.set_title(hardware, fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    lines = sys.stdin.readlines()
    rows = read_rows(lines)
    if not rows:
        sys.exit("chart.py: the input has none of gpu_bench's 4K rows with a target and NPP")
    # With these settings, equal figures give an identical file, and labels are stored as text.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "pixfuse"}):
        draw(rows, lines[0].strip()).savefig(sys.argv[1], metadata={"Date": None})


if __name__ == "__main__":
    main()

"""Draws each step's lead over its peer, with a dot for each of its rows.

Usage: steps_chart.py OUTPUT.svg TITLE TABLE [TITLE TABLE]..., where steps.py wrote each table.
"""

import csv
import statistics
import sys
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

COLORS = {"8": "#1f6fb2", "16": "#d9822b", "32f": "#4a9b5c"}
LABELS = {"8": "8 bits", "16": "16 bits", "32f": "floats"}

# For each step's name, the sample type and the lead of each row.
Leads = dict[str, list[tuple[str, float]]]


def read_leads(path: Path) -> Leads:
    leads: Leads = {}
    lines = [line for line in path.read_text("utf-8").splitlines() if not line.startswith("#")]
    for row in csv.DictReader(lines, delimiter="\t"):
        if row["lead"]:
            sample = row["format"].lstrip("grayb").removesuffix("s")
            leads.setdefault(row["step"].partition("(")[0], []).append((sample, float(row["lead"])))
    return leads


def draw(tables: dict[str, Leads]) -> Figure:
    first = next(iter(tables.values()))
    names = sorted(first, key=lambda n: -statistics.geometric_mean(lead for _, lead in first[n]))
    figure = Figure(figsize=(9, 1.2 + 0.15 * len(names)), layout="constrained")
    panels = figure.subplots(1, len(tables), sharey=True, squeeze=False)[0]
    for axes, (title, leads) in zip(panels, tables.items(), strict=True):
        for sample, color in COLORS.items():
            dots = [
                (lead, y)
                for y, name in enumerate(names)
                for own, lead in leads.get(name, [])
                if own == sample
            ]
            across, down = [dot[0] for dot in dots], [dot[1] for dot in dots]
            axes.plot(across, down, ".", color=color, alpha=0.6, label=LABELS[sample])
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}×")
        axes.set_title(title, fontsize=10)
        axes.grid(color="#e8e8e8")
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(range(len(names)), names, fontsize=7, family="monospace")
    panels[0].set_ylim(len(names), -1)
    panels[0].legend(loc="lower right", frameon=False)
    return figure


def main() -> None:
    if len(sys.argv) < 4 or len(sys.argv) % 2 != 0:
        sys.exit(__doc__)
    pairs = zip(sys.argv[2::2], sys.argv[3::2], strict=True)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "pixfuse"}):
        figure = draw({title: read_leads(Path(path)) for title, path in pairs})
        figure.savefig(sys.argv[1], metadata={"Date": None})


if __name__ == "__main__":
    main()

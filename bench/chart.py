"""Draw a report's ratios to the peers: python -m bench.chart REPORT.md CHART.svg

The chart is made from the report's tables, so the two cannot disagree. Such a ratio stands in a
column whose heading starts with "Ratio", or in brackets after a time.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

import matplotlib as mpl
from matplotlib.figure import Figure

type Leads = dict[str, list[tuple[float, str]]]

AHEAD, BEHIND = "#2a6f97", "#c1121f"


def read_leads(report: str) -> Leads:
    """For each section, its ratios with their rows' names."""
    leads: Leads = defaultdict(list)
    section = title = ""
    headings: list[str] = []
    for line in report.splitlines():
        cells = [cell.strip() for cell in line.strip("|").split("|")]
        if not line.startswith("|"):
            headings = []
            if line.startswith("## "):
                section = title = line[3:]
            elif line.startswith("### "):
                title = f"{section}: {line[4:]}"
        elif not headings:
            headings = cells
        else:
            for heading, cell in zip(headings, cells, strict=True):
                pattern = r"([\d.]+)x" if heading.startswith("Ratio") else r".* \(([\d.]+)x\)"
                if found := re.fullmatch(pattern, cell):
                    column = heading.removeprefix("Ratio").strip()
                    leads[title].append(
                        (float(found[1]), ", ".join(filter(None, (cells[0], column))))
                    )
    return leads


def draw(leads: Leads, path: Path) -> None:
    figure = Figure(figsize=(10, 1.1 + 0.36 * len(leads)), layout="constrained")
    axes = figure.subplots()
    lowest = []
    for row, points in enumerate(leads.values()):
        ratios = [ratio for ratio, _ in points]
        colours = [AHEAD if ratio >= 1 else BEHIND for ratio in ratios]
        axes.scatter(ratios, [row] * len(ratios), s=30, c=colours, alpha=0.6, linewidths=0)
        axes.plot(geometric_mean(ratios), row, "k|", markersize=16)
        lowest.append("{:.2f}x {}".format(*min(points)))
    axes.axvline(1, color=BEHIND, linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.grid(axis="x", alpha=0.3)
    axes.set_yticks(range(len(leads)), list(leads))
    axes.secondary_yaxis("right").set_ticks(range(len(leads)), lowest)
    axes.invert_yaxis()
    axes.set_title("How many times as fast as the faster peer")
    axes.set_xlabel("A dot is a shape, a bar the geometric mean. The lowest is named on the right.")
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tenon"}):
        figure.savefig(path, metadata={"Date": None})


def main() -> None:
    report, chart = map(Path, sys.argv[1:])
    draw(read_leads(report.read_text()), chart)


if __name__ == "__main__":
    main()

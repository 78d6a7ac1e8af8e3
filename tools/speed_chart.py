"""Draws docs/performance.png from those tables of docs/performance.md that give a ratio to CuPy's time."""

import re
from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure

PAGE = Path(__file__).resolve().parent.parent / "docs" / "performance.md"
COLOURS = ["#8fb4dd", "#1f5fa8"]


def read_ratios(page: str) -> dict[str, dict[str, float]]:
    """By the time that they are of, such as "latency", and then by row."""
    ratios: dict[str, dict[str, float]] = defaultdict(dict)
    for table in re.findall(r"(?:^\|.*\n)+", page, re.MULTILINE):
        heading, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
        lead = "" if heading[0] == "workload" else heading[0].replace("`", "") + " "
        for column in range(2, len(heading)):
            if heading[column - 1 : column + 1] == ["CuPy ms", "ratio"]:
                time = [name for name in heading[: column - 1] if name.endswith(" ms")][-1].removesuffix(" ms")
                ratios[time] |= {lead + row[0].removesuffix(" †"): float(row[column]) for row in rows}
    return ratios


def main() -> None:
    ratios = read_ratios(PAGE.read_text())
    names = list(dict.fromkeys(name for series in ratios.values() for name in series))
    figure = Figure(figsize=(8, 1 + 0.33 * len(names)), layout="constrained")
    axes, height = figure.subplots(), 0.84 / len(ratios)
    for number, (time, series) in enumerate(ratios.items()):
        places = [names.index(name) + (number - (len(ratios) - 1) / 2) * height for name in series]
        bars = axes.barh(places, list(series.values()), height, color=COLOURS[number], label=time)
        axes.bar_label(bars, padding=3, fontsize=8)
    axes.set_yticks(range(len(names)), names)
    axes.set_xlabel("times as fast as CuPy")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.margins(y=0.01)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncol=len(ratios), frameon=False)
    figure.savefig(PAGE.with_suffix(".png"), dpi=100)


if __name__ == "__main__":
    main()

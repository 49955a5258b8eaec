"""The scale suite: the memory suite's joins at ten times the size."""

from collections.abc import Sequence
from dataclasses import replace

from bench import report
from bench.settings import Settings
from bench.shapes import UNIFORM, Shape
from bench.suites.budget import BUDGETS, Budgeted, conclude

FACTOR = 10


def run(settings: Settings, shapes: Sequence[Shape]) -> None:
    report.paragraph("## Scale")
    report.paragraph("One run each. The wide hot rows of hot-both do not grow beyond size 1.")
    sizes = [replace(settings, runs=1, size=settings.size * factor) for factor in (1, FACTOR)]
    figures = [f"{factor}x {unit}" for factor in (1, FACTOR) for unit in ("s", "MiB")]
    table = report.Table("Shape", f"{FACTOR}x in MB", "Budget", *figures, "Time ratio")
    joins: list[Budgeted] = []
    for shape in shapes:
        small, large = (Budgeted(size, shape.prepare(size)) for size in sizes)
        joins += small, large
        for ordered in (True, False) if shape is UNIFORM else (True,):
            for budget in BUDGETS:
                growth = large.run(budget, ordered).seconds / small.run(budget, ordered).seconds
                table.row(
                    shape.name if ordered else f"{shape.name}, unordered",
                    report.megabytes(large.join.input_bytes),
                    f"{budget}M",
                    *small.figures(budget, ordered),
                    *large.figures(budget, ordered),
                    report.ratio(growth),
                )
    conclude(joins)

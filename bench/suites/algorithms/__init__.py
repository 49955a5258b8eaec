"""The algorithms suite: the joins that hashing is not best at, and the choice among them all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bench import report
from bench.settings import Settings
from bench.suites.algorithms import grid, lookups, presorted, ranges


@dataclass(frozen=True)
class Shape:
    name: str
    run: Callable[[Settings], None]


SHAPES = (
    Shape("grid", grid.run),
    Shape("sorted", presorted.run),
    Shape("ranges", ranges.run),
    Shape("look-ups", lookups.run),
)


def run(settings: Settings, shapes: Sequence[Shape]) -> None:
    report.paragraph("## Algorithms")
    for shape in shapes:
        shape.run(settings)

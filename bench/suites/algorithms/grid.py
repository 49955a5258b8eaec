"""The planner's choice against each forced algorithm, by size, order, skew and budget."""

import re
from dataclasses import replace
from itertools import product

import numpy as np

from bench import check, contenders, floor, report
from bench.inputs.cells import Cells, scaled
from bench.inputs.generate import Columns, Table
from bench.join import Join
from bench.process import measure
from bench.settings import Settings

ROWS = {"10": 10, "20K": 20_000, "2M": 2_000_000}
SIZES = (("10", "2M"), ("20K", "2M"), ("2M", "20K"), ("2M", "2M"))
LAYOUTS = ("shuffled", "sorted", "skewed")
BUDGETS = {"default": [], "16M": ["--memory", "16M"]}
ALGORITHMS = ("hash", "grace", "merge", "index", "block-nested-loop", "nested-loop")
KEYS = 2_000_000
SKEW = 8  # gives the hottest key a sixth of the rows
LOOP_PAIRS = 100_000_000  # nested loops over more are left out
CONTENDING = 1.5  # an algorithm whose first run is this much slower than the best has no second


def entries(side: str, size: str, layout: str) -> Table:
    """The keys are spread evenly and are unique, unless skewed."""

    def columns(c: Cells) -> Columns:
        share = (c.ids + 0.5) / scaled(ROWS[size], c.size)
        keys = share ** (SKEW if layout == "skewed" else 1) * scaled(KEYS, c.size)
        return {
            "key": c.codes("k", keys.astype(np.int64), 9),
            f"{side}_day": c.dates(),
            f"{side}_amount": c.amounts(),
        }

    return Table(f"grid-{side}-{size}-{layout}", ROWS[size], columns, shuffled=layout != "sorted")


def prepare(settings: Settings, sizes: tuple[str, str], layout: str) -> Join:
    """Only the larger side is skewed, so that the result stays in proportion."""
    layouts = [layout, layout]
    if layout == "skewed":
        layouts[ROWS[sizes[0]] >= ROWS[sizes[1]]] = "shuffled"
    tables = map(entries, ("left", "right"), sizes, layouts)
    left, right = (table.file(settings) for table in tables)
    return Join(f"{sizes[0]} x {sizes[1]} {layout}", left, right, ("key",), "inner")


def choice(settings: Settings, join: Join, options: list[str]) -> str:
    command = [str(settings.tenon), *join.tenon_arguments(), *options, "--explain"]
    found = re.search(r"Algorithm: (.+)", measure(settings, join.name, command)[1].decode())
    return found[1] if found else "hash"


def times(
    settings: Settings, join: Join, options: list[str], forced: list[str]
) -> dict[str, float]:
    """Seconds by algorithm, `auto` too. They take turns, so that drift favours none."""
    once = replace(settings, runs=1)

    def seconds(algorithm: str) -> float:
        return contenders.tenon(once, join, *options, "--algorithm", algorithm).seconds

    floor.read_inputs(join)
    best = {"auto": seconds("auto")}
    expected = check.hash_bytes(settings.output)
    for algorithm in forced:
        best[algorithm] = seconds(algorithm)
        check.expect_bytes(settings.output, expected, f"{join.name}, {algorithm}")
    limit = CONTENDING * min(best[algorithm] for algorithm in forced)
    for algorithm in ["auto", *(name for name in forced if best[name] < limit)] * (
        settings.runs - 1
    ):
        best[algorithm] = min(best[algorithm], seconds(algorithm))
    return best


def run(settings: Settings) -> None:
    report.paragraph("### The planner's choice")
    report.paragraph(
        "Seconds for the planner's choice and for each forced algorithm, on left x right rows. The "
        f"ratio is to the best forced one. Nested loops over more than {LOOP_PAIRS:,} pairs are "
        f"left out, and an algorithm {CONTENDING}x slower than the best is run only once."
    )
    table = report.Table("Rows", "Budget", "Chosen", "auto", *ALGORITHMS, "To best")
    ratios = {}
    for sizes, layout, budget in product(SIZES, LAYOUTS, BUDGETS):
        join = prepare(settings, sizes, layout)
        pairs = scaled(ROWS[sizes[0]], settings.size) * scaled(ROWS[sizes[1]], settings.size)
        forced = [name for name in ALGORITHMS if pairs <= LOOP_PAIRS or "loop" not in name]
        best = times(settings, join, BUDGETS[budget], forced)
        ratio = ratios[f"{join.name}, {budget}"] = best["auto"] / min(map(best.__getitem__, forced))
        figures = {name: report.seconds(seconds) for name, seconds in best.items()}
        table.row(
            join.name,
            budget,
            choice(settings, join, BUDGETS[budget]),
            *(figures.get(name, report.MISSING) for name in ("auto", *ALGORITHMS)),
            report.ratio(ratio),
        )
    worst = max(ratios, key=ratios.__getitem__)
    report.paragraph(
        f"At worst {report.ratio(ratios[worst])} ({worst}). All algorithms give the same bytes."
    )

"""The memory suite: peak memory and time under a budget, beside DuckDB and GNU sort + join."""

from collections.abc import Sequence

from bench import contenders, report
from bench.process import CommandError, Run
from bench.settings import Settings
from bench.shapes import UNIFORM, Shape
from bench.suites.budget import BUDGETS, Budgeted, conclude

COMPARED_BUDGET = 64
DUCKDB_LIMIT = "256MB"
SWEEP = (16, 24, 32, 64, 128, 256, 512, 1024, None)
HEADINGS = ("Ordered s", "Ordered MiB", "Unordered s", "Unordered MiB")


def both_orders(join: Budgeted, budget: int | None) -> tuple[str, ...]:
    return *join.figures(budget, ordered=True), *join.figures(budget, ordered=False)


def within_budgets(settings: Settings, shapes: Sequence[Shape]) -> list[Budgeted]:
    table = report.Table("Shape", "In MB", "Out MB", "Budget", *HEADINGS)
    joins = []
    for shape in shapes:
        join = Budgeted(settings, shape.prepare(settings))
        sizes = report.megabytes(join.join.input_bytes), report.megabytes(join.output_bytes)
        for budget in BUDGETS:
            table.row(shape.name, *sizes, f"{budget}M", *both_orders(join, budget))
        joins.append(join)
    return joins


def beside_peers(settings: Settings, joins: Sequence[Budgeted]) -> None:
    memory = f"{COMPARED_BUDGET}M"
    report.paragraph("### Beside the peers")
    report.paragraph(f"tenon has {memory}, DuckDB {DUCKDB_LIMIT} and sort -S {memory}.")
    table = report.Table(
        "Shape",
        *("Ordered s", "Unordered s", "DuckDB s", "DuckDB MiB", "Ratio ordered", "Ratio unordered"),
        *("sort + join s", "sort + join MiB"),
    )
    failures = []

    def figures(run: Run) -> list[str]:
        return [report.seconds(run.seconds), report.mebibytes(run.peak_bytes)]

    for join in joins:
        times = [join.run(COMPARED_BUDGET, ordered).seconds for ordered in (True, False)]
        try:
            run = contenders.peer(settings, join.join, "DuckDB", join.rows, DUCKDB_LIMIT)
            duckdb = figures(run) + [report.ratio(run.seconds / time) for time in times]
        except CommandError as error:
            duckdb = ["failed", *[report.MISSING] * 3]
            failures.append(f"- {join.join.name}, {error}")
        gnu = figures(contenders.sort_join(settings, join.join, join.rows, memory))
        table.row(join.join.name, *map(report.seconds, times), *duckdb, *gnu)
    if failures:
        report.paragraph("\n".join(failures))


def sweep(join: Budgeted) -> None:
    report.paragraph(f"### Time against budget: {join.join.name}")
    table = report.Table("Budget", *HEADINGS)
    for budget in SWEEP:
        table.row(f"{budget}M" if budget else "default", *both_orders(join, budget))


def run(settings: Settings, shapes: Sequence[Shape]) -> None:
    report.paragraph("## Memory")
    joins = within_budgets(settings, shapes)
    if settings.peers:
        beside_peers(settings, joins)
    if UNIFORM in shapes:
        sweep(joins[shapes.index(UNIFORM)])
    conclude(joins)

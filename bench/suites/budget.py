"""Run one join under memory budgets, checking each result against the default budget's."""

from collections.abc import Iterable

from bench import check, contenders, floor, report
from bench.join import Join
from bench.process import BenchError, Run
from bench.settings import Settings

BUDGETS = (16, 64, 256)  # MiB, like every budget here


class Budgeted:
    """Each combination of budget and order is measured once, when first asked for."""

    def __init__(self, settings: Settings, join: Join) -> None:
        self.settings = settings
        self.join = join
        floor.read_inputs(join)
        self._runs: dict[tuple[int | None, bool], Run] = {
            (None, True): contenders.tenon(settings, join)
        }
        self.output_bytes = settings.output.stat().st_size
        self.rows = check.read_rows(settings.output)
        self._hash = check.hash_bytes(settings.output)

    def run(self, budget: int | None, ordered: bool) -> Run:
        """A budget of None is tenon's default."""
        if (budget, ordered) not in self._runs:
            options = ["--memory", f"{budget}M"] if budget else []
            options += [] if ordered else ["--unordered"]
            self._runs[budget, ordered] = contenders.tenon(self.settings, self.join, *options)
            who = " ".join([self.join.name, *options])
            if ordered:
                check.expect_bytes(self.settings.output, self._hash, who)
            else:
                check.expect_rows(self.settings.output, self.rows, who)
        return self._runs[budget, ordered]

    def figures(self, budget: int | None, ordered: bool) -> tuple[str, str]:
        """The time and the peak, as cells of a table."""
        run = self.run(budget, ordered)
        mark = " OVER" if exceeds(run, budget) else ""
        return report.seconds(run.seconds), report.mebibytes(run.peak_bytes) + mark

    def excesses(self) -> list[str]:
        return [
            f"{self.join.name} took {report.mebibytes(run.peak_bytes)} MiB of {budget}M"
            for (budget, _), run in self._runs.items()
            if exceeds(run, budget)
        ]


def exceeds(run: Run, budget: int | None) -> bool:
    return budget is not None and run.peak_bytes > budget * 2**20


def conclude(joins: Iterable[Budgeted]) -> None:
    """An exceeded budget fails the suite only here, after all its figures are printed."""
    if excesses := [excess for join in joins for excess in join.excesses()]:
        raise BenchError("over budget: " + "; ".join(excesses))
    report.paragraph(
        "Every peak is within its budget. Ordered results have the same bytes as with the "
        "default budget, and unordered ones the same rows."
    )

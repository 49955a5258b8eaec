"""Files that are sorted already, beside GNU join."""

from dataclasses import replace

from bench import check, contenders, report
from bench.inputs.cells import Cells
from bench.inputs.generate import Columns, Table
from bench.join import Join
from bench.process import Run
from bench.settings import Settings

GNU_JOIN = 'LC_ALL=C exec join --header -t, "$1" "$2" >"$3"'


def payments(c: Cells) -> Columns:
    return {"account": c.codes("k", c.ids * 7 // 8, 11), "day": c.dates(), "amount": c.amounts()}


def accounts(c: Cells) -> Columns:
    return {"account": c.codes("k", c.ids * 7 // 6, 11), "name": c.names(), "city": c.cities()}


TABLES = (
    Table("payments-sorted", 8_000_000, payments, shuffled=False),
    Table("accounts-sorted", 6_000_000, accounts, shuffled=False),
)


def prepare(settings: Settings) -> Join:
    left, right = (table.file(settings) for table in TABLES)
    return Join("sorted", left, right, ("account",), "inner")


def gnu_join(settings: Settings, join: Join) -> Run:
    """Its bytes must be those that are in `settings.output`."""
    expected = check.hash_bytes(settings.output)
    files = map(str, (join.left, join.right, settings.output))
    run = contenders.whole_process(settings, ["sh", "-c", GNU_JOIN, "sh", *files])
    check.expect_bytes(settings.output, expected, "GNU join")
    return run


def run(settings: Settings) -> None:
    report.paragraph("### Sorted files")
    report.paragraph("tenon is not told of the order, and has the default budget.")
    table = report.Table("In MB", "tenon s", "join s", "Ratio", "tenon MiB", "join MiB")
    for size in (settings.size / 4, settings.size):
        join = prepare(replace(settings, size=size))
        tenon = contenders.tenon(settings, join)
        gnu = gnu_join(settings, join) if settings.peers else None
        table.row(
            report.megabytes(join.input_bytes),
            report.seconds(tenon.seconds),
            report.seconds(gnu.seconds) if gnu else report.MISSING,
            report.ratio(gnu.seconds / tenon.seconds) if gnu else report.MISSING,
            report.mebibytes(tenon.peak_bytes),
            report.mebibytes(gnu.peak_bytes) if gnu else report.MISSING,
        )

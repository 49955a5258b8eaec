"""Range and as-of joins, beside DuckDB and Polars.

All numbers are integers, which the peers write as they read them, so rows can be compared as text.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from bench import check, contenders, report
from bench.cells import Cells, scaled
from bench.generate import Columns, Table
from bench.process import Run, best
from bench.query import AnyQuery, FrameQuery, Peer, SqlQuery
from bench.settings import Settings

OPENING = 34_200_000_000  # microseconds since midnight
SYMBOLS = 500
NETWORKS = 200_000
NETWORK_SPAN = 20_000
READINGS = 500_000
ROOMS = 10_000


def trades(c: Cells) -> Columns:
    return {
        "time": OPENING + c.ids * 2_500 + c.integers(0, 2_500),
        "symbol": c.codes("S", c.integers(0, SYMBOLS), 3),
        "price": c.integers(1_000, 90_000),
        "shares": c.integers(1, 1_000),
    }


def quotes(c: Cells) -> Columns:
    """No two are at one time, for the peers break ties in other ways."""
    bid = c.integers(1_000, 90_000)
    return {
        "since": OPENING + c.ids * 10_000 + c.integers(0, 10_000),
        "symbol": c.codes("S", c.integers(0, SYMBOLS), 3),
        "bid": bid,
        "ask": bid + c.integers(1, 20),
    }


def requests(c: Cells) -> Columns:
    return {"address": c.references(NETWORKS * NETWORK_SPAN), "bytes": c.integers(200, 90_000)}


def networks(c: Cells) -> Columns:
    low = c.ids * NETWORK_SPAN
    return {
        "low": low,
        "high": low + c.integers(NETWORK_SPAN // 2, NETWORK_SPAN),
        "city": c.cities(),
    }


def readings(name: str) -> Table:
    return Table(
        f"readings-{name}",
        READINGS,
        lambda c: {f"{name}_id": c.ids, name: c.references(READINGS * 1_000)},
    )


def periods(name: str, rows: int) -> Table:
    def columns(c: Cells) -> Columns:
        start = c.integers(0, 500_000)
        return {
            "room": c.codes("R", c.integers(0, scaled(ROOMS, c.size)), 5),
            f"{name}_start": start,
            f"{name}_end": start + c.integers(60, 10_000),
        }

    return Table(f"{name}s", rows, columns)


@dataclass(frozen=True)
class RangeJoin:
    name: str
    left: Table
    right: Table
    options: tuple[str, ...]
    duckdb: str  # over the tables l and r
    polars: Callable[[pl.LazyFrame, pl.LazyFrame], pl.LazyFrame]

    def files(self, settings: Settings) -> dict[str, Path]:
        return {"l": self.left.file(settings), "r": self.right.file(settings)}


POINTS = "l.address between r.low and r.high"
BAND = "l.sent between r.seen - 1000 and r.seen + 1000"
OVERLAP = "l.booking_start < r.repair_end and r.repair_start < l.booking_end"

JOINS = (
    RangeJoin(
        "as-of",
        Table("trades", 8_000_000, trades, shuffled=False),
        Table("quotes", 2_000_000, quotes, shuffled=False),
        ("--on", "symbol", "--asof", "time=since"),
        "select l.*, since, bid, ask from l asof join r on l.symbol = r.symbol and time >= since",
        lambda left, right: left.join_asof(
            right, left_on="time", right_on="since", by="symbol", check_sortedness=False
        ).drop_nulls("since"),
    ),
    RangeJoin(
        "points in intervals",
        Table("requests", 2_000_000, requests),
        Table("networks", NETWORKS, networks),
        ("--when", POINTS),
        f"select * from l join r on {POINTS}",
        lambda left, right: left.join_where(
            right, pl.col("address") >= pl.col("low"), pl.col("address") <= pl.col("high")
        ),
    ),
    RangeJoin(
        "band",
        readings("sent"),
        readings("seen"),
        ("--when", BAND),
        f"select * from l join r on {BAND}",
        lambda left, right: left.join_where(
            right, pl.col("sent") >= pl.col("seen") - 1000, pl.col("sent") <= pl.col("seen") + 1000
        ),
    ),
    RangeJoin(
        "overlaps with a key",
        periods("booking", 2_000_000),
        periods("repair", 500_000),
        ("--on", "room", "--when", OVERLAP),
        f"select l.*, repair_start, repair_end from l join r on l.room = r.room and {OVERLAP}",
        lambda left, right: left.join(right, on="room").filter(
            pl.col("booking_start") < pl.col("repair_end"),
            pl.col("repair_start") < pl.col("booking_end"),
        ),
    ),
)


def time_peers(settings: Settings, join: RangeJoin, rows: check.Rows) -> list[Run]:
    """Each runs once and must give `rows`. Only one that might still be the faster runs again."""
    files = join.files(settings)
    queries: dict[Peer, AnyQuery] = {
        "DuckDB": SqlQuery(join.duckdb, files, settings.output),
        "Polars": FrameQuery(join.polars(*map(pl.scan_csv, files.values())), settings.output),
    }
    runs = {}
    for name, query in queries.items():
        runs[name] = contenders.without_start_up(settings, name, query)
        check.expect_rows(settings.output, rows, f"{join.name}, {name}")
    limit = 2 * min(run.seconds for run in runs.values())
    for name in [name for name in runs if runs[name].seconds < limit] * (settings.runs - 1):
        runs[name] = best([runs[name], contenders.without_start_up(settings, name, queries[name])])
    return list(runs.values())


def compare(settings: Settings, join: RangeJoin, table: report.Table) -> float | None:
    """Print the join's row. Returns how many times faster tenon is than the faster peer."""
    files = join.files(settings).values()
    arguments = ["join", *map(str, files), *join.options, "-o", str(settings.output)]
    tenon = contenders.whole_process(settings, [str(settings.tenon), *arguments])
    rows = check.read_rows(settings.output)
    peers = time_peers(settings, join, rows) if settings.peers else []
    absent = [] if peers else [report.MISSING] * 2
    lead = min(peer.seconds for peer in peers) / tenon.seconds if peers else None
    table.row(
        join.name,
        report.megabytes(sum(path.stat().st_size for path in files)),
        f"{rows.length:,}",
        *(report.seconds(run.seconds) for run in (tenon, *peers)),
        *absent,
        report.ratio(lead) if lead else report.MISSING,
        *(report.mebibytes(run.peak_bytes) for run in (tenon, *peers)),
        *absent,
    )
    return lead


def run(settings: Settings) -> None:
    report.paragraph("### Range and as-of joins")
    report.paragraph(
        "tenon is timed as a whole process and keeps row order. The peers are timed without "
        "start-up and need not keep order; one that takes twice as long as the other is run only "
        "once. The as-of join's files are in order of time, and Polars takes that on trust."
    )
    times, peaks = ([f"{n} {unit}" for n in ("tenon", "DuckDB", "Polars")] for unit in ("s", "MiB"))
    table = report.Table("Join", "In MB", "Result rows", *times, "Ratio", *peaks)
    if leads := {join.name: lead for join in JOINS if (lead := compare(settings, join, table))}:
        report.paragraph(f"{report.summary(leads)} The rows agree with both peers'.")

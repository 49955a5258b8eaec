"""Range and as-of joins, beside DuckDB and Polars.

Numbers and times are spelled as the peers write them, so rows can be compared as text.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from bench import check, contenders, report
from bench.inputs.cells import Cells, Numbers, scaled
from bench.inputs.generate import Columns, Table
from bench.process import CommandError, Run, best
from bench.query import AnyQuery, FrameQuery, Peer, SqlQuery
from bench.settings import Settings
from bench.suites.memory import COMPARED_BUDGET, DUCKDB_LIMIT

OPENING = 34_200_000_000  # microseconds since midnight
SYMBOLS = 500
NETWORKS = 200_000
NETWORK_SPAN = 20_000
READINGS = 500_000
ROOMS = 10_000
SHIFTS = 100_000
SHIFT_SECONDS = 600
TIME_FORMAT = "%Y-%m-%d %H:%M:%S"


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


def nested_networks(c: Cells) -> Columns:
    """One in ten thousand spans a twentieth of all addresses."""
    low = c.ids * NETWORK_SPAN
    long = scaled(NETWORKS * NETWORK_SPAN, c.size) // 20
    span = np.where(c.ids % 10_000 == 0, long, c.integers(1, NETWORK_SPAN // 2))
    return {"low": low, "high": low + span, "city": c.cities()}


def times(seconds: Numbers) -> pl.Series:
    moments = pl.Series((1_700_000_000 + seconds) * 1_000).cast(pl.Datetime("ms"))
    return moments.dt.to_string(TIME_FORMAT)


def alarms(c: Cells) -> Columns:
    return {"alarm": c.ids, "raised": times(c.references(SHIFTS * SHIFT_SECONDS))}


def shifts(c: Cells) -> Columns:
    start = c.ids * SHIFT_SECONDS
    end = start + c.integers(SHIFT_SECONDS // 2, SHIFT_SECONDS)
    return {"opens": times(start), "closes": times(end), "name": c.names()}


def weights(tens: Numbers) -> pl.Series:
    """With three decimals, of which the last is not zero."""
    return pl.Series((tens * 10 + 1) / 1_000).round(3)


def parcels(c: Cells) -> Columns:
    return {"parcel": c.ids, "weight": weights(c.references(NETWORKS * 50))}


def tariffs(c: Cells) -> Columns:
    low = c.ids * 50
    return {"over": weights(low), "up_to": weights(low + 50), "cents": c.integers(100, 9_000)}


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
TIMES = "l.raised between r.opens and r.closes"
DECIMALS = "l.weight > r.over and l.weight <= r.up_to"


def join_times(left: pl.LazyFrame, right: pl.LazyFrame) -> pl.LazyFrame:
    """The times keep their spelling, and are compared by copies."""
    at, start, end = (pl.col(n).str.to_datetime(TIME_FORMAT) for n in ("raised", "opens", "closes"))
    return (
        left.with_columns(at=at)
        .join_where(
            right.with_columns(start=start, end=end),
            pl.col("at") >= pl.col("start"),
            pl.col("at") <= pl.col("end"),
        )
        .drop("at", "start", "end")
    )


POINTS_IN_INTERVALS = RangeJoin(
    "points in intervals",
    Table("requests", 2_000_000, requests),
    Table("networks", NETWORKS, networks),
    ("--when", POINTS),
    f"select * from l join r on {POINTS}",
    lambda left, right: left.join_where(
        right, pl.col("address") >= pl.col("low"), pl.col("address") <= pl.col("high")
    ),
)

AS_OF = RangeJoin(
    "as-of",
    Table("trades", 8_000_000, trades, shuffled=False),
    Table("quotes", 2_000_000, quotes, shuffled=False),
    ("--on", "symbol", "--asof", "time=since"),
    "select l.*, since, bid, ask from l asof join r on l.symbol = r.symbol and time >= since",
    lambda left, right: left.join_asof(
        right, left_on="time", right_on="since", by="symbol", check_sortedness=False
    ).drop_nulls("since"),
)

SPILLING = (
    AS_OF,
    replace(AS_OF, name="as-of, shuffled", left=Table("trades-shuffled", 8_000_000, trades)),
    replace(
        POINTS_IN_INTERVALS,
        left=Table(
            "requests-many",
            4_000_000,
            lambda c: requests(c) | {"address": c.references(5 * NETWORKS * NETWORK_SPAN)},
        ),
        right=Table("networks-many", 5 * NETWORKS, networks),
    ),
)

JOINS = (
    AS_OF,
    POINTS_IN_INTERVALS,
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
    RangeJoin(
        "timestamps",
        Table("alarms", 1_000_000, alarms),
        Table("shifts", SHIFTS, shifts),
        ("--when", TIMES),
        f"select * from l join r on {TIMES}",
        join_times,
    ),
    RangeJoin(
        "decimals",
        Table("parcels", 1_000_000, parcels),
        Table("tariffs", NETWORKS, tariffs),
        ("--when", DECIMALS),
        f"select * from l join r on {DECIMALS}",
        lambda left, right: left.join_where(
            right, pl.col("weight") > pl.col("over"), pl.col("weight") <= pl.col("up_to")
        ),
    ),
    replace(
        POINTS_IN_INTERVALS,
        name="a few long intervals",
        right=Table("networks-nested", NETWORKS, nested_networks),
    ),
    RangeJoin(
        "small against huge",
        Table("networks-few", 1_000, networks),
        POINTS_IN_INTERVALS.left,
        ("--when", "r.address between l.low and l.high"),
        "select * from l join r on r.address between l.low and l.high",
        POINTS_IN_INTERVALS.polars,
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


def time_tenon(settings: Settings, join: RangeJoin, *options: str) -> Run:
    files = map(str, join.files(settings).values())
    arguments = ["join", *files, *join.options, *options, "-o", str(settings.output)]
    return contenders.whole_process(settings, [str(settings.tenon), *arguments])


def compare_spilling(settings: Settings, join: RangeJoin, table: report.Table) -> None:
    resident = time_tenon(settings, join)
    rows = check.read_rows(settings.output)
    spilled = time_tenon(settings, join, "--memory", f"{COMPARED_BUDGET}M")
    check.expect_rows(settings.output, rows, f"{join.name}, spilled")
    duckdb = [report.MISSING] * 3
    if settings.peers:
        query = SqlQuery(join.duckdb, join.files(settings), settings.output, DUCKDB_LIMIT)
        try:
            run = contenders.without_start_up(settings, "DuckDB", query)
        except CommandError:
            duckdb[0] = "failed"
        else:
            check.expect_rows(settings.output, rows, f"{join.name}, DuckDB")
            lead = report.ratio(run.seconds / spilled.seconds)
            duckdb = [report.seconds(run.seconds), report.mebibytes(run.peak_bytes), lead]
    times = (report.seconds(run.seconds) for run in (resident, spilled))
    table.row(join.name, *times, report.mebibytes(spilled.peak_bytes), *duckdb)


def compare(settings: Settings, join: RangeJoin, table: report.Table) -> float | None:
    """Print the join's row. Returns how many times faster tenon is than the faster peer."""
    files = join.files(settings).values()
    tenon = time_tenon(settings, join)
    rows = check.read_rows(settings.output)
    peers = time_peers(settings, join, rows) if settings.peers else []
    absent = [] if peers else [report.MISSING] * 2
    lead = report.lead(tenon.seconds, [peer.seconds for peer in peers])
    table.row(
        join.name,
        report.megabytes(sum(path.stat().st_size for path in files)),
        f"{rows.length:,}",
        *(report.seconds(run.seconds) for run in (tenon, *peers)),
        *absent,
        report.ratio(lead),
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
    seconds, peaks = (
        [f"{n} {unit}" for n in ("tenon", "DuckDB", "Polars")] for unit in ("s", "MiB")
    )
    table = report.Table("Join", "In MB", "Result rows", *seconds, "Ratio", *peaks)
    if leads := {join.name: lead for join in JOINS if (lead := compare(settings, join, table))}:
        report.paragraph(f"{report.summary(leads)} The rows agree with both peers'.")
    report.paragraph(
        f"Where the sorted side does not fit: tenon has {COMPARED_BUDGET}M, and DuckDB, which is "
        f"run once, {DUCKDB_LIMIT}."
    )
    table = report.Table(
        "Join", "In memory s", "Spilled s", "Spilled MiB", "DuckDB s", "DuckDB MiB", "Ratio"
    )
    for join in SPILLING:
        compare_spilling(settings, join, table)

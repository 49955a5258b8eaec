"""What the interfaces suite times: one join of trips and drivers, varied in one way at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl

from bench.case import Case
from bench.inputs.cells import Cells, Numbers, text_keys
from bench.inputs.generate import Columns, Table

TRIP_ROWS = 10_000_000
DRIVER_ROWS = 250_000
DRIVERS_NAMED = 280_000  # by the trips, so that about one trip in ten has no driver
ZONE_ROWS = 30_000
FIRST_DAY = 18_262

type Spelling = Callable[[Numbers], pl.Series | Numbers]


@dataclass(frozen=True)
class Variation(Case):
    in_tenon_sql: bool = True  # which is given the same text as DuckDB
    extension: str = "csv"
    piped: int | None = None  # the input that comes through a pipe


def trips(spell: Spelling = lambda n: n * 7) -> Table:
    def columns(c: Cells) -> Columns:
        return {
            "trip": c.ids,
            "day": c.dates(),
            "driver": spell(c.references(DRIVERS_NAMED)),
            "zone": c.references(ZONE_ROWS),
            "fare": c.amounts(9_000),
        }

    return Table("trips", TRIP_ROWS, columns)


def drivers(spell: Spelling = lambda n: n * 7) -> Table:
    def columns(c: Cells) -> Columns:
        return {"name": c.names(), "driver": spell(c.ids), "base": c.cities(), "since": c.dates()}

    return Table("drivers", DRIVER_ROWS, columns)


def rates(c: Cells) -> Columns:
    """Four for each driver, on different days."""
    days = FIRST_DAY + c.ids % 4 * 400 + c.integers(0, 400)
    return {"driver": c.ids // 4 * 7, "since": pl.Series(days).cast(pl.Date), "rate": c.amounts()}


def zones(c: Cells) -> Columns:
    return {"zone": c.ids, "district": c.cities()}


def variant(table: Table, name: str, rows: int, more: Callable[[Cells], Columns]) -> Table:
    return Table(f"{table.name}-{name}", rows, lambda c: table.columns(c) | more(c))


def spelled(name: str, rows: int, left: Spelling, right: Spelling) -> tuple[Table, Table]:
    return (
        replace(trips(left), name=f"trips-{name}", rows=rows),
        replace(drivers(right), name=f"drivers-{name}"),
    )


def measures(c: Cells) -> Columns:
    return {f"m{i}": c.integers(0, 10 ** (1 + i % 5)) for i in range(295)}


def plain_stories(c: Cells) -> Columns:
    return {"story": c.prose(1_750).str.replace_all('[",\n]', "")}


def long_key(numbers: Numbers) -> pl.Series:
    """200 bytes, which differ only in the middle."""
    return "https://example.com/" + "fleet/" * 14 + text_keys(numbers) + "/trips" * 14


TRIPS, DRIVERS = trips(), drivers()
RATES = Table("rates", 4 * DRIVER_ROWS, rates)
ZONES = Table("zones", ZONE_ROWS, zones)

BOTH = (TRIPS, DRIVERS)
ON = "--on driver"
INNER = "SELECT * FROM a JOIN b USING (driver)"


def plain(a: pl.LazyFrame, b: pl.LazyFrame) -> list[pl.LazyFrame]:
    return [a.join(b, on="driver")]


def as_of(a: pl.LazyFrame, b: pl.LazyFrame) -> list[pl.LazyFrame]:
    a, b = a.cast({"day": pl.Date}).sort("day"), b.cast({"since": pl.Date}).sort("since")
    rows = a.join_asof(b, left_on="day", right_on="since", by="driver", check_sortedness=False)
    return [rows.drop_nulls("since")]


def in_any_case(a: pl.LazyFrame, b: pl.LazyFrame) -> list[pl.LazyFrame]:
    key = pl.col("driver").str.to_lowercase()
    a, b = a.with_columns(key=key), b.with_columns(key=key).drop("driver")
    return [a.join(b, on="key").drop("key")]


def shape(name: str, *tables: Table) -> Variation:
    return Variation(name, tables, ON, (INNER,), plain)


PLAIN = shape("plain", *BOTH)
FEATURES = (
    PLAIN,
    Variation(
        "left",
        BOTH,
        f"{ON} --left",
        ("SELECT * FROM a LEFT JOIN b USING (driver)",),
        lambda a, b: [a.join(b, on="driver", how="left")],
    ),
    Variation(
        "full",
        BOTH,
        f"{ON} --full",
        ("SELECT * FROM a FULL JOIN b USING (driver)",),
        lambda a, b: [a.join(b, on="driver", how="full", coalesce=True)],
    ),
    Variation(
        "semi",
        BOTH,
        f"{ON} --semi",
        ("SELECT * FROM a WHERE driver IN (SELECT driver FROM b)",),
        lambda a, b: [a.join(b, on="driver", how="semi")],
    ),
    Variation(
        "counted",
        BOTH,
        f"{ON} --count",
        ("SELECT count(*) FROM a JOIN b USING (driver)",),
        lambda a, b: [a.join(b, on="driver").select(pl.len())],
    ),
    Variation(
        "condition",
        BOTH,
        f"{ON} --when l.day>=r.since",
        (f"{INNER} WHERE day >= since",),
        lambda a, b: [a.join(b, on="driver").filter(pl.col("day") >= pl.col("since"))],
    ),
    Variation(
        "latest-rate",
        (TRIPS, RATES),
        f"{ON} --asof day=since",
        ("SELECT a.*, since, rate FROM a ASOF JOIN b ON a.driver = b.driver AND day >= since",),
        as_of,
        in_tenon_sql=False,
    ),
    Variation(
        "any-case",
        spelled("cased", TRIP_ROWS, lambda n: text_keys(n).str.to_uppercase(), text_keys),
        f"{ON} --match case",
        ("SELECT a.*, name, base, since FROM a JOIN b ON lower(a.driver) = lower(b.driver)",),
        in_any_case,
    ),
    Variation(
        "three-inputs",
        (*BOTH, ZONES),
        f"{ON} --on zone",
        (f"{INNER} JOIN c USING (zone)",),
        lambda a, b, c: [a.join(b, on="driver").join(c, on="zone")],
    ),
)

REORDERED = ("fare", "name", "trip", "since", "zone", "base", "day")
LONG_CELLS = shape(
    "10k-cells", variant(TRIPS, "told", 40_000, lambda c: {"story": c.prose(1_750)}), DRIVERS
)
SMALL_FIRST = shape("small-first", DRIVERS, TRIPS)
TINY_ROWS = (
    Table("grades", DRIVER_ROWS, lambda c: {"driver": c.ids, "grade": c.integers(0, 100)}),
    Table(
        "tips",
        TRIP_ROWS,
        lambda c: {"driver": c.references(DRIVERS_NAMED), "tip": c.integers(0, 1_000)},
    ),
)
FORMS = (
    shape("all-quoted", *(replace(t, name=f"{t.name}-quoted", all_quoted=True) for t in BOTH)),
    shape("crlf", *(replace(t, name=f"{t.name}-crlf", line_end="\r\n") for t in BOTH)),
    shape("300-columns", variant(TRIPS, "wide", 300_000, measures), DRIVERS),
    LONG_CELLS,
    shape("10k-unquoted", variant(TRIPS, "plainly-told", 40_000, plain_stories), DRIVERS),
    replace(LONG_CELLS, name="10k-to-tsv", extension="tsv"),
    shape("200-byte-keys", *spelled("linked", 1_500_000, long_key, long_key)),
    replace(PLAIN, name="to-tsv", extension="tsv"),
    Variation(
        "reordered",
        BOTH,
        f"{ON} --select {','.join(REORDERED)}",
        (INNER.replace("*", ", ".join(REORDERED)),),
        lambda a, b: [a.join(b, on="driver").select(REORDERED)],
    ),
    shape("gzipped", replace(TRIPS, gzipped=True), DRIVERS),
    replace(PLAIN, name="piped", piped=0),
    SMALL_FIRST,
    replace(SMALL_FIRST, name="small-first-piped", piped=1),
    shape("small-first-gzipped", DRIVERS, replace(TRIPS, gzipped=True)),
    shape("small-first-tiny-rows", *TINY_ROWS),
    replace(PLAIN, name="one-thread", threads=1),
)

SHAPES = FEATURES + FORMS

"""The options suite: what shapes a join's result, and joins of several files, beside the peers."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from bench import contenders, floor, report
from bench.case import Case, Job, peer_seconds
from bench.inputs import tables as t
from bench.inputs.cells import Cells
from bench.inputs.generate import Columns, Table
from bench.process import BenchError, Run
from bench.settings import Settings
from bench.suites.speed import PEERS

SIZE = 0.25  # of the speed suite's inputs
HOT_ROWS = 60_000


def sales(c: Cells) -> Columns:
    return {
        "sale_id": t.FIRST_ID + c.ids,
        "customer_id": t.FIRST_ID + c.references(100_000),
        "product_id": t.FIRST_ID + c.references(200_000),
        "day": c.dates(),
        "amount": c.amounts(),
    }


def products(c: Cells) -> Columns:
    return {
        "product_id": t.FIRST_ID + c.ids,
        "product": c.codes("P-", c.ids, 7),
        "maker_id": t.FIRST_ID + c.references(4_000),
    }


def makers(c: Cells) -> Columns:
    return {"maker_id": t.FIRST_ID + c.ids, "maker": c.names(), "seat": c.cities()}


def month(name: str) -> Table:
    """Each has about half of all accounts."""

    def columns(c: Cells) -> Columns:
        return {"account": t.FIRST_ID + 2 * c.ids + c.integers(0, 2), name: c.amounts()}

    return Table(f"balances-{name}", 3_000_000, columns)


ORDERS = (t.STRAY_ORDERS, t.MANY_CUSTOMERS)
VIEWS = (t.VIEWS, t.TAGS)
SALES = (
    Table("sales-lines", 8_000_000, sales),
    t.CUSTOMERS,
    Table("sales-products", 200_000, products),
    Table("sales-makers", 4_000, makers),
)


def with_indicator(a: pl.LazyFrame, b: pl.LazyFrame) -> list[pl.LazyFrame]:
    rows = a.join(b.with_columns(_match=pl.lit("both")), on="customer_id", how="left")
    return [rows.with_columns(pl.col("_match").fill_null("left"))]


def with_unmatched(a: pl.LazyFrame, b: pl.LazyFrame) -> list[pl.LazyFrame]:
    return [a.join(b, on="customer_id"), a.join(b, on="customer_id", how="anti")]


def first_of(key: str) -> tuple[str, ...]:
    firsts = f"SELECT DISTINCT ON ({key}) * EXCLUDE n FROM numbered ORDER BY {key}, n"
    numbered = "SELECT *, row_number() OVER () AS n FROM b"
    return (f"WITH numbered AS ({numbered}) FROM a LEFT JOIN ({firsts}) USING ({key})",)


def look_up(key: str) -> Callable[..., list[pl.LazyFrame]]:
    return lambda a, b: [a.join(b.unique(key, keep="first"), on=key, how="left")]


FILLED = ", ".join(f"coalesce({name}, 'none') AS {name}" for name in ("name", "city", "segment"))
SIDES = "if(b.customer_id IS NULL, 'left', 'both')"
SHAPES = (
    Case(
        "no-option",
        ORDERS,
        "--on customer_id --left",
        ("FROM a LEFT JOIN b USING (customer_id)",),
        lambda a, b: [a.join(b, on="customer_id", how="left")],
    ),
    Case(
        "suffix",
        (t.ORDERS, t.TINY_ORDERS),
        "--on customer_id=order_id --left --suffix _2",
        ("SELECT a.*, COLUMNS(b.*) AS '\\0_2' FROM a LEFT JOIN b ON a.customer_id = b.order_id",),
        lambda a, b: [
            a.join(
                b,
                left_on="customer_id",
                right_on="order_id",
                how="left",
                suffix="_2",
                coalesce=False,
            )
        ],
    ),
    Case(
        "fill",
        ORDERS,
        "--on customer_id --left --fill none",
        (f"SELECT a.*, {FILLED} FROM a LEFT JOIN b USING (customer_id)",),
        lambda a, b: [
            a.join(b, on="customer_id", how="left").with_columns(
                pl.col("name", "city", "segment").fill_null("none")
            )
        ],
    ),
    Case(
        "indicator",
        ORDERS,
        "--on customer_id --left --indicator",
        (f"SELECT *, {SIDES} AS _match FROM a LEFT JOIN b USING (customer_id)",),
        with_indicator,
    ),
    Case(
        "unmatched",
        ORDERS,
        "--on customer_id --unmatched",
        ("FROM a JOIN b USING (customer_id)", "FROM a ANTI JOIN b USING (customer_id)"),
        with_unmatched,
    ),
    Case(
        "first",
        VIEWS,
        "--on article_id --left --first",
        first_of("article_id"),
        look_up("article_id"),
    ),
    Case(
        "first-of-many",
        (t.WATCHLIST, t.EVENTS),
        "--on user_id --left --first",
        first_of("user_id"),
        look_up("user_id"),
    ),
    Case(
        "count",
        VIEWS,
        "--on article_id --count",
        ("SELECT count(*) FROM a JOIN b USING (article_id)",),
        lambda a, b: [a.join(b, on="article_id").select(pl.len())],
    ),
    Case(
        "three-files",
        SALES[:3],
        "--on customer_id --on product_id",
        ("FROM a JOIN b USING (customer_id) JOIN c USING (product_id)",),
        lambda a, b, c: [a.join(b, on="customer_id").join(c, on="product_id")],
    ),
    Case(
        "three-full",
        (month("jan"), month("feb"), month("mar")),
        "--on account --full",
        ("FROM a FULL JOIN b USING (account) FULL JOIN c USING (account)",),
        lambda a, b, c: [
            a.join(b, on="account", how="full", coalesce=True).join(
                c, on="account", how="full", coalesce=True
            )
        ],
    ),
    Case(
        "four-files",
        SALES,
        "--on customer_id --on product_id --on maker_id",
        ("FROM a JOIN b USING (customer_id) JOIN c USING (product_id) JOIN d USING (maker_id)",),
        lambda a, b, c, d: [
            a.join(b, on="customer_id").join(c, on="product_id").join(d, on="maker_id")
        ],
    ),
)


def time_tenon(settings: Settings, *arguments: object) -> Run:
    words = (settings.tenon, "join", *arguments, "-o", settings.output)
    return contenders.whole_process(settings, list(map(str, words)))


def compare(settings: Settings, option: Case, table: report.Table) -> float | None:
    """Print a row. Returns how many times faster tenon is than the faster peer."""
    inputs = [each.file(settings) for each in option.tables]
    floor.read_files(inputs)
    outputs = [settings.output, settings.scratch / "unmatched.csv"][: len(option.sql)]
    times = [time_tenon(settings, *inputs, *option.arguments.split(), *outputs[1:]).seconds]
    job = Job(option, inputs, outputs)
    expected = job.read_back()
    times += [peer_seconds(settings, job, peer, expected) for peer in PEERS if settings.peers]
    lead = report.lead(times[0], times[1:])
    table.row(
        option.name,
        report.megabytes(sum(path.stat().st_size for path in inputs)),
        *map(report.seconds, times),
        *[report.MISSING] * (1 + len(PEERS) - len(times)),
        report.ratio(lead),
    )
    return lead


def count_one_key(settings: Settings) -> None:
    path = settings.scratch / "one-key.csv"
    path.write_text("k,n\n" + "".join(f"hot,{i}\n" for i in range(HOT_ROWS)))
    figures = []
    for count, more in ((2, ()), (2, ("--work-mem", "64K")), (3, ())):
        run = time_tenon(settings, *[path] * count, "--on", "k", "--count", *more)
        if int(settings.output.read_text()) != HOT_ROWS**count:
            raise BenchError(f"the count of {count} files of one key is wrong")
        figures.append(report.seconds(run.seconds))
    report.paragraph(
        f"`--count` of {HOT_ROWS:,} x {HOT_ROWS:,} rows of one key: {figures[0]} s, and "
        f"{figures[1]} s with `--work-mem 64K`. Of three such files: {figures[2]} s."
    )


def run(settings: Settings, options: Sequence[Case]) -> None:
    report.paragraph("## Options")
    report.paragraph(
        "Timed as in the speed suite. `fill`, `indicator` and `unmatched` join the files of "
        "`no-option`."
    )
    table = report.Table("Option", "In MB", *(f"{name} s" for name in ("tenon", *PEERS)), "Ratio")
    settings = replace(settings, size=settings.size * SIZE)
    leads = {one.name: lead for one in options if (lead := compare(settings, one, table))}
    if leads:
        report.paragraph(f"{report.summary(leads)} The rows agree with both peers'.")
    if any("--count" in option.arguments for option in options):
        count_one_key(settings)

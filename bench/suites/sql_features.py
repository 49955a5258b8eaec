"""Single features of SQL beside DuckDB, on CSV files and on created tables."""

import re
import time
from dataclasses import replace
from pathlib import Path

from bench import check, contenders, report
from bench.inputs.cells import Cells
from bench.inputs.generate import Columns, Table
from bench.process import BenchError, measure
from bench.query import connect_duckdb, literal
from bench.settings import Settings

FACTS, DIMENSIONS, SPAN = 2_000_000, 100_000, 1_000
MOST_RUNS = 2


def facts(c: Cells) -> Columns:
    return {
        "id": c.ids,
        "k": c.references(DIMENSIONS),
        "g": c.integers(0, 100),
        "h": c.references(FACTS // 2),
        "t": c.references(DIMENSIONS * SPAN),
        "amount": c.amounts(),
        "day": c.dates(),
        "name": c.codes("customer-", c.references(FACTS // 4), 9),
    }


def dimensions(c: Cells) -> Columns:
    return {
        "k": c.ids,
        "g": c.integers(0, 100),
        "h": c.references(FACTS // 2),
        "price": c.integers(0, 1000),
        "low": c.ids * SPAN,
        "high": c.ids * SPAN + c.integers(0, SPAN),
    }


TABLES = {
    "f": (
        Table("feature-facts", FACTS, facts),
        "id int, k int, g int, h int, t int, amount numeric(10, 2), day date, name text",
    ),
    "d": (
        Table("feature-dimensions", DIMENSIONS, dimensions),
        "k int, g int, h int, price int, low int, high int",
    ),
}

COUNT = "select count(*) as n from"
FEW = "(select * from f where id < 10000) f"  # DuckDB tries every pair
FEATURES = {
    "filter": f"{COUNT} f where amount > 500 and day < '2022-06-01'",
    "LIKE": f"{COUNT} f where name like '%12%34'",
    "CASE": "select sum(case when g < 10 then k when g < 50 then h else 0 end) as n from f",
    "IN, 1,000 items": f"{COUNT} f where k in ({', '.join(map(str, range(0, 7000, 7)))})",
    "few groups": "select g, count(*) as n, sum(amount) as s from f group by g order by g",
    "groups by year": "select extract(year from day) as y, count(*) as n from f "
    "group by y order by y",
    "min and max of text": "select min(name) as least, max(name) as most from f",
    "many groups": f"{COUNT} (select h from f group by h having sum(amount) > 900) x",
    "DISTINCT": f"{COUNT} (select distinct name from f) x",
    "count(DISTINCT)": "select count(distinct h) as n from f",
    "ORDER BY": "select id, name from f order by t, id",
    "ORDER BY, LIMIT": "select id, name from f order by amount desc, id limit 10",
    "UNION": f"{COUNT} (select k from f union select h from d) x",
    "WITH, used twice": "with w as (select k, sum(amount) as s from f group by k) "
    f"{COUNT} w a join w b on a.k = b.k + 1 where a.s > b.s + 0.005",
    "scalar subquery": f"{COUNT} f where t > (select avg(t) from f)",
    "EXISTS": f"{COUNT} f where exists (select 1 from d where d.k = f.k and price > amount)",
    "NOT IN, 2 columns": f"{COUNT} f where (k, g) not in (select k, g from d)",
    # DuckDB drops every row that has a NULL. That is right only because d has every k and g.
    "NOT IN, with NULLs": f"{COUNT} (select case when h % 10 > 0 then k end as k, "
    "case when t % 10 > 0 then g end as g from f) f where (k, g) not in (select k, g from d)",
    "ALL": f"{COUNT} f where t > all (select h from d)",
    "join, then groups": "select d.g, sum(amount) as s from f join d on f.k = d.k "
    "group by d.g order by d.g",
    "join on expressions": f"{COUNT} f join d on f.k + 1 = d.k * 2",
    "join on OR": f"{COUNT} {FEW} join d on (f.k = d.k or f.h = d.h) and d.k < 10000",
    "join on <>": f"{COUNT} {FEW} join d on f.g <> d.g and d.k < 2000",
    "range join": "select sum(price) as n from f join d on t between low and high",
}


def duckdb_seconds(files: dict[str, Path], runs: int, output: Path) -> dict[str, list[float]]:
    """For each feature, on files and on tables. Each result on files is left beside `output`."""
    connection = connect_duckdb()

    def best(statement: str) -> float:
        times = []
        for _ in range(runs):
            start = time.perf_counter()
            connection.execute(statement).fetchall()
            times.append(time.perf_counter() - start)
        return min(times)

    for name, path in files.items():
        connection.execute(f"create view {name} as from read_csv({literal(path)})")
    seconds = {
        feature: [best(f"copy ({text}) to {literal(output.with_stem(f'duckdb-{i}'))}")]
        for i, (feature, text) in enumerate(FEATURES.items())
    }
    connection.execute("".join(f"drop view {name};" for name in files) + loading(files))
    for feature, text in FEATURES.items():
        seconds[feature].append(best(f"explain analyze {text}"))
    connection.close()
    return seconds


def loading(files: dict[str, Path]) -> str:
    return "".join(
        f"create table {name}({TABLES[name][1]});"
        f"copy {name} from {literal(path)} (format csv, header);\n"
        for name, path in files.items()
    )


def seconds_on_tables(settings: Settings, files: dict[str, Path]) -> dict[str, float]:
    script = "".join(f"explain (analyze, timing off) {text};\n" for text in FEATURES.values())
    command = [str(settings.tenon), "sql"]
    _, plans = measure(
        settings, "tenon sql", command, (loading(files) + script * settings.runs).encode()
    )
    found = re.findall(rb"Planning Time: ([\d.]+) ms\s+Execution Time: ([\d.]+) ms", plans)
    if len(found) != len(FEATURES) * settings.runs:
        raise BenchError(f"some times are missing in:\n{plans.decode()}")
    times = [(float(planning) + float(execution)) / 1000 for planning, execution in found]
    return {feature: min(times[i :: len(FEATURES)]) for i, feature in enumerate(FEATURES)}


def expect_same(ours: Path, theirs: Path, feature: str) -> None:
    """Sums of doubles differ in their last digits; the large results have none."""
    if check.hash_bytes(ours) != check.hash_bytes(theirs):
        check.expect_values(theirs, check.read_values(ours), f"{feature}, DuckDB")
    theirs.unlink()


def run(settings: Settings) -> None:
    settings = replace(settings, runs=min(settings.runs, MOST_RUNS))
    files = {name: table.file(settings) for name, (table, _) in TABLES.items()}
    report.paragraph("### Single features")
    report.paragraph(
        f"Single features on {round(FACTS * settings.size):,} rows, the best of {settings.runs}. On "
        "files tenon is timed as a whole process, and DuckDB without start-up; the results agree. "
        "On created tables both plan and run under EXPLAIN ANALYZE, and discard the rows."
    )
    theirs = duckdb_seconds(files, settings.runs, settings.output) if settings.peers else {}
    on_tables = seconds_on_tables(settings, files)
    table = report.Table(
        "Feature", "CSV s", "DuckDB s", "Ratio CSV", "Table s", "DuckDB s", "Ratio table"
    )
    leads: dict[str, dict[str, float]] = {"On files": {}, "On tables": {}}
    for i, (feature, text) in enumerate(FEATURES.items()):
        ours = contenders.tenon_sql(settings, text, files).seconds, on_tables[feature]
        if theirs:
            expect_same(settings.output, settings.output.with_stem(f"duckdb-{i}"), feature)
        cells = []
        for k, (own, found) in enumerate(zip(ours, leads.values(), strict=True)):
            if theirs:
                found[feature] = theirs[feature][k] / own
            peer = report.seconds(theirs[feature][k]) if theirs else report.MISSING
            cells += [report.seconds(own), peer, report.ratio(found.get(feature))]
        table.row(feature, *cells)
    if theirs:
        report.paragraph(" ".join(f"{where}: {report.summary(x)}" for where, x in leads.items()))

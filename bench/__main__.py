"""Benchmark tenon, print the figures as Markdown, and keep them in a report with a chart beside it.

speed       CSV to CSV beside DuckDB and Polars
interfaces  features and forms of file, through tenon join, tenon sql, C and Python
memory      peak memory and time under --memory, beside DuckDB and GNU sort + join
sql         star and snowflake queries beside DuckDB, and two outer joins beside PostgreSQL
algorithms  the planner's choices, sorted files, range and as-of joins, and index look-ups
reading     gzip, zstd, globs, an encoding and irregular rows beside DuckDB and Polars
options     --first, --fill, --count and the like, and several files, beside DuckDB and Polars
checks      --match, --validate, --require-match and the summary, beside DuckDB and Polars
writing     JSON Lines, TSV, gzip and zstd output beside DuckDB and Polars
parquet     Parquet to Parquet beside DuckDB and Polars
frames      tables in memory, through Python, beside Polars and DuckDB
cluster     broadcast and redistributed joins on a local Dask cluster, beside dask.dataframe
scale       the memory suite's joins at ten times the size (needs about 40 GB of disk)

The exit status is 1 when tenon fails, gives other rows than a peer, or exceeds a budget.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from bench import chart, report, shapes
from bench.process import GNU_TIME, BenchError
from bench.settings import Settings
from bench.suites import (
    algorithms,
    checks,
    cluster,
    frames,
    interfaces,
    memory,
    options,
    parquet,
    reading,
    scale,
    speed,
    sql,
    variations,
    writing,
)

SUITES: dict[str, tuple[Callable[[Settings, Sequence[Any]], None], Sequence[Any]]] = {
    "speed": (speed.run, shapes.SPEED),
    "interfaces": (interfaces.run, variations.SHAPES),
    "memory": (memory.run, shapes.MEMORY),
    "sql": (sql.run, sql.SHAPES),
    "algorithms": (algorithms.run, algorithms.SHAPES),
    "reading": (reading.run, reading.SHAPES),
    "options": (options.run, options.SHAPES),
    "checks": (checks.run, checks.SHAPES),
    "writing": (writing.run, writing.SHAPES),
    "parquet": (parquet.run, parquet.SHAPES),
    "frames": (frames.run, frames.SHAPES),
    "cluster": (cluster.run, cluster.SHAPES),
    "scale": (scale.run, shapes.MEMORY),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description=__doc__,
        epilog="\n".join(
            f"{suite} shapes: {', '.join(shape.name for shape in offered)}"
            for suite, (_, offered) in SUITES.items()
        ),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help="default: all but scale")
    add("--shapes", type=lambda text: text.split(","), default=[], metavar="A,B", help="only these")
    add("--seed", type=int, default=1, metavar="N", help="of the data (%(default)s)")
    add("--runs", type=int, default=3, metavar="N", help="the best of N counts (%(default)s)")
    add("--tenon", type=Path, default="build/tenon", metavar="PATH", help="(%(default)s)")
    add("--data", type=Path, default="build/bench-data", metavar="DIR", help="(%(default)s)")
    add("--report", type=Path, default="build/bench.md", metavar="PATH", help="(%(default)s)")
    add("--no-peers", action="store_true", help="run tenon alone")
    add("--size", type=float, default=1.0, metavar="FACTOR", help="scale the inputs' row counts")
    args = parser.parse_args()

    args.suites = args.suites or [suite for suite in SUITES if suite != "scale"]
    if unknown := set(args.suites) - set(SUITES):
        parser.error(f"no suite {min(unknown)}; choose from {', '.join(SUITES)}")
    names = [shape.name for suite in args.suites for shape in SUITES[suite][1]]
    if unknown := set(args.shapes) - set(names):
        parser.error(f"no shape {min(unknown)}; choose from {', '.join(names)}")
    if args.runs < 1 or args.size <= 0 or args.seed < 0:
        parser.error("--runs and --size must be positive, and --seed not negative")
    if not args.tenon.is_file():
        parser.error(f"{args.tenon} is missing; run make, or give --tenon")
    if not GNU_TIME.is_file():
        parser.error(f"{GNU_TIME} is missing; install GNU time (Debian: time)")
    args.shapes = args.shapes or names
    return args


def main() -> None:
    args = parse_arguments()
    args.data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=args.data) as scratch:
        settings = Settings(
            tenon=args.tenon.absolute(),
            data=args.data,
            scratch=Path(scratch),
            seed=args.seed,
            size=args.size,
            runs=args.runs,
            peers=not args.no_peers,
        )
        report.preamble(settings)
        for suite in args.suites:
            run, offered = SUITES[suite]
            if chosen := [shape for shape in offered if shape.name in args.shapes]:
                run(settings, chosen)
    args.report.write_text(report.text())
    if leads := chart.read_leads(report.text()):
        chart.draw(leads, args.report.with_suffix(".svg"))


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"\nbench: FAILED: {error}")
    except KeyboardInterrupt:
        sys.exit(130)

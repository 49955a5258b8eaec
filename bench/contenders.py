"""Time a join or a query by tenon or a peer: the best of `settings.runs` runs, for all alike."""

import shlex
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import median

import cloudpickle

from bench.check import Rows, expect_rows
from bench.join import Join
from bench.process import CommandError, Run, bare_seconds, best, measure
from bench.query import AnyQuery, Peer, Query, SqlQuery
from bench.settings import Settings

SORT_JOIN = """
set -e
export LC_ALL=C
left=$1 right=$2 kind=$3 memory=$4 output=$5
sorted() { IFS= read -r header; echo "$header"; sort -S "$memory" -t, -k1,1 "$@"; }
trap 'rm -f "$output.left" "$output.right"' EXIT
sorted <"$left" >"$output.left"
if [ "$kind" = semi ]; then
    cut -d, -f1 "$right" | sorted -u >"$output.right"
else
    sorted <"$right" >"$output.right"
fi
join --header -t, "$output.left" "$output.right" >"$output"
"""


def tenon_command(settings: Settings, join: Join, *options: str) -> list[str]:
    return [str(settings.tenon), *join.tenon_arguments(), *options, "-o", str(settings.output)]


def tenon(settings: Settings, join: Join, *options: str) -> Run:
    return whole_process(settings, tenon_command(settings, join, *options))


def tenon_median_seconds(settings: Settings, join: Join, runs: int, *options: str) -> float:
    """For a join of milliseconds. The result stays in `settings.output`."""
    command = tenon_command(settings, join, *options)

    def once() -> float:
        settings.output.unlink(missing_ok=True)
        return bare_seconds(command)

    return median(once() for _ in range(runs))


def tenon_sql(settings: Settings, text: str, files: dict[str, Path]) -> Run:
    tables = [word for name, path in files.items() for word in ("-t", f"{name}={path}")]
    command = [str(settings.tenon), "sql", text, *tables, "-o", str(settings.output)]
    return whole_process(settings, command)


def whole_process(settings: Settings, command: list[str]) -> Run:
    """The result stays in `settings.output`."""
    return best(measure(settings, shlex.join(command), command)[0] for _ in range(settings.runs))


def repeated(settings: Settings, name: str, query: AnyQuery, count: int) -> list[Run]:
    """Calls in one new process, whose start-up is not timed."""
    command = [sys.executable, "-m", "bench.query", str(count)]
    whole, times = measure(settings, name, command, cloudpickle.dumps(query))
    return [replace(whole, seconds=float(seconds)) for seconds in times.split()]


def without_start_up(settings: Settings, name: str, query: AnyQuery) -> Run:
    return repeated(settings, name, query, 1)[0]


def duckdb_sql(settings: Settings, text: str, files: dict[str, Path]) -> Run:
    query = SqlQuery(text, files, settings.output)
    return best(without_start_up(settings, "DuckDB", query) for _ in range(settings.runs))


def peer(
    settings: Settings, join: Join, name: Peer, rows: Rows, memory_limit: str | None = None
) -> Run:
    return faster_typing(
        settings,
        name,
        lambda all_text: Query(name, join, settings.output, all_text, memory_limit),
        lambda: expect_rows(settings.output, rows, f"{join.name}, {name}"),
        may_fail=memory_limit is not None,
    )


def faster_typing(
    settings: Settings,
    name: Peer,
    query: Callable[[bool], AnyQuery],
    check: Callable[[], None],
    may_fail: bool = False,
) -> Run:
    """Try all-text and inferred types once each, then repeat the faster.

    Only the all-text result is checked, as inferred types respell numbers. With `may_fail`, runs
    that fail are left out, and CommandError is raised if both typings fail.
    """

    def run(all_text: bool) -> Run:
        return without_start_up(settings, name, query(all_text))

    trials: dict[bool, Run] = {}
    for all_text in (True, False):
        try:
            trials[all_text] = run(all_text)
        except CommandError:
            if not may_fail or not (all_text or trials):
                raise
        else:
            if all_text:
                check()

    faster = min(trials, key=lambda all_text: trials[all_text].seconds)
    runs = [trials[faster]]
    for _ in range(settings.runs - 1):
        with suppress(CommandError):
            runs.append(run(faster))
    return best(runs)


def sort_join(settings: Settings, join: Join, rows: Rows, memory: str) -> Run:
    """GNU sort on one file after the other, then GNU join: inner or semi, on the first column."""
    arguments = map(str, (join.left, join.right, join.kind, memory, settings.output))
    command = ["sh", "-c", SORT_JOIN, "sh", *arguments]
    run = best(measure(settings, "sort + join", command)[0] for _ in range(settings.runs))
    expect_rows(settings.output, rows, f"{join.name}, sort + join")
    return run

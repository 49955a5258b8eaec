"""The interfaces suite: each variation through tenon join, tenon sql, C and Python."""

import ctypes
import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from bench import contenders, floor, report
from bench.case import INPUT_NAMES, Call, Job, peer_call, peer_seconds
from bench.inputs.cells import scaled
from bench.process import BenchError, bare_seconds, measure
from bench.settings import Settings
from bench.suites.speed import PEERS
from bench.suites.variations import TRIP_ROWS, Variation

SMALL_ROWS = 1_000
SMALL_CALLS = 30
INTERFACES = ("join", "sql", "C", "Python")

type Option = tuple[str, str | None]


def common_options(job: Job) -> list[Option]:
    threads = [("threads", str(job.case.threads))] if job.case.threads else []
    return [*threads, ("output", str(job.outputs[0]))]


def join_options(job: Job) -> list[Option]:
    options = (text.partition(" ") for text in f" {job.case.arguments}".split(" --")[1:])
    return [*((name, value or None) for name, _, value in options), *common_options(job)]


def words(options: list[Option]) -> Iterator[str]:
    for name, value in options:
        yield f"--{name}"
        if value:
            yield value


def through_c(library: Path, job: Job) -> Callable[[], object]:
    lib = ctypes.CDLL(str(library))
    lib.tenon_query_new.restype = ctypes.c_void_p
    lib.tenon_message.restype = ctypes.c_char_p
    inputs = [bytes(path) for path in job.inputs]
    options = [(name.encode(), value and value.encode()) for name, value in join_options(job)]

    def run() -> None:
        query = ctypes.c_void_p(lib.tenon_query_new())
        if (
            any(lib.tenon_add_input(query, path) for path in inputs)
            or any(lib.tenon_set(query, *option) for option in options)
            or lib.tenon_run(query)
        ):
            raise BenchError(lib.tenon_message(query).decode())
        lib.tenon_query_free(query)

    return run


def through_python(job: Job) -> Callable[[], object]:
    import tenon

    options = join_options(job)
    keywords: dict[str, Any] = {name: value or True for name, value in options}
    keywords["on"] = [[value] for name, value in options if name == "on"]
    return lambda: tenon.join(*job.inputs, **keywords)


def commands(settings: Settings, variation: Variation, job: Job) -> dict[str, list[str]]:
    tenon = str(settings.tenon)
    found = {"join": [tenon, "join", *map(str, job.inputs), *words(join_options(job))]}
    if variation.in_tenon_sql:
        tables = [
            ("table", f"{n}={path}") for n, path in zip(INPUT_NAMES, job.inputs, strict=False)
        ]
        found["sql"] = [tenon, "sql", variation.sql[0], *words([*tables, *common_options(job)])]
    return found


def calls(settings: Settings, job: Job) -> dict[str, Call]:
    library = settings.tenon.with_name("libtenon.so")
    return {"C": Call(job, partial(through_c, library)), "Python": Call(job, through_python)}


def make_job(settings: Settings, variation: Variation) -> Job:
    inputs = [table.file(settings) for table in variation.tables]
    floor.read_files(inputs)
    if variation.piped is None:
        return Job(variation, inputs, [settings.output], by_name=True)
    pipe = settings.scratch / "pipe.csv"
    if not pipe.exists():
        os.mkfifo(pipe)
    source, inputs[variation.piped] = inputs[variation.piped], pipe
    return Job(variation, inputs, [settings.output], piped=source, by_name=True)


def time_large(settings: Settings, variation: Variation) -> tuple[dict[str, float], list[float]]:
    """The seconds of each interface, and of each peer."""
    job = make_job(settings, variation)

    def command_seconds(command: list[str]) -> float:
        with job.one_run():
            return measure(settings, shlex.join(command), command)[0].seconds

    def call_seconds(call: Call) -> float:
        return contenders.without_start_up(settings, variation.name, call).seconds

    runs: dict[str, Callable[[], float]] = {
        **{n: partial(command_seconds, c) for n, c in commands(settings, variation, job).items()},
        **{n: partial(call_seconds, c) for n, c in calls(settings, job).items()},
    }
    own, expected = {}, None
    for name, run in runs.items():
        own[name] = min(run() for _ in range(settings.runs))
        if expected is None:
            expected = job.read_back()
        else:
            job.expect(expected, name)
    return own, [peer_seconds(settings, job, peer, expected) for peer in PEERS if settings.peers]


def time_small(settings: Settings, variation: Variation) -> tuple[dict[str, float], list[float]]:
    """The seconds of each interface, and of the faster peer's first and later calls."""
    settings = replace(settings, size=SMALL_ROWS / max(table.rows for table in variation.tables))
    job = make_job(settings, variation)

    def command_seconds(command: list[str]) -> float:
        with job.one_run():
            return bare_seconds(command)

    def first_and_later(call: Call) -> tuple[float, float]:
        first, *later = contenders.repeated(settings, variation.name, call, SMALL_CALLS)
        return first.seconds, median(run.seconds for run in later)

    own, expected = {}, None
    for name, command in commands(settings, variation, job).items():
        own[name] = median(command_seconds(command) for _ in range(SMALL_CALLS))
        expected = expected or job.read_back()
        job.expect(expected, name)
    for name, call in calls(settings, job).items():
        own[name] = first_and_later(call)[1]
        job.expect(expected, name)
    trials = []
    for peer in PEERS if settings.peers else ():
        trials += [first_and_later(peer_call(job, peer, text)) for text in (False, True)]
        job.expect(expected, peer)
    return own, [min(times) for times in zip(*trials, strict=True)]


def tabulate(
    variations: Sequence[Variation],
    settings: Settings,
    time: Callable[[Settings, Variation], tuple[dict[str, float], list[float]]],
    peer_headings: Sequence[str],
    rivals: Callable[[str, list[float]], list[float]],
) -> None:
    """`rivals` chooses the peers' times that an interface is held against."""
    ratios = (f"Ratio {name}" for name in INTERFACES)
    table = report.Table("Variation", "join ms", "C ms", *peer_headings, *ratios)
    leads: dict[str, float] = {}
    for variation in variations:
        varied = replace(settings, extension=variation.extension, polars_threads=variation.threads)
        own, peers = time(varied, variation)
        row = {name: report.lead(seconds, rivals(name, peers)) for name, seconds in own.items()}
        table.row(
            variation.name,
            *map(report.milliseconds, (own["join"], own["C"], *peers)),
            *[report.MISSING] * (len(peer_headings) - len(peers)),
            *(report.ratio(row.get(name)) for name in INTERFACES),
        )
        leads |= {f"{variation.name}, {name}": lead for name, lead in row.items() if lead}
    if leads:
        report.paragraph(f"{report.summary(leads)} The rows agree with both peers'.")


def run(settings: Settings, variations: Sequence[Variation]) -> None:
    report.paragraph("## Interfaces")
    report.paragraph(
        "Each variation changes one thing in a join of two CSV files. The commands are timed as "
        "whole processes; C, Python and the peers without start-up. tenon keeps row order, except "
        "in SQL."
    )
    report.paragraph(f"### {scaled(TRIP_ROWS, settings.size):,} rows")
    report.paragraph("Those with wide rows have fewer, and about as many bytes.")
    headings = [f"{peer} ms" for peer in PEERS]
    tabulate(variations, settings, time_large, headings, lambda _, peers: peers)
    if settings.size > 1:
        return
    report.paragraph(f"### {SMALL_ROWS:,} rows")
    report.paragraph(
        f"Medians of {SMALL_CALLS}. The commands are held against the faster peer's first call in "
        "a process that has already started, and C and Python against its later calls."
    )
    tabulate(
        variations,
        settings,
        time_small,
        ("First ms", "Later ms"),
        lambda name, peers: peers[:1] if name in ("join", "sql") else peers[1:],
    )

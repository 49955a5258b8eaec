"""The cluster suite: CSV to CSV on one local Dask cluster, beside dask.dataframe.merge."""

import logging
import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from bench import check, contenders, floor, report, shapes
from bench.join import Join
from bench.process import BenchError
from bench.settings import Settings

SIZE = 0.4  # of the speed suite's inputs, as the peer takes long
WORKERS = len(os.sched_getaffinity(0))
DASK_BLOCK_BYTES = 64_000_000  # its default


@dataclass(frozen=True)
class Motion:
    name: str  # which tenon's planner is expected to choose
    shape: shapes.Shape


SHAPES = (Motion("broadcast", shapes.FACT_DIM), Motion("redistribute", shapes.UNIFORM))


def load_peer() -> None:
    """So that no timed run pays for importing pandas."""
    import_module("dask.dataframe")


@contextmanager
def local_client(settings: Settings) -> Iterator[Any]:
    import distributed

    dask: Any = distributed
    with (
        dask.LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=str(settings.scratch),
            silence_logs=logging.ERROR,
        ) as cluster,
        dask.Client(cluster) as client,
    ):
        if settings.peers:
            load_peer()
            client.run(load_peer)
        yield client


def by_tenon(client: Any, join: Join, output: Path) -> Any:
    import tenon.cluster

    return tenon.cluster.join(client, join.left, join.right, on=join.on, output=output)


def block_bytes(path: Path) -> int:
    """At Dask's default, a file below 128 MB is one partition, and keeps only one worker busy."""
    return min(path.stat().st_size // WORKERS, DASK_BLOCK_BYTES)


def by_dask(join: Join, output: Path, broadcast: bool, all_text: bool) -> None:
    import dask.dataframe

    frames: Any = dask.dataframe
    options = {"dtype": "string[pyarrow]", "keep_default_na": False} if all_text else {}
    left = frames.read_csv(join.left.absolute(), blocksize=block_bytes(join.left), **options)
    right_block = None if broadcast else block_bytes(join.right)
    right = frames.read_csv(join.right.absolute(), blocksize=right_block, **options)
    merged = left.merge(right, on=list(join.on), suffixes=("", "_right"), broadcast=broadcast)
    merged.to_csv(str(output / "part-*.csv"), index=False)


def timed[Outcome](output: Path, work: Callable[[], Outcome]) -> tuple[float, Outcome]:
    shutil.rmtree(output, ignore_errors=True)
    os.sync()
    start = time.perf_counter()
    outcome = work()
    return time.perf_counter() - start, outcome


def peer_seconds(join: Join, output: Path, broadcast: bool, rows: check.Rows) -> float:
    """The faster of all-text and inferred types. Only the first keeps the cells' spelling."""
    as_text, _ = timed(output, partial(by_dask, join, output, broadcast, all_text=True))
    check.expect_rows(output / "part-*.csv", rows, f"{join.name}, Dask")
    inferred, _ = timed(output, partial(by_dask, join, output, broadcast, all_text=False))
    return min(as_text, inferred)


def compare(settings: Settings, client: Any, motion: Motion, table: report.Table) -> list[str]:
    """Print a row. Returns that of the table of rates."""
    join = motion.shape.prepare(settings)
    output = settings.scratch.absolute() / "parts"
    floor.read_inputs(join)
    alone = contenders.tenon(settings, join, "--unordered").seconds
    rows = check.read_rows(settings.output)
    settings.output.unlink()
    runs = [timed(output, partial(by_tenon, client, join, output)) for _ in range(settings.runs)]
    seconds, done = min(runs, key=lambda run: run[0])
    check.expect_rows(output / "part-*.csv", rows, f"{join.name}, tenon.cluster")
    if f"{motion.name.title()} Motion" not in done.explain():
        raise BenchError(f"{join.name}: the planner did not {motion.name}")
    figures = [report.MISSING] * 2
    if settings.peers:
        peer = peer_seconds(join, output, motion.name == "broadcast", rows)
        figures = [report.seconds(peer), report.ratio(peer / seconds)]
    shutil.rmtree(output)
    size = report.megabytes(join.input_bytes)
    table.row(motion.name, size, report.seconds(seconds), *figures, report.seconds(alone))

    moved = sum(node.figures.bytes for node in done.motions if node)
    rates = [
        report.megabytes(round(join.input_bytes / done.phases[phase] / done.segments))
        if phase in done.phases
        else report.MISSING
        for phase in ("split", "scatter", "join")
    ]
    sizes = map(report.megabytes, (join.input_bytes, moved, done.gather.figures.bytes))
    return [
        motion.name,
        *sizes,
        *rates,
        report.seconds(done.phases["plan"] + done.phases["gather"]),
    ]


def run(settings: Settings, motions: Sequence[Motion]) -> None:
    settings = replace(settings, size=settings.size * SIZE)
    report.paragraph("## Cluster")
    report.paragraph(
        f"Dask {version('distributed')} and pandas {version('pandas')}, with a worker of one thread "
        "for each core. Both write part files, and the cluster is already running. Dask has a "
        "partition or more for each worker. It runs once with text and once with inferred types, "
        "and the faster counts. The last column is `tenon join --unordered` in one process."
    )
    table = report.Table("Motion", "In MB", "tenon s", "Dask s", "Ratio", "Alone s")
    with local_client(settings) as client:
        rates = [compare(settings, client, motion, table) for motion in motions]
    report.paragraph("The rows agree. A phase's rate is in MB of input a second, for each worker.")
    table = report.Table(
        "Motion", "In MB", "Moved MB", "Out MB", "Split", "Scatter", "Join", "Plan + publish s"
    )
    for row in rates:
        table.row(*row)

"""What the phases of one run share."""

import os
import secrets
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tenon import _options
from tenon.cluster import _task
from tenon.cluster._dask import Cluster
from tenon.cluster._planner import Piece
from tenon.cluster._report import Figures
from tenon.cluster._request import SIDE_NAMES, SIDES, Request
from tenon.cluster._splits import Slice, Table
from tenon.cluster._storage import Places
from tenon.cluster._task import Answer, Task, spelled


class Delivery(NamedTuple):
    """Rows in the motion files 0, 1, ... of a folder."""

    folder: str
    files: int
    pieces: Sequence[Piece]

    def orders(self) -> str:
        listed = (f"piece {piece.bucket} {piece.start} {piece.end}" for piece in self.pieces)
        size = sum(piece.bytes for piece in self.pieces)
        return f"from {spelled(self.folder)} {self.files} {size} {' '.join(listed)}"


class Split(NamedTuple):
    number: int
    slices: Sequence[Slice]


Source = Split | Delivery | None  # of a task's rows of one side; None if it only needs the columns


@dataclass
class Job:
    cluster: Cluster
    request: Request
    places: Places
    tables: Sequence[Table] = ()
    threads: int = 1  # of all workers
    memory: int | None = None  # the option, once the library has read it
    seed: int = field(default_factory=lambda: secrets.randbits(64))
    begun: float = 0  # by a worker's clock
    phases: dict[str, float] = field(default_factory=dict)
    rejected: list[list[Answer]] = field(default_factory=lambda: [[], []])  # by side, in order
    _phase_begun: float = field(default_factory=time.perf_counter)

    def end_phase(self, name: str) -> None:
        now = time.perf_counter()
        self.phases[name], self._phase_begun = now - self._phase_begun, now

    def task(
        self,
        action: str,
        *orders: str,
        sources: Sequence[Source] = (),
        output: str | None = None,
        every_file: bool = False,
    ) -> Task:
        request, words = self.request, [action]
        # The option bears on which line is the header, so every task has it.
        rejects = [path and os.devnull for path in request.rejects]
        for side, source in enumerate(sources):
            slices = source.slices if isinstance(source, Split) else ()
            words += [f"side {side}", self.tables[side].orders(slices, every_file)]
            if isinstance(source, Delivery):
                words.append(source.orders())
            elif source and request.rejects[side] and action != "sample":
                rejects[side] = self.places.rejected(side, source.number)
        own = _options.settings({f"{SIDE_NAMES[side]}_rejects": rejects[side] for side in SIDES})
        if request.output is None and not request.counts:
            words.append("stream")
        is_text = self.tables and not any(table.is_parquet for table in self.tables)
        return Task(
            self.cluster.run,
            request.inputs,
            [*request.settings, *own],
            " ".join([*words, *orders]),
            output or self.places.result(),
            may_use_parquet=self.places.is_parquet or not is_text,
            memory=self.memory,
        )

    def task_on(self, side: int, split: Split, action: str, *orders: str) -> Task:
        sources = [split if one == side else None for one in SIDES]
        return self.task(action, f"side {side}", *orders, sources=sources)

    def perform(self, tasks: Sequence[Task]) -> Iterator[Answer]:
        action = tasks[0].orders.partition(" ")[0] if tasks else ""
        return self.cluster.map(action, _task.perform, tasks)

    def note_rejects(self, side: int, split: Split, answer: Answer) -> None:
        for found in answer.get("rejects", []):
            self.rejected[side].append(found | {"file": self.places.rejected(side, split.number)})

    def figures(self, rows: Sequence[int], answers: Sequence[Answer], moved: int) -> Figures:
        def moments(name: str) -> list[float]:
            return [
                one["begun"] - self.begun + one[name] / 1e9 for one in answers if one[name] >= 0
            ]

        first, end = min(moments("first_row_ns"), default=None), max(moments("ns"), default=0)
        return Figures(rows, first, end, [one["memory"] for one in answers], moved)

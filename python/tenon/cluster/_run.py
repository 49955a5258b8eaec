"""The phases of a run. Each is a batch of tasks, and begins when the one before has ended.

plan     open the inputs, and choose the motion
split    prove where records start, and sample the keys
scatter  send each split's rows to buckets, unless a side is broadcast
join     each segment runs the ordinary join
gather   make one file, if that is wanted; publish the result
"""

import atexit
import math
import os
import secrets
import time
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from tenon._errors import Error, Note, UsageError
from tenon.cluster import _planner, _storage, _task
from tenon.cluster._dask import Cluster
from tenon.cluster._planner import Load, Piece
from tenon.cluster._report import Figures, MotionNode, Report
from tenon.cluster._request import SIDES, Request
from tenon.cluster._splits import Slice, Stretch, Table
from tenon.cluster._task import Answer, Task, spelled, text_of

_CALLER_LEVEL = 5
_LEAST_SPLIT = 64 << 10  # bytes worth a task that scatters


def _delivery(folder: str, files: int, pieces: Sequence[Piece]) -> str:
    listed = (f"piece {piece.bucket} {piece.start} {piece.end}" for piece in pieces)
    size = sum(piece.bytes for piece in pieces)
    return f"from {spelled(folder)} {files} {size} {' '.join(listed)}"


def _join_segment(task: Task) -> Answer:
    answer = _task.perform(task)
    if "buckets" in answer or not task.output:
        return answer | {"bytes": answer["buckets"][0][1]}
    if ("count",) in task.settings:
        with open(task.output) as file:
            answer["rows"] = int(file.read())
    return answer | {"bytes": os.path.getsize(task.output)}


class _Run:
    def __init__(self, cluster: Cluster, name: str, request: Request, places: _storage.Places):
        self.cluster = cluster
        self.name = name
        self.request = request
        self.places = places
        self.seed = secrets.randbits(64)
        self.tables: list[Table] = []
        self.may_use_parquet = True
        self.begun = 0.0  # by a worker's clock

    def task(self, *orders: str, output: str | None = None) -> Task:
        request = self.request
        if request.output is None and not request.counts:
            orders += ("stream",)
        output = output or self.places.result()
        text = " ".join(orders)
        return Task(self.name, request.inputs, request.settings, text, output, self.may_use_parquet)

    def perform(self, label: str, tasks: Sequence[Task]) -> Iterator[Answer]:
        return self.cluster.map(label, _task.perform, tasks)

    def figures(self, rows: Sequence[int], answers: Sequence[Answer], moved: int) -> Figures:
        def moments(name: str) -> list[float]:
            return [
                one["begun"] - self.begun + one[name] / 1e9 for one in answers if one[name] >= 0
            ]

        first, end = min(moments("first_row_ns"), default=None), max(moments("ns"), default=0)
        return Figures(rows, first, end, [one["memory"] for one in answers], moved)

    def plan(self) -> tuple[Report, int | None]:
        """Also returns the side to broadcast."""
        named = None if self.places.has_parts else self.request.output
        checked, listed = self.perform(
            "plan", [self.task("check", output=named), self.task("list")]
        )
        self.begun = checked["begun"]
        for key, note in checked.items():
            if key.startswith("note"):
                warnings.warn(text_of(note), Note, _CALLER_LEVEL)
        self.tables = [Table.described_by(one) for one in listed["inputs"]]
        self.may_use_parquet = self.places.is_parquet or any(t.is_parquet for t in self.tables)
        count = _planner.segment_count(self.request, self.tables, self.cluster.threads())
        copied = _planner.broadcast_side(
            self.request, self.tables, count, listed["keys"] > 0, listed["work_mem"]
        )
        motions: list[MotionNode | None] = [None, None]
        remarks = []
        if copied is not None:
            motions[copied] = MotionNode("Broadcast", 1, count)
        elif listed["keys"]:
            motions = [MotionNode("Redistribute", self.senders(s, count), count) for s in SIDES]
        else:
            count, remarks = 1, ["One Segment: there is no key, and neither side may be broadcast"]
        gather = MotionNode("Gather", count, 1, remarks)
        return Report(count, gather, motions, [text_of(checked["plan"])]), copied

    def senders(self, side: int, segments: int) -> int:
        """The larger side has a split for each segment, and the other splits of that size."""
        size = max(max(table.bytes for table in self.tables) / segments, _LEAST_SPLIT)
        return min(max(math.ceil(self.tables[side].bytes / size), 1), segments)

    def survey(self, stretches: Sequence[str]) -> Iterator[Stretch]:
        answers = self.perform("survey", [self.task("survey", one) for one in stretches])
        return iter([Stretch(*one["stretches"][0]) for one in answers])

    def reading(self, side: int, slices: Sequence[Slice]) -> str:
        """Orders for a task that reads these slices, and of the other side only the columns."""
        own, other = self.tables[side].orders(slices), self.tables[1 - side].orders()
        return f"side {1 - side} {other} side {side} {own}"

    def find_hot_keys(self, segments: int) -> list[int]:
        route = f"route {self.seed} {segments} 0"
        tasks = [
            self.task("sample", self.reading(s, self.tables[s].sample()), route) for s in SIDES
        ]
        return _planner.hot_keys(list(self.perform("sample", tasks)), self.tables, segments)

    def broadcast(self, segments: int, copied: int) -> list[str]:
        """Each segment reads its split of one side, and all the other's files."""
        whole = f"side {copied} {self.tables[copied].orders(every_file=True)}"
        table = self.tables[1 - copied]
        return [
            f"{whole} side {1 - copied} {table.orders(split)} "
            + ("" if split else _delivery(self.places.moved, 0, []))
            for split in table.split(segments, self.survey)
        ]

    def redistribute(self, report: Report, clock: "_Clock") -> list[str]:
        segments, nodes = report.segments, [node for node in report.motions if node]
        splits = [
            [split for split in table.split(node.senders, self.survey) if split]
            for table, node in zip(self.tables, nodes, strict=True)
        ]
        hot = self.find_hot_keys(segments) if segments > 1 else []
        clock.end("split")
        senders = [(side, number) for side in SIDES for number in range(len(splits[side]))]
        tasks = [
            self.task(
                "scatter",
                self.reading(side, splits[side][number]),
                f"to {spelled(f'{self.places.moved_side(side)}/{number}')}",
                f"route {self.seed} {segments} {number}",
                *(f"hot {key}" for key in hot),
            )
            for side, number in senders
        ]
        buckets = [[Load(0, 0), Load(0, 0)] for _ in range(segments + len(hot))]
        answers: list[list[Answer]] = [[], []]
        for (side, _), answer in zip(senders, self.perform("scatter", tasks), strict=True):
            for loads, (rows, size) in zip(buckets, answer.pop("buckets"), strict=True):
                loads[side] = Load(loads[side].rows + rows, loads[side].bytes + size)
            answers[side].append(answer)
        assignment = _planner.assign(self.request, buckets, segments)
        for side, node in enumerate(nodes):
            own = [pieces[side] for pieces in assignment.pieces]
            arrived = [sum(piece.end - piece.start for piece in pieces) for pieces in own]
            moved = sum(piece.bytes for pieces in own for piece in pieces)
            node.senders = max(len(splits[side]), 1)
            node.figures = self.figures(arrived, answers[side], moved)
            node.remarks = assignment.remarks(side)
        clock.end("scatter")
        return [
            " ".join(
                f"side {side} {self.tables[side].orders()} "
                + _delivery(self.places.moved_side(side), len(splits[side]), pieces[side])
                for side in SIDES
            )
            for pieces in assignment.pieces
        ]

    def segment_task(self, orders: str, segment: int, segments: int) -> Task:
        own = f"{self.places.gathered}/{segment}"
        if self.request.counts:
            return self.task("join", orders, output=own)
        if self.places.has_parts:
            return self.task("join", orders, output=self.places.result(segment, segments))
        return self.task("join", orders, f"to {spelled(own)}")

    def join(self, orders: Sequence[str], has_moved: bool) -> list[Answer]:
        tasks = [self.segment_task(one, i, len(orders)) for i, one in enumerate(orders)]
        answers: list[Answer] = []
        try:
            for answer in self.cluster.map("join", _join_segment, tasks):
                answers.append(answer)
        except Error:
            # Moved rows have lost their place. To name a bad cell's, the task needs every file.
            task = tasks[len(answers)]
            widened = task.orders
            for side, table in enumerate(self.tables):
                some, every = table.orders(), table.orders(every_file=True)
                widened = widened.replace(f"side {side} {some} ", f"side {side} {every} ")
            if has_moved and widened != task.orders:
                self.cluster.abandon([])
                self.cluster.call("locate", _join_segment, replace(task, orders=widened))
            raise
        return answers

    def gather(self, report: Report, answers: Sequence[Answer]) -> None:
        places = self.places
        if places.has_parts and places.output:
            names = (places.result(i, report.segments) or "" for i in range(report.segments))
            report.files = [os.path.join(places.output, os.path.basename(name)) for name in names]
        elif not self.request.counts:
            rows = Piece(0, 0, report.rows or 0, sum(one["bytes"] for one in answers))
            delivery = _delivery(places.gathered, report.segments, [rows])
            task = self.task("gather", self.reading(0, []), delivery)
            if places.output:
                self.cluster.call("gather", _task.perform, task)
                report.files = [places.output]
            elif os.path.isdir(places.gathered):
                atexit.register(_storage.remove, [places.gathered])
                report._stream = task.query()  # which removes the folder when it ends
                report._stream.start()
            else:
                raise UsageError(
                    "a stream is read by the client, which does not see the scratch folder; "
                    "give an output, or a scratch that it shares with the workers"
                )

    def run(self, clock: "_Clock") -> Report:
        report, copied = self.plan()
        if self.request.only_plans:
            return report
        paths = [file.path for table in self.tables for file in table.files]
        stamps = self.cluster.call("stamp", _storage.stamps, paths)
        self.cluster.call("prepare", _storage.make, self.places)
        clock.end("plan")
        if copied is not None:
            orders = self.broadcast(report.segments, copied)
            clock.end("split")
        elif any(report.motions):
            orders = self.redistribute(report, clock)
        else:
            orders = [" ".join(f"side {s} {self.tables[s].orders(every_file=True)}" for s in SIDES)]
        answers = self.join(orders, has_moved=all(report.motions))
        clock.end("join")
        self.account(report, answers, copied)
        now = self.cluster.call("stamp", _storage.stamps, paths)
        for path, before, after in zip(paths, stamps, now, strict=True):
            if before != after:
                raise Error(f"{path!r}: the file changed while it was being read")
        self.gather(report, answers)
        kept = self.places.gathered if report._stream else None
        self.cluster.call("publish", partial(_storage.finish, kept=kept), self.places)
        clock.end("gather")
        report.phases = clock.phases
        return report

    def account(self, report: Report, answers: Sequence[Answer], copied: int | None) -> None:
        rows = [one["rows"] for one in answers]
        report.rows = sum(rows)
        report.plans = [text_of(one["plan"]) for one in answers]
        report.spilled = [one["spilled"] for one in answers]
        report.gather.figures = self.figures(rows, answers, sum(one["bytes"] for one in answers))
        if copied is not None and (node := report.motions[copied]):
            scans = [one | one["scans"][copied] for one in answers]
            moved = self.tables[copied].bytes * sum(scan["rows"] > 0 for scan in scans)
            node.figures = self.figures([scan["rows"] for scan in scans], scans, moved)


class _Clock:
    def __init__(self) -> None:
        self.phases: dict[str, float] = {}
        self._last = time.perf_counter()

    def end(self, phase: str) -> None:
        now = time.perf_counter()
        self.phases[phase], self._last = now - self._last, now


def run(client: object, request: Request) -> Report:
    name, clock = secrets.token_hex(8), _Clock()
    cluster = Cluster(client, name)
    places = cluster.call(
        "look", partial(_storage.choose, run=name, directory=os.getcwd()), request
    )
    try:
        return _Run(cluster, name, request, places).run(clock)
    except BaseException:
        cluster.abandon(places.folders)
        raise

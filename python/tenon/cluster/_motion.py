"""The motions, which bring the segments their rows, and return each one's two sources."""

import math
from collections.abc import Iterator, Sequence

from tenon.cluster import _planner
from tenon.cluster._job import Delivery, Job, Source, Split
from tenon.cluster._planner import Load, Piece
from tenon.cluster._report import MotionNode
from tenon.cluster._request import SIDES
from tenon.cluster._splits import Stretch
from tenon.cluster._task import Answer, spelled

_SURVEY_BYTES = 256 << 20  # smaller stretches share a task

Sources = list[Sequence[Source]]


def _split(job: Job, side: int, count: int) -> list[Split]:
    table = job.tables[side]

    def survey(stretches: Sequence[str]) -> Iterator[Stretch]:
        each = math.ceil(min(_SURVEY_BYTES * count / max(table.bytes, 1), count / job.threads))
        batches = (stretches[first : first + each] for first in range(0, len(stretches), each))
        answers = job.perform([job.task("survey", *batch) for batch in batches])
        return iter([Stretch(*one) for answer in answers for one in answer["stretches"]])

    splits = filter(None, table.split(count, survey))
    return [Split(number, slices) for number, slices in enumerate(splits)]


def _hot_keys(job: Job, segments: int) -> list[int]:
    route = f"route {job.seed} {segments} 0"
    tasks = [job.task_on(s, Split(0, job.tables[s].sample()), "sample", route) for s in SIDES]
    return _planner.hot_keys(list(job.perform(tasks)), job.tables, segments)


class _Scatter:
    """Sends the splits of one side or both to buckets, and counts what each bucket gets."""

    def __init__(
        self, job: Job, splits: dict[int, list[Split]], buckets: int, hot: Sequence[int] = ()
    ) -> None:
        self._job = job
        self._answers: dict[int, list[Answer]] = {side: [] for side in splits}
        senders = [(side, split) for side, own in splits.items() for split in own]
        hot_keys = " ".join(f"hot {key}" for key in hot)
        tasks = [
            job.task_on(
                side,
                split,
                "scatter",
                f"to {spelled(f'{job.places.moved_side(side)}/{split.number}')}",
                f"route {job.seed} {buckets} {split.number} {hot_keys}",
            )
            for side, split in senders
        ]
        self.loads = [[Load(0, 0), Load(0, 0)] for _ in range(buckets + len(hot))]
        for (side, split), answer in zip(senders, job.perform(tasks), strict=True):
            for loads, (rows, size) in zip(self.loads, answer.pop("buckets"), strict=True):
                loads[side] = Load(loads[side].rows + rows, loads[side].bytes + size)
            self._answers[side].append(answer)
            job.note_rejects(side, split, answer)
        job.end_phase("scatter")

    def deliver(
        self, side: int, shares: Sequence[Sequence[Piece]], node: MotionNode
    ) -> list[Source]:
        """Each segment's delivery of its share. Gives the node its figures."""
        answers = self._answers[side]
        rows = [sum(piece.end - piece.start for piece in pieces) for pieces in shares]
        moved = sum(piece.bytes for pieces in shares for piece in pieces)
        node.senders = max(len(answers), 1)
        node.figures = self._job.figures(rows, answers, moved)
        return [Delivery(self._job.places.moved_side(side), len(answers), one) for one in shares]


def broadcast(job: Job, copied: int, node: MotionNode) -> Sources:
    """One side is parsed once, into a bucket that all get. Each reads a split of the other."""
    senders = _split(job, copied, node.senders)
    in_place: list[Source] = [*_split(job, 1 - copied, node.receivers)]
    in_place += [Delivery(job.places.moved, 0, [])] * (node.receivers - len(in_place))
    job.end_phase("split")
    scatter = _Scatter(job, {copied: senders}, 1)
    rows, size = scatter.loads[0][copied]
    copies = scatter.deliver(copied, [[Piece(0, 0, rows, size)]] * node.receivers, node)
    sides = (in_place, copies) if copied else (copies, in_place)
    return list(zip(*sides, strict=True))


def redistribute(job: Job, nodes: Sequence[MotionNode]) -> Sources:
    segments = nodes[0].receivers
    splits = {side: _split(job, side, node.senders) for side, node in enumerate(nodes)}
    hot = _hot_keys(job, segments) if segments > 1 else []
    job.end_phase("split")
    scatter = _Scatter(job, splits, segments, hot)
    assignment = _planner.assign(job.request, scatter.loads, segments)
    sides = []
    for side, node in enumerate(nodes):
        node.remarks = assignment.remarks(side)
        sides.append(scatter.deliver(side, [pieces[side] for pieces in assignment.pieces], node))
    return list(zip(*sides, strict=True))

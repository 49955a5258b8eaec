"""The phases of a run. Each is a batch of tasks, and begins when the one before has ended.

plan     open the inputs, and choose the motion
split    prove where records start, and sample the keys
scatter  send the rows that move to buckets
join     each segment runs the ordinary join
gather   make one file, if that is wanted; publish the result
"""

import atexit
import os
import secrets
import warnings
from collections.abc import Sequence
from functools import partial

from tenon._errors import Error, Note, UsageError
from tenon.cluster import _motion, _planner, _storage, _task
from tenon.cluster._dask import Cluster
from tenon.cluster._job import Delivery, Job, Split
from tenon.cluster._planner import Piece
from tenon.cluster._report import MotionNode, Report
from tenon.cluster._request import LEFT, RIGHT, SIDES, Request
from tenon.cluster._splits import Table
from tenon.cluster._task import Answer, Task, spelled, text_of

_CALLER_LEVEL = 6


def _note(text: str) -> None:
    warnings.warn(text, Note, _CALLER_LEVEL)


def _plan(job: Job) -> Report:
    request = job.request
    named = None if job.places.has_parts else request.output
    checked, listed = job.perform([job.task("check", output=named), job.task("list")])
    for key, note in checked.items():
        if key.startswith("note"):
            _note(text_of(note))
    job.begun = checked["begun"]
    job.tables = tables = [Table.described_by(one) for one in listed["inputs"]]
    job.threads = job.cluster.threads()
    if any(name == "memory" for name, *_ in request.settings):
        job.memory = listed["budget"]
    count = _planner.segment_count(request, tables, job.threads)
    copied = _planner.broadcast_side(request, tables, count, listed["keys"] > 0, listed["work_mem"])
    remarks = []
    if copied is None and not listed["keys"]:
        count, copied = 1, RIGHT
        remarks = ["One Segment: there is no key, and neither side may be copied"]
    kind = "Redistribute" if copied is None else "Broadcast"
    motions = [
        MotionNode(kind, _planner.sender_count(tables, side, count), count)
        if copied in (None, side)
        else None
        for side in SIDES
    ]
    gather = MotionNode("Gather", count, 1, remarks)
    return Report(count, gather, motions, [text_of(checked["plan"])])


def _move(job: Job, report: Report) -> _motion.Sources:
    nodes = [node for node in report.motions if node]
    if len(nodes) == len(SIDES):
        return _motion.redistribute(job, nodes)
    return _motion.broadcast(job, LEFT if report.motions[LEFT] else RIGHT, nodes[0])


def _join_segment(task: Task) -> Answer:
    answer = _task.perform(task)
    if "buckets" in answer:
        return answer | {"bytes": answer["buckets"][0][1]}
    assert task.output
    if ("count",) in task.settings:
        with open(task.output) as file:
            answer["rows"] = int(file.read())
    return answer | {"bytes": os.path.getsize(task.output)}


def _join(job: Job, sources: _motion.Sources, report: Report) -> None:
    def task(segment: int, every_file: bool = False) -> Task:
        make = partial(job.task, "join", sources=sources[segment], every_file=every_file)
        own = f"{job.places.gathered}/{segment}"
        if job.places.has_parts:
            return make(output=job.places.result(segment, len(sources)))
        return make(output=own) if job.request.counts else make(f"to {spelled(own)}")

    answers: list[Answer] = []
    try:
        for answer in job.cluster.map("join", _join_segment, [*map(task, range(len(sources)))]):
            for side, source in enumerate(sources[len(answers)]):
                if isinstance(source, Split):
                    job.note_rejects(side, source, answer)
            answers.append(answer)
    except Error:
        # Moved rows have lost their place. To find a bad cell's, the task needs every file.
        searching = task(len(answers), every_file=True)
        if job.request.reads_cells and searching != task(len(answers)):
            job.cluster.abandon([])
            job.cluster.call("join", _join_segment, searching)
        raise
    rows = [one["rows"] for one in answers]
    report.rows = sum(rows)
    report.plans = [text_of(one["plan"]) for one in answers]
    report.spilled = [one["spilled"] for one in answers]
    report.gather.figures = job.figures(rows, answers, sum(one["bytes"] for one in answers))
    job.end_phase("join")


def _gather(job: Job, report: Report) -> None:
    places = job.places
    if places.output and places.has_parts:
        names = (places.part(i, report.segments) for i in range(report.segments))
        report.files = [os.path.join(places.output, name) for name in names]
        return
    delivery = Delivery(places.gathered, report.segments, [Piece(0, 0, report.rows or 0, 0)])
    task = job.task("gather", sources=[delivery, None])
    if places.output:
        job.cluster.call("gather", _task.perform, task)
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


def _write_rejects(job: Job) -> None:
    request = job.request
    pieces: dict[str, list[str]] = {}  # by folder, as two paths may lead to one file
    for side, path in enumerate(request.rejects):
        if not path or job.tables[side].is_parquet or (side == RIGHT and request.reads_one_input):
            continue
        found = [one for one in job.rejected[side] if one["count"]]
        pieces.setdefault(job.places.rejects[path], []).extend(one["file"] for one in found)
        count = sum(one["count"] for one in found)
        first = f"; the first is at {text_of(found[0]['first'])}" if found else ""
        text = f"{request.inputs[side]}: {count} bad row{'s' * (count != 1)} written to {path}"
        _note(repr(text + first)[1:-1])
    for folder, files in pieces.items():
        job.cluster.call("rejects", partial(_storage.concatenate, files), folder)


def _check_unchanged(paths: Sequence[str], before: Sequence[_storage.Stamp]) -> None:
    for path, old, new in zip(paths, before, _storage.stamps(paths), strict=True):
        if old != new:
            raise Error(f"{path!r}: the file changed while it was being read")


def _run(job: Job) -> Report:
    report = _plan(job)
    if job.request.only_plans:
        return report
    paths = [file.path for table in job.tables for file in table.files]
    stamps = job.cluster.call("prepare", partial(_storage.prepare, job.places), paths)
    job.end_phase("plan")
    _join(job, _move(job, report), report)
    job.cluster.call("verify", partial(_check_unchanged, paths), stamps)
    if not job.request.counts:
        _gather(job, report)
    _write_rejects(job)
    kept = job.places.gathered if report._stream else None
    job.cluster.call("publish", partial(_storage.finish, kept=kept), job.places)
    job.end_phase("gather")
    report.phases = job.phases
    return report


def run(client: object, request: Request) -> Report:
    cluster = Cluster(client, secrets.token_hex(8))
    choose = partial(_storage.choose, run=cluster.run, directory=os.getcwd())
    places = cluster.call("look", choose, request)
    try:
        return _run(Job(cluster, request, places))
    except BaseException:
        cluster.abandon(places.folders)
        raise

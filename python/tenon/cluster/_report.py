"""What a run did, in the layout of Greenplum's EXPLAIN ANALYZE."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tenon import _core
from tenon._errors import UsageError

_SCAN = re.compile(r"->  (\w+ Scan .* ([lr]))  \(cost=.*((?:\n +Filter: .*)?)")
_CONDITION = re.compile(r"^  ((?:[\w-]+ Cond|Join Filter|Filter|Matches): .*)", re.MULTILINE)


class Figures(NamedTuple):
    """Of the tasks that made a node's rows. Times are seconds since the run began."""

    rows: Sequence[int]  # by segment
    first_row: float | None
    end: float
    memory: Sequence[int]  # the peak of each task
    bytes: int  # moved


@dataclass
class MotionNode:
    kind: str  # "Gather", "Redistribute" or "Broadcast"
    senders: int
    receivers: int
    remarks: list[str] = field(default_factory=list)
    figures: Figures | None = None


def _kilobytes(count: float) -> str:
    return f"{-(-count // 1024):.0f}kB"


def _largest(values: Sequence[int]) -> int:
    return max(range(len(values)), key=values.__getitem__)


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"  ->  {lines[0]}", *(f"      {line}" for line in lines[1:])]


@dataclass(repr=False)
class Report:
    """The outcome of `tenon.cluster.join`.

    If that had no output, hand this to `pyarrow.table` or the like, once, for the rows.
    """

    __module__ = "tenon.cluster"

    segments: int
    gather: MotionNode
    motions: list[MotionNode | None]  # of the left and the right; None if it is read in place
    plans: list[str]  # each segment's own
    rows: int | None = None  # of the result; None if the join was only planned
    files: list[str] = field(default_factory=list)
    spilled: list[int] = field(default_factory=list)  # bytes, by segment
    phases: dict[str, float] = field(default_factory=dict)  # seconds
    _stream: _core.Query | None = None

    def __repr__(self) -> str:
        return f"<tenon.cluster.Report: {self.rows} rows from {self.segments} segments>"

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Export the rows, in their own types whatever is requested."""
        if not self._stream:
            raise UsageError("only a join without output, count or explain gives a stream")
        if capsule := self._stream.export_again():
            return capsule
        raise UsageError(
            "these rows have been read; to use them again, collect them the first time, "
            "as with pyarrow.table"
        )

    def _describe(self, node: MotionNode) -> list[str]:
        lines = [*node.remarks]
        if node.figures:
            rows, first_row, end, memory, moved = node.figures
            most = _largest(rows)
            first = "no row" if first_row is None else f"{first_row * 1e3:.1f} ms to first row"
            lines += [
                f"Rows out: Avg {sum(rows) / len(rows):.1f} rows x {len(rows)} segments."
                f"  Max {rows[most]} rows (seg{most}).",
                f"Time: {first}, {end * 1e3:.1f} ms to end.",
                f"Memory: Avg {_kilobytes(sum(memory) / max(len(memory), 1))}."
                f"  Max {_kilobytes(max(memory, default=0))}.",
                f"Spilled: {sum(map(bool, self.spilled))} of {self.segments} segments,"
                f" {_kilobytes(sum(self.spilled))}.",
                f"Bytes moved: {moved}",
            ]
        return [f"{node.kind} Motion {node.senders}:{node.receivers}", *(f"  {x}" for x in lines)]

    def _describe_join(self) -> list[str]:
        """Each segment plans for itself. The commonest plan is shown."""
        names = [plan.partition("  (cost=")[0] for plan in self.plans]
        (name, _), *others = Counter(names).most_common()
        plan = self.plans[names.index(name)]
        lines = [name, *(f"  {line}" for line in _CONDITION.findall(plan))]
        if others:
            lines.append(f"  Other Segments: {', '.join(f'{n} {other}' for other, n in others)}")
        for place, (scan, alias, condition) in enumerate(_SCAN.findall(plan)):
            below = [scan, *([f"  {condition.strip()}"] if condition else [])]
            if motion := self.motions["lr".index(alias)]:
                below = self._describe(motion) + _indented(below)
            is_hashed = place and name.startswith("Hash")
            lines += _indented(["Hash", *_indented(below)] if is_hashed else below)
        return lines

    def explain(self) -> str:
        """The plan with its motions, and what happened in each."""
        lines = self._describe(self.gather) + _indented(self._describe_join())
        if self.rows is not None:
            phases = (f"{name} {seconds * 1e3:.1f} ms" for name, seconds in self.phases.items())
            lines.append(f"Phases: {', '.join(phases)}")
            lines.append(f"Execution Time: {sum(self.phases.values()) * 1e3:.1f} ms")
        return "\n".join(lines) + "\n"

"""Which rows go to which segment.

One rule underlies it all. If one side's rows are divided among segments, and each of those gets all
the other side's, then every pair meets once. A copied row must not come out alone, though, since
no one segment knows whether it has a partner elsewhere.
"""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tenon._errors import UsageError
from tenon.cluster._request import LEFT, MOST_SEGMENTS, RIGHT, SIDES, Request
from tenon.cluster._splits import Table
from tenon.cluster._task import Answer

SEGMENT_BYTES = 2 << 30  # of input; a lost task then costs seconds
_LEAST_PIECE = 8 << 10  # of a split, for each segment; less is not worth a read
_MOST_HOT_KEYS = 512
_HASHED_GROWTH = 3  # from a file's bytes to those of its hash table, with a margin

_ALONE = {
    LEFT: ("left", "full", "semi", "anti"),
    RIGHT: ("right", "full"),
}


class Load(NamedTuple):
    rows: int
    bytes: int


class Piece(NamedTuple):
    """Rows [start, end) of one side's bucket."""

    bucket: int
    start: int
    end: int
    bytes: int


@dataclass
class Assignment:
    pieces: list[tuple[list[Piece], list[Piece]]]  # by segment and side
    spread: list[int] = field(default_factory=lambda: [0, 0])  # buckets divided, by side
    unspread: int = 0  # hot keys that the join's rules keep on one segment

    def remarks(self, side: int) -> list[str]:
        counts = {
            "spread over segments": self.spread[side],
            "copied to segments": self.spread[1 - side],
            "on one segment, as neither side may be copied": self.unspread,
        }
        return [f"Hot Keys: {count} {what}" for what, count in counts.items() if count]


def may_copy(request: Request, side: int, all_match: bool = False) -> bool:
    """With `all_match`, every copy is sure of a partner."""
    if side == LEFT and request.takes_one:
        return False
    if all_match and not request.takes_one:
        return side == RIGHT or request.kind != "semi"
    return request.kind not in _ALONE[side]


def segment_count(request: Request, tables: Sequence[Table], threads: int) -> int:
    waves = math.ceil(sum(table.bytes for table in tables) / SEGMENT_BYTES / threads)
    return request.segments or min(threads * max(waves, 1), MOST_SEGMENTS)


def sender_count(tables: Sequence[Table], side: int, segments: int) -> int:
    """The larger side has a split for each segment, and the other has splits of that size."""
    size = max(max(table.bytes for table in tables) / segments, _LEAST_PIECE * segments)
    return min(max(math.ceil(tables[side].bytes / size), 1), segments)


def broadcast_side(
    request: Request, tables: Sequence[Table], segments: int, has_keys: bool, memory: int
) -> int | None:
    """None to redistribute; or without keys, to give one segment everything."""
    if request.motion == "redistribute" and not has_keys:
        raise UsageError("motion redistribute needs a key, and this join has none")
    allowed = [side for side in (RIGHT, LEFT) if may_copy(request, side)]
    if request.motion == "broadcast" and not allowed:
        raise UsageError(
            "motion broadcast does not suit this join: a row of either side may come out alone, "
            "or take only one of its matches"
        )
    if request.motion == "redistribute" or not allowed:
        return None
    side = min(allowed, key=lambda side: tables[side].bytes)
    small, large = tables[side].bytes, tables[1 - side].bytes
    pays = small * max(segments, 4) <= large and small * _HASHED_GROWTH <= memory
    return side if pays or not has_keys or request.motion == "broadcast" else None


def hot_keys(samples: Sequence[Answer], tables: Sequence[Table], segments: int) -> list[int]:
    """The hashes of the keys that would take a marked part of a segment's share of a side."""
    rows: dict[int, float] = {}
    for sample, table in zip(samples, tables, strict=True):
        for key, count in sample["keys"]:
            share = count / sample["sampled"]
            if share * segments >= 1 / 8:
                rows[key] = rows.get(key, 0) + share * table.rows
    return heapq.nlargest(_MOST_HOT_KEYS, rows, key=rows.__getitem__)


def _makes_pairs(request: Request) -> bool:
    return request.kind not in ("semi", "anti") and not request.takes_one


def _work(request: Request, left: int, right: int, has_one_key: bool) -> int:
    """In rows read, compared or made."""
    meets_all = has_one_key and (_makes_pairs(request) or request.has_condition)
    return left + right + meets_all * left * right


def _side_to_divide(request: Request, loads: Sequence[Load], has_one_key: bool) -> int | None:
    all_match = has_one_key and not request.has_condition
    allowed = [
        side
        for side in SIDES
        if loads[side].rows > 1
        and (not loads[1 - side].rows or may_copy(request, 1 - side, all_match))
    ]
    return max(allowed, key=lambda side: loads[side].rows, default=None)


def _share(bucket: int, load: Load, number: int, count: int) -> Piece:
    start, end = load.rows * number // count, load.rows * (number + 1) // count
    return Piece(bucket, start, end, load.bytes // count)


def assign(request: Request, buckets: Sequence[Sequence[Load]], segments: int) -> Assignment:
    """`buckets` has the exact loads of both sides: one for each segment, then each hot key's.

    An ordinary bucket is divided too if it proves very large, as when the sample missed a key.
    """
    buckets = [list(loads) for loads in buckets]
    if not (_makes_pairs(request) or request.has_condition or request.kind in _ALONE[RIGHT]):
        for hot in range(segments, len(buckets)):  # only the first right row matters
            left, right = buckets[hot]
            buckets[hot] = [left, Load(min(right.rows, 1), right.bytes // max(right.rows, 1))]
    work = [
        _work(request, left.rows, right.rows, bucket >= segments)
        for bucket, (left, right) in enumerate(buckets)
    ]
    fair = max(sum(work) / segments, 1)
    result = Assignment([([], []) for _ in range(segments)])
    shares = []
    for bucket, loads in enumerate(buckets):
        is_hot = bucket >= segments
        side, count = _side_to_divide(request, loads, is_hot), 1
        if side is None:
            result.unspread += is_hot and work[bucket] > fair
        elif is_hot or (work[bucket] > 2 * fair and loads[side].rows > 4 * loads[1 - side].rows):
            count = min(math.ceil(8 * work[bucket] / fair), segments, loads[side].rows)
            result.spread[side] += count > 1
        shares.append((count, side))

    # The undivided go first, the largest of them first, each to the segment that has least.
    idle = [(0.0, segment) for segment in range(segments)]
    for bucket in sorted(range(len(buckets)), key=lambda b: (shares[b][0] > 1, -work[b])):
        count, divided = shares[bucket]
        for number, (busy, segment) in enumerate([heapq.heappop(idle) for _ in range(count)]):
            for side, load in enumerate(buckets[bucket]):
                piece = _share(bucket, load, *((number, count) if side == divided else (0, 1)))
                if piece.end > piece.start:
                    result.pieces[segment][side].append(piece)
            heapq.heappush(idle, (busy + work[bucket] / count, segment))
    return result

"""An input's files, and how they are cut into splits of about one size."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from tenon.cluster._task import Answer, spelled, text_of

_SAMPLE_SLICES = 512
_SAMPLE_BYTES = 16 << 10  # of text, in each
_SAMPLE_UNITS = 64  # row groups or compressed files


class Unit(IntEnum):
    BYTE = 0
    ROW_GROUP = 1
    STREAM = 2  # a compressed or converted file, which is read whole


class File(NamedTuple):
    path: str
    unit: int
    start: int
    end: int
    line: int  # of the first row
    bytes: int
    delimiter: int
    defines_columns: bool

    def place(self, fraction: float) -> int:
        return self.start + int(fraction * (self.end - self.start))


class Slice(NamedTuple):
    file: int
    start: int
    end: int
    line: int


class Stretch(NamedTuple):
    """As in src/io/csv/cuts.h."""

    start: int
    lines: int
    ends_in_quotes: Sequence[bool]
    next_record: int
    lines_before: int
    is_too_long: bool


Survey = Callable[[Sequence[str]], Iterator[Stretch]]  # from the orders for each


def _record_starts(file: File, stretches: Iterable[Stretch]) -> Iterator[tuple[int, int]]:
    """Follows the quotes from the first row on, and gives each stretch's first record and line."""
    in_quotes, line = False, file.line
    for stretch in stretches:
        if stretch.is_too_long:  # the task that reads it will say so
            return
        if not in_quotes:
            yield stretch.start, line
        elif stretch.next_record:
            yield stretch.next_record, line + stretch.lines_before
        in_quotes, line = stretch.ends_in_quotes[in_quotes], line + stretch.lines


@dataclass(frozen=True)
class Table:
    files: Sequence[File]
    rows: int  # an estimate

    @staticmethod
    def described_by(answer: Answer) -> "Table":
        files = [File(text_of(path), *rest) for path, *rest in answer["files"]]
        return Table(files, answer["rows"])

    @cached_property
    def _defining(self) -> set[int]:
        return {i for i, file in enumerate(self.files) if file.defines_columns}

    @cached_property
    def bytes(self) -> int:
        return sum(file.bytes for file in self.files)

    @property
    def is_parquet(self) -> bool:
        return self.files[0].unit == Unit.ROW_GROUP

    def bytes_of(self, one: Slice) -> float:
        file = self.files[one.file]
        return file.bytes * (one.end - one.start) / (file.end - file.start)

    def orders(self, slices: Sequence[Slice] = (), every_file: bool = False) -> str:
        """A task opens only the files that it reads, and those that settle the columns."""
        needed = self._defining.union(one.file for one in slices)
        opened = range(len(self.files)) if every_file else sorted(needed)
        number = {file: i for i, file in enumerate(opened)}
        return " ".join(
            [f"file {spelled(self.files[i].path)}" for i in opened]
            + [f"slice {number[file]} {start} {end} {line}" for file, start, end, line in slices]
        )

    def _marks(self, count: int) -> Iterator[tuple[int, list[int]]]:
        """For each file that has any, the places where one of `count` equal shares begins."""
        share, before = max(self.bytes, 1) / count, 0
        for i, file in enumerate(self.files):
            numbers = range(int(-(-before // share)), int(-(-(before + file.bytes) // share)))
            if places := {file.place((n * share - before) / file.bytes) for n in numbers}:
                yield i, sorted(place for place in places if file.start <= place < file.end)
            before += file.bytes

    def sample(self) -> list[Slice]:
        """Slices from all over. In text they begin anywhere, and so may be misread."""
        is_plain = all(file.unit == Unit.BYTE for file in self.files)
        slices = []
        for i, places in self._marks(_SAMPLE_SLICES if is_plain else _SAMPLE_UNITS):
            file = self.files[i]
            size = _SAMPLE_BYTES if file.unit == Unit.BYTE else 1
            for start, limit in itertools.pairwise([*places, file.end]):
                slices.append(Slice(i, start, min(start + size, limit), 1))
        return slices

    def _slices(self, count: int, survey: Survey) -> Iterator[Slice]:
        bounds = {}
        least = self.bytes / count / 2  # a smaller file is not worth cutting
        for i, places in self._marks(count):
            file = self.files[i]
            if file.bytes > least and set(places) - {file.start}:
                bounds[i] = sorted({file.start, *places, file.end})
        stretches = survey(
            [
                f"stretch {spelled(file.path)} {file.delimiter} {file.start} {start} {end}"
                for i, places in bounds.items()
                if (file := self.files[i]).unit == Unit.BYTE
                for start, end in itertools.pairwise(places)
            ]
        )
        for i, file in enumerate(self.files):
            lines = {file.start: file.line}
            if i in bounds and file.unit == Unit.BYTE:
                lines.update(_record_starts(file, [next(stretches) for _ in bounds[i][1:]]))
            elif i in bounds:
                lines = dict.fromkeys(bounds[i], 0)
            for start, end in itertools.pairwise(sorted({*lines, file.end})):
                yield Slice(i, start, end, lines[start])

    def split(self, count: int, survey: Survey) -> list[list[Slice]]:
        """Every row is in one split, and they keep their order. Some splits may be empty."""
        splits: list[list[Slice]] = [[] for _ in range(count)]
        before, total = 0.0, max(self.bytes, 1)
        for one in self._slices(count, survey):
            size = self.bytes_of(one)
            splits[min(int((before + size / 2) * count / total), count - 1)].append(one)
            before += size
        return splits

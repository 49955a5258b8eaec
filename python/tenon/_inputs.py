"""What can be joined, and how it is handed to the library."""

import importlib
import os
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, TypeGuard

from tenon import _core
from tenon._errors import UsageError


class ArrowStream(Protocol):
    """A table or a reader of pyarrow, Polars, pandas, DuckDB or the like."""

    def __arrow_c_stream__(self, requested_schema: None = None) -> object: ...


class Repeatable:
    """Marks a stream without a length that can be exported again."""


class Coded(NamedTuple):
    """A frame whose dictionary columns come in parts."""

    model: Any  # has the types, and no rows
    codes: ArrowStream
    dictionaries: list[object]  # by column: the capsule of a stream of entries, or None
    categories: dict[int, Any]  # of the columns that have one: a series of the values by code


Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Input = Path | ArrowStream
NamedInput = tuple[str, object]

_CELLS_WORTH_THREADS = 2_000_000  # pyarrow would start some for a few hundred rows


def is_stream(value: object) -> TypeGuard[ArrowStream]:
    # The type is asked, since a data frame would look for a column of that name.
    return hasattr(type(value), "__arrow_c_stream__")


def is_path(value: object) -> TypeGuard[Path]:
    return isinstance(value, str | bytes | os.PathLike)


def _is_relation(source: object) -> bool:
    return type(source).__name__ == "DuckDBPyRelation"


class Exported:
    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __arrow_c_stream__(self, requested_schema: None = None) -> object:
        return self._capsule


def _rows_of_relation(relation: ArrowStream) -> object:
    """DuckDB may be the one to use the result, and would then wait for its own connection.

    So a relation is run now. Exporting it would put all its rows in memory in any case.
    """
    try:
        return importlib.import_module("pyarrow").table(relation)
    except ImportError:
        return Exported(relation.__arrow_c_stream__())


def accepted(name: str, source: object) -> NamedInput:
    if is_stream(source):
        return name, _rows_of_relation(source) if _is_relation(source) else source
    if is_path(source):
        return name, source
    kind = type(source).__name__
    remedy = "; pass its collect()" if kind == "LazyFrame" else ""
    raise TypeError(f"{name} is a {kind}; an input is a path, or has __arrow_c_stream__{remedy}")


def _with_index_as_columns(frame: Any) -> ArrowStream:
    """A pandas frame's own export depends on how its index happens to be stored.

    It leaves out consecutive numbers though they have a name, and makes a column of the row numbers
    that a filter or a sort has left.
    """
    index = frame.index
    unwanted = [
        level
        for level, name in enumerate(index.names)
        if (index.get_level_values(level).dtype.kind == "i" if name is None else name in frame)
    ]
    keeps_index = len(unwanted) < index.nlevels
    if keeps_index and unwanted:
        frame = frame.droplevel(unwanted)
    pyarrow = importlib.import_module("pyarrow")
    threads = 1 if frame.size < _CELLS_WORTH_THREADS else None
    table: ArrowStream = pyarrow.Table.from_pandas(
        frame, preserve_index=keeps_index, nthreads=threads
    )
    return table


def _export(source: ArrowStream) -> object:
    pandas = sys.modules.get("pandas")
    if pandas and type(source).__arrow_c_stream__ is getattr(
        pandas.DataFrame, "__arrow_c_stream__", None
    ):
        source = _with_index_as_columns(source)
    return source.__arrow_c_stream__()


def _is_in_memory(source: object) -> bool:
    """Tables have a length, and readers do not."""
    return hasattr(type(source), "__len__")


def is_spent_by_reading(source: object) -> bool:
    if is_path(source):
        path = os.fsdecode(source)
        if path == "-":
            return True
        return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    return not _is_in_memory(source) and not isinstance(source, Repeatable)


def add(query: _core.Query, command: int, inputs: Sequence[NamedInput]) -> None:
    for i, (name, source) in enumerate(inputs):
        if is_stream(source):
            in_memory = _is_in_memory(source)
            if not in_memory and is_spent_by_reading(source):
                _refuse_sharing(name, source, inputs[:i])
            query.add_stream(name, _export(source), in_memory)
        elif isinstance(source, Coded):
            streams = source.model.__arrow_c_stream__(), source.codes.__arrow_c_stream__()
            query.add_codes(name, *streams, source.dictionaries)
        elif is_path(source) and command != _core.SQL:
            query.add_input(os.fsencode(source))
        elif is_path(source):
            query.set("table", name.encode() + b"=" + os.fsencode(source))


def _refuse_sharing(name: str, reader: object, others: Sequence[NamedInput]) -> None:
    for other, source in others:
        if source is reader:
            raise UsageError(
                f"{other} and {name} are the same reader, which gives its rows only once; "
                "collect it first, as with pyarrow.table"
            )

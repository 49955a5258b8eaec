"""What can be joined, and how it is handed to the library."""

import os
from collections.abc import Sequence
from typing import Protocol, TypeGuard

from tenon import _core
from tenon._errors import UsageError


class ArrowStream(Protocol):
    """A table or a reader of pyarrow, Polars, pandas, DuckDB or the like."""

    def __arrow_c_stream__(self, requested_schema: None = None) -> object: ...


Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Input = Path | ArrowStream
NamedInput = tuple[str, object]


def is_stream(value: object) -> TypeGuard[ArrowStream]:
    # The type is asked, since a data frame would look for a column of that name.
    return hasattr(type(value), "__arrow_c_stream__")


def is_path(value: object) -> TypeGuard[Path]:
    return isinstance(value, str | bytes | os.PathLike)


def check(name: str, source: object) -> None:
    if not is_stream(source) and not is_path(source):
        raise TypeError(
            f"{name} is a {type(source).__name__}; an input is a path, or has __arrow_c_stream__"
        )


def _package_of(source: object) -> str:
    return type(source).__module__.partition(".")[0].lstrip("_")


def _is_in_memory(source: object) -> bool:
    """Tables have a length and readers do not. A DuckDB relation runs a query for its."""
    return hasattr(type(source), "__len__") and _package_of(source) != "duckdb"


def is_spent_by_reading(source: object) -> bool:
    if is_path(source):
        path = os.fsdecode(source)
        if path == "-":
            return True
        return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    return not hasattr(type(source), "__len__") and _package_of(source) != "tenon"


def add(query: _core.Query, command: int, inputs: Sequence[NamedInput]) -> None:
    for i, (name, source) in enumerate(inputs):
        if is_stream(source):
            in_memory = _is_in_memory(source)
            if not in_memory and is_spent_by_reading(source):
                _refuse_sharing(name, source, inputs[:i])
            query.add_stream(name, source.__arrow_c_stream__(), in_memory)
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

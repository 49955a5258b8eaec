"""Join tables of any size, within a fixed memory budget.

    result = tenon.join(orders, "customers.csv", on="customer", how="left", memory="1G")
    result = tenon.sql("select * from a join b using (id)", a=frame, b="b.parquet")

An input is a path, or anything with `__arrow_c_stream__`. So is the result: give it to
`pyarrow.table` or `polars.DataFrame`, or call its `write(path)`.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Literal, get_args

from tenon import _core, _inputs, _options
from tenon._errors import CheckError, Error, Note, UsageError
from tenon._inputs import Input, Path
from tenon._result import Result

__all__ = [
    "CheckError",
    "Error",
    "Input",
    "Note",
    "Result",
    "UsageError",
    "index",
    "join",
    "sql",
]
__version__ = _core.VERSION

Kind = Literal["inner", "left", "right", "full", "semi", "anti", "cross"]
Key = str | Sequence[str] | Mapping[str, str]

_KINDS = get_args(Kind)
_SQL_KEYWORDS = _options.keywords_of(_core.SQL)


def _result(
    command: int,
    inputs: Sequence[_inputs.NamedInput],
    options: dict[str, object],
    output: Path | None,
    text: bytes | None = None,
) -> Result:
    settings = _options.settings(options)
    result = Result(command, [_inputs.accepted(*named) for named in inputs], settings, text)
    if options.get("explain") and not options.get("analyze"):
        result.explain()
    elif output is not None:
        result.write(output)
    return result


def join(
    left: Input,
    right: Input,
    /,
    *more: Input,
    on: Key | Sequence[Key] | None = None,
    how: Kind = "inner",
    output: Path | None = None,
    **options: object,
) -> Result:
    """Join two or more inputs, from left to right.

    `on` is "id", ["a", "b"] or {"cust": "id"}, or a list of lists or dicts, one for each step.
    Nothing is read until the result is used, unless there is an `output` to write.
    """
    if how not in _KINDS:
        raise UsageError(f"how takes one of {', '.join(_KINDS)}; not {how!r}")
    options["on"] = on
    if how != "inner":
        options[how] = True
    inputs = [("left", left), ("right", right)]
    if more:
        inputs = [(f"t{i}", source) for i, source in enumerate((left, right, *more), 1)]
    return _result(_core.JOIN, inputs, options, output)


def _names_table(query: str, keyword: str, value: object) -> bool:
    """A keyword that is neither a table nor an option is left for the library to refuse."""
    if _inputs.is_stream(value):
        return True
    if keyword in _SQL_KEYWORDS:
        return False
    return keyword.lower() in query.lower() or (_inputs.is_path(value) and os.path.exists(value))


def sql(
    query: str,
    /,
    *,
    table: Mapping[str, Input] | None = None,
    output: Path | None = None,
    **tables_and_options: object,
) -> Result:
    """Run PostgreSQL statements, of which one may be a query.

    A keyword gives a table its name. `table` does too, for any name, such as an option's.
    Nothing is read until the result is used, unless there is an `output` to write.
    """
    tables: dict[str, object] = dict(table or {})
    options: dict[str, object] = {}
    for keyword, value in tables_and_options.items():
        (tables if _names_table(query, keyword, value) else options)[keyword] = value
    return _result(_core.SQL, list(tables.items()), options, output, os.fsencode(query))


def index(path: Path, /, on: str | Sequence[str], **options: object) -> None:
    """Build a B+ tree beside a text file. Joins then use it to look up a few keys."""
    query = _core.Query(_core.INDEX)
    for setting in _options.settings(options | {"on": on}):
        query.set(*setting)
    query.add_input(os.fsencode(path))
    query.run()


for _function, _command in (join, _core.JOIN), (sql, _core.SQL), (index, _core.INDEX):
    _function.__doc__ = f"{_function.__doc__}\n{_options.describe(_command)}"

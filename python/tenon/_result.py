"""A query that runs when its rows are asked for."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tenon import _core, _inputs, _options, _polars
from tenon._errors import UsageError

if TYPE_CHECKING:
    import polars


class Result(_inputs.Repeatable):
    """The rows of `join` or `sql`, which are made as they are read.

    Hand it to `pyarrow.table`, `polars.DataFrame`, DuckDB or tenon itself, or call `write`. Each
    of these runs the query anew, on the inputs as they then are.
    """

    __module__ = "tenon"

    def __init__(
        self,
        command: int,
        inputs: Sequence[_inputs.NamedInput],
        settings: Sequence[_options.Setting],
        text: bytes | None = None,
    ) -> None:
        self._command = command
        self._inputs = inputs
        self._settings = settings
        self._text = text
        self._last: _core.Query | None = None
        # Made now, so that a wrong option is refused where it was given.
        self._unused = [self._with_options()]

    def _with_options(self) -> _core.Query:
        query = _core.Query(self._command)
        for setting in self._settings:
            query.set(*setting)
        if self._text is not None:
            query.add_input(self._text)
        return query

    def _refuse_spent_inputs(self) -> None:
        for name, source in self._inputs:
            if _inputs.is_spent_by_reading(source):
                raise UsageError(
                    f"this result has been used, and its input {name} can be read only once; "
                    "to use the rows again, collect them the first time, as with pyarrow.table"
                )

    def _new_query(
        self, inputs: Sequence[_inputs.NamedInput] = (), **options: object
    ) -> _core.Query:
        try:
            query = self._unused.pop()
        except IndexError:
            query = self._with_options()
        for setting in _options.settings(options):
            query.set(*setting)
        if self._last:
            self._refuse_spent_inputs()
        self._last = query
        _inputs.add(query, self._command, inputs or self._inputs)
        return query

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Export the rows, in their own types whatever is requested."""
        # A consumer may ask once for the schema, and again for the rows.
        return (self._last and self._last.export_again()) or self._new_query().start()

    def to_polars(self) -> "polars.DataFrame":
        """The same as `polars.DataFrame(self)`, but quicker for few rows and for categories."""
        if self._last and (unread := self._last.export_again()):
            return _polars.frame_of(unread, (), ())
        # A Categorical's dictionary would bring other frames' texts into a file.
        writes_rows = any(setting[0] == "unmatched" for setting in self._settings)
        inputs = self._inputs if writes_rows else _polars.with_codes(self._inputs)
        capsule, bare_columns = self._new_query(
            inputs, bare_codes=inputs is not self._inputs
        ).collect()
        return _polars.frame_of(capsule, bare_columns, inputs)

    def write(self, path: _inputs.Path, format: str | None = None) -> None:
        """Write a file, which appears whole or not at all. Its extension gives the format."""
        self._new_query(output=os.fspath(path), format=format).run()

    def explain(self, analyze: bool = False) -> str:
        """Return the plan. With `analyze`, run the query and say what happened too."""
        query = self._new_query(analyze=analyze, explain=not analyze)
        query.drain()
        return query.plan() or ""

    @property
    def plan(self) -> str | None:
        """With `analyze=True` or `explain=True`, the plan of the last run that has ended."""
        return self._last.plan() if self._last else None

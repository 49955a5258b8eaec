"""Polars' Enum and Categorical columns, passed both ways as their codes; see codes.h."""

import importlib
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tenon import _inputs

if TYPE_CHECKING:
    import polars

_ROWS_WORTH_CODES = 20_000  # for fewer, the calls cost more than the look-ups
_LONGEST_TEXT = 2**16  # a longer one may be more than the memory allows for a value


def _module() -> Any:
    return sys.modules.get("polars") or importlib.import_module("polars")


def _categories(pl: Any, dtype: Any, codes: Any, rows: int) -> Any:
    """A column's values by code. None if it has no rows, or its codes are not worth using."""
    if not len(codes):
        return None
    if isinstance(dtype, pl.Enum):
        return dtype.categories.rechunk() if len(dtype.categories) else None
    # Categorical columns share their codes, perhaps with millions of texts from other frames.
    last = codes.max()
    if last is None or last >= rows:
        return None
    return pl.Series(range(last + 1), dtype=codes.dtype).cat.to(dtype, strict=False)


def _has_long_text(texts: Any) -> bool:
    may_have = texts.estimated_size() > _LONGEST_TEXT  # which spares a lazy query
    return bool(may_have and texts.str.len_bytes().max() > _LONGEST_TEXT)


def _coded(pl: Any, frame: Any, rows: int) -> object:
    kinds = pl.Enum, pl.Categorical
    dtypes = {place: dtype for place, dtype in enumerate(frame.dtypes) if type(dtype) in kinds}
    # Before Polars had this method, its codes meant something else.
    if not dtypes or not hasattr(frame.to_series(min(dtypes)).cat, "to"):
        return frame
    codes = frame.clone()
    dictionaries: list[object] = [None] * frame.width
    categories = {}
    for place, dtype in dtypes.items():
        named = frame.to_series(place)
        column = named.alias("").to_physical()  # Polars would take a name like ^a$ for a pattern
        if (values := _categories(pl, dtype, column, rows)) is None:
            continue
        texts = values.cast(pl.String)
        if isinstance(dtype, pl.Enum) or not _has_long_text(texts):
            codes.replace_column(place, column.alias(named.name))
            dictionaries[place] = texts.__arrow_c_stream__()
            categories[place] = values
    return _inputs.Coded(frame.clear(), codes, dictionaries, categories)


def with_codes(inputs: Sequence[_inputs.NamedInput]) -> Sequence[_inputs.NamedInput]:
    """The inputs, with frames in the form of codes where that is worth it; or else the same."""
    pl = _module()
    heights = [source.height for _, source in inputs if isinstance(source, pl.DataFrame)]
    rows = max(heights, default=0)
    if rows < _ROWS_WORTH_CODES:
        return inputs
    coded = [
        (name, _coded(pl, source, rows) if isinstance(source, pl.DataFrame) else source)
        for name, source in inputs
    ]
    return coded if any(isinstance(source, _inputs.Coded) for _, source in coded) else inputs


def frame_of(
    capsule: object,
    bare_columns: Sequence[tuple[int, int, int]],
    inputs: Sequence[_inputs.NamedInput],
) -> "polars.DataFrame":
    """Of what a query with these inputs has collected."""
    pl = _module()
    # DataFrame() would unnest by a lazy query, which takes as long as joining a thousand rows.
    frame: polars.DataFrame = pl.Series(_inputs.Exported(capsule)).struct.unnest()
    coded = [source for _, source in inputs if isinstance(source, _inputs.Coded)]
    for place, table, column in bare_columns:
        # Indexing takes a fifth of the time of cat.to(), which checks each code by itself.
        values = coded[table].categories[column].cast(coded[table].model.to_series(column).dtype)
        codes = frame.to_series(place)
        frame.replace_column(place, values[codes].alias(codes.name))
    return frame

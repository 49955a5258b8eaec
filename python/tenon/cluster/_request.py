"""A call of `join`, checked as far as it can be without the cluster."""

import glob
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

import tenon
from tenon import _inputs, _options
from tenon._errors import UsageError

Motion = Literal["auto", "broadcast", "redistribute"]
Compression = Literal["gz", "zst"]

LEFT, RIGHT = SIDES = 0, 1
SIDE_NAMES = "left", "right"
MOST_SEGMENTS = 100_000

REFUSED = {
    "validate": "it names lines, which rows lose when they move",
    "require_match": "an anti join gives the left rows that have no partner",
    "unmatched": "an anti join gives those rows",
    "summary": "the report has the numbers of rows",
    "trace": "it is the account of one hash join",
    "task": "it is not for callers",
}


@dataclass(frozen=True)
class Request:
    inputs: tuple[str, ...]  # absolute, as all paths here are
    output: str | None
    scratch: str | None
    rejects: tuple[str | None, ...]  # by side
    reads_one_input: bool  # both sides have the same bad rows, and one file for them
    settings: tuple[_options.Setting, ...]  # for every task
    kind: str
    has_condition: bool  # equal keys are not enough for a match
    reads_cells: bool  # as more than their spelling
    takes_one: bool  # a left row takes only one of its matches
    segments: int | None
    motion: Motion
    format: str | None
    compression: Compression | None
    counts: bool
    only_plans: bool


def _absolute(path: _inputs.Path) -> str:
    """A worker has a directory of its own. Nothing is normalised, since links may be on the way."""
    if not os.fspath(path):
        raise UsageError("a path is empty")
    return os.path.join(os.getcwd(), os.fsdecode(path))


def _escaped(path: str) -> str:
    """For the C library's glob, to which a backslash is special too."""
    return re.sub(r"[*?[\\]", r"\\\g<0>", path)


def _input(name: str, source: object) -> str:
    if not _inputs.is_path(source) or os.fsdecode(source) == "-":
        raise UsageError(f"{name} must be a path or a glob that all workers see; write it to one")
    given, path = os.fsdecode(source), _absolute(source)
    if os.path.lexists(path) or not glob.has_magic(path):
        return path
    if not glob.has_magic(given):  # the directory's name must not make a pattern of it
        return _escaped(path)
    return os.path.join(_escaped(os.getcwd()), os.path.expanduser(given))


def _check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        listed = ", ".join(str(choice) for choice in choices if choice)
        raise UsageError(f"{name} takes one of {listed}; not {value!r}")


def make(
    inputs: tuple[object, object],
    on: tenon.Key | None,
    how: tenon.Kind,
    output: _inputs.Path | None,
    segments: int | None,
    motion: Motion,
    scratch: _inputs.Path | None,
    compression: Compression | None,
    options: Mapping[str, object],
) -> Request:
    given = {
        name.replace("-", "_"): value
        for name, value in options.items()
        if value is not None and value is not False
    }
    for name in sorted(given.keys() & REFUSED.keys()):
        raise UsageError(f"{name} does not work across segments: {REFUSED[name]}")
    _check_choice("motion", motion, get_args(Motion))
    _check_choice("compression", compression, (None, *get_args(Compression)))
    if segments is not None and not (type(segments) is int and 1 <= segments <= MOST_SEGMENTS):
        raise UsageError(f"segments takes a number from 1 to {MOST_SEGMENTS}, not {segments!r}")
    paths = tuple(map(_input, SIDE_NAMES, inputs))
    tenon.join(paths[LEFT], paths[RIGHT], on=on, how=how, output=None, **given)  # reads nothing
    kind = next((name for name in get_args(tenon.Kind) if name in given), how)
    if kind != "inner":
        given[kind] = True
    only_plans = "explain" in given and "analyze" not in given
    given = {name: value for name, value in given.items() if name not in ("explain", "analyze")}
    format = str(given["format"]).lower() if "format" in given else None
    if output is not None and "count" in given:
        raise UsageError("count takes no output here; the report has the number of rows")
    if output is None and (format or compression) and not only_plans:
        raise UsageError("format and compression need an output")
    if format == "parquet" and compression:
        raise UsageError("compression is for parts in a text format; Parquet is compressed within")
    if output is not None and os.fsdecode(output) == "-":
        raise UsageError("workers cannot write to standard output; name a folder or a file")
    if _inputs.is_path(temp_dir := given.get("temp_dir")):
        given["temp_dir"] = _absolute(temp_dir)
    both = given.pop("rejects", None)
    rejects = [given.pop(f"{name}_rejects", both) for name in SIDE_NAMES]
    has_sided_options = any(name.startswith(("left_", "right_")) for name in given)
    return Request(
        inputs=paths,
        output=None if output is None else _absolute(output),
        scratch=None if scratch is None else _absolute(scratch),
        rejects=tuple(_absolute(path) if _inputs.is_path(path) else None for path in rejects),
        reads_one_input=len({*paths}) == len({*rejects}) == 1 and not has_sided_options,
        settings=tuple(_options.settings(given | {"on": on})),
        kind=kind,
        has_condition="when" in given or "asof" in given,
        reads_cells=not given.keys().isdisjoint(["when", "where", "asof"]),
        takes_one="asof" in given or ("first" in given and kind not in ("semi", "anti")),
        segments=segments,
        motion=motion,
        format=format,
        compression=compression,
        counts="count" in given,
        only_plans=only_plans,
    )

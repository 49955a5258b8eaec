"""What a join must write, worked out in the plainest way.

A field is generated together with its meaning, so the model parses no CSV and cannot share a
parser's mistakes.
"""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

KEYED_KINDS = ("inner", "left", "right", "full", "semi", "anti")
KINDS = (*KEYED_KINDS, "cross")


class Field(NamedTuple):
    raw: str  # as it stands in the file
    value: str
    key: str  # what it matches by; empty for NULL
    well_formed: bool


def bare(value):
    return Field(value, value, value.strip(" "), '"' not in value)


def quoted(value, before="", after=""):
    raw = before + '"' + value.replace('"', '""') + '"' + after
    return Field(raw, value, value, not (before or after))


def spell(value, delimiter, was_quoted=False):
    """A value in the output: quoted only where a reader would need it."""
    if was_quoted and value != value.strip(" \t"):
        return quoted(value).raw
    has_quote = value.lstrip(" ").startswith('"') if delimiter == "\t" else '"' in value
    if has_quote or any(c in value for c in (delimiter, "\r", "\n")):
        return quoted(value).raw
    return value


def made(value, delimiter, key="", was_quoted=False):
    """A field that tenon has spelled."""
    return Field(spell(value, delimiter, was_quoted), value, key, True)


@dataclass
class Table:
    names: list[str]
    rows: list[list[Field]]
    delimiter: str = ","

    def text(self):
        lines = [self.names, *([field.raw for field in row] for row in self.rows)]
        return "".join(self.delimiter.join(line) + "\n" for line in lines)

    def output(self):
        """As tenon writes it, where a row that is all blank has its first cell quoted."""
        lines = [[spell(name, self.delimiter) for name in self.names]]
        for first, *rest in ([field.raw for field in row] for row in self.rows):
            lines.append(
                [first if "".join([first, *rest]).strip(" \t") else quoted(first).raw, *rest]
            )
        return "".join(self.delimiter.join(line) + "\n" for line in lines)

    def keys(self, names, nulls_equal):
        """Each row's key, or None where it can match nothing."""
        columns = [self.names.index(name) for name in names]
        keys = (tuple(row[column].key for column in columns) for row in self.rows)
        return [key if nulls_equal or all(key) else None for key in keys]

    def integers(self, name):
        """By row number. The row None, which pads an outer join, holds NULL."""
        column = self.names.index(name)
        keys = (row[column].key for row in self.rows)
        return {None: None} | {i: int(key) if key else None for i, key in enumerate(keys)}

    def written(self, column, delimiter):
        """One column's fields, as an output with `delimiter` holds them."""
        same = delimiter == self.delimiter
        fields = (row[column] for row in self.rows)
        return [
            f if same and f.well_formed else made(f.value, delimiter, f.key, f.raw != f.value)
            for f in fields
        ]


class Column(NamedTuple):
    """An output column and its place in each input. A merged key has both, _match neither."""

    name: str
    left: int | None
    right: int | None


class Condition(NamedTuple):
    """SQL about the integers l.m and r.n, and a function of the two that says when it is true."""

    sql: str
    holds: Callable[[int | None, int | None], bool]


def nested_loop(left_keys, right_keys):
    """For each left row, the right rows that it matches."""
    return [[r for r, b in enumerate(right_keys) if a is not None and a == b] for a in left_keys]


def lookup(left_keys, right_keys):
    """The same as nested_loop, for tables too large for it."""
    rows = defaultdict(list)
    for r, key in enumerate(right_keys):
        rows[key].append(r)
    return [[] if key is None else rows[key] for key in left_keys]


@dataclass
class Join:
    left: Table
    right: Table
    kind: str
    on: list[tuple[str, str]]  # empty for a cross join, and for one by `when` alone
    nulls_equal: bool = False
    when: Condition | None = None
    where: Condition | None = None
    first: bool = False
    fill: str = ""
    indicator: bool = False
    suffix: str = "_right"

    def options(self):
        on = ",".join(a if a == b else f"{a}={b}" for a, b in self.on)
        words = [f"--on {on}"] if on else []
        if self.kind != "inner":
            words.append(f"--{self.kind}")
        if self.nulls_equal:
            words.append("--nulls-equal")
        for option, condition in (("--when", self.when), ("--where", self.where)):
            if condition:
                words.append(f"{option} {shlex.quote(condition.sql)}")
        words += ["--first"] * self.first + ["--indicator"] * self.indicator
        if self.fill:
            words.append(f"--fill {shlex.quote(self.fill)}")
        if self.suffix != "_right":
            words.append(f"--suffix {self.suffix}")
        return " ".join(words)

    def delimiter_options(self):
        """The inputs' delimiters, if there is no key to settle them."""
        if self.on:
            return ""
        left, right = (shlex.quote(table.delimiter) for table in (self.left, self.right))
        return f"--left-delimiter {left} --right-delimiter {right}"

    def test(self, condition):
        """`condition` as a function of two row numbers."""
        m, n = self.left.integers("m"), self.right.integers("n")
        return lambda i, r: condition.holds(m[i], n[r])

    def columns(self):
        merged = {a: self.right.names.index(a) for a, b in self.on if a == b}
        columns = [Column(name, i, merged.get(name)) for i, name in enumerate(self.left.names)]
        for i, name in enumerate([] if self.kind in ("semi", "anti") else self.right.names):
            if name not in merged:
                columns.append(Column(name + self.suffix * (name in self.left.names), None, i))
        return columns + [Column("_match", None, None)] * self.indicator

    def matches(self):
        """For each left row, the right rows that it takes."""
        left = self.left.keys([a for a, _ in self.on], self.nulls_equal)
        right = self.right.keys([b for _, b in self.on], self.nulls_equal)
        matches = (nested_loop if len(left) * len(right) <= 100_000 else lookup)(left, right)
        if self.when:
            holds = self.test(self.when)
            matches = [[r for r in found if holds(i, r)] for i, found in enumerate(matches)]
        return [found[:1] for found in matches] if self.first else matches

    def pairs(self):
        """The result before --where as row numbers, with None for a side that has no row."""
        matches = self.matches()
        if self.kind in ("semi", "anti"):
            wanted = self.kind == "semi"
            return [(i, None) for i, found in enumerate(matches) if bool(found) == wanted]
        padding = [None] if self.kind in ("left", "full") else []
        pairs = [(i, r) for i, found in enumerate(matches) for r in found or padding]
        if self.kind in ("right", "full"):
            matched = {r for _, r in pairs}
            pairs += [(None, r) for r in range(len(self.right.rows)) if r not in matched]
        return pairs

    def result(self, columns=None, delimiter=None):
        columns = columns or self.columns()
        delimiter = delimiter or self.left.delimiter
        pairs = self.pairs()
        if self.where:
            holds = self.test(self.where)
            pairs = [pair for pair in pairs if holds(*pair)]

        padding = made(self.fill, delimiter)

        def cells(column):
            left = column.left is not None and self.left.written(column.left, delimiter)
            right = column.right is not None and self.right.written(column.right, delimiter)
            for i, r in pairs:
                if column.left is None and column.right is None:
                    matched = r is not None or self.kind == "semi"
                    yield bare("right" if i is None else "both" if matched else "left")
                elif left and i is not None:
                    yield left[i]
                else:
                    yield right[r] if right and r is not None else padding

        rows = list(zip(*map(cells, columns), strict=True))
        return Table([column.name for column in columns], rows, delimiter)

    def output(self, columns=None, delimiter=None):
        return self.result(columns, delimiter).output()

    def unmatched(self, delimiter):
        """What --unmatched writes."""
        return replace(self, kind="anti", where=None, indicator=False).output(None, delimiter)


def in_any_order(output, delimiter=","):
    """`output` with its records sorted under the header, for comparing as a multiset."""
    d = re.escape(delimiter)
    field = rf'(?:"(?:[^"]|"")*+"|[^{d}\n]*+)'
    records = re.findall(rf"{field}(?:{d}{field})*+\n|(?s:.+)", output)
    return "".join(records[:1] + sorted(records[1:]))

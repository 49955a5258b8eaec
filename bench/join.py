"""One join of two CSV files, in terms that every contender understands."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

type Kind = Literal["inner", "left", "full", "semi", "anti"]


class Reading(NamedTuple):
    """What each contender is told about an input."""

    tenon_options: tuple[str, ...] = ()
    duckdb_arguments: str = ""  # each after a comma
    polars_encoding: str | None = None


PLAIN = Reading()


@dataclass(frozen=True)
class Join:
    name: str
    left: Path
    right: Path
    on: tuple[str, ...]
    kind: Kind
    left_reading: Reading = PLAIN

    @property
    def input_bytes(self) -> int:
        return self.left.stat().st_size + self.right.stat().st_size

    def tenon_arguments(self) -> list[str]:
        kind = [] if self.kind == "inner" else [f"--{self.kind}"]
        options = ["--on", ",".join(self.on), *kind, *self.left_reading.tenon_options]
        return ["join", str(self.left), str(self.right), *options]

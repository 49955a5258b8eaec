"""One join of two CSV files, in terms that every contender understands."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

type Kind = Literal["inner", "left", "full", "semi", "anti"]


@dataclass(frozen=True)
class Join:
    name: str
    left: Path
    right: Path
    on: tuple[str, ...]
    kind: Kind

    @property
    def input_bytes(self) -> int:
        return self.left.stat().st_size + self.right.stat().st_size

    def tenon_arguments(self) -> list[str]:
        kind = [] if self.kind == "inner" else [f"--{self.kind}"]
        return ["join", str(self.left), str(self.right), "--on", ",".join(self.on), *kind]

"""What the command line chose."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    tenon: Path
    data: Path  # generated inputs, kept between runs
    scratch: Path  # results and temporary files, removed at the end
    seed: int
    size: float
    runs: int
    peers: bool
    extension: str = "csv"  # of the result, which tells every contender its format
    polars_threads: int | None = None  # which is fixed when its process starts

    @property
    def output(self) -> Path:
        """Where every contender writes its result."""
        return self.scratch / f"result.{self.extension}"

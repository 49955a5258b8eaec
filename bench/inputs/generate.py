"""Write tables as CSV files, a slice at a time, and keep them by name, seed and size.

Remove the data directory after changing how a table is generated.
"""

import gzip
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from bench.inputs.cells import Cells, Numbers, scaled
from bench.settings import Settings

type Columns = dict[str, pl.Series | Numbers]

SLICE_ROWS = 500_000


@dataclass(frozen=True)
class Table:
    name: str
    rows: int  # at size 1
    columns: Callable[[Cells], Columns]
    shuffled: bool = True  # or else the row numbers ascend
    all_quoted: bool = False
    line_end: str = "\n"
    gzipped: bool = False

    def file(self, settings: Settings) -> Path:
        suffix = "csv.gz" if self.gzipped else "csv"
        path = settings.data / f"{self.name}-seed{settings.seed}-x{settings.size:g}.{suffix}"
        if not path.exists():
            partial = path.with_suffix(".partial")
            self._write(partial, settings.seed, settings.size)
            partial.rename(path)
        return path

    def slices(self, seed: int, size: float) -> Iterator[pl.DataFrame]:
        rng = np.random.default_rng([seed, zlib.crc32(self.name.encode())])
        ids = np.arange(scaled(self.rows, size), dtype=np.uint32)
        if self.shuffled:
            rng.shuffle(ids)
        for start in range(0, len(ids), SLICE_ROWS):
            cells = Cells(rng, ids[start : start + SLICE_ROWS].astype(np.int64), size)
            yield pl.DataFrame(self.columns(cells))

    def _write(self, path: Path, seed: int, size: float) -> None:
        with gzip.open(path, "wb", 6) if self.gzipped else path.open("wb") as file:
            for number, rows in enumerate(self.slices(seed, size)):
                text = rows.write_csv(
                    include_header=number == 0,
                    quote_style="always" if self.all_quoted else "necessary",
                    line_terminator=self.line_end,
                )
                file.write(text.encode())

"""Seeded, realistic columns for one slice of a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl
from numpy.typing import NDArray

type Numbers = NDArray[np.int64]

FIRST_NAMES = ("Ada", "Bruno", "Chen", "Dmitri", "Elena", "Farah", "José", "Mei", "Noah", "Zoë")
LAST_NAMES = ("Andersen", "Costa", "García", "Kim", "Müller", "Novak", "O'Brien", "Okafor", "Sato")
CITIES = ("Austin", "Berlin", "Cape Town", "Kraków", "Lima", "Lyon", "Osaka", "Pune", "São Paulo")
STREETS = ("Harbour Road", "High Street", "Maple Avenue", "Mill Lane", "Station Square")
VOCABULARY = (
    "the a with for and of parcel arrived late early damaged sealed customer asked refund steel "
    "cotton blue large spare handle please call before delivery left at door quality as described"
)
HEX_DIGITS = np.frombuffer(b"0123456789abcdef", dtype=np.uint8)


def scaled(count: int, size: float) -> int:
    return max(1, round(count * size))


def text_keys(numbers: Numbers) -> pl.Series:
    """Keys like `k9e3779b97f4`. Distinct numbers give distinct keys: the multiplier is odd."""
    mixed = (numbers.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F5)
    letters = np.full((len(numbers), 12), ord("k"), dtype=np.uint8)
    for place in range(11):
        letters[:, 11 - place] = HEX_DIGITS[(mixed >> np.uint64(4 * place)) & np.uint64(15)]
    return pl.Series(letters.view("S12").ravel()).cast(pl.String)


@dataclass(frozen=True)
class Cells:
    """Each method draws a new column, with one cell for each of `ids`."""

    rng: np.random.Generator
    ids: Numbers  # this slice's part of the table's row numbers
    size: float

    def integers(self, low: int, high: int) -> Numbers:
        return self.rng.integers(low, high, len(self.ids))

    def references(self, rows: int) -> Numbers:
        """Uniform row numbers of a table that has `rows` rows at full size."""
        return self.integers(0, scaled(rows, self.size))

    def skewed_references(self, rows: int, power: float) -> Numbers:
        """Row numbers by a power law, the popular ones scattered alike in every table."""
        count = scaled(rows, self.size)
        ranks = (self.rng.random(len(self.ids)) ** power * count).astype(np.int64)
        return (ranks + 1) * 2_147_483_647 % count

    def heated(self, numbers: Numbers, share: float) -> Numbers:
        """`numbers`, with that share of them replaced by row number 0."""
        return np.where(self.rng.random(len(numbers)) < share, 0, numbers)

    def choice(self, texts: Sequence[str]) -> pl.Series:
        return pl.Series(list(texts)).gather(self.integers(0, len(texts)))

    def dates(self) -> pl.Series:
        return pl.Series(self.integers(18_262, 20_089)).cast(pl.Date)

    def amounts(self, cents_below: int = 100_000) -> pl.Series:
        cents = self.integers(100, cents_below)
        return pl.Series(cents // 100).cast(pl.String) + "." + self._padded(cents % 100, 2)

    def codes(self, prefix: str, numbers: Numbers, digits: int) -> pl.Series:
        return prefix + self._padded(numbers, digits)

    def names(self, pattern: str = "{} {}") -> pl.Series:
        return self.choice([pattern.format(*name) for name in product(FIRST_NAMES, LAST_NAMES)])

    def cities(self) -> pl.Series:
        return self.choice(CITIES)

    def addresses(self) -> pl.Series:
        """Text with a comma in every cell."""
        number = pl.Series(self.integers(1, 400)).cast(pl.String)
        return number + " " + self.choice(STREETS) + ", " + self.cities()

    def prose(self, words: int) -> pl.Series:
        """Text of which most cells hold a comma, a fifth quotes and one in twenty a line break."""
        vocabulary = VOCABULARY.split()

        def sentence() -> str:
            length = self.rng.integers(words // 2, words * 3 // 2)
            parts = [vocabulary[i] for i in self.rng.integers(0, len(vocabulary), length)]
            for pattern, share in (("{},", 0.8), ('"{}"', 0.2), ("{}.\nAlso", 0.05)):
                if self.rng.random() < share:
                    place = self.rng.integers(len(parts))
                    parts[place] = pattern.format(parts[place])
            return " ".join(parts)

        return self.choice([sentence() for _ in range(5_000)])

    def phrases(self, words: int) -> pl.Series:
        """Text on one line, of which one cell in eight holds a comma."""
        drawn = self.rng.choice(VOCABULARY.split(), (5_000, words))
        return self.choice([(" " if i % 8 else ", ").join(row) for i, row in enumerate(drawn)])

    @staticmethod
    def _padded(numbers: Numbers, digits: int) -> pl.Series:
        return pl.Series(numbers).cast(pl.String).str.zfill(digits)

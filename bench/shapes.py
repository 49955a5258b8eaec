"""The joins that are measured."""

from dataclasses import dataclass

from bench.inputs import tables as t
from bench.inputs.generate import Table
from bench.join import Join, Kind
from bench.settings import Settings


@dataclass(frozen=True)
class Shape:
    name: str
    left: Table
    right: Table
    on: tuple[str, ...]
    kind: Kind = "inner"
    unordered: bool = False  # the speed suite counts the time with --unordered

    def prepare(self, settings: Settings) -> Join:
        """Generate the inputs that are missing."""
        left, right = self.left.file(settings), self.right.file(settings)
        return Join(self.name, left, right, self.on, self.kind)


TINY = Shape("tiny", t.TINY_ORDERS, t.TINY_CUSTOMERS, ("customer_id",))
FACT_DIM = Shape("fact-dim", t.ORDERS, t.CUSTOMERS, ("customer_id",))
UNIFORM = Shape("uniform", t.PAYMENTS, t.ACCOUNTS, ("account",))

SPEED = (
    Shape("small-left", t.WATCHLIST, t.EVENTS, ("user_id",), "left"),
    Shape("small-full", t.WATCHLIST, t.EVENTS, ("user_id",), "full"),
    FACT_DIM,
    Shape("dim-fact", t.CUSTOMERS, t.ORDERS, ("customer_id",), unordered=True),
    Shape("large-text", t.PAYMENTS, t.ACCOUNTS, ("account",)),
    Shape("wide-quoted", t.REVIEWS, t.STOCK, ("store", "sku")),
    Shape("skewed", t.VIEWS, t.TAGS, ("article_id",)),
    Shape("hot-key", t.HOT_ORDERS, t.MANY_CUSTOMERS, ("customer_id",)),
    Shape("anti", t.STRAY_ORDERS, t.MANY_CUSTOMERS, ("customer_id",), "anti"),
    TINY,
)

# For sort + join, these have no quoted fields, and their key is the first column.
MEMORY = (
    UNIFORM,
    Shape("hot-one", t.UNIQUE_PAYMENTS, t.HOT_ACCOUNTS, ("account",)),
    Shape("hot-both", t.WIDE_PAYMENTS, t.WIDE_ACCOUNTS, ("account",)),
    Shape("hot-semi", t.HOT_PAYMENTS, t.HOT_ACCOUNTS, ("account",), "semi"),
)

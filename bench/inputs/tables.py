"""The input tables: their row counts at size 1, and their columns."""

from collections.abc import Callable

import polars as pl

from bench.inputs.cells import Cells, Numbers, text_keys
from bench.inputs.generate import Columns, Table

type Keys = Callable[[Cells], Numbers]

FIRST_ID = 100_000

# A hot key's rows take 17.5 MB on each side, more than a 16M budget. The result grows with the
# square of their number, so they are few and wide (2.45 GB of pairs), and stop growing at size 1.
HOT_ROWS = 70
HOT_ROW_BYTES = 250_000


def watchlist(c: Cells) -> Columns:
    return {
        "user_id": FIRST_ID + c.ids * 500 + c.integers(0, 500),
        "name": c.names(),
        "city": c.cities(),
    }


def events(c: Cells) -> Columns:
    return {
        "user_id": FIRST_ID + c.references(5_000_000),
        "day": c.dates(),
        "action": c.choice(["view", "click", "search", "purchase", "refund"]),
        "amount": c.amounts(),
    }


def customers(c: Cells) -> Columns:
    return {
        "customer_id": FIRST_ID + c.ids,
        "name": c.names(),
        "city": c.cities(),
        "segment": c.choice(["retail", "trade", "public", "online"]),
    }


def orders(customer: Keys) -> Callable[[Cells], Columns]:
    return lambda c: {
        "order_id": FIRST_ID + c.ids,
        "customer_id": FIRST_ID + customer(c),
        "day": c.dates(),
        "quantity": c.integers(1, 20),
        "amount": c.amounts(),
    }


def payments(account: Keys) -> Callable[[Cells], Columns]:
    return lambda c: {"account": text_keys(account(c)), "day": c.dates(), "amount": c.amounts()}


def accounts(account: Keys) -> Callable[[Cells], Columns]:
    return lambda c: {"account": text_keys(account(c)), "name": c.names(), "city": c.cities()}


def with_wide_hot_rows(
    columns: Callable[[Cells], Columns], name: str
) -> Callable[[Cells], Columns]:
    """Give a few rows one key that no other row has, and fill their last column, `name`."""

    def heated(c: Cells) -> Columns:
        hot = pl.Series(c.ids < max(2, HOT_ROWS * min(1, c.size) ** 0.5))
        cells = columns(c)
        document = pl.lit(c.rng.bytes(HOT_ROW_BYTES // 2).hex())
        cells["account"] = pl.Series(cells["account"]).set(hot, "unassigned")
        cells[name] = pl.select(pl.when(hot).then(document)).to_series()
        return cells

    return heated


def stock_key(c: Cells, item: Numbers) -> Columns:
    """Neither column identifies an item without the other."""
    return {"store": c.codes("ST-", item % 200, 3), "sku": FIRST_ID + item // 200}


def reviews(c: Cells) -> Columns:
    return {
        "review_id": FIRST_ID + c.ids,
        **stock_key(c, c.references(330_000)),
        "author": c.names("{1}, {0}"),
        "address": c.addresses(),
        "ordered": c.dates(),
        "delivered": c.dates(),
        "stars": c.integers(1, 6),
        "paid": c.amounts(),
        "title": c.prose(6),
        "body": c.prose(24),
        "channel": c.choice(["web", "app", "phone", "shop"]),
    }


def stock(c: Cells) -> Columns:
    return {
        **stock_key(c, c.ids),
        "product": c.prose(4),
        "description": c.prose(16),
        "length": c.choice(['9"', '12"', "30 cm", "1,5 m"]),
        "supplier": c.names("{1}, {0} & Co."),
        "warehouse": c.addresses(),
        "price": c.amounts(),
        "units": c.integers(0, 5_000),
        "counted": c.dates(),
    }


def views(c: Cells) -> Columns:
    return {
        "article_id": FIRST_ID + c.skewed_references(300_000, power=3),
        "visitor": c.codes("v", c.references(2_000_000), 7),
        "day": c.dates(),
        "seconds": c.integers(1, 600),
    }


def tags(c: Cells) -> Columns:
    return {
        "article_id": FIRST_ID + c.skewed_references(300_000, power=1.2),
        "tag": c.choice(["art", "business", "health", "politics", "science", "sport", "travel"]),
        "weight": c.integers(1, 100),
    }


WATCHLIST = Table("watchlist", 10_000, watchlist)
EVENTS = Table("events", 10_000_000, events)

CUSTOMERS = Table("customers", 100_000, customers)
MANY_CUSTOMERS = Table("customers-many", 1_000_000, customers)
TINY_CUSTOMERS = Table("customers-tiny", 100, customers)
ORDERS = Table("orders", 8_000_000, orders(lambda c: c.references(100_000)))
HOT_ORDERS = Table("orders-hot", 8_000_000, orders(lambda c: c.heated(c.references(10**6), 0.8)))
STRAY_ORDERS = Table("orders-stray", 8_000_000, orders(lambda c: c.references(1_100_000)))
TINY_ORDERS = Table("orders-tiny", 1_000, orders(lambda c: c.references(100)))

REVIEWS = Table("reviews", 1_000_000, reviews)
STOCK = Table("stock", 300_000, stock)

VIEWS = Table("views", 4_000_000, views)
TAGS = Table("tags", 600_000, tags)

PAYMENTS = Table("payments", 8_000_000, payments(lambda c: c.references(7_000_000)))
UNIQUE_PAYMENTS = Table("payments-unique", 8_000_000, payments(lambda c: c.ids))
HOT_PAYMENTS = Table("payments-hot", 8_000_000, payments(lambda c: c.heated(c.ids, 0.7)))
WIDE_PAYMENTS = Table("payments-wide", 8_000_000, with_wide_hot_rows(PAYMENTS.columns, "receipt"))
ACCOUNTS = Table("accounts", 6_000_000, accounts(lambda c: c.ids))
HOT_ACCOUNTS = Table("accounts-hot", 6_000_000, accounts(lambda c: c.heated(c.ids, 0.7)))
WIDE_ACCOUNTS = Table("accounts-wide", 6_000_000, with_wide_hot_rows(ACCOUNTS.columns, "contract"))

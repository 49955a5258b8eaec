"""Eight tables with the columns, proportions and ranges of TPC-H's: about 1 GB at size 1.

They are not dbgen's data. Their rows are in random order, and every order has four lines.
"""

from dataclasses import replace
from pathlib import Path

import polars as pl

from bench.inputs.cells import Cells, Numbers, scaled
from bench.inputs.generate import Columns, Table
from bench.settings import Settings

SUPPLIERS, CUSTOMERS, PARTS, ORDERS = 10_000, 150_000, 200_000, 1_500_000
FIRST_DAY, ORDER_DAYS = 8_035, 2_406  # 1992-01-01 to 1998-08-02
TODAY = 9_298  # 1995-06-17: only what has arrived by then can have been returned

REGIONS = {
    "AFRICA": ("ALGERIA", "ETHIOPIA", "KENYA", "MOROCCO", "MOZAMBIQUE"),
    "AMERICA": ("ARGENTINA", "BRAZIL", "CANADA", "PERU", "UNITED STATES"),
    "ASIA": ("CHINA", "INDIA", "INDONESIA", "JAPAN", "VIETNAM"),
    "EUROPE": ("FRANCE", "GERMANY", "ROMANIA", "RUSSIA", "UNITED KINGDOM"),
    "MIDDLE EAST": ("EGYPT", "IRAN", "IRAQ", "JORDAN", "SAUDI ARABIA"),
}
NATIONS = [name for names in REGIONS.values() for name in names]


def dates(days: Numbers) -> pl.Series:
    return pl.Series(days).cast(pl.Date)


def order_day(order: Numbers) -> Numbers:
    """A function of the order's number, so that its lines can be shipped after it."""
    return FIRST_DAY + order * 2_654_435_761 % 2**32 % ORDER_DAYS


def supplier_of(c: Cells, part: Numbers, which: Numbers) -> Numbers:
    """One of a part's four suppliers."""
    count = scaled(SUPPLIERS, c.size)
    return (part + which * (count // 4)) % count


def region(c: Cells) -> Columns:
    return {"r_regionkey": c.ids, "r_name": pl.Series(list(REGIONS)).gather(c.ids)}


def nation(c: Cells) -> Columns:
    return {
        "n_nationkey": c.ids,
        "n_name": pl.Series(NATIONS).gather(c.ids),
        "n_regionkey": c.ids // 5,
    }


def company(c: Cells, prefix: str, key: str, title: str) -> Columns:
    return {
        f"{prefix}_{key}": c.ids + 1,
        f"{prefix}_name": c.codes(f"{title}#", c.ids + 1, 9),
        f"{prefix}_address": c.addresses(),
        f"{prefix}_nationkey": c.integers(0, len(NATIONS)),
        f"{prefix}_phone": c.codes("25-989-", c.integers(0, 10**7), 7),
        f"{prefix}_acctbal": c.amounts(),
        f"{prefix}_comment": c.phrases(12),
    }


def supplier(c: Cells) -> Columns:
    return company(c, "s", "suppkey", "Supplier")


def customer(c: Cells) -> Columns:
    segments = ["AUTOMOBILE", "BUILDING", "FURNITURE", "HOUSEHOLD", "MACHINERY"]
    return company(c, "c", "custkey", "Customer") | {"c_mktsegment": c.choice(segments)}


def part(c: Cells) -> Columns:
    grade = c.choice(["STANDARD ", "SMALL ", "MEDIUM ", "LARGE ", "ECONOMY ", "PROMO "])
    finish = c.choice(["ANODIZED ", "BURNISHED ", "PLATED ", "POLISHED ", "BRUSHED "])
    return {
        "p_partkey": c.ids + 1,
        "p_name": c.phrases(2) + " " + c.codes("model ", c.ids, 6),
        "p_mfgr": c.codes("Manufacturer#", c.integers(1, 6), 1),
        "p_brand": c.codes("Brand#", c.integers(11, 36), 2),
        "p_type": grade + finish + c.choice(["TIN", "NICKEL", "BRASS", "STEEL", "COPPER"]),
        "p_size": c.integers(1, 51),
        "p_container": c.choice(["SM CASE", "MED BOX", "LG PACK", "JUMBO JAR", "WRAP BAG"]),
        "p_retailprice": c.amounts(),
        "p_comment": c.phrases(3),
    }


def partsupp(c: Cells) -> Columns:
    return {
        "ps_partkey": c.ids // 4 + 1,
        "ps_suppkey": supplier_of(c, c.ids // 4, c.ids % 4) + 1,
        "ps_availqty": c.integers(1, 10_000),
        "ps_supplycost": c.amounts(),
        "ps_comment": c.phrases(20),
    }


def orders(c: Cells) -> Columns:
    return {
        "o_orderkey": c.ids * 4 + 1,
        "o_custkey": c.references(CUSTOMERS) + 1,
        "o_orderstatus": c.choice("FOP"),
        "o_totalprice": c.amounts(50_000_000),
        "o_orderdate": dates(order_day(c.ids)),
        "o_orderpriority": c.choice(["1-URGENT", "2-HIGH", "3-MEDIUM", "4-NOT SPECIFIED", "5-LOW"]),
        "o_clerk": c.codes("Clerk#", c.integers(1, 1_001), 9),
        "o_shippriority": c.integers(0, 1),
        "o_comment": c.phrases(8),
    }


def lineitem(c: Cells) -> Columns:
    order, item = c.ids // 4, c.references(PARTS)
    shipped = order_day(order) + c.integers(1, 122)
    received = shipped + c.integers(1, 31)
    return {
        "l_orderkey": order * 4 + 1,
        "l_partkey": item + 1,
        "l_suppkey": supplier_of(c, item, c.integers(0, 4)) + 1,
        "l_linenumber": c.ids % 4 + 1,
        "l_quantity": c.integers(1, 51),
        "l_extendedprice": c.amounts(10_000_000),
        "l_discount": c.codes("0.", c.integers(0, 11), 2),
        "l_tax": c.codes("0.", c.integers(0, 9), 2),
        "l_returnflag": c.choice("RA").set(pl.Series(received > TODAY), "N"),
        "l_linestatus": c.choice("F").set(pl.Series(shipped > TODAY), "O"),
        "l_shipdate": dates(shipped),
        "l_commitdate": dates(order_day(order) + c.integers(30, 91)),
        "l_receiptdate": dates(received),
        "l_shipinstruct": c.choice(["DELIVER IN PERSON", "COLLECT COD", "NONE", "TAKE BACK"]),
        "l_shipmode": c.choice(["REG AIR", "AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB"]),
        "l_comment": c.phrases(4),
    }


FIXED = {"region": (len(REGIONS), region), "nation": (len(NATIONS), nation)}
GROWING = {
    "supplier": (SUPPLIERS, supplier),
    "customer": (CUSTOMERS, customer),
    "part": (PARTS, part),
    "partsupp": (4 * PARTS, partsupp),
    "orders": (ORDERS, orders),
    "lineitem": (4 * ORDERS, lineitem),
}
NAMES = (*FIXED, *GROWING)


def file(settings: Settings, name: str) -> Path:
    """Generate the table if it is missing."""
    table = Table(f"warehouse-{name}", *(FIXED | GROWING)[name])
    return table.file(replace(settings, size=1) if name in FIXED else settings)

"""Seeded Arrow tables of every type, cut into chunks in awkward ways."""

import datetime
import math
from decimal import Decimal

import pyarrow as pa

WORDS = ["", "a", " a ", "é", "NULL", "twelve bytes", "thirteen byte", 'q"uo,te\n', "long " * 70]
FLOATS = [0.0, -0.0, math.nan, math.inf, -math.inf, 1.5, -2.25, 2048.0]
COUNTS = [0, 1, -1, 86_399, -2_000_000_000, 1_700_000_000]


def integers(type):
    low = -(1 << type.bit_width - 1) if pa.types.is_signed_integer(type) else 0
    high = low + (1 << type.bit_width) - 1
    return pa.array([low, low + 1, high, high - 1, high // 2 + 1, 2, 7, 100], type)


def decimals(type):
    digits = [0, 1, -1, 10, 700, 10**type.precision - 1, 1 - 10**type.precision]
    return pa.array([Decimal(f"{n}e{-type.scale}") for n in digits], type)


def counted(type, counts=COUNTS):
    return pa.array(counts, pa.int32() if type.bit_width == 32 else pa.int64()).view(type)


INTEGERS = [pa.int8(), pa.int16(), pa.int32(), pa.int64()]
INTEGERS += [pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()]
DECIMALS = [pa.decimal32(5, 1), pa.decimal64(18, 0), pa.decimal128(38, 10), pa.decimal128(5, -2)]
DECIMALS += [pa.decimal256(38, 3)]
TIMESTAMPS = [pa.timestamp(unit) for unit in ("s", "ms", "us", "ns")]
TIMESTAMPS += [pa.timestamp("ms", "UTC"), pa.timestamp("ns", "+05:30")]
STRINGS = [pa.string(), pa.large_string(), pa.string_view()]
BINARIES = [pa.binary(), pa.large_binary(), pa.binary_view()]

# For each type that can be a key, the values that its columns are drawn from.
KEYS = [
    *map(integers, INTEGERS),
    *(pa.array(FLOATS).cast(type) for type in (pa.float16(), pa.float32(), pa.float64())),
    pa.array([True, False]),
    *map(decimals, DECIMALS),
    counted(pa.date32(), [0, -1, 19_000, -719_162, 2_932_896]),
    counted(pa.date64(), [0, -86_400_000, 19_000 * 86_400_000]),
    *map(counted, TIMESTAMPS),
    counted(pa.time32("s"), [0, 1, 86_399]),
    counted(pa.time64("ns"), [0, 1, 86_399_999_999_999]),
    counted(pa.duration("ms")),
    *(pa.array(WORDS, type) for type in STRINGS),
    *(pa.array([b"\xff\0", *map(str.encode, WORDS)], type) for type in BINARIES),
    pa.array([b"abc", b"\0\0\0", b"\xff\xfe\xfd"], pa.binary(3)),
    pa.array(WORDS).dictionary_encode().cast(pa.dictionary(pa.int8(), pa.string())),
    pa.array([5, -7, 2**40]).dictionary_encode().cast(pa.dictionary(pa.uint16(), pa.int64())),
    pa.DictionaryArray.from_arrays(range(len(WORDS)), pa.array(WORDS, pa.string_view())),
]
PAYLOADS = [
    pa.nulls(1),
    pa.array([[], [1], [2, None, 3]], pa.list_(pa.int16())),
    pa.array([[["a"], None, []], [[WORDS[-1], None]]], pa.large_list(pa.list_(pa.string_view()))),
    pa.array([[True, None], [False, True]], pa.list_(pa.bool_(), 2)),
    pa.array([{"a": 1, "b": None}, {"a": None, "b": {"c": datetime.date(2020, 2, 29)}}]),
    pa.array([[], [("k", 1.5), ("l", None)]], pa.map_(pa.string(), pa.float32())),
    pa.array([["x", "y"], ["y", None]], pa.list_(pa.dictionary(pa.int32(), pa.string()))),
    pa.array([pa.MonthDayNano([1, -2, 3]), pa.MonthDayNano([0, 0, 0])]),
]


def name_of(pool):
    return str(pool.type).replace(" ", "")


def pick(pool, indices):
    """pool.take, which pyarrow lacks for views. A dictionary gets only the entries that it uses."""
    if pa.types.is_dictionary(pool.type):
        used = list(dict.fromkeys(i for i in reversed(indices) if i is not None))
        codes = pa.array([i if i is None else used.index(i) for i in indices], pool.type.index_type)
        return pa.DictionaryArray.from_arrays(codes, pick(pool.dictionary, used))
    if "view" in str(pool.type):
        values = pool.to_pylist()
        return pa.array([i if i is None else values[i] for i in indices], pool.type)
    return pool.take(pa.array(indices, pa.int64()))


def random_table(rng, pools, rows):
    """Chunks start at any offset, some are empty, and some have no NULLs."""
    schema = pa.schema((name, pool.type) for name, pool in pools.items())
    cuts = sorted(rng.randint(0, rows) for _ in range(rng.choice([0, 1, 5])))
    batches = []
    for start, end in zip([0, *cuts], [*cuts, rows], strict=True):
        columns = []
        for pool in pools.values():
            offset, nulls = rng.choice([0, 3, 8]), rng.choice([0, 0.3])
            indices = [
                None if rng.random() < nulls else rng.randrange(len(pool))
                for _ in range(offset + end - start + 1)
            ]
            columns.append(pick(pool, indices).slice(offset, end - start))
        batches.append(pa.record_batch(columns, schema=schema))
    return pa.Table.from_batches(batches, schema)


def as_long_stream(table):
    """Followed by more rows than tenon holds whole, all of which `WITHOUT_FILLER` drops."""
    table = table.append_column("real", pa.array([True] * len(table), pa.bool_()))
    columns = [pa.nulls(1, field.type) for field in table.schema]
    filler = pa.record_batch(columns, schema=table.schema)
    batches = [*table.to_batches(), *[filler] * (4200 // table.num_columns)]
    return pa.RecordBatchReader.from_batches(table.schema, batches)


def columns_of(result):
    return pa.table(result).to_pydict()


def values_of(column):
    """Equal only for values that are the same, down to the sign of zero and the nanosecond."""
    if pa.types.is_temporal(column.type) and not pa.types.is_interval(column.type):
        width = pa.int32() if column.type.bit_width == 32 else pa.int64()
        return [value for chunk in column.chunks for value in chunk.view(width).to_pylist()]
    return [repr(v) if isinstance(v, float) else v for v in column.to_pylist()]


def rows_of(table):
    table.validate(full=True)
    return list(zip(*map(values_of, table.columns), strict=True))

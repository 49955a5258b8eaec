"""Random joins against the model, under random options that must not change the result.

TENON_SEEDS=N tries N times as many. A failure names its seed and shows the inputs.
"""

import random

from generate import add_conditions, awkward_join, awkward_text
from harness import SEEDS, CommandTest, showing_inputs
from model import KEYED_KINDS, KINDS, in_any_order


def selection(rng, join):
    """A --select list, and the columns that it asks for."""
    items, columns = [], []
    for i, column in enumerate(rng.choices(join.columns(), k=rng.randint(1, 4))):
        item = column.name
        if column.right is None and rng.random() < 0.5:
            item = f"l.{join.left.names[column.left]}"
        elif column.left is None and rng.random() < 0.5:
            item = f"r.{join.right.names[column.right]}"
        if column in columns or "." in item or rng.random() < 0.3:
            item, column = f"{item} as c{i}", column._replace(name=f"c{i}")
        items.append(item)
        columns.append(column)
    return ",".join(items), columns


def strategy(rng, chunk_sizes):
    """Options that choose how the join is done."""
    return [
        f"--threads {rng.randint(1, 4)}",
        rng.choice(["", "--build left", "--build right"]),
        rng.choice(["", "", "--scanner portable"]),
        rng.choice(["", *(f"--chunk-size {size}" for size in chunk_sizes)]),
    ]


def check_output(test, seed, rng, join, options, result):
    """Runs the join on awkward files or pipes, and compares what it prints with `result`."""
    texts = [awkward_text(rng, table) for table in (join.left, join.right)]
    expected = f"{len(result.rows)}\n" if "--count" in options else result.output()
    sources = rng.choice([("file", "file"), rng.sample(["file", "stdin", "fifo", "fifo"], 2)])
    with showing_inputs(seed, texts):
        run = test.join_from(sources, texts, options)
        if "--unordered" in options:
            run.out, expected = (
                in_any_order(text, result.delimiter) for text in (run.out, expected)
            )
        test.assert_output(run, expected)
    return run


class Properties(CommandTest):
    def check(self, seed, rng, join, options):
        if rng.random() < 0.3:
            add_conditions(rng, join)
        options = [join.options(), join.delimiter_options(), *options]
        columns, delimiter = None, join.left.delimiter
        if rng.random() < 0.3:
            items, columns = selection(rng, join)
            options.append(f"--select '{items}'")
        if rng.random() < 0.2:
            name, delimiter = rng.choice([("csv", ","), ("tsv", "\t")])
            options.append(f"--format {name}")
        if rng.random() < 0.2:
            options.append("--unordered")

        check_output(self, seed, rng, join, options, join.result(columns, delimiter))

    def test_small_inputs_in_chunks_that_split_every_record(self):
        for seed in range(1000 * SEEDS):
            rng = random.Random(seed)
            sizes = rng.choices([0, 1, 2, 5, 12, 30], k=2)
            join = awkward_join(rng, KINDS[seed % len(KINDS)], sizes)
            self.check(seed, rng, join, strategy(rng, [1, 2, 3, 7, 16, 63, 64, 65, 200]))

    def test_inputs_of_many_batches(self):
        for seed in range(36 * SEEDS):
            rng = random.Random(seed)
            sizes = rng.choice([(3000, 20), (20, 3000), (1000, 300), (300, 1000)])
            join = awkward_join(rng, KEYED_KINDS[seed % len(KEYED_KINDS)], sizes)
            self.check(seed, rng, join, strategy(rng, [100, 4096, 30_000]))

    def test_inputs_larger_than_the_working_memory(self):
        for seed in range(72 * SEEDS):
            rng = random.Random(seed)
            sizes = rng.choice([(2000, 100), (100, 2000), (900, 900)])
            join = awkward_join(rng, KEYED_KINDS[seed % len(KEYED_KINDS)], sizes)
            spilling = ["--work-mem 64K", rng.choice(["", "", "--algorithm grace"])]
            self.check(seed, rng, join, spilling + strategy(rng, [100, 4096]))

"""Runs the fuzz targets, one after another, from seeds that are made of the other tests.

A target keeps its corpus, and any input that fails, in a folder PROGRAM.work. To see a failure
again, give that input's path to the program.
"""

import argparse
import hashlib
import random
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS / "command"))

from generate_sql import TABLES, Generator, random_table  # noqa: E402
from harness import encode  # noqa: E402
from test_sql_expressions import FORMS, PLACE, filled, literals  # noqa: E402

SEPARATOR = "\x1e"
NO_SANDBOX = 69  # libFuzzer itself exits with 70 to 72 and 77


def cases():
    for path in sorted((TESTS / "cases").glob("*.toml")):
        yield from tomllib.loads(path.read_text("utf-8")).values()


def csv_seeds(rng):
    for case in cases():
        if case.get("args", "").startswith("join ") and "l" in case:
            options = re.split(" --| -o ", " ".join(shlex.split(case["args"])))[1:]
            yield encode(SEPARATOR.join(["\n".join(options), case["l"], case.get("r", "")]))


def index_seeds(rng):
    for choice in range(256):
        yield bytes([choice]) + rng.randbytes(12)


def sql_seeds(rng):
    for case in cases():
        if "sql" in case:
            yield encode(SEPARATOR.join([case["sql"], *(case[s] for s in "lr" if s in case)]))
    for forms in FORMS.values():
        for form in forms:
            row = [rng.choice(literals(domain)) for domain in PLACE.findall(form)] or ["1"]
            columns = [f"column{i + 1}" for i in range(len(row))]
            yield encode(f"select {filled(form, columns)} from (values ({', '.join(row)})) v")
    for _ in range(200):
        tables = [random_table(rng, name, large=False) for name in TABLES]
        query = Generator(rng, tables, large=False).statement().text
        used = (table for table in tables if re.search(rf"\b{table.name}\b", query))
        yield encode("".join(table.sql() for table in used) + query)


SEEDS = {"csv": csv_seeds, "index": index_seeds, "sql": sql_seeds}


def fuzz(program, seeds, flags):
    work = Path(f"{program}.work").resolve()  # a run may fail while it is in another folder
    corpus = work / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    # A run meets so many features that weighing them by entropy would take half the time.
    usual = [f"-artifact_prefix={work}/", "-max_len=4096", "-timeout=60", "-entropic=0"]
    usual += ["-len_control=0", "-mutate_depth=2"]  # a third change seldom leaves an input valid
    return subprocess.call([program, corpus, *usual, *flags])


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags are libFuzzer's.")
    parser.add_argument("programs", nargs="+", type=Path)
    arguments, flags = parser.parse_known_args()
    for program in arguments.programs:
        print(f"== {program.name}", flush=True)
        seeds = SEEDS[program.name.removeprefix("fuzz_")](random.Random(1))
        status = fuzz(program, seeds, flags)
        if status == NO_SANDBOX:
            print("SKIPPED: this kernel has no Landlock")
        elif status:
            sys.exit(f"{program.name} failed")


if __name__ == "__main__":
    main()

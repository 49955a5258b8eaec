"""Runs tests/cases/*.toml, comparing bytes.

A case has `args`, and the files `l` and `r` (l.csv, r.csv) or a table `files`. It may have `stdin`,
`status` (default 0), `out` (standard output), `writes` (a table of files and what they then hold)
and `says` (texts that standard error must hold). A failure must be told in one line.

`sql` is a script for `tenon sql`, whose options are then `args`. An error in SQL may show a line of
it too, and `caret` is the text that the caret must be under.
"""

import tomllib
import unittest

from harness import HAS_SQL, ROOT, CommandTest

# No option here may change what a join writes, or what it says about bad data.
VARIANTS = [
    "",
    "--build left",
    "--build right",
    "--chunk-size 1 --threads 3",
    "--scanner portable",
    "--algorithm grace --work-mem 64K",
]
SQL_VARIANTS = ["", "--threads 3 --work-mem 64K"]


def needs_sql(case):
    return not {"sql", "--when", "--where", "--asof"}.isdisjoint(case["args"].split())


def variants(case):
    if case.get("status") == 2:
        return [""]
    unfit = set(case["args"].split())
    if "--cross" in unfit or "--asof" in unfit or ("--when" in unfit and "--on" not in unfit):
        unfit.add("--algorithm")
    offered = SQL_VARIANTS if "sql" in unfit else VARIANTS
    return [variant for variant in offered if unfit.isdisjoint(variant.split()[::2])]


class Cases(CommandTest):
    def check(self, case, variant):
        files = case.get("files", {}) | {f"{side}.csv": case[side] for side in "lr" if side in case}
        for name in case.get("writes", {}):
            (self.folder / name).unlink(missing_ok=True)
        for name, text in files.items():
            self.write(name, text)
        run = self.tenon(f"{case['args']} {variant}", stdin=case.get("stdin", ""))
        if "caret" in case:
            self.assert_caret(run, case["caret"])
        if "status" in case and needs_sql(case):
            self.assert_sql_refused(run, case["status"])
        elif "status" in case:
            self.assert_refused(run, case["status"])
        else:
            self.assertEqual(run.status, 0, run)
        if "out" in case:
            self.assert_output(run, case["out"])
        for name, text in case.get("writes", {}).items():
            self.assertEqual(self.read(name), text, run)
        for text in case.get("says", []):
            self.assertIn(text, run.err, run.args)


def as_test(case):
    if "sql" in case:
        case |= {"args": f"sql {case.get('args', '')}", "stdin": case["sql"]}

    @unittest.skipIf(needs_sql(case) and not HAS_SQL, "built without SQL")
    def test(self):
        for variant in variants(case):
            self.check(case, variant)

    return test


for path in sorted((ROOT / "tests/cases").glob("*.toml")):
    for name, case in tomllib.loads(path.read_text("utf-8")).items():
        setattr(Cases, f"test_{path.stem}_{name}".replace("-", "_"), as_test(case))

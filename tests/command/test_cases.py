"""Runs tests/cases/*.toml, comparing bytes.

A case has `args`, and the files `l` and `r` (l.csv, r.csv) or a table `files`. It may have `stdin`,
`status` (default 0), `out` (standard output), `writes` (a table of files and what they then hold)
and `says` (texts that standard error must hold). A failure must be told in one line.
"""

import tomllib

from harness import ROOT, CommandTest

# No option here may change what a join writes, or what it says about bad data.
VARIANTS = [
    "",
    "--build left",
    "--build right",
    "--chunk-size 1 --threads 3",
    "--scanner portable",
    "--algorithm grace --work-mem 64K",
]


def variants(case):
    if case.get("status") == 2:
        return [""]
    unfit = {*case["args"].split(), *(["--algorithm"] if "--cross" in case["args"] else [])}
    return [variant for variant in VARIANTS if unfit.isdisjoint(variant.split()[::2])]


class Cases(CommandTest):
    def check(self, case, variant):
        files = case.get("files", {}) | {f"{side}.csv": case[side] for side in "lr" if side in case}
        for name in case.get("writes", {}):
            (self.folder / name).unlink(missing_ok=True)
        for name, text in files.items():
            self.write(name, text)
        run = self.tenon(f"{case['args']} {variant}", stdin=case.get("stdin", ""))
        if "status" in case:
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
    def test(self):
        for variant in variants(case):
            self.check(case, variant)

    return test


for path in sorted((ROOT / "tests/cases").glob("*.toml")):
    for name, case in tomllib.loads(path.read_text("utf-8")).items():
        setattr(Cases, f"test_{path.stem}_{name}".replace("-", "_"), as_test(case))

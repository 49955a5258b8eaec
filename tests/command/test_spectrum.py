"""Reads the csv-spectrum files, which are not part of the project, from ../shared/data."""

import csv
import io
import json
import shlex
import unittest

from harness import ROOT, CommandTest

SPECTRUM = ROOT.parent / "shared/data/csv-spectrum"


@unittest.skipUnless(SPECTRUM.is_dir(), f"there is no {SPECTRUM}")
class Spectrum(CommandTest):
    def test_each_file_joined_with_itself_gives_its_records(self):
        paths = sorted(SPECTRUM.glob("csvs/*.csv"))
        self.assertTrue(paths)
        for path in paths:
            records = json.loads((SPECTRUM / "json" / f"{path.stem}.json").read_bytes())
            source = shlex.quote(str(path))
            args = f"join {source} {source} --on {','.join(records[0])} --nulls-equal"
            for options, dialect in [("", {}), ("--format tsv", {"delimiter": "\t"})]:
                with self.subTest(path.name, options=options):
                    out = io.StringIO(self.succeed(f"{args} {options}").out, newline="")
                    self.assertEqual(list(csv.DictReader(out, **dialect)), records)

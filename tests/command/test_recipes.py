"""Runs the commands of docs/recipes.md in a shell, and compares what they print with the page."""

import os
import re
import shlex
import shutil
import subprocess

from harness import COMMAND, PATIENCE, ROOT, CommandTest


def recipes(page):
    """Each command, and the lines under it."""
    for block in re.findall(r"(?ms)^```console\n(.*?)^```", page):
        yield from re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block)


class Recipes(CommandTest):
    def test_each_prints_what_the_page_shows(self):
        for name in ("orders.csv", "customers.csv"):
            shutil.copy(ROOT / "examples" / name, self.folder)
        commands = list(recipes((ROOT / "docs/recipes.md").read_text()))
        self.assertGreater(len(commands), 20)
        prelude = f'set -o pipefail; tenon() {{ {shlex.join(map(str, COMMAND))} "$@"; }}'
        for command, shown in commands:
            with self.subTest(command):
                done = subprocess.run(
                    ["bash", "-c", f"{prelude}; {command}"],
                    cwd=self.folder,
                    env=os.environ | {"TMPDIR": str(self.temp)},
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    encoding="utf-8",
                    timeout=PATIENCE,
                    check=False,
                )
                self.assertEqual((done.stdout, done.returncode), (shown, 0))

"""The man page under groff, and the completions in real shells."""

import re
import shlex
import subprocess

from harness import COMMAND, HAS_SQL, CommandTest
from terminal import Terminal


class Manual(CommandTest):
    def test_it_is_clean_and_has_every_option_of_help(self):
        page = subprocess.run(
            ["groff", "-man", "-ww", "-Tutf8", "-P-cbou"],
            input=self.succeed("manual").out,
            capture_output=True,
            encoding="utf-8",
            check=True,
        )
        self.assertEqual(page.stderr, "")
        options = re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", self.succeed("--help").out)
        self.assertGreater(len(options), 40)
        for option in options:
            self.assertRegex(page.stdout, rf"(?m)^ +(-\w, )?{option}\s")
        self.assertIn("from 'orders.csv' group", page.stdout)
        self.assertLessEqual(max(map(len, page.stdout.split("\n"))), 80)


class Completions:
    """Presses Tab and then Enter, where tenon is a function that prints its arguments."""

    def check(self, command, start):
        self.write("orders 2024.csv", "id;customer;a $(id)\n")
        self.write("tenon", f'#!/bin/sh\nexec {shlex.join(map(str, COMMAND))} "$@"\n')
        (self.folder / "tenon").chmod(0o755)
        (self.folder / "spill").mkdir()
        self.write("spilled.csv", "")
        shell = Terminal(self, command, columns=200, env={"TERM": "dumb", "INPUTRC": "/dev/null"})
        shell.type("PATH=$PWD:$PATH\n")
        shell.type(f"{start}; tenon() {{ printf '<%s>' \"$@\"; echo $((++calls))th; }}; tenon\n")
        shell.expect("1th")
        columns = {
            r"join orders\ 2024.csv --on id,cu": "<--on><id,customer>",
            "join 'orders 2024.csv' --select a": "<--select><a $(id)>",
        }
        for number, (typed, completed) in enumerate(
            {
                "jo": "<join>",
                "join ord": "<join><orders 2024.csv>",
                "join a b --nulls-e": "<join><a><b><--nulls-equal>",
                "join --algorithm bl": "<join><--algorithm><block-nested-loop>",
                "join --format=j": "<join><--format=jsonl>",
                "join --match case,nu": "<join><--match><case,number>",
                **(columns if HAS_SQL else {}),
                "join --on ord": "<join><--on><ord>",
                "join -o ord": "<join><-o><orders 2024.csv>",
                "sql --nulls-e": "<sql><--nulls-e>",
                "sql -t o=ord": "<sql><-t><o=orders 2024.csv>",
                "index --temp-dir spi": "<index><--temp-dir><spill",
                "completion z": "<completion><zsh>",
            }.items(),
            2,
        ):
            shell.type(f"tenon {typed}\t\n")
            shell.expect(rf">{number}th")
            self.assertRegex(shell.text, rf"{re.escape(completed)}(/?>)?{number}th")


class Bash(Completions, CommandTest):
    def test_it(self):
        self.write("tenon.bash", self.succeed("completion bash").out)
        self.check(["bash", "--norc", "-i"], "source tenon.bash")


class Zsh(Completions, CommandTest):
    def setUp(self):
        super().setUp()
        self.write("_tenon", self.succeed("completion zsh").out)

    def test_from_fpath(self):
        self.check(["zsh", "-f", "-i"], "fpath=($PWD $fpath); autoload compinit; compinit -u -D")

    def test_sourced(self):
        self.check(["zsh", "-f", "-i"], "autoload compinit; compinit -u -D; source ./_tenon")

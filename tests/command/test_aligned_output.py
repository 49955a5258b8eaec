"""A large result is written to a new file in whole blocks, and to a shared one in whole rows."""

import subprocess

from harness import CommandTest

JOIN = "join l.csv r.csv --on k"


class AlignedOutput(CommandTest):
    def test_a_large_result_is_whole_wherever_in_a_file_it_starts(self):
        self.write("r.csv", "k,b\np,2\n")
        left = "k,a\n" + "".join(f"p,{i}{'x' * (i % 200)}\n" for i in range(30_000))
        result = "k,a,b\n" + left[4:].replace("\n", ",2\n")
        self.write("l.csv", left)
        self.succeed(f"{JOIN} -o out.csv")
        self.assertTrue(self.read("out.csv") == result)
        for mode, before, fault in [("wb", "", ""), ("ab", "x" * 777, ""), ("wb", "", "1,2,3\n")]:
            self.write("l.csv", left + fault)
            self.write("out.csv", before)
            with open(self.folder / "out.csv", mode) as file:
                run = self.tenon(f"{JOIN} --build right --threads 1", stdout=file)
            self.assertEqual(run.status, 1 if fault else 0, run)
            run.out = self.read("out.csv")
            whole_rows = result[: result.index("\n", len(run.out) - 1) + 1] if fault else result
            self.assert_output(run, before + whole_rows)

    def test_a_note_in_the_same_file_lands_between_rows(self):
        self.write("r.csv", "k,b\np,2\n")
        self.write("l.csv", "k,a\n" + f"p,{'x' * 50}\n" * 30_000 + "k,a\n")
        with open(self.folder / "out.csv", "wb") as file:
            self.succeed(JOIN, stdout=file, stderr=subprocess.STDOUT)
        others = [line for line in self.read("out.csv").splitlines() if line != f"p,{'x' * 50},2"]
        self.assertEqual([line[:18] for line in others], ["k,a,b", "tenon: l.csv:30002"])

    def test_unordered_runs_that_share_one_file_keep_their_rows_whole(self):
        self.write("r.csv", "k,b\np,2\n")
        rows = f"p,{'x' * 50}\n" * 150_000
        args = "join - r.csv --on k --unordered --build right --threads 1"
        with open(self.folder / "out.csv", "wb") as file, self.started(args, stdout=file) as first:
            first.stdin.write(f"k,a\n{rows}".encode())
            first.stdin.flush()
            self.succeed(args, stdin="k,a\np,y\n", stdout=file)
            first.communicate()
        lines = set(self.read("out.csv").splitlines())
        self.assertEqual(lines, {"k,a,b", f"p,{'x' * 50},2", "p,y,2"})

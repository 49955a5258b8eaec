"""A large result is written to a regular file in whole blocks, and its tail at the end."""

from harness import CommandTest

JOIN = "join l.csv r.csv --on k"


class AlignedOutput(CommandTest):
    def test_a_large_result_is_whole_wherever_in_a_file_it_starts(self):
        self.write("r.csv", "k,b\np,2\n")
        left = "k,a\n" + "".join(f"p,{i}{'x' * (i % 200)}\n" for i in range(30_000))
        result = "k,a,b\n" + left[4:].replace("\n", ",2\n")
        for mode, before, fault in [("wb", "", ""), ("ab", "x" * 777, ""), ("wb", "", "1,2,3\n")]:
            self.write("l.csv", left + fault)
            self.write("out.csv", before)
            with open(self.folder / "out.csv", mode) as file:
                run = self.tenon(f"{JOIN} --build right --threads 1", stdout=file)
            self.assertEqual(run.status, 1 if fault else 0, run)
            run.out = self.read("out.csv")
            whole_rows = result[: result.index("\n", len(run.out) - 1) + 1] if fault else result
            self.assert_output(run, before + whole_rows)

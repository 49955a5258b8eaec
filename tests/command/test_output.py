"""What -o does to the file that it names."""

import os
import stat

from generate import uniform_tables
from harness import CommandTest, encode
from model import Join

JOIN = "join l.csv r.csv --on k"
RESULT = "k,a,b\np,1,2\n"


class Output(CommandTest):
    def setUp(self):
        super().setUp()
        self.write_inputs("k,a\np,1\n", "k,b\np,2\n")
        self.out = self.folder / "out.csv"

    def test_a_longer_file_is_replaced_and_nothing_is_left_beside_it(self):
        self.write("out.csv", "old\n" * 100)
        self.assert_output(self.succeed(f"{JOIN} -o out.csv"), "")
        self.assertEqual(self.read("out.csv"), RESULT)
        self.assertCountEqual(os.listdir(self.folder), ["l.csv", "r.csv", "out.csv", "scratch"])

    def test_it_may_be_an_input(self):
        join = Join(*uniform_tables(20_000, 20_000), "full", [("k", "k")])
        expected = join.output()
        for name in ("l.csv", "r.csv"):
            for options in ("--threads 4", "--work-mem 64K"):
                self.write_inputs(join.left.text(), join.right.text())
                run = self.succeed(f"{JOIN} --full {options} -o {name}")
                run.out = self.read(name)
                self.assert_output(run, expected)

    def test_space_that_was_allotted_ahead_is_given_back(self):
        self.write_inputs("k,a\n" + f"p,{'x' * 1000}\n" * 5000, "k\np\n")
        self.succeed(f"{JOIN} -o out.csv")
        about = self.out.stat()
        self.assertLess(about.st_blocks * 512, about.st_size * 1.1)

    def test_a_new_file_obeys_the_umask(self):
        self.addCleanup(os.umask, os.umask(0o027))
        self.succeed(f"{JOIN} -o out.csv")
        self.assertEqual(stat.S_IMODE(self.out.stat().st_mode), 0o640)

    def test_an_existing_file_keeps_its_mode(self):
        for mode in (0o600, 0o666):
            self.write("out.csv", "old\n").chmod(mode)
            self.succeed(f"{JOIN} -o out.csv")
            self.assertEqual(stat.S_IMODE(self.out.stat().st_mode), mode)

    def test_a_symbolic_link_is_followed(self):
        (self.folder / "elsewhere").mkdir()
        self.write("elsewhere/real.csv", "old\n")
        self.out.symlink_to("elsewhere/real.csv")
        self.succeed(f"{JOIN} -o out.csv")
        self.assertTrue(self.out.is_symlink())
        self.assertEqual(self.read("elsewhere/real.csv"), RESULT)

    def test_a_pipe_is_written_in_place(self):
        os.mkfifo(self.out)
        with open(os.open(self.out, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
            self.succeed(f"{JOIN} -o out.csv")
            self.assertEqual(pipe.read(), encode(RESULT))
        self.assertTrue(self.out.is_fifo())

    def test_standard_output_continues_a_file(self):
        for mode in ("wb", "ab"):
            self.out.unlink(missing_ok=True)
            with open(self.out, mode, buffering=0) as file:
                file.write(b"before\n")
                self.succeed(JOIN, stdout=file)
                file.write(b"after\n")
            self.assertEqual(self.read("out.csv"), f"before\n{RESULT}after\n")

    def test_the_trace_may_not_go_to_the_same_file(self):
        (self.folder / "link").symlink_to("out.csv")
        for trace in ("out.csv", "scratch/../out.csv", "link"):
            self.assert_refused(self.tenon(f"{JOIN} -o out.csv --trace {trace}"), 2, "--trace")
            self.assertFalse(self.out.exists())
        with open(self.out, "wb") as file:
            self.assert_refused(self.tenon(f"{JOIN} --trace out.csv", stdout=file), 2, "--trace")
        self.succeed(f"{JOIN} -o out.csv --trace out.txt")
        self.assertEqual(self.read("out.csv"), RESULT)

"""A file of a glob is opened more than once, and has to be the same each time."""

import shutil

from harness import CommandTest


class ReplacedInputs(CommandTest):
    def join_while_replacing(self, text):
        """Between the two openings, a file with the same time takes the place of a part."""
        self.write("part-1.csv", "k,b\np,1\n")
        part, copy = self.write("part-2.csv", "k,b\nq,2\n"), self.write("copy", text)
        shutil.copystat(part, copy)
        with self.started("join - 'part-*' --on k --build left") as process:
            process.stdin.write(b"k,a\nq,x\n" + b"z,%b\n" % (b"x" * 100) * 60_000)
            process.stdin.flush()
            copy.replace(part)
            out, err = process.communicate()
        return process.returncode, out.decode(), err.decode()

    def test_a_new_inode_alone_is_no_change(self):
        self.assertEqual(self.join_while_replacing("k,b\nq,2\n"), (0, "k,a,b\nq,x,2\n", ""))

    def test_other_bytes_of_the_same_size_fail_the_run(self):
        self.assertEqual(
            self.join_while_replacing("k,b\nq,3\n"),
            (1, "", "tenon: part-2.csv: the file changed while it was being read\n"),
        )

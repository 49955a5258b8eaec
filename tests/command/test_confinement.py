"""Under the system's limits, and with no options, a run fits itself in or says what it lacks."""

import os
import resource
import subprocess
import unittest
from unittest import mock

import harness
from harness import SANITIZED, CommandTest

MIB = 1 << 20
ROWS = 400_000
JOIN = "join l.csv l.csv --on k --full -o out.csv"
QUERY = "sql \"select distinct a.k, b.a from 'l.csv' a join 'l.csv' b using (k)\" -o out.csv"
ALONE = ["unshare", "--map-root-user", "--mount", "sh", "-c"]


def can_mount():
    try:
        trial = subprocess.run([*ALONE, "mount -t tmpfs none /tmp"], capture_output=True)
    except FileNotFoundError:
        return False
    return trial.returncode == 0


def among_mounts(script):
    """Within this, the command runs after `script`, whose mounts no other process sees."""
    command = [*ALONE, f'{script} && exec "$@"', "sh", *harness.COMMAND]
    return mock.patch.object(harness, "COMMAND", command)


class Confined(CommandTest):
    def write_rows(self, count):
        self.write(
            "l.csv", "k,a\n" + "".join(f"key-{n * 7919 % count},{n:060}\n" for n in range(count))
        )

    def lines_written(self):
        return (self.folder / "out.csv").read_bytes().count(b"\n")


@unittest.skipIf(SANITIZED, "the sanitizers map terabytes, and their memory is outside the budget")
class Memory(Confined):
    def test_a_join_that_is_larger_than_the_address_space(self):
        self.write_rows(ROWS)
        for args, limit, mib in [
            (JOIN, resource.RLIMIT_AS, 40),
            (JOIN, resource.RLIMIT_DATA, 32),
            (QUERY, resource.RLIMIT_AS, 80),
            (f"{JOIN} --threads 64", resource.RLIMIT_AS, 400),
        ]:
            with self.subTest(args=args, mib=mib):
                self.succeed(args, limits={limit: mib * MIB})
                self.assertEqual(self.lines_written(), ROWS + 1)

    def test_any_address_space_gives_the_result_or_a_message(self):
        self.write_rows(20_000)
        statuses = set()
        for args in (JOIN, QUERY, f"{JOIN} --when 'l.a >= r.a' --memory 1G"):
            for kib in range(12 << 10, 36 << 10, 768):
                run = self.tenon(args, limits={resource.RLIMIT_AS: kib << 10})
                statuses.add(run.status)
                if run.status == 0:
                    self.assertEqual(self.lines_written(), 20_001)
                else:
                    self.assert_sql_refused(run, 1)
                    self.assertIn("memory", run.err)
        self.assertEqual(statuses, {0, 1})

    @unittest.skipUnless(can_mount(), "it needs a mount namespace")
    def test_the_default_budget_is_half_of_what_a_container_states(self):
        self.write_rows(ROWS)
        limit = 48 * MIB
        with among_mounts(
            "mount -t tmpfs none /sys/fs/cgroup && mkdir /sys/fs/cgroup/memory && "
            f"echo {limit} > /sys/fs/cgroup/memory.max && "
            f"echo {limit} > /sys/fs/cgroup/memory/memory.limit_in_bytes"
        ):
            peak_kib, lines = self.peak_and_lines("join l.csv l.csv --on k --full")
        self.assertEqual(lines, ROWS + 1)
        self.assertIn(peak_kib << 10, range(1, limit // 2))


class Descriptors(Confined):
    def test_a_glob_of_thousands_of_files(self):
        for n in range(3000):
            self.write(f"part-{n:04}.csv", f"k,a\n{n},x\n")
        args = "join 'part-*' 'part-*' --on k --threads 8"
        run = self.succeed(args, limits={resource.RLIMIT_NOFILE: 12})
        self.assert_output(run, "k,a,a_right\n" + "".join(f"{n},x,x\n" for n in range(3000)))

    @unittest.skipIf(SANITIZED, "the sanitizers need descriptors of their own")
    def test_any_number_gives_the_result_or_a_message(self):
        self.write_rows(20_000)
        for args in (JOIN, f"{JOIN} --algorithm merge --unmatched lone.csv", QUERY):
            for count in (*range(4, 16), 32):
                run = self.tenon(f"{args} --work-mem 64K", limits={resource.RLIMIT_NOFILE: count})
                if run.status == 0 or count == 32:
                    self.assertEqual((run.status, self.lines_written()), (0, 20_001), run)
                else:
                    self.assert_sql_refused(run, 1)
                    self.assertIn("Too many open files", run.err)


class Disk(Confined):
    def test_a_limit_on_file_size_needs_no_signal_to_be_ignored_by_the_caller(self):
        self.write_rows(20_000)
        self.write("out.csv", "as it was\n")
        limited = ["sh", "-c", 'ulimit -f 2000 && exec "$@"', "sh", *harness.COMMAND]
        with mock.patch.object(harness, "COMMAND", limited):
            self.assert_refused(self.tenon(JOIN, tmpdir="nowhere"), 1, "out.csv", "File too large")
        self.assertEqual(self.read("out.csv"), "as it was\n")

    @unittest.skipUnless(can_mount(), "it needs a mount namespace")
    def test_a_disk_that_fills_up(self):
        self.write_rows(20_000)
        (self.folder / "small").mkdir()
        join = "join l.csv l.csv --on k"
        with among_mounts("mount -t tmpfs -o size=256k none small"):
            for args in (
                f"{join} -o small/out.csv",
                f"{join} --work-mem 64K --temp-dir small -o out.csv",
                f"{join} --when 'l.a < r.a' --unmatched small/lone.csv -o out.csv",
            ):
                self.assert_refused(self.tenon(args), 1, "No space left", "small")
        self.assertEqual(sorted(os.listdir(self.folder)), ["l.csv", "scratch", "small"])

    def test_an_input_is_not_replaced_if_its_bad_rows_cannot_be_kept(self):
        text = "k,a\n1,x\n2,one,too many\n"
        self.write_inputs(text, "k\n1\n")
        for args in ("join l.csv r.csv", 'sql "table t" -t t=l.csv'):
            run = self.tenon(f"{args} -o l.csv --rejects /dev/full --quiet")
            self.assert_refused(run, 1, "No space left")
            self.assertEqual(self.read("l.csv"), text)

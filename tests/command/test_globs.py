"""Many files as one table."""

import gzip
import random
import resource

from harness import SEEDS, CommandTest, decode

COLUMNS = ["k", "a", "b", "c", "d"]


def text_of(columns, rows, delimiter=","):
    lines = [columns, *([row.get(name.lower(), "") for name in columns] for row in rows)]
    return "".join(delimiter.join(line) + "\n" for line in lines)


class Globs(CommandTest):
    def write_parts(self, rng):
        """Files of any size, order of columns, dialect and compression. Returns all their rows."""
        everything = []
        for number in range(12):
            columns = COLUMNS
            if number and rng.random() < 0.7:
                columns = ["K", *rng.sample(COLUMNS[1:], rng.randint(1, 4))]
                rng.shuffle(columns)
            rows = [
                {name.lower(): f"{rng.randrange(300)}" for name in columns}
                for _ in range(rng.choice([0, 1, 40, 4000]))
            ]
            data = text_of(columns, rows, rng.choice(",;\t") if number else ",").encode()
            self.write(
                f"part-{number:02}.csv", decode(rng.choice([bytes, bytes, gzip.compress])(data))
            )
            everything += rows
        return everything

    def test_files_give_what_one_would(self):
        self.write("r.csv", "k,e\n" + "".join(f"{n},x\n" for n in range(100, 400)))
        for seed in range(3 * SEEDS):
            self.write("all.csv", text_of(COLUMNS, self.write_parts(random.Random(seed))))
            for command in [
                "join {} r.csv --on k --full",
                "join r.csv {} --on k --full --build left --threads 3 --chunk-size 500",
                "join {} r.csv --on k --where 'b > 150' --select d,c,e --memory 16M",
                "join {} r.csv --on k --left --algorithm merge --work-mem 64K --format tsv",
                "sql 'select * from t order by k, a, b, c, d' -t t={}",
            ]:
                expected = self.succeed(command.format("all.csv")).out
                self.assert_output(self.succeed(command.format("part-*.csv")), expected)

    def test_thousands_of_files_take_few_descriptors(self):
        for number in range(2000):
            self.write(f"p{number:04}.csv", f"k,a\n{number},x\n")
        run = self.succeed(
            "join p*.csv p*.csv --on k --semi --threads 32", limits={resource.RLIMIT_NOFILE: 16}
        )
        self.assert_output(run, "k,a\n" + "".join(f"{n},x\n" for n in range(2000)))

    def test_a_fault_is_named_in_its_file(self):
        self.write("a1.csv", "k,n\np,1\n")
        for text, query, status, *says in [
            ("n;k\n\n1;p\n2\n", "select * from 'a*.csv'", 1, "a2.csv:4", "1 field"),
            ("n;k\n1;p\nx;q\n", "select sum(n) from 'a*.csv'", 1, "a2.csv:3", '"x"'),
            ("PK\x03\x04", "select * from 'a*.csv'", 1, "a2.csv", "zip"),
            ("q,2\n", "select * from 'a*.csv'", 1, "a2.csv", "--no-header"),
            ("", "select * from 'b*.csv'", 1, "b*.csv", "no file matches"),
            ("", "select * from '**/*.csv'", 2, "*/*"),
        ]:
            self.write("a2.csv", text)
            run = self.tenon("sql", stdin=query)
            self.assert_sql_refused(run, status)
            for words in says:
                self.assertIn(words, run.err)

    def test_a_missing_column_is_told_of(self):
        self.write("a1.csv", "k,n\np,1\n")
        self.write("a2.csv", "k\nq\n")
        self.write("a3.csv", "")
        run = self.succeed("join a*.csv a1.csv --on k --anti")
        self.assert_output(run, "k,n\nq,\n")
        self.assertIn('a2.csv has no column "n"', run.err)
        self.assertIn("a3.csv is empty", run.err)
        self.assert_refused(self.tenon("join a[12].csv a1.csv --on n"), 2, "a2.csv", '"n"')

    def test_types_come_from_the_first_rows_of_any_file(self):
        for name, text in (("a1", "n\n"), ("a2", "n\n9\n"), ("a3", "n,m\n10,9\n8,10\n")):
            self.write(f"{name}.csv", text)
        self.assert_output(
            self.succeed("sql", stdin="select max(n), max(m) from 'a?.csv'"), "max,max\n10,10\n"
        )

    def test_a_path_that_exists_is_no_pattern(self):
        self.write("a1.csv", "k\np\n")
        self.write("a[1].csv", "k\nq\n")
        self.assert_output(self.succeed("join a[1].csv a[1].csv --on k"), "k\nq\n")

    def test_directories_and_indexes_are_no_parts(self):
        self.write("s1", "k\np\n")
        self.write("s2", "k\nq\n")
        self.succeed("index s1 --on k")
        self.assert_output(self.succeed("join s* s* --on k"), "k\np\nq\n")

    def test_the_first_file_at_fault_is_named(self):
        self.write("k.csv", "k\n1\n")
        self.write("p0.csv", "k,a\n" + "1,x\n" * 3000 + "bad\n")
        for number in range(1, 8):
            self.write(f"p{number}.csv", "k,a\nbad\n")
        for _ in range(10):
            self.assertIn("p0.csv:3002", self.tenon("join p*.csv k.csv --on k --threads 4").err)

    def test_rejects_are_in_the_order_of_the_files(self):
        sizes = [3, 9000, 1, 20] * 4
        for number, size in enumerate(sizes):
            self.write(
                f"p{number:02}.csv",
                "k,a\n" + "".join(f"{n},x\n{number}-{n}\n" for n in range(size)),
            )
        options = "--full --build left --threads 3 --left-ragged --right-rejects bad"
        run = self.succeed(f"join p00.csv p*.csv --on k {options}")
        self.assertIn(f"{sum(sizes)} bad rows written to bad; the first is at p00.csv:3", run.err)
        expected = (f"{number}-{n}\n" for number, size in enumerate(sizes) for n in range(size))
        self.assertEqual(self.read("bad"), "".join(expected))

"""Cells that break the pattern of their column's first rows."""

from harness import CommandTest

COUNT = 300_000
ODD = ["Z9", "007"]


class Cells(CommandTest):
    def setUp(self):
        super().setUp()
        keys = [*map(str, range(COUNT)), *ODD, *map(str, range(COUNT, COUNT + 20_000))]
        self.text = "id,v\n" + "".join(f"{key},x\n" for key in keys)
        self.rows = len(keys)
        self.write_inputs(self.text, "id\n7\nZ9\n")

    def sql(self, query):
        return self.tenon("sql -t l=l.csv -t r=r.csv --quiet", stdin=query)

    def assert_gives(self, query, *lines):
        run = self.sql(query)
        self.assertEqual(run.status, 0, run)
        self.assertCountEqual(run.out.splitlines()[1:], lines, query)

    def test_a_late_cell_is_passed_on(self):
        self.assert_gives("select * from l", *self.text.splitlines()[1:])

    def test_a_late_cell_is_text_in_an_equality(self):
        self.assert_gives("select l.id from l join r using (id)", "7", "Z9")
        self.assert_gives("select count(*) from l a join l b on a.id = b.id", str(self.rows))
        self.assert_gives("select id from l where id = 'Z9'", "Z9")
        self.assert_gives("select count(*) from l where id <> '5'", str(self.rows - 1))

    def test_a_late_cell_is_a_group_of_its_own(self):
        self.assert_gives("select count(*) from (select id from l group by id) g", str(self.rows))
        self.assert_gives("select count(distinct id) from l", str(self.rows))

    def test_a_late_cell_is_named_where_a_number_is_needed(self):
        for query in ("select sum(id) from l", "select count(*) from l where id > 5"):
            run = self.sql(query)
            self.assert_sql_refused(run, 1)
            for text in (f"l.csv:{COUNT + 2}", "id", "Z9"):
                self.assertIn(text, run.err)

    def test_mostly_numbers_or_dates_are_not_silently_ordered_as_text(self):
        numbers = [str(n) for n in range(5, 50)]
        dates = [f"2024-01-{day:02}" for day in range(1, 30)]
        for cells in (numbers, dates):
            self.write("l.csv", "\n".join(["id", *cells[:3], "n/a", *cells[3:], ""]))
            for query in ("select id from l order by id", "select max(id) from l"):
                run = self.sql(query)
                self.assertNotEqual(run.status, 0, run)
                self.assertIn("id", run.err.partition("\n")[0])
            self.assert_gives("select id from l order by id::text desc limit 1", "n/a")

    def test_numbers_under_empty_first_rows_are_not_silently_ordered_as_text(self):
        self.write("l.csv", "id,n,name\n" + "1,,\n" * 400 + "2,9,b\n3,10,a\n")
        for query in ("select max(n) from l", "select id from l where n > '5'"):
            run = self.sql(query)
            self.assert_sql_refused(run, 1)
            self.assertIn("::numeric", run.err)
        self.assert_gives("select max(n::numeric), max(name) from l", "10,b")

"""--fill, --indicator and --unmatched with typed inputs and outputs."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.fixture(autouse=True)
def inputs(in_empty_folder):
    pq.write_table(pa.table({"k": [1, 2], "a": [10, None]}), "l.parquet")
    pq.write_table(pa.table({"k": [2, 2, 4], "b": [1.5, None, 3.5]}), "r.parquet")


def test_a_fill_keeps_a_type_that_can_spell_it(command):
    options = ["--on", "k", "--full", "--fill", "0", "--indicator", "--unmatched", "u.parquet"]
    command("join", "l.parquet", "r.parquet", *options, "-o", "out.parquet")
    assert pq.read_table("out.parquet").to_pydict() == {
        "k": [1, 2, 2, 4],
        "a": [10, None, None, 0],
        "b": [0.0, 1.5, None, 3.5],
        "_match": ["left", "both", "both", "right"],
    }
    assert pq.read_table("u.parquet").to_pydict() == {"k": [1], "a": [10]}


@pytest.mark.parametrize("fill", ["none", "007"])
def test_any_other_fill_makes_text_of_the_padded_columns(command, fill):
    options = ["--on", "k", "--left", "--first", "--fill", fill]
    command("join", "l.parquet", "r.parquet", *options, "-o", "out.parquet")
    expected = {"k": [1, 2], "a": [10, None], "b": [fill, "1.5"]}
    assert pq.read_table("out.parquet").to_pydict() == expected


def test_a_later_step_fills_the_columns_of_earlier_ones(command, tmp_path):
    (tmp_path / "c.csv").write_text("k,c\n4, x \n5,y\n")
    out = command("join", "l.parquet", "r.parquet", "c.csv", "--on", "k", "--right", "--fill", "-")
    assert out == "k,a,b,c\n4,-,3.5, x \n5,-,-,y\n"


@pytest.mark.parametrize("condition", [[], ["--when", "r.b > 0"]])
def test_keys_that_change_their_type_to_be_merged_are_checked(command, tmp_path, condition):
    (tmp_path / "c.csv").write_text("k,c\n2,x\n4,y\n")
    options = ["--on", "k", "--full", "--require-match", *condition]
    assert command("join", "c.csv", "r.parquet", *options, "--count") == "3\n"
    assert "l.parquet" in command("join", "l.parquet", "r.parquet", *options, status=3)


def test_exact_matching_of_a_key_that_an_earlier_step_retyped(command, tmp_path):
    (tmp_path / "c.csv").write_text("k,c\n2,x\n4,y\n")
    options = ["--on", "k", "--right", "--match", "exact", "--count"]
    assert command("join", "c.csv", "r.parquet", "c.csv", *options) == "3\n"


def test_typed_keys_are_checked_by_value(command, tmp_path):
    (tmp_path / "c.csv").write_text("k\n2\n02\n")
    for right in ["r.parquet", "c.csv"]:
        said = command("join", "l.parquet", right, "--on", "k", "--validate", "m:1", status=3)
        assert right in said and 'the key "2" is in 2 rows' in said

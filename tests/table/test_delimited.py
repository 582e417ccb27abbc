import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from classwright.errors import InputError
from classwright.table import text
from classwright.table.options import ReadOptions
from classwright.table.reading import read_batches, read_table

ROWS = [f"{i},x{i % 3},{i}.5" for i in range(300)]


@pytest.fixture(params=[8 << 20, 1500], ids=["one block", "many blocks"])
def blocks(request, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", request.param)


@pytest.mark.parametrize("at", [0, 150, 299])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,x", "2 cells"),
        ("1,x,2,3", "4 cells"),
        ("1,x,2,", "4 cells"),
        ("7", "1 cell"),
        ('1,"x,2', "a quote"),
    ],
)
def test_a_faulty_row_is_refused_with_its_line(saved, blocks, row, cause, at):
    path = saved("\n".join(["a,b,c", *ROWS[:at], row, *ROWS[at + 1 :]]))
    with pytest.raises(InputError, match=f"table.csv, line {at + 2}: {cause}"):
        read_table(path)


def test_rows_know_their_lines(saved, blocks):
    table = read_table(saved("\n".join(["Title", "a,b,c", '1,"two\nlines",3', "", *ROWS])))
    assert table.row_numbers.tolist() == [3, *range(6, 306)]


def test_batches_are_the_table_in_pieces(saved, monkeypatch):
    path = saved("\r\n".join(["a,b,c", *ROWS, '9,"é' + "\r\nmore" * 600 + '",1', *ROWS]).encode("cp1252"))
    whole = read_table(path)
    monkeypatch.setattr(text, "BLOCK_BYTES", 1000)
    batches = list(read_batches(path))
    assert len(batches) > 5
    assert [row for batch in batches for row in batch.frame.rows()] == whole.frame.rows()
    assert [note for batch in batches for note in batch.notes] == list(whole.notes)


@settings(derandomize=True, max_examples=120, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.tuples(*[st.text("ab1,;\"' é\n", max_size=4)] * 2), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_cell_comes_back_as_written(saved, pairs, separator, quoting):
    rows = [(str(i), *pair) for i, pair in enumerate(pairs)]
    written = io.StringIO()
    csv.writer(written, delimiter=separator, quoting=quoting).writerows([("n", "a", "b"), *rows])
    table = read_table(saved(written.getvalue()), ReadOptions(encoding="utf-8"), expected=["n", "a", "b"])
    assert table.frame.fill_null("").rows() == rows


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ('a, b, c\n1, "x, y", 2\n', [("1", "x, y", "2")]),
        ("a,b,c\n1,5'10\",2\n2,6'1\",3\n", [("1", "5'10\"", "2"), ("2", "6'1\"", "3")]),
        ("a  b c\n 1  x 2 \n", [("1", "x", "2")]),
        ("a;b;c\n1,5;2,5;3,5\n", [("1,5", "2,5", "3,5")]),
        ("a\n1,5\n2\n", [("1,5",), ("2",)]),
        ("a\nNew York\nSan Jose\n", [("New York",), ("San Jose",)]),
        ('"a","b"\n"1",5,6\n"2",7,8\n', [("1", "5", "6"), ("2", "7", "8")]),
    ],
)
def test_unusual_dialects(saved, content, rows):
    assert read_table(saved(content), expected=["a"]).frame.rows() == rows


def test_limits_are_stated(saved):
    with pytest.raises(InputError, match="line 2 has a cell of over 1,000,000 bytes"):
        read_table(saved("a,b\n1," + "x" * 1_000_001))
    with pytest.raises(InputError, match="20,001 columns, and the limit is 20,000"):
        read_table(saved("a," * 20_000 + "a\n" + "1," * 20_000 + "1\n"))

import pytest

from classwright.errors import InputError
from classwright.table.options import ReadOptions
from classwright.table.reading import read_table

HEADER = "name,height,weight,y\n"
BODY = "".join(f"{'ab'[i % 2]},{170 + i},{60 + i}.5,{'pq'[i % 2]}\n" for i in range(10))


@pytest.mark.parametrize("expected", [(), ("y",)])
@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Survey\n\n" + HEADER + BODY, "1 row above"),
        ("Survey,,,\nMade on,2024-01-05,,\n,,,\n" + HEADER + BODY, "2 rows above"),
        ("Survey, second wave\n# by the lab\n" + HEADER + BODY, "2 rows above"),
        ("sep=,\n" + HEADER + BODY, "1 row above"),
        (HEADER + ",cm,kg,\n" + BODY, "units"),
        (HEADER + "text,(cm),(kg),class\n" + BODY, "units"),
        (HEADER + BODY + "Total,1745,650,\n", "totals"),
        (HEADER + BODY + "Total,1745,650,\nAverage,174.5,65,\n", "'Average'"),
        (HEADER + BODY + "\nSource: the lab\n", "remark"),
        (HEADER + BODY + ",,,\n,,,\n", "2 empty rows"),
        (HEADER + BODY.replace("\n", "\n\n,,,\n", 1), "2 empty rows"),
        (HEADER + BODY.replace("\n", "\n" + HEADER, 1), "repeated header"),
        ("".join(f",{line},\n" for line in (HEADER + BODY).split()), "2 empty columns"),
        (HEADER + BODY.replace("\n", ",\n"), "1 empty column"),
    ],
)
def test_what_surrounds_the_table_is_skipped_and_said(saved, text, said, expected):
    table = read_table(saved(text), expected=expected)
    assert table.frame.equals(read_table(saved(HEADER + BODY)).frame)
    assert said in " ".join(table.notes)


@pytest.mark.parametrize(
    "text",
    [
        HEADER + BODY + "Total,180,70,p\n",
        HEADER + "a,unknown,?,p\n" + BODY,
        HEADER + "a,tall,heavy,p\n" + BODY,
        HEADER + BODY + "c,,,\n",
        HEADER + BODY + "average,180,70,\n",
    ],
)
def test_odd_rows_of_data_stay(saved, text):
    assert len(read_table(saved(text))) == 11


@pytest.mark.parametrize(
    "text", [BODY, ",170,,\n" + BODY, "a,?,1.5,p\n" + BODY, "a,p\nb,q\na,q\nb,p\n", "a,170,60.5,p\n"]
)
def test_a_missing_header_is_noticed(saved, text):
    table = read_table(saved(text))
    assert table.frame.columns[:2] == ["column_1", "column_2"]
    assert len(table) == text.count("\n")
    assert "No header" in table.notes[0]


@pytest.mark.parametrize("header", ["0,1,2,3", "firm,2021,2022,y"])
def test_names_may_be_numbers(saved, header):
    body = BODY if "firm" in header else "5,1,7,0\n3,2,9,1\n"
    assert read_table(saved(f"{header}\n{body}")).frame.columns == header.split(",")


def test_a_table_of_words_below_a_title(saved):
    table = read_table(saved("Survey,spring,\nx,z,y\n" + "a,b,p\nb,a,q\n" * 4), expected=["y"])
    assert (table.frame.columns, len(table)) == (["x", "z", "y"], 8)


def test_the_header_option_overrides(saved):
    path = saved("w,x,y,z\n" + HEADER + BODY)
    assert read_table(path, ReadOptions(header=2)).frame.columns == HEADER.strip().split(",")
    assert len(read_table(path, ReadOptions(header="none"))) == 12
    with pytest.raises(InputError, match="no names in row 50"):
        read_table(path, ReadOptions(header=50))


def test_columns_with_one_name_are_told_apart(saved):
    table = read_table(saved("a,a,a_2, Cafe\u0301 \n1,2,3,4\n"))
    assert table.frame.columns == ["a", "a_3", "a_2", "Café"]
    assert table.find("CAFÉ") == "Café"
    assert "'a_3'" in table.notes[0]

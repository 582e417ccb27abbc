import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classwright.errors import InputError
from classwright.table.cells import read_numbers
from classwright.table.numbers import parse_number
from classwright.table.options import ReadOptions


@pytest.mark.parametrize(
    ("cell", "value"),
    {
        "56169,7": 56169.7,
        "56,169.7": 56169.7,
        "56 169,7": 56169.7,
        "56\u202f169,7": 56169.7,
        "56.169,7": 56169.7,
        "56'169.7": 56169.7,
        "12,34,567": 1234567,
        "12%": 0.12,
        "12,5 %": 0.125,
        "-$1,200.50": -1200.5,
        "($1,200.50)": -1200.5,
        "1.200,50 €": 1200.5,
        "\u22123": -3,
        "3-": -3,
        "1e3": 1000,
        "1,5E+03": 1500,
        " .5 ": 0.5,
        "\uff11\uff12": 12,
        "-Inf": -math.inf,
    }.items(),
)
def test_spellings_of_a_number(cell, value):
    assert read_numbers(pl.Series([cell])).first.tolist() == [value]


@pytest.mark.parametrize("cell", ["1,2,3", "1.2.3", "12 34", "1_000", "V57", "(5", "5-10", ",", "2023-01-05"])
def test_what_is_no_number(cell):
    assert all(map(math.isnan, parse_number(cell)))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text("0123456789.,-+e %", max_size=7), min_size=1, max_size=8))
def test_a_long_column_reads_like_its_cells_alone(cells):
    long = read_numbers(pl.Series(cells * 400))
    alone = [read_numbers(pl.Series([cell])).first[0] for cell in cells]
    np.testing.assert_array_equal(long.first[: len(cells)], alone)


def test_a_decimal_after_many_whole_numbers(learned):
    values = learned({"x": [str(i % 9) for i in range(200)] + ["1.5"]}).examples.values
    assert values[-2:, 0].tolist() == [1, 1.5]


def test_last_digits_infinity_and_huge_values_survive(learned):
    cells = ["1700000000.25", "1700000000.5", "inf", "1e300"]
    assert learned({"x": cells}).examples.values[:, 0].tolist() == list(map(float, cells))


def test_blanks_and_errors_among_numbers_are_missing_and_counted(learned):
    result = learned({"x": ["n/a", "?", " ", "#DIV/0!", "oops", *(f"{i}.5" for i in range(30))]})
    assert result.schema.roles["x"] == "number"
    assert (result.missing, result.unreadable) == ({"x": 5}, {"x": 1})


@pytest.mark.parametrize(
    ("columns", "separator", "value"),
    [
        ({"x": ["1,234", "2,500", "12,000.5"]}, ",", 1234),
        ({"x": ["1,234", "2,500", "0,5"]}, "\t", 1.234),
        ({"x": ["1,234", "2,500", "987"], "z": ["1.5", "2", "3"]}, ",", 1234),
        ({"x": ["1.234", "2.500", "987"], "z": ["1,5", "2", "3"]}, ";", 1234),
        ({"x": ["$1,200", "$2,500", "$900"]}, ",", 1200),
        ({"x": ["1,200", "2,500", "900"]}, ",", 1200),
        ({"x": ["1.234", "2.500", "3.125"]}, ",", 1.234),
        ({"x": ["1,234", "2,500", "3,125"]}, ";", 1.234),
    ],
)
def test_the_rest_of_the_file_settles_a_mark(learned, columns, separator, value):
    assert learned(columns, separator).examples.values[0, 0] == value


@pytest.mark.parametrize(("mark", "separator"), [(",", ","), (",", "\t"), (".", ";")])
def test_an_unsettled_mark_is_refused_until_the_option_settles_it(learned, mark, separator):
    columns = {"price": [f"1{mark}234", f"2{mark}500", f"3{mark}125"]}
    with pytest.raises(InputError, match=r"line 2: column 'price'.*--decimal"):
        learned(columns, separator)
    values = {d: learned(columns, separator, ReadOptions(decimal=d)).examples.values[0, 0] for d in ".,"}
    assert values.pop(mark) == 1.234
    assert list(values.values()) == [1234]


def test_missing_codes_for_all_columns_or_one(learned):
    columns = {"a": ["-999", "-999.0", "0", "3"], "b": ["-999", "1", "0", "5"], "c": ["x", "z", "x", "none"]}
    result = learned(columns, reading=ReadOptions(missing=("-999", "b=0", "c=none")))
    assert result.missing == {"a": 2, "b": 2, "c": 1}
    with pytest.raises(InputError, match=r"no column 'd' \(--missing\)"):
        learned(columns, reading=ReadOptions(missing=("d=0",)))

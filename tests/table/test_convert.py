import math
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from classwright.errors import InputError
from classwright.table import text
from classwright.table.convert import convert, convert_examples
from classwright.table.examples import UNKNOWN_LEVEL
from classwright.table.levels import known_spellings
from classwright.table.options import ReadOptions
from classwright.table.reading import read_batches, read_table
from classwright.table.row import RowConverter, missing_numbers
from classwright.table.schema import NEW_CLASS

ROW = {"amount": 1.5, "code": "2", "opened": "2023-03-25"}


@pytest.fixture
def schema(learned):
    columns = {
        "loan_id": ["007", "008", "009", "010"],
        "amount": ["1.5", "2", "-999", "1,200.5"],
        "code": ["00037", "2", "Paris", "paris "],
        "opened": ["25/03/2023", "01/02/2021", "03/04/2022", "05/06/2020"],
    }
    reading = ReadOptions(missing=("amount=-999",))
    return learned(columns, reading=reading, ignore=("other",), id=("loan_id",), category=("code",)).schema


def converted(schema, source, **options):
    return convert(schema, read_table(source, expected=list(schema.roles)), **options)


def test_columns_are_matched_by_name(schema, saved):
    result = converted(
        schema, saved("y,Opened,extra,CODE,amount,Loan ID\n,2023-03-25,1.50,2,1.5,007\n"), keep=["extra"]
    )
    assert result.values.tolist() == [[1.5, 2, 19441]]
    assert result.kept.rows() == [("007", "1.50")]
    assert result.warnings.to_list() == [""]


def test_a_missing_column_is_refused_only_if_it_is_used(schema):
    row = {"amount": 1.5, "opened": None}
    np.testing.assert_array_equal(converted(schema, [row], used=[0]).values, [[1.5, np.nan, np.nan]])
    np.testing.assert_array_equal(RowConverter(schema, [0])(row)[0], [[1.5, np.nan, np.nan]])
    for attempt in (lambda: converted(schema, [row]), lambda: RowConverter(schema)(row)):
        with pytest.raises(InputError, match="lacks the column 'code'"):
            attempt()


@pytest.mark.parametrize(("cell", "level"), [(2, 2), (2.0, 2), ("2.0", 2), (" 2", 2), (37, 1), ("PARIS", 0)])
def test_spellings_of_a_level(schema, cell, level):
    assert converted(schema, [ROW | {"code": cell}]).values[0, 1] == level


def test_odd_cells_get_a_warning_on_their_row(schema):
    result = converted(schema, [ROW, ROW | {"code": "Rome", "amount": "lots"}, ROW | {"amount": -999}])
    np.testing.assert_array_equal(result.values[1:, :2], [[np.nan, UNKNOWN_LEVEL], [np.nan, 2]])
    assert result.warnings.to_list() == [
        "",
        "amount: 'lots' is not a number, treated as missing; "
        "code: 'Rome' is a new category, treated as unknown",
        "",
    ]


def test_a_mostly_unreadable_column_is_refused(schema):
    with pytest.raises(InputError, match=r"row 2: column 'amount' held numbers.*'lots'"):
        converted(schema, [ROW] + [ROW | {"amount": "lots"}] * 3)


def test_a_column_that_is_all_blank(schema, saved):
    assert np.isnan(converted(schema, saved("loan_id,amount,code,opened\n1,,,\n2,,,\n")).values).all()


@pytest.mark.parametrize(
    ("rows", "amount", "opened"),
    [
        ('amount,code,opened\n"1,234",2,03/04/2023', 1234, date(2023, 4, 3)),
        ("amount;code;opened\n1,234;2;03.04.2023", 1.234, date(2023, 4, 3)),
        ("amount;code;opened\n1.234;2;03/04/2023\n2,5;2;03/25/2023", 1234, date(2023, 3, 4)),
    ],
)
def test_a_file_shows_its_own_conventions_or_follows_training(schema, saved, rows, amount, opened):
    assert converted(schema, saved(rows)).values[0].tolist() == [amount, 2, (opened - date(1970, 1, 1)).days]


def test_another_kind_of_file_does_not_inherit_conventions(schema, saved, learned):
    two = learned({"a": [1.5, 2.5], "b": [0.5, 1.25]}).schema
    assert converted(two, saved("a;b;other\n1.234;2.5;u")).values[0, 0] == 1.234
    with pytest.raises(InputError, match=r"column 'amount' has '1\.234'.*--decimal"):
        converted(schema, saved("amount;code;opened\n1.234;2;2023-04-03"))


def test_all_batches_of_a_file_are_read_one_way(schema, saved, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1000)
    header, sure, unsure = "amount,code,opened\n", "1,2,03/25/2023\n", "1,2,03/04/2023\n" * 300
    batches = [convert(schema, batch) for batch in read_batches(saved(header + sure + unsure))]
    assert batches[-1].values[-1, 2] == 19441 - 21
    with pytest.raises(InputError, match="--date-format"):
        for batch in read_batches(saved(header + unsure + sure)):
            convert(schema, batch)


def test_a_table_with_a_new_class_and_without_an_old_one(schema):
    result = convert_examples(schema, read_table([ROW | {"y": y} for y in ("YES", None, "maybe")]))
    assert (result.examples.labels.tolist(), result.examples.n_classes) == ([1, NEW_CLASS], 2)
    assert (result.rows.tolist(), result.new_classes, result.unlabelled) == ([0, 2], {"maybe": 1}, 1)
    assert "'maybe'" in result.notes[-1]
    assert convert_examples(schema, read_table([ROW])).examples is None


def test_what_a_graph_must_know(schema):
    amount, code, _ = schema.input_columns
    spellings = known_spellings(code)
    assert [spellings[cell] for cell in ("Paris", "paris ", "00037", "2")] == [0, 0, 1, 2]
    assert math.isnan(spellings[""]) and math.isnan(spellings["NA"])
    assert missing_numbers(amount) == (-999,)


def test_a_row_holds_single_values(schema):
    with pytest.raises(InputError, match="'code' takes a single value"):
        RowConverter(schema)(ROW | {"code": ["a"]})
    with pytest.raises(InputError, match="must map column names"):
        RowConverter(schema)([1, 2, 3])


WORDS = [
    "1,234",
    "1.234",
    "2,5",
    "03/04/2023",
    "03/25/2023",
    " paris",
    "NA",
    "-999",
    "37",
    "12%",
    "inf",
    "true",
]
CELLS = st.one_of(
    st.sampled_from([None, *WORDS]),
    st.text("012.,-e/ a", max_size=6),
    st.booleans(),
    st.integers(-1000, 50_000),
    st.floats(),
    st.dates(date(1900, 1, 1)),
    st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1)).filter(lambda moment: moment.microsecond == 0),
)


@settings(derandomize=True, max_examples=300, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.fixed_dictionaries(dict.fromkeys(ROW, CELLS)))
def test_a_row_converts_like_a_table_of_that_row(schema, row):
    values, warnings = RowConverter(schema)(row)
    table = converted(schema, [row])
    np.testing.assert_array_equal(values, table.values)
    assert warnings.count("treated as") == table.warnings[0].count("treated as")


def test_a_row_fares_alike_alone_and_in_a_large_batch(schema):
    rows = pl.DataFrame({"amount": ["1,234", "2.5", "x", None], "code": ["2", "q", None, "37"]})
    rows = rows.with_columns(opened=pl.Series(["03/04/2023", "2023-03-25 06:00:00", "x", "25/03/2023"]))
    batch = converted(schema, pl.concat([rows] * 200))
    for i in range(4):
        alone = converted(schema, rows[i])
        np.testing.assert_array_equal(alone.values[0], batch.values[i])
        assert alone.warnings[0] == batch.warnings[i]


@pytest.mark.parametrize("unit", [" kg", "cm", " days", " mg/dL", " °C"])
def test_a_unit_is_cut_off_and_another_is_not_taken_for_it(learned, unit):
    result = learned({"x": [f"{n}.5{unit}" for n in range(40)]}, ignore=("other",))
    assert result.examples.values[:2, 0].tolist() == [0.5, 1.5]
    cells, values = [f"7{unit.upper()}", "8", "9 lb"], [7, 8, math.nan]
    whole = converted(result.schema, {"x": cells})
    alone = [RowConverter(result.schema)({"x": cell}) for cell in cells]
    np.testing.assert_equal(whole.values[:, 0], values)
    np.testing.assert_equal([row.item() for row, _ in alone], values)
    assert whole.warnings.to_list() == [said for _, said in alone]
    assert "'9 lb' is not a number" in whole.warnings[2]


def test_every_cell_of_a_single_column_is_a_row(learned, saved):
    schema = learned({"x": [1.5, 2.5, 4.5, 0.5]}, ignore=("other",)).schema
    result = converted(schema, saved("x\nabc\n" + "1\n" * 9 + '\n2\n""\n'))
    np.testing.assert_equal(result.values[:, 0], [math.nan, *[1] * 9, math.nan, 2, math.nan])


def test_a_row_with_only_an_id_or_a_null_row_of_a_frame_is_kept(schema, saved):
    text = "loan_id,amount,code,opened\nA,,,\nB,1.5,2,2023-03-25\nC 3,,,\n"
    assert converted(schema, saved(text)).kept["loan_id"].to_list() == ["A", "B", "C 3"]
    assert len(converted(schema, [ROW, dict.fromkeys(ROW)]).values) == 2

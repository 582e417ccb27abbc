"""One table in many spellings, and sample files as they were published."""

import csv
import gzip
import io
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from classwright.errors import InputError
from classwright.table.convert import convert
from classwright.table.learning import learn
from classwright.table.options import ColumnOptions
from classwright.table.reading import read_table

RAW = Path(__file__).parents[3] / "shared" / "data" / "raw"
TARGET = ColumnOptions(target="status")


def loans(seed, rows=40):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "amount": pl.Series(rng.normal(0, 40_000, rows).round(2)).scatter(3, None),
            "rate": rng.uniform(1, 9, rows).round(3),
            "months": rng.integers(0, 5000, rows),
            "city": pl.Series(rng.choice(["Zürich", "São Paulo", "Washington, DC"], rows)).scatter(5, None),
            "zip": rng.choice(["00037", "10115"], rows),
            "owner": rng.random(rows) < 0.5,
            "opened": np.datetime64("2021-01-01") + rng.integers(0, 900, rows),
            "status": rng.choice(["good", "bad"], rows),
        }
    )


def assert_same(source, frame):
    plain, spelled = learn(frame, TARGET), learn(source, TARGET)
    assert spelled.schema.inputs == plain.schema.inputs
    assert spelled.schema.target == plain.schema.target
    np.testing.assert_array_equal(spelled.examples.labels, plain.examples.labels)
    for values in (
        spelled.examples.values,
        convert(plain.schema, read_table(source, expected=frame.columns)).values,
        convert(spelled.schema, read_table(frame)).values,
    ):
        np.testing.assert_array_equal(values, plain.examples.values)


@settings(derandomize=True, max_examples=80, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    seed=st.integers(0, 20),
    rows=st.sampled_from([40, 450]),
    separator=st.sampled_from(",;\t|"),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    marks=st.sampled_from([("", "."), (",", "."), ("", ","), (".", ","), (" ", ",")]),
    dates=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y"]),
    blank=st.sampled_from(["", "NA", "?", " ", "#N/A"]),
    above=st.sampled_from([[], [["Loans, by month"], []], [["Loans", *[""] * 7]]]),
    below=st.sampled_from([[], [["Total", "12", "13", *[""] * 5]], [[""] * 8]]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_any_spelling_of_a_text_file(
    saved, seed, rows, separator, newline, encoding, marks, dates, blank, above, below, quoting, pack
):
    def spell(cell):
        if type(cell) in (int, float):
            return f"{cell:,}".translate(str.maketrans(dict(zip(",.", marks, strict=True))))
        return blank if cell is None else cell.strftime(dates) if hasattr(cell, "year") else str(cell)

    frame, text = loans(seed, rows), io.StringIO()
    body = [list(map(spell, row)) for row in frame.rows()]
    writer = csv.writer(text, delimiter=separator, lineterminator=newline, quoting=quoting)
    writer.writerows([*above, frame.columns, *body, *below])
    assert_same(saved(pack(text.getvalue().encode(encoding))), frame)


@pytest.mark.parametrize("form", ["parquet", "jsonl", "json", "xlsx", "ods", "pandas"])
def test_any_format(tmp_path, form):
    frame, path = loans(0), tmp_path / f"loans.{form}"
    writers = {
        "parquet": frame.write_parquet,
        "jsonl": frame.write_ndjson,
        "json": frame.write_json,
        "xlsx": frame.write_excel,
        "ods": lambda path: frame.to_pandas().to_excel(path, index=False),
    }
    if form in writers:
        writers[form](path)
    assert_same(path if form in writers else frame.to_pandas(), frame)


def test_a_wide_table():
    values = np.random.default_rng(0).normal(size=(6, 10_000))
    frame = pl.DataFrame(values).with_columns(status=np.arange(6) % 2)
    np.testing.assert_array_equal(learn(frame, TARGET).examples.values, values)


@pytest.mark.skipif(not RAW.is_dir(), reason="the sample files are not beside the checkout")
def test_published_files_read_as_their_manifest_says():
    left_out = {}
    for entry in pl.read_csv(RAW / "manifest.csv").iter_rows(named=True):
        path, target = RAW / entry["file"], entry["target_column"]
        if not entry["classes"]:
            assert len(read_table(path)) == entry["data_rows"]
            with pytest.raises(InputError, match=r"'EM'.*continuous"):
                learn(path, ColumnOptions(target="EM"))
            continue
        result = learn(path, ColumnOptions(target="column_15" if "no header" in target else target))
        counts = Counter(result.schema.target.names[label] for label in result.examples.labels)
        assert {f"{name}={count}" for name, count in counts.items()} == set(entry["class_counts"].split("; "))
        assert (result.n_rows, result.unreadable) == (entry["data_rows"], {})
        left_out |= {
            name: role for name, role in result.schema.roles.items() if role not in ("number", "category")
        }
    ids = dict.fromkeys(["customerID", "PassengerId", "no", "Case #"], "id")
    assert left_out == ids | {"Name": "text", "date": "time"}

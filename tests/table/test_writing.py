import csv
import datetime
import resource
from contextlib import contextmanager

import numpy as np
import openpyxl
import polars as pl
import pytest

from classwright import InputError
from classwright.table import writing
from classwright.table.writing import write_table

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@name", " =1", "\t=1", "\r=1", "{=A1}"]
PLAIN = ["-5", "+1.5", "-1,5", "-1e-3", "-12%", "+", "-", "a=b", "00037", "http://localhost/"]
READERS = {".csv": pl.read_csv, ".parquet": pl.read_parquet, ".jsonl": pl.read_ndjson}
READERS[".xlsx"] = lambda path: pl.read_excel(path, engine="openpyxl")


def csv_cells(path):
    with path.open(newline="") as file:
        return [row[0] for row in csv.reader(file)]


@contextmanager
def room_for(size):
    """Writes past `size` bytes fail, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("suffix", READERS)
def test_batches_become_one_table(tmp_path, suffix):
    frame = pl.DataFrame({"n": [1, 2, 3], "^text$": ["a", "b,\n", None], "p": [0.5, 0.25, 1e-9]})
    path = tmp_path / f"out{suffix}"
    write_table(frame.iter_slices(2), path)
    assert READERS[suffix](path).rows(named=True) == frame.rows(named=True)


def test_csv_neutralises_formulas_in_cells_and_headers(tmp_path):
    frame = pl.DataFrame({"=name": FORMULAS[:-1] + PLAIN}, schema={"=name": pl.Categorical})
    write_table([frame], tmp_path / "out.csv")
    assert csv_cells(tmp_path / "out.csv") == [f"'{text}" for text in ["=name", *FORMULAS[:-1]]] + PLAIN
    write_table([frame], tmp_path / "out.csv", verbatim=True)
    assert csv_cells(tmp_path / "out.csv") == ["=name", *FORMULAS[:-1], *PLAIN]


def test_xlsx_keeps_text_as_text(tmp_path):
    texts = [text for text in FORMULAS + PLAIN if "\r" not in text]
    frame = pl.DataFrame({"=name": texts}).with_columns(id=2**62 + 1, day=datetime.date(2024, 2, 29))
    write_table([frame], tmp_path / "out.xlsx")
    text, ids, days = openpyxl.load_workbook(tmp_path / "out.xlsx").active.columns
    assert [(cell.value, cell.data_type) for cell in text] == [(t, "s") for t in ["=name", *texts]]
    assert ids[1].value == str(2**62 + 1)
    assert days[1].value == datetime.datetime(2024, 2, 29)


def test_more_than_a_sheet_holds_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "SHEET_ROWS", 4)
    for frame in [pl.DataFrame({"n": range(4)}), pl.DataFrame({"text": ["x" * 40_000]})]:
        with pytest.raises(InputError, match="holds at most"):
            write_table(frame.iter_slices(2), tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", READERS)
def test_a_late_fault_or_a_full_disk_leaves_the_older_file(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    path.write_bytes(b"older")
    frame = pl.DataFrame({"p": np.random.default_rng(0).random(5000)})

    def faulty():
        yield frame
        raise InputError("line 5002")

    with pytest.raises(InputError, match=r"^line 5002$"):
        write_table(faulty(), path)
    with pytest.raises(InputError, match="Cannot write"), room_for(4096):
        write_table([frame], path)
    assert path.read_bytes() == b"older"
    assert list(tmp_path.iterdir()) == [path]


def test_values_that_no_cell_can_hold_become_text_or_are_refused(tmp_path):
    frame = pl.DataFrame({"id": [b"\xff\x01"], "wait": [datetime.timedelta(2)], "classes": [[1, 2]]})
    write_table([frame], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "id,wait,classes\nff01,P2D,1|2\n"
    write_table([frame], tmp_path / "out.jsonl")
    assert pl.read_ndjson(tmp_path / "out.jsonl").select("id", "classes").row(0) == ("ff01", [1, 2])
    with pytest.raises(InputError, match="'extra' holds nested"):
        write_table([pl.DataFrame({"extra": [{"a": 1}]})], tmp_path / "out.xlsx")


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.csv, \.parquet, \.xlsx, \.jsonl"):
        write_table([pl.DataFrame({"n": [1]})], tmp_path / "out.pdf")


def test_names_that_escaping_would_merge_are_refused(tmp_path):
    with pytest.raises(InputError, match="--verbatim"):
        write_table([pl.DataFrame({"=a": [1], "'=a": [2]})], tmp_path / "out.csv")
    assert not list(tmp_path.iterdir())

import gzip
import io
import subprocess
import sys

import numpy as np
import openpyxl
import polars as pl
import pytest

from classwright.errors import InputError
from classwright.table import compact, reading, text
from classwright.table.learning import learn
from classwright.table.options import ColumnOptions, ReadOptions
from classwright.table.reading import read_batches, read_table

TEXT = "city,x\nZürich,1\nSão Paulo,2\n"
ROWS = [("Zürich", "1"), ("São Paulo", "2")]


@pytest.mark.parametrize(
    ("encoding", "named"), [("utf-8-sig", ""), ("utf-16", "utf-16"), ("cp1252", "cp1252")]
)
def test_an_encoding_other_than_utf8_is_named(saved, encoding, named):
    table = read_table(saved(TEXT.encode(encoding)))
    assert (table.frame.columns, table.frame.rows()) == (["city", "x"], ROWS)
    assert table.notes == ((f"Read as {named} text; --encoding sets another.",) if named else ())


def test_the_encoding_option(saved):
    path = saved("city,x\nŁódź,1\n".encode("cp1250"))
    assert read_table(path, ReadOptions(encoding="cp1250")).frame.item(0, 0) == "Łódź"
    with pytest.raises(InputError, match="not all utf-8 text"):
        read_table(path, ReadOptions(encoding="utf-8"))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input(monkeypatch, pack):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(pack(TEXT.encode()))))
    assert read_table("-").frame.rows() == ROWS


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"", "t.csv", "is empty"),
        (b"\n \n", "t.csv", "is empty"),
        (b"a,y\n", "t.csv", "no rows"),
        (bytes(range(256)) * 4, "t.csv", "not a table"),
        (gzip.compress(TEXT.encode())[:-12], "t.csv.gz", "cannot be read"),
        (b"PAR1 cut short", "t.parquet", "cannot be read"),
        (b"a,b\n1,2\n", "t.parquet", "not a Parquet file"),
        (b"PK\x03\x04 cut short", "t.xlsx", "cannot be opened as a workbook"),
        (b'{"a": 1}\n{"a": \n', "t.jsonl", "line 2: not JSON"),
        (b'# note\n{"a": 1}\n', "t.jsonl", "line 1: not JSON"),
        (b'{"a": 1}\n[1]\n', "t.jsonl", "line 2: each row must be an object"),
        (b"@relation r\n@attribute a real\n@data\n1,2\n", "t.arff", "line 4: 2 cells"),
        (b"a,why\n1,2\n", "t.csv", r"no column 'y' \(--target\)"),
    ],
)
def test_bad_files_are_refused_by_name(saved, content, name, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        learn(saved(content, name), ColumnOptions(target="y"))


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="There is no file"):
        read_table(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    "options",
    [{"header": 0}, {"separator": "ab"}, {"decimal": ";"}, {"encoding": "rot13"}, {"date_format": "dd/mm"}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=f"--{next(iter(options)).replace('_', '-')} must"):
        ReadOptions(**options)


def test_the_sheet_is_found_by_the_target(tmp_path):
    book = openpyxl.Workbook()
    for row in [("column", "meaning"), ("x", "a number"), ("y", "the class")]:
        book.active.append(row)
    data = book.create_sheet("Data")
    for row in [("Loans",), (), ("x", "y"), (1.234, "a"), ("n/a", "b"), (3, "a"), (4, "b"), ("Total", 8)]:
        data.append(row)
    book.save(path := tmp_path / "book.xlsx")
    result = learn(path, ColumnOptions(target="y"))
    np.testing.assert_array_equal(result.examples.values[:, 0], [1.234, np.nan, 3, 4])
    assert (result.row_numbers.tolist(), result.unit) == ([4, 5, 6, 7], "row")
    assert read_table(path, ReadOptions(sheet=1)).frame.columns == ["column", "meaning"]
    with pytest.raises(InputError, match=r"no sheet 'Dta'.*'Data'"):
        read_table(path, ReadOptions(sheet="Dta"))


def test_arff_declares_its_categories(saved):
    header = (
        "% note\n@RELATION r\n@attribute 'the code' {1,2}\n@attribute x real\n@attribute y {'a, b',none}\n"
    )
    path = saved(header + "@data\n1, 0.5, 'a, b'\n% note\n2,?,none\n{1 3, 2 none}\n", "t.arff")
    result = learn(path, ColumnOptions(target="y"))
    assert result.schema.roles == {"the code": "category", "x": "number"}
    assert result.schema.target.classes == ("a, b", "none")
    np.testing.assert_array_equal(result.examples.values, [[0, 0.5], [1, np.nan], [0, 3]])


def test_parquet_and_folders_come_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_CELLS", 40)
    frame = pl.DataFrame({"a": range(100), "b": ["x", "y"] * 50})
    frame.head(60).write_parquet(tmp_path / "part[0].parquet")
    frame.tail(40).select("b", "a").write_parquet(tmp_path / "part[1].parquet")
    (tmp_path / "_SUCCESS").touch()
    assert [len(batch) for batch in read_batches(tmp_path)] == [20] * 5
    assert read_table(tmp_path).frame.equals(frame)
    frame.select("a").write_parquet(tmp_path / "part[2].parquet")
    with pytest.raises(InputError, match="differ in the columns 'b'"):
        read_table(tmp_path)


def test_a_large_file_is_typed_by_its_late_rows_too(learned, monkeypatch):
    early = [str(i % 50) for i in range(900)]
    late = {
        "plain": "7",
        "decimal": "1.5",
        "comma": "1,5",
        "zip": "00037",
        "diagnosis": "V57",
        "blank": "n/a",
    }
    columns = {name: early + [cell] * 20 for name, cell in late.items()}
    whole = learned(columns)
    monkeypatch.setattr(text, "BLOCK_BYTES", 4000)
    monkeypatch.setattr(compact, "FEW_CELLS", 0)
    in_pieces = learned(columns)
    assert in_pieces.schema.inputs == whole.schema.inputs
    assert [whole.schema.roles[name] for name in ("comma", "zip", "diagnosis")] == [
        "number",
        *["category"] * 2,
    ]
    np.testing.assert_array_equal(in_pieces.examples.values, whole.examples.values)


def test_imports_stay_light(saved):
    script = (
        "import sys, classwright.table.row; assert 'polars' not in sys.modules\n"
        "from classwright.table import convert, reading; reading.read_table(sys.argv[1])\n"
        "print({'clevercsv', 'charset_normalizer', 'python_calamine', 'pandas'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script, saved("a,b\n1,2\n")], capture_output=True, text=True)
    assert done.stdout == "set()\n", done.stderr

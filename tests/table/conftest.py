import numpy as np
import polars as pl
import pytest

from classwright.table.learning import learn
from classwright.table.options import ColumnOptions, ReadOptions


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes to a file and gives its path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def learned(tmp_path):
    """Learns from a CSV file of the given columns, an ordinary input and, unless given, a target `y`."""

    def run(columns, separator=",", reading=None, **options):
        rows = len(next(iter(columns.values())))
        usual = {"other": np.resize(["u", "v", "w"], rows), "y": np.resize(["no", "yes"], rows)}
        frame = pl.DataFrame(columns | {name: cells for name, cells in usual.items() if name not in columns})
        frame.write_csv(tmp_path / "train.csv", separator=separator)
        return learn(tmp_path / "train.csv", ColumnOptions(target="y", **options), reading or ReadOptions())

    return run

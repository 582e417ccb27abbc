"""Time reading and typing a mixed CSV file, beside `pandas.read_csv` at its defaults."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from classwright.table.learning import learn
from classwright.table.options import ColumnOptions


def mixed_table(rows: int, seed: int = 0) -> pl.DataFrame:
    """30 columns: an id, 12 decimals (3 with blanks), 6 whole numbers, 9 categories, a date and the class."""
    rng = np.random.default_rng(seed)
    columns = {"customer_id": "C" + pl.Series(rng.permutation(rows)).cast(pl.String)}
    for i in range(12):
        values = rng.normal(100, 30, rows).round(2 + i % 3)
        values[rng.random(rows) < (0.05 if i < 3 else 0)] = np.nan
        columns[f"measure_{i}"] = pl.Series(values, nan_to_null=True)
    for i in range(6):
        columns[f"count_{i}"] = pl.Series(rng.integers(0, 10 ** (1 + i % 4), rows))
    for i, levels in enumerate((2, 3, 4, 6, 10, 20, 50, 200, 1000)):
        columns[f"kind_{i}"] = pl.Series([f"level_{j}" for j in range(levels)])[rng.integers(0, levels, rows)]
    columns["opened"] = pl.Series(np.datetime64("2015-01-01") + rng.integers(0, 3000, rows))
    noisy = columns["measure_3"].to_numpy() + rng.normal(0, 30, rows)
    columns["outcome"] = pl.Series(["bad", "good"])[(noisy > 90).astype(int)]
    return pl.DataFrame(columns)


def pandas_on_one_thread(path: Path) -> None:
    """pandas reads on several threads from version 3.1."""
    with pd.option_context("mode.max_threads", 1):
        pd.read_csv(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    readers = {
        "pandas.read_csv": pd.read_csv,
        "pandas, one thread": pandas_on_one_thread,
        "polars.read_csv": pl.read_csv,
        "classwright": lambda path: learn(path, ColumnOptions(target="outcome")),
    }
    best = dict.fromkeys(readers, np.inf)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "mixed.csv"
        mixed_table(arguments.rows).write_csv(path)
        for _ in range(arguments.repeats):
            for name, read in readers.items():
                start = time.perf_counter()
                read(path)
                best[name] = min(best[name], time.perf_counter() - start)
    for name, seconds in best.items():
        print(f"{name:20} {seconds:6.2f} s  ratio {seconds / best['pandas.read_csv']:.2f}")


if __name__ == "__main__":
    main()

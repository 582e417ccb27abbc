"""Peak memory and time of `predict` and `train` as whole processes, on generated tables of two lengths."""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def write_table(path, rows, columns):
    """Numbers, of which the first five decide the class."""
    import numpy as np
    import polars as pl

    from classwright.table.writing import write_table

    def batches():
        random = np.random.default_rng(0)
        for start in range(0, rows, 100_000):
            x = random.standard_normal((min(100_000, rows - start), columns), np.float32).round(3)
            risk = x[:, 0] * x[:, 1] + x[:, 2:5].sum(axis=1) + random.logistic(size=len(x))
            yield pl.DataFrame(x, [f"x{i}" for i in range(columns)]).with_columns(target=risk > 0)

    write_table(batches(), path)


def generated(path, rows, columns):
    """In a process of its own, because a child's peak memory starts from its parent's."""
    writer = multiprocessing.Process(target=write_table, args=(path, rows, columns))
    writer.start()
    writer.join()
    return path


def measure(*words):
    """Seconds and peak gigabytes of one command."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "classwright", *words], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"classwright {words[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def compare(title, rows, run, bound):
    (short, _), (long, peak) = run(rows // 10), run(rows)
    print(
        f"{title}, {rows:,} rows: {peak:.2f} GB (bound {bound:.2f}), {long:.1f} s, "
        f"{long / short:.1f}x the time of a tenth of the rows (bound 12)",
        flush=True,
    )


def main(arguments, work):
    def train(rows, columns=arguments.columns):
        table = generated(work / "train.parquet", rows, columns)
        return measure(
            "train", table, "--target", "target", "--effort", arguments.effort, "-o", work / "model"
        )

    def predict(rows, suffix):
        table = generated(work / f"rows{suffix}", rows, arguments.score_columns)
        return measure("predict", work / "model", table, "-o", work / f"out{suffix}")

    if arguments.score_rows:
        train(5000, arguments.score_columns)
        for suffix in (".parquet", ".csv"):
            compare(f"predict {suffix}", arguments.score_rows, lambda rows, s=suffix: predict(rows, s), 1)
    if arguments.train_rows:
        size = arguments.train_rows * arguments.columns * 4 / 1e9
        compare(f"train --effort {arguments.effort}", arguments.train_rows, train, 3 * size + 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--score-rows", type=int, default=10_000_000, help="0 leaves out predicting")
    parser.add_argument("--score-columns", type=int, default=14)
    parser.add_argument("--train-rows", type=int, default=2_000_000, help="0 leaves out training")
    parser.add_argument("--columns", type=int, default=50, help="in the table to train on")
    parser.add_argument("--effort", default="normal")
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))

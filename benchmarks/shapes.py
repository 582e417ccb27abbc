"""Every command's time as a whole process, on a small, a long, a wide and a many-class table."""

import argparse
import subprocess
import sys
import tempfile
import time

import polars as pl
from sklearn.datasets import make_classification

SHAPES = {
    "small": (300, 10, 2),
    "long": (1_000_000, 20, 2),
    "wide": (500, 5000, 2),
    "classes": (10_000, 20, 200),
}
COMMANDS = {
    "check": "check table.parquet --target target",
    "train": "train table.parquet --target target -o model --report report.html --effort {effort}",
    "predict": "predict model table.parquet -o out.parquet",
    "evaluate": "evaluate model table.parquet",
    "rule": "rule model --coverage 0.9 -o ruled",
    "show": "show model",
    "export": "export model -o model.onnx",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", default=list(SHAPES), choices=SHAPES)
    parser.add_argument("--effort", default="normal")
    arguments = parser.parse_args()
    for shape in arguments.shapes:
        rows, columns, classes = SHAPES[shape]
        x, y = make_classification(
            rows, columns, n_informative=8, n_classes=classes, n_clusters_per_class=1, random_state=0
        )
        print(f"{rows:,} rows, {columns:,} columns, {classes} classes:", end="", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            pl.DataFrame(x).with_columns(target=y).write_parquet(f"{folder}/table.parquet")
            for name, words in COMMANDS.items():
                command = [
                    sys.executable,
                    "-m",
                    "classwright",
                    *words.format(effort=arguments.effort).split(),
                ]
                began = time.perf_counter()
                subprocess.run(command, cwd=folder, check=True, capture_output=True)
                print(f" {name} {time.perf_counter() - began:.1f} s", end="", flush=True)
        print()


if __name__ == "__main__":
    main()

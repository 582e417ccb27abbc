"""Every command's time as a whole process, or every Python call's, on four shapes of table."""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial

import polars as pl
from sklearn.datasets import make_classification

import classwright as cw

SHAPES = {
    "small": (300, 10, 2),
    "long": (1_000_000, 20, 2),
    "wide": (500, 5000, 2),
    "classes": (10_000, 20, 200),
}
COMMANDS = {
    "check": "check table.parquet --target target",
    "train": "train table.parquet --target target -o model --report report.html --effort {effort}",
    "compare": "compare table.parquet --target target --vary activation --effort {effort}",
    "predict": "predict model table.parquet -o out.parquet",
    "evaluate": "evaluate model table.parquet",
    "rule": "rule model --coverage 0.9 -o ruled",
    "show": "show model",
    "export": "export model -o model.onnx",
}


def commands(folder, effort):
    for name, words in COMMANDS.items():
        command = [sys.executable, "-m", "classwright", *words.format(effort=effort).split()]
        yield name, partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)


def calls(folder, effort):
    """Each call is timed before the next is made ready."""
    frame, path = pl.read_parquet(f"{folder}/table.parquet"), f"{folder}/model"
    inputs, row = frame.drop("target"), frame.row(0, named=True)
    estimator = cw.NeuralClassifier(effort=effort)
    yield "check", partial(cw.check, frame, target="target")
    yield "train", partial(cw.train, frame, target="target", effort=effort, output=path)
    yield "load", partial(cw.load, path)
    model = cw.load(path)
    yield "predict", partial(model.predict, frame)
    yield "reasons", partial(model.predict, frame.head(10_000), reasons=3)
    yield "first predict_one", partial(model.predict_one, row)
    yield "predict_one", partial(model.predict_one, row)
    yield "evaluate", partial(model.evaluate, frame)
    yield "with_rule", partial(model.with_rule, coverage=0.9)
    yield "fit", partial(estimator.fit, inputs, frame["target"])
    yield "predict_proba", partial(estimator.predict_proba, inputs)
    yield "feature_importances_", lambda: estimator.feature_importances_


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", default=list(SHAPES), choices=SHAPES)
    parser.add_argument("--effort", default="normal")
    parser.add_argument("--python", action="store_true", help="time the Python calls and the estimator")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for shape in arguments.shapes:
        rows, columns, classes = SHAPES[shape]
        x, y = make_classification(
            rows, columns, n_informative=8, n_classes=classes, n_clusters_per_class=1, random_state=0
        )
        print(f"{rows:,} rows, {columns:,} columns, {classes} classes:", end="", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            pl.DataFrame(x).with_columns(target=y).write_parquet(f"{folder}/table.parquet")
            for name, call in (calls if arguments.python else commands)(folder, arguments.effort):
                began = time.perf_counter()
                call()
                print(f" {name} {time.perf_counter() - began:.3g} s;", end="", flush=True)
        print()


if __name__ == "__main__":
    main()

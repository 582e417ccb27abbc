"""`classwright demo`."""

import argparse

from classwright.cli.arguments import add_json, add_options, given
from classwright.cli.train import train
from classwright.workflow.options import WRITING

OPTIONS = {
    "target": "diagnosis",
    "effort": "fast",
    "output": "classwright-demo.model",
    "report": "classwright-demo.html",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_json(parser)
    add_options(parser, f"writing (by default {OPTIONS['output']} and {OPTIONS['report']})", WRITING)


def run(arguments: argparse.Namespace) -> int:
    import polars as pl
    from sklearn.datasets import load_breast_cancer

    if not arguments.json:
        print(
            "Training on the Wisconsin breast-cancer table of Wolberg, Street and Mangasarian.\n", flush=True
        )
    tumours = load_breast_cancer()
    table = pl.DataFrame(tumours.data, schema=tumours.feature_names.tolist(), orient="row")
    table = table.with_columns(diagnosis=pl.Series(tumours.target_names[tumours.target]))
    return train(arguments, table, OPTIONS | given(arguments))

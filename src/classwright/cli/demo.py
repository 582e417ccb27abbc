"""`classwright demo`."""

import argparse

from classwright.cli.arguments import add_json
from classwright.cli.train import train_and_write
from classwright.files import check_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="MODEL", default="classwright-demo.model", help="(%(default)s)"
    )
    parser.add_argument(
        "--report", metavar="FILE.html", default="classwright-demo.html", help="(%(default)s)"
    )
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    import polars as pl
    from sklearn.datasets import load_breast_cancer

    check_output(arguments.output)
    check_output(arguments.report, [arguments.output])
    tumours = load_breast_cancer()  # Wolberg, Street and Mangasarian's Wisconsin table
    table = pl.DataFrame(tumours.data, schema=tumours.feature_names.tolist(), orient="row")
    table = table.with_columns(diagnosis=pl.Series(tumours.target_names[tumours.target]))
    options = {"target": "diagnosis", "effort": "fast"}
    return train_and_write(arguments, table, options, [arguments.output, arguments.report])

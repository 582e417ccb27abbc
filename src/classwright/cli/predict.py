"""`classwright predict`."""

import argparse

from classwright.cli.arguments import add_model, add_options, given
from classwright.cli.output import warn
from classwright.files import check_output
from classwright.workflow.options import PREDICTING, READING


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("table", metavar="TABLE", help="a file, a folder of files, or - for standard input")
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help=".csv, .parquet, .xlsx or .jsonl (default: CSV on standard output)",
    )
    parser.add_argument(
        "--verbatim", action="store_true", help="in CSV, leave text that looks like a formula"
    )
    add_options(parser, "predicting", PREDICTING)
    add_options(parser, "reading", READING)


def run(arguments: argparse.Namespace) -> None:
    from classwright.workflow.classifier import load

    output = None if arguments.output == "-" else arguments.output
    if output is not None:
        check_output(output, [arguments.model])
    load(arguments.model).predict_file(
        arguments.table, output, verbatim=arguments.verbatim, tell=warn, **given(arguments)
    )
    if arguments.reasons:
        warn("An effect is a change in probability against a typical row, which `classwright show` states.")

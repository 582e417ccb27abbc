"""`classwright export`."""

import argparse

from classwright.cli.arguments import add_json, add_model
from classwright.cli.output import emit
from classwright.files import check_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("-o", "--output", metavar="FILE.onnx", required=True, help="the graph to write")
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    from classwright.workflow.classifier import load

    check_output(arguments.output, [arguments.model])
    summary = load(arguments.model).export(arguments.output)
    text = (
        f"Wrote {arguments.output}: {len(summary['inputs'])} inputs in, and out the probabilities of "
        f"{', '.join(map(str, summary['classes']))}.\nOn {summary['checked_rows']} made-up rows, "
        f"ONNX Runtime differs from `predict` by at most {summary['largest_difference']:.0e}."
    )
    emit(arguments, summary, text)

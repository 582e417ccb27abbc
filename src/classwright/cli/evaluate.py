"""`classwright evaluate`."""

import argparse

from classwright.cli.arguments import add_json, add_model, add_sections, add_table, given
from classwright.cli.output import emit
from classwright.files import check_output
from classwright.workflow.options import EVALUATE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_table(parser)
    parser.add_argument("--report", metavar="FILE.html", help="also write a report to hand to a reviewer")
    add_json(parser)
    add_sections(parser, EVALUATE)


def run(arguments: argparse.Namespace) -> None:
    from classwright.workflow.classifier import load

    if arguments.report is not None:
        check_output(arguments.report, [arguments.model, arguments.table])
    answer = load(arguments.model).evaluate(arguments.table, **given(arguments))
    text = answer.text
    if arguments.report is not None:
        answer.report(arguments.report)
        text += f"\n\nWrote {arguments.report}."
    emit(arguments, answer, text)

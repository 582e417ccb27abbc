"""`classwright rule`."""

import argparse

from classwright.cli.arguments import add_json, add_model, add_sections, given
from classwright.cli.output import emit
from classwright.files import check_output
from classwright.workflow.options import CHANGE_RULE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument(
        "-o", "--output", metavar="MODEL2", help="the model to write (default: only show the effect)"
    )
    add_json(parser)
    add_sections(parser, CHANGE_RULE)


def run(arguments: argparse.Namespace) -> None:
    from classwright.model.file import load_model, save_model
    from classwright.workflow.ruling import change_rule

    if arguments.output is not None:
        check_output(arguments.output, [arguments.calibrate, arguments.costs])
    answer = change_rule(load_model(arguments.model), **given(arguments))
    ending = "No model was written: name one with -o."
    if arguments.output is not None:
        save_model(answer.model, arguments.output)
        ending = f"Wrote {arguments.output}."
    emit(arguments, answer, f"{answer.text}\n\n{ending}")

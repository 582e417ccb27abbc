"""`classwright compare`."""

import argparse

from classwright.cli.arguments import add_json, add_sections, add_table, given
from classwright.cli.output import emit, progress_bar
from classwright.training.cache import keep_compiled_programs
from classwright.workflow.options import COMPARE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s TABLE --target COL --vary WHAT [options]"
    add_table(parser)
    add_json(parser)
    add_sections(parser, COMPARE)


def run(arguments: argparse.Namespace) -> None:
    keep_compiled_programs()
    with progress_bar() as progress:
        from classwright.workflow.comparing import run_comparison

        answer = run_comparison(arguments.table, given(arguments), arguments.started, progress)
    emit(arguments, answer, answer.text)

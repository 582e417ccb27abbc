"""`classwright check`."""

import argparse

from classwright.cli.arguments import add_json, add_sections, add_table, given
from classwright.cli.output import emit
from classwright.workflow.options import CHECK


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table(parser)
    add_json(parser)
    add_sections(parser, CHECK)


def run(arguments: argparse.Namespace) -> None:
    from classwright.workflow.checking import check

    answer = check(arguments.table, **given(arguments))
    emit(arguments, answer, answer.text)

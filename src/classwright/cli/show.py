"""`classwright show`."""

import argparse

from classwright.cli.arguments import add_json, add_model
from classwright.cli.output import emit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    from classwright.model.file import load_model
    from classwright.workflow import summaries, text

    model = load_model(arguments.model)
    summary = summaries.contents(model)
    emit(arguments, summary, text.contents(summary, model.schema))

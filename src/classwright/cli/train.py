"""`classwright train`."""

import argparse
from typing import Any

from classwright.cli.arguments import add_json, add_sections, add_table, given
from classwright.cli.output import emit, progress_bar, warn
from classwright.errors import InputError
from classwright.training.cache import keep_compiled_programs
from classwright.workflow.options import TRAIN, WRITING

NOT_MET = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s TABLE --target COL -o MODEL [options]"
    add_table(parser)
    add_json(parser)
    add_sections(parser, TRAIN)


def run(arguments: argparse.Namespace) -> int:
    if arguments.output is None:
        raise InputError("Name the model file to write with -o, as in -o loans.model.")
    return train(arguments, arguments.table, given(arguments))


def train(arguments: argparse.Namespace, table: Any, options: dict[str, Any]) -> int:
    keep_compiled_programs()
    with progress_bar() as progress:
        from classwright.workflow.training import run_training

        result = run_training(table, options, arguments.started, progress, warn if progress else None)
    written = [options[option.name] for option in WRITING if option.name in options]
    emit(arguments, result, f"{result.text}\n\nWrote {', '.join(written)}.")
    if result["requirements_met"]:
        return 0
    warn("A requirement is not met. The model was written all the same.")
    return NOT_MET

"""`classwright train`."""

import argparse
from typing import Any

from classwright.cli.arguments import add_json, add_report, add_sections, add_table, given
from classwright.cli.output import emit, progress_bar, warn
from classwright.files import check_output
from classwright.training.cache import keep_compiled_programs
from classwright.workflow.options import TRAIN

NOT_MET = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s TABLE --target COL -o MODEL [options]"
    add_table(parser)
    parser.add_argument("-o", "--output", metavar="MODEL", required=True, help="the model file to write")
    add_report(parser)
    add_json(parser)
    add_sections(parser, TRAIN)


def run(arguments: argparse.Namespace) -> int:
    outputs = [
        path for path in (arguments.output, arguments.report, arguments.predictions) if path is not None
    ]
    for place, path in enumerate(outputs):
        check_output(path, [arguments.table, arguments.test_table, arguments.costs, *outputs[:place]])
    return train_and_write(arguments, arguments.table, given(arguments), outputs)


def train_and_write(
    arguments: argparse.Namespace, table: Any, options: dict[str, Any], outputs: list[str]
) -> int:
    keep_compiled_programs()
    with progress_bar() as progress:
        from classwright.workflow.training import run_training

        result = run_training(table, options, arguments.started, progress)
        result.model.save(arguments.output)
        if arguments.report is not None:
            result.report(arguments.report)
    emit(arguments, result, f"{result.text}\n\nWrote {', '.join(outputs)}.")
    if result["requirements_met"]:
        return 0
    warn("A requirement is not met. The model was written all the same.")
    return NOT_MET

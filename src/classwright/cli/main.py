"""The entry point: finds the command, runs it, and turns how it ended into an exit status.

Each command is a module of this folder with `add_arguments(parser)` and `run(arguments)`. Only the chosen one
is imported, and it imports the numerical libraries inside `run`, so that help and usage errors come at once.
"""

import argparse
import gc
import importlib
import os
import sys
import time
from collections.abc import Sequence
from typing import NoReturn

from classwright import __version__
from classwright.cli.output import warn
from classwright.errors import InputError

COMMANDS = {
    "demo": "do the whole job on a built-in table",
    "check": "show how a file is read, and audit its data",
    "train": "audit, split, design, train and test a classifier",
    "compare": "try the alternatives for one choice on the same folds",
    "predict": "classify the rows of a table",
    "evaluate": "score a model on a table, and measure drift",
    "rule": "change a model's decision rule without training",
    "show": "say what a model file holds",
    "export": "write a model as an ONNX graph",
    "serve": "answer predictions over HTTP",
}
BAD_INPUT, INTERRUPTED, BROKEN_PIPE = 2, 130, 141


def build_parser(command: str | None) -> argparse.ArgumentParser:
    """The parser that lists every command, and knows the options of `command`."""
    parser = argparse.ArgumentParser(
        prog="classwright",
        description="A table in; a neural classifier, an honest account of it, and the means to use it out.",
        epilog="Start with `classwright demo`. `classwright COMMAND --help` lists a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"classwright {__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparser = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", allow_abbrev=False
        )
        if name == command:
            module = importlib.import_module(f"classwright.cli.{name}")
            module.add_arguments(subparser)
            subparser.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    started = time.time()
    argv = sys.argv[1:] if argv is None else argv
    arguments = build_parser(argv[0] if argv else None).parse_args(argv or ["--help"])
    arguments.started = started  # --time-limit counts from here, before the slow imports
    try:
        status = arguments.run(arguments) or 0
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader left early, as `head` does. Python flushes again at exit, so give it somewhere to write.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except (InputError, OSError) as error:
        warn(f"Error: {error}")
        return BAD_INPUT
    except KeyboardInterrupt:
        warn("Stopped. No file was left half written.")
        return INTERRUPTED
    return status


def script() -> NoReturn:
    """`main` as a whole process."""
    status = main()
    if status in (BAD_INPUT, INTERRUPTED):
        # Other threads may still be inside compiled code, which aborts if the interpreter is taken down.
        sys.stderr.flush()
        os._exit(status)
    gc.freeze()  # spares a last, slow collection of objects that are about to go anyway
    sys.exit(status)

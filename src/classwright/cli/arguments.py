"""The workflow's options as command-line flags."""

import argparse
from collections.abc import Mapping
from typing import Any

from classwright.workflow.options import Option


def add_options(parser: argparse.ArgumentParser, title: str, options: tuple[Option, ...]) -> None:
    """Flags are taken as text: `workflow.options.accept` converts them, as it does Python keywords."""
    section = parser.add_argument_group(title)
    parser.set_defaults(
        keywords=[*(parser.get_default("keywords") or ()), *(option.name for option in options)]
    )
    for option in options:
        settings: dict[str, Any] = {"action": "store_true"}
        if option.metavar:
            settings = {"action": "append" if option.repeats else "store", "metavar": option.metavar}
        section.add_argument(
            *option.short, option.flag, help=option.help.replace("%", "%%"), default=None, **settings
        )


def add_sections(parser: argparse.ArgumentParser, sections: Mapping[str, tuple[Option, ...]]) -> None:
    for title, options in sections.items():
        add_options(parser, title, options)


def add_table(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "table",
        metavar="TABLE",
        help="CSV, xlsx, xls, ods, Parquet, JSON Lines or ARFF; - for standard input",
    )


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file that `train` wrote")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def given(arguments: argparse.Namespace) -> dict[str, Any]:
    """The workflow's options that the user typed, as keywords."""
    return {
        name: value
        for name, value in vars(arguments).items()
        if name in arguments.keywords and value is not None
    }

"""What reaches the terminal: results on standard output, everything else on standard error."""

import argparse
import json
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TextIO

from classwright.wording import printable

WIDEST = 110


def warn(message: str) -> None:
    _print(message, sys.stderr)


def emit(arguments: argparse.Namespace, summary: Mapping[str, Any], text: str) -> None:
    """Print a command's result: `summary` as one JSON object under --json, and otherwise `text`."""
    if arguments.json:
        print(json.dumps(summary, indent=2, allow_nan=False))
    else:
        _print(text, sys.stdout)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None] | None]:
    """A function that shows a stage and the share done, or None where nobody watches."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (
        SpinnerColumn(),
        BarColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=5) as bar:
        task = bar.add_task("Starting", total=1.001)  # a finished task would stop its clock
        yield lambda stage, share: bar.update(task, description=stage, completed=share)


def _print(text: str, stream: TextIO) -> None:
    text = printable(text)
    if stream.isatty():
        width = min(shutil.get_terminal_size().columns, WIDEST)
        text = "\n".join(_wrapped(line, width) for line in text.split("\n"))
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream)


def _wrapped(line: str, width: int) -> str:
    """A sentence hangs under its bullet. A table's line, known by its wide gaps, stays whole."""
    if "   " in line:
        return line
    indent = " " * (len(line) - len(line.lstrip(" -")))
    return textwrap.fill(
        line, width, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    )

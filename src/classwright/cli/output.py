"""What reaches the terminal: results on standard output, everything else on standard error."""

import argparse
import json
import re
import sys
from collections.abc import Mapping
from typing import Any

# Control codes and changes of writing direction, with which a column's name could repaint the screen.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _printable(text: str, encoding: str | None) -> str:
    text = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)
    return text.encode(encoding or "utf-8", "backslashreplace").decode(encoding or "utf-8")


def warn(message: str) -> None:
    print(_printable(message, sys.stderr.encoding), file=sys.stderr)


def emit(arguments: argparse.Namespace, summary: Mapping[str, Any], text: str) -> None:
    """Print a command's result: `summary` as one JSON object under --json, and otherwise `text`."""
    if arguments.json:
        print(json.dumps(summary, indent=2, allow_nan=False))
    else:
        print(_printable(text, sys.stdout.encoding))

"""`classwright serve`."""

import argparse
import contextlib
import os

from classwright.cli.arguments import add_model
from classwright.cli.output import warn
from classwright.extras import needs_extra


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument(
        "--host", default="127.0.0.1", help="any but a loopback address needs CLASSWRIGHT_TOKEN (127.0.0.1)"
    )
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free one (8000)")


def run(arguments: argparse.Namespace) -> None:
    from classwright.workflow.classifier import load

    with needs_extra("serve"):
        from classwright.server.listening import serve

    token = os.environ.get("CLASSWRIGHT_TOKEN", "").strip()
    classifier = load(arguments.model)
    with contextlib.suppress(KeyboardInterrupt):  # the ordinary way to end a server
        serve(classifier, arguments.host, arguments.port, token, warn)

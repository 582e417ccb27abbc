"""The socket and the web server around the routes."""

import socket
from collections.abc import Callable

import uvicorn

from classwright.errors import InputError
from classwright.server.app import create_app, is_loopback
from classwright.workflow.classifier import Classifier


def serve(
    classifier: Classifier, host: str, port: int, token: str | None, say: Callable[[str], None]
) -> None:
    """Answer until interrupted. Port 0 takes any free port, and `say` is told the address."""
    if not token and not is_loopback(host):
        raise InputError(
            f"--host {host} would let other machines query the model. Set CLASSWRIGHT_TOKEN to a long "
            "secret, which callers send as a bearer token, or leave out --host."
        )
    app = create_app(classifier, token)
    family, name = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {name}:{port} ({error}). Choose another --port or --host."
        ) from error
    with listener:
        listener.setsockopt(
            socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
        )  # or each answer waits 40 ms for an ACK
        say(f"Serving on http://{name}:{listener.getsockname()[1]} (POST /predict). Ctrl-C stops it.")
        config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=5)
        uvicorn.Server(config).run([listener])

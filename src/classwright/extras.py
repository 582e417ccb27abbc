"""Optional dependencies, and what to say when one is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from classwright.errors import InputError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wraps the imports that an extra provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs the {extra} extra, and {error.name} is not installed. "
            f'In the folder of the Classwright source, run: pip install ".[{extra}]"'
        ) from error

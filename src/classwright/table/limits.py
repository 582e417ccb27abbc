"""The largest table that is accepted."""

from classwright.errors import InputError

MAX_COLUMNS = 20_000
MAX_CLASSES = 2_000
MAX_CELL_BYTES = 1_000_000
MAX_LINE_BYTES = 32_000_000
MAX_LEVELS = 10_000  # of one category; rarer ones are treated as unknown


def check_width(columns: int, name: str) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Leave some out, or check that each example is a row and not a column."
        )


def oversized_cell(where: str) -> InputError:
    return InputError(
        f"{where} has a cell of over {MAX_CELL_BYTES:,} bytes, which is the limit. "
        "Shorten it, or close its quote if one was left open."
    )

"""Where the table lies among a file's rows: titles above it, its header and a row of units."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

from classwright.errors import InputError
from classwright.table.dates import parse_date
from classwright.table.limits import check_width
from classwright.table.numbers import parse_number
from classwright.table.options import ReadOptions
from classwright.table.spelling import NO_VALUE, header_key, name_key
from classwright.table.table import default_name, distinct_names
from classwright.wording import counted, quoted

Row: TypeAlias = list[str]
HEAD_ROWS = 100  # how far down a header is looked for
_COLUMNS_JUDGED = 60

_BRACKETED = re.compile(r"[(\[].*[)\]]")


@dataclass(frozen=True)
class Layout:
    names: list[str]
    header: Row  # as written; empty if there is none
    start: int  # index of the first row of data
    notes: list[str]

    @property
    def unnamed(self) -> list[str]:
        return [name for name, cell in zip(self.names, self.header, strict=False) if not cell.strip()]


def filled(row: Row) -> list[str]:
    return [cell for cell in row if cell.strip()]


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date."""
    return not all(map(math.isnan, parse_number(cell))) or not all(map(math.isnan, parse_date(cell)))


def is_word(cell: str) -> bool:
    return name_key(cell) not in NO_VALUE and not is_value(cell)


def find_layout(
    rows: list[Row], numbers: Sequence[int], name: str, options: ReadOptions, expected: Sequence[str]
) -> Layout:
    """`rows` are the first of a file, `numbers` their own numbers, and `expected` names it may have."""
    content = [i for i, row in enumerate(rows) if filled(row)]
    if not content:
        raise InputError(f"{name} is empty. Give a table with a header and one row per example.")
    check_width(max(map(len, rows)), name)
    if options.header_row is None:
        top, has_header = _find_header(rows, content, {header_key(column) for column in expected})
    elif options.header_row == "none":
        top, has_header = _first_wide(rows, content), False
    else:
        top, has_header = next((i for i in content if numbers[i] == options.header_row), -1), True
        if top < 0:
            raise InputError(
                f"{name} has no names in row {options.header}. Give --header the row that has them."
            )
    if not has_header:  # a first row with many blanks is still a row
        width = len(rows[top])
        top = next(i for i in content if i == top or (len(rows[i]) == width and any(map(is_value, rows[i]))))
    notes = []
    if titles := [i for i in content if i < top]:
        first = quoted(filled(rows[titles[0]])[0])
        notes.append(f"Skipped {counted(len(titles), 'row')} above the table, from {first} (see --header).")
    if not has_header:
        if options.header_row is None:
            notes.append("No header was found, so the columns are column_1, column_2, ... (see --header).")
        return Layout([default_name(i) for i in range(len(rows[top]))], [], top, notes)
    below = [i for i in content if i > top]
    header, start = _fitted(rows[top], [rows[i] for i in below]), top + 1
    if below and _is_units(rows[below[0]], [rows[i] for i in below[1:]]):
        start = below[0] + 1
        first = quoted(filled(rows[below[0]])[0])
        notes.append(f"Skipped row {numbers[below[0]]}, which holds units or descriptions such as {first}.")
    names, renamed = distinct_names(header)
    return Layout(names, header, start, notes + renamed)


def _first_wide(rows: list[Row], content: list[int]) -> int:
    """The first row that is about as wide as the table. Titles are narrow."""
    lengths = Counter(len(rows[i]) for i in reversed(content) if len(filled(rows[i])) > 1)
    if not lengths:
        return content[0]
    length = lengths.most_common(1)[0][0]
    counts = sorted(len(filled(rows[i])) for i in content if len(rows[i]) == length)
    usual = counts[len(counts) * 3 // 4]
    return next(
        i
        for i in content
        if (count := len(filled(rows[i]))) > usual / 2
        and (len(rows[i]) >= length or count >= max(usual - 1, 3))
        and not (rows[i][0].startswith("#") and count < usual)
    )


def value_columns(body: list[Row]) -> list[int]:
    """The columns that hold numbers or dates."""
    found = []
    body = body[-12:]
    for j in range(min(max(map(len, body), default=0), _COLUMNS_JUDGED)):
        cells = [row[j] for row in body if j < len(row) and name_key(row[j]) not in NO_VALUE]
        if 2 * sum(map(is_value, cells)) > len(cells):
            found.append(j)
    return found


def _find_header(rows: list[Row], content: list[int], expected: set[str]) -> tuple[int, bool]:
    """The table's first row, and whether it holds names."""
    wide = _first_wide(rows, content)
    first_names = {header_key(cell) for cell in filled(rows[wide])}
    if len(first_names & expected) > max(1, len(first_names) / 2):
        return wide, True
    body = [rows[i] for i in content if i > wide]
    columns = value_columns(body)

    def over_values(i: int) -> list[str]:
        return [rows[i][j] for j in columns if j < len(rows[i])]

    def all_words(i: int) -> bool:
        return any(map(is_word, over_values(i))) and not any(map(is_value, over_values(i)))

    def hits(i: int) -> int:
        return len(expected & set(map(header_key, rows[i])))

    def stands_out(i: int) -> bool:
        return all_words(i) if columns else not recurring(rows[i], rows[i + 1 :]) and i < content[-1] - 4

    named = [i for i in content[:40] if hits(i) and (i <= wide or stands_out(i))]
    if named:
        best = max(named, key=lambda i: (hits(i), len(filled(rows[i]))))
        if best >= wide or not all_words(wide):
            return best, True
    if expected and all(re.fullmatch(r"column \d+", name) for name in expected) and not all_words(wide):
        return wide, False
    if all_words(wide):  # of several header rows, the fullest has the names
        run = content[content.index(wide) :][:3]
        run = run[: next((n for n, i in enumerate(run) if not all_words(i)), len(run))]
        return max(run, key=lambda i: len(set(filled(rows[i])))), True
    if columns:
        return wide, any(map(is_word, over_values(wide))) or _counts_up(over_values(wide), rows[wide], body)
    if not body:
        return wide, not any(map(is_value, rows[wide]))
    return wide, 2 * len(recurring(rows[wide], body)) <= len(rows[wide])


def _counts_up(cells: Sequence[str], row: Row, body: list[Row]) -> bool:
    """Names may be numbers: the 0, 1, 2 of pandas, or years and wavelengths in a row like no other."""
    if len(cells) < 2 or not all(cell.strip().isdecimal() and len(cell) < 20 for cell in cells):
        return False
    numbers = list(map(int, cells))
    if len(numbers) > 2 and numbers == list(range(len(numbers))):
        return True
    rising = all(a < b for a, b in pairwise(numbers))
    return rising and len(body) >= 8 and not recurring(row[:_COLUMNS_JUDGED], body)


def recurring(row: Row, others: list[Row]) -> list[int]:
    """The columns in which the row's cell is also another row's."""
    return [
        j
        for j, cell in enumerate(row)
        if cell.strip() and any(j < len(other) and other[j].strip() == cell.strip() for other in others)
    ]


def _fitted(header: Row, body: list[Row]) -> Row:
    """The header at the width of the rows, where only one of them ends with a separator."""
    width = Counter(map(len, body)).most_common(1)[0][0] if body else len(header)
    if width < len(header) and not filled(header[width:]):
        return header[:width]
    if width > len(header) and not any(filled(row[len(header) :]) for row in body):
        return header + [""] * (width - len(header))
    return header


def _is_units(row: Row, body: list[Row]) -> bool:
    """Words above numbers, and nothing that a row of data would have."""
    if len(row) < 2 or len(body) < 2 or any(map(is_value, row[:_COLUMNS_JUDGED])):
        return False
    columns = value_columns(body)
    words = [row[j].strip() for j in columns if j < len(row) and is_word(row[j])]
    if not words or any(is_word(row[j]) for j in recurring(row[:_COLUMNS_JUDGED], body)):
        return False
    if any(re.search("[0-9]", cell) for j, cell in enumerate(row[:_COLUMNS_JUDGED]) if j not in columns):
        return False  # an id
    return len(body) >= 8 or all(map(_BRACKETED.fullmatch, words)) or len(set(words)) == len(filled(row)) > 1

"""The totals and remarks below a table."""

import re

from classwright.table.layout import Row, filled, is_word, recurring, value_columns
from classwright.table.spelling import name_key
from classwright.wording import quoted

TAIL_ROWS = 12
_TOTAL = re.compile(
    r"(grand |sub)?(totals?|totale?s|totaal|totale|sum|summe|suma|somme|gesamt(summe)?)\b.{0,20}"
)
_SUMMARIES = ("average", "mean", "median", "count", "min", "max")
_REMARK = re.compile(
    r"#|\*|©|(sources?|notes?|generated|exported|printed|created|end of)\b|\(?\d+ (rows|records)"
)


def count_footer(rows: list[Row], width: int) -> tuple[int, list[str]]:
    """How many of a file's last rows are totals, remarks or empty, and notes on them."""
    if width == 1:
        return 0, []
    end, notes = len(rows), []
    for i in reversed(range(len(rows))):
        cells = filled(rows[i])
        if cells:
            first = name_key(cells[0])
            above = [row for row in rows[:i] if filled(row)]
            word_of_column = rows[i].index(cells[0]) in recurring(rows[i], above)
            # "average" may well be a level, so it counts only below a total.
            summary = first in _SUMMARIES and any(
                _TOTAL.fullmatch(name_key(filled(r)[0])) for r in above[-4:]
            )
            if (
                (summary or _TOTAL.fullmatch(first))
                and above
                and not word_of_column
                and _sums(rows[i], above)
            ):
                notes.append(f"Skipped the row of totals, {quoted(cells[0])}, below the table.")
            elif len(cells) == 1 and " " in first and (_REMARK.match(first) or _set_apart(rows[:i])):
                notes.append(f"Skipped the remark {quoted(cells[0])} below the table.")
            else:
                break
        end = i
    return len(rows) - end, notes[::-1]


def _sums(row: Row, above: list[Row]) -> bool:
    """Only numbers follow the label, unlike in a row of data about a firm called Total."""
    label = filled(row)[0]
    if any(map(is_word, filled(row)[1:])):
        return False
    if len(filled(row)) < max(len(filled(other)) for other in above) or row.index(label) in value_columns(
        above
    ):
        return True
    pairs = [(cell, other) for cell, other in zip(row, above[-1], strict=False) if cell != label]
    return name_key(label).rstrip(":") in ("total", "totals", "sum", "grand total") and all(
        cell != other for cell, other in pairs
    )


def _set_apart(above: list[Row]) -> bool:
    """Whether an empty row comes between the table and what follows these rows."""
    for row in reversed(above):
        if len(filled(row)) != 1:
            return not filled(row)
    return False

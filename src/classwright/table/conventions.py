"""Settling cells that have two readings, such as 1,234 and 03/04/2023, from the cells that have one."""

from collections.abc import Iterable
from typing import TypeAlias

from classwright.errors import InputError
from classwright.table.schema import Column, Convention
from classwright.wording import quoted

# In the order of the two values that `parse_number` and `parse_date` return.
CONVENTIONS: dict[str, tuple[Convention, Convention]] = {"number": (".", ","), "date": ("day", "month")}

# How many cells can be read only by the first convention, and how many only by the second.
Votes: TypeAlias = tuple[int, int]


def shown(kind: str, votes: Votes) -> Convention | None:
    """The convention that a column's own cells show."""
    return None if votes[0] == votes[1] else CONVENTIONS[kind][votes[1] > votes[0]]


def agreed(kind: str, conventions: Iterable[Convention | None]) -> Convention | None:
    """The convention of the other columns of a kind, if they all share one."""
    found = set(conventions) & set(CONVENTIONS[kind])
    return found.pop() if len(found) == 1 else None


def changed(evidence: Iterable[tuple[Column, Convention | None]], kind: str) -> Convention | None:
    """The convention that a new table shows where it departs from the training table."""
    return agreed(kind, (seen for column, seen in evidence if seen != column.convention))


def customary(kind: str, cell: str, separator: str | None, bare: bool = False) -> Convention | None:
    """What a mark means where nothing else tells. `bare` says that the column has numbers without one.

    Semicolons are how decimal commas get saved, and 900 beside 1,200 suggests thousands.
    """
    if kind == "date":
        return None
    if "," in cell:
        return "," if separator == ";" else "." if bare else None
    return None if separator == ";" else "."


def unsettled(kind: str, column: str, cell: str, where: str) -> InputError:
    if kind == "date":
        doubt = "the day or the month comes first"
        remedy = "--date-format, as in %d/%m/%Y or %m/%d/%Y, or write dates as 2023-04-03"
    else:
        doubt = "the mark sets off decimals or thousands"
        remedy = "--decimal . or --decimal , for the decimal mark, or write numbers without thousands marks"
    return InputError(
        f"{where}: column {quoted(column)} has {quoted(cell)}, and the other cells do not settle "
        f"whether {doubt}. Give {remedy}."
    )

"""When two cells are the same name, level or class, and when a cell is missing."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date, datetime, time

from classwright.table.schema import Label

SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
MISSING = frozenset(("", "?", "na", "n/a", "nan", "null", "<na>", "nat", "\\n", *SPREADSHEET_ERRORS))
# Among numbers and dates these say "no value" too; in a category they are levels.
NO_VALUE = MISSING | {"none", "-", "--", "\u2013", "\u2014", ".", "..", "n.a.", "missing", "unknown"}
TRUTH = {"true": 1.0, "false": 0.0}

_DECIMAL = re.compile(r"([+-]?[0-9]+)(?!,[0-9]{3}$)[.,]([0-9]+)")  # 1,000 is not 1
_PLAIN = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?")
PADDED = r"^\s*0[0-9]+\s*$"


def tidy(text: str) -> str:
    """Without outer, doubled or invisible spaces, and with accents composed."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\ufeff", "").replace("\u200b", "")
    return " ".join(text.split())


def name_key(text: str) -> str:
    return tidy(text if text.isascii() else unicodedata.normalize("NFKC", text)).casefold()


def header_key(name: str) -> str:
    """What the spellings of one column's name share: `Loan ID` and `loan_id`."""
    return name_key(name.replace("_", " ")).lstrip("^")


def level_key(text: str) -> str:
    """What the spellings of one level share: `Paris` and `paris `, or `2`, `2.0` and `2,0`."""
    key = name_key(text)
    if key[-1:].isdigit() and (match := _DECIMAL.fullmatch(key)):
        whole, fraction = match.groups()
        return f"{whole}.{fraction}" if fraction.strip("0") else whole
    return key


def key_value(key: str) -> int | float | None:
    """The number that a level key spells, if any. Whole numbers stay exact."""
    if _PLAIN.fullmatch(key):
        return int(key) if key.lstrip("+-").isdigit() and len(key) < 40 else float(key)
    return TRUTH.get(key)


def is_missing(value: object) -> bool:
    """Whether a Python value is None, or NaN or its like in NumPy and pandas."""
    return value is None or type(value).__name__ == "NAType" or (value != value) is True


def cell_text(value: object) -> str | None:
    """A Python value as a file would hold it."""
    if isinstance(value, str):
        return value
    if hasattr(value, "dtype") and hasattr(value, "item"):  # a scalar of NumPy
        return {"nan": None, "NaT": None, "True": "true", "False": "false"}.get(str(value), str(value))
    if is_missing(value):
        return None
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time():
        value = value.date()
    return value.isoformat() if isinstance(value, date) else str(value)


class ClassFinder:
    """Finds a class by its own spelling, else by a looser one that fits only that class."""

    def __init__(self, classes: Sequence[Label]) -> None:
        self._exact = {tidy(cell_text(label) or ""): i for i, label in enumerate(classes)}
        self._exact |= {label: i for i, label in enumerate(classes) if isinstance(label, str)}
        self._loose: dict[object, int | None] = {}
        for i, label in enumerate(classes):
            key = self._key(cell_text(label) or "")
            self._loose[key] = None if key in self._loose else i

    @staticmethod
    def _key(text: str) -> object:
        value = key_value(key := level_key(text))
        return key if value is None else value

    def __call__(self, text: str) -> int | None:
        index = self._exact.get(text, self._exact.get(tidy(text)))
        return self._loose.get(self._key(text)) if index is None else index


def find_class(classes: Sequence[Label], label: object) -> int | None:
    """The index of a class that a user named, in any of its spellings."""
    return ClassFinder(classes)(cell_text(label) or "")

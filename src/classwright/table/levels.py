"""Finding the level of a category's cell, without Polars."""

import math
import re
from functools import lru_cache

from classwright.table.examples import UNKNOWN_LEVEL
from classwright.table.schema import Column
from classwright.table.spelling import MISSING, PADDED, key_value, level_key


class LevelFinder:
    """A category's cell to its level's index, NaN if it is missing, or `UNKNOWN_LEVEL`."""

    def __init__(self, column: Column) -> None:
        self._by_key = {level_key(level): float(i) for i, level in enumerate(column.levels)}
        # A spreadsheet or pandas turns 00037 into 37, 2.50 into 2.5, and true into 1.
        self._by_value: dict[float, float] = {}
        for key, index in self._by_key.items():
            if (value := key_value(key)) is not None:
                self._by_value[value] = UNKNOWN_LEVEL if value in self._by_value else index
        self._by_key |= dict.fromkeys((*MISSING, *map(level_key, column.missing)), math.nan)
        self.exact = {text: self.find(text) for text in ("", *column.levels, *column.spellings)}

    def find(self, text: str) -> float:
        index = self._by_key.get(key := level_key(text))
        if index is not None:
            return index
        value = key_value(key)
        return (
            UNKNOWN_LEVEL
            if value is None or re.match(PADDED, key)
            else self._by_value.get(value, UNKNOWN_LEVEL)
        )

    def __call__(self, text: str) -> float:
        index = self.exact.get(text)
        return self.find(text) if index is None else index


level_finder = lru_cache(maxsize=512)(LevelFinder)


def known_spellings(column: Column) -> dict[str, float]:
    """For a consumer that can only compare strings: the level's index, or NaN for a missing cell."""
    finder = level_finder(column)
    usual = [
        form
        for text in (*column.levels, *sorted(MISSING))
        for form in (text.lower(), text.upper(), text.title())
    ]
    known = {text: finder(text) for text in (*finder.exact, *usual, *column.missing, "NaN")}
    return {text: index for text, index in known.items() if index != UNKNOWN_LEVEL}

"""Learning the levels of a category from its column."""

from collections import Counter

import numpy as np
import polars as pl

from classwright.table.cells import distinct
from classwright.table.levels import level_finder
from classwright.table.limits import MAX_CELL_BYTES, MAX_LEVELS, oversized_cell
from classwright.table.schema import Column
from classwright.table.spelling import MISSING, level_key, tidy
from classwright.table.table import Table
from classwright.wording import quoted

_MOST_SPELLINGS = 1000


def _commonest_then_plainest(spelling: tuple[int, str, str]) -> tuple[int, int, str]:
    count, text, _ = spelling
    return -count, len(text), text


def learn_levels(table: Table, cells: pl.Series, missing: tuple[str, ...]) -> tuple[Column, pl.Series]:
    """The column as a category, and each row's level."""
    texts, index = distinct(cells)
    if any(len(text) > MAX_CELL_BYTES for text in texts):
        raise oversized_cell(f"{table.name}, column {quoted(cells.name)}")
    counts = np.bincount(index, minlength=len(texts)).tolist()
    keys = [level_key(text) for text in texts]
    blanks = MISSING | set(map(level_key, missing))
    totals: Counter[str] = Counter()
    spelling: dict[str, str] = {}
    for count, text, key in sorted(zip(counts, texts, keys, strict=True), key=_commonest_then_plainest):
        if key not in blanks:
            totals[key] += count
            spelling.setdefault(key, key if cells.dtype.is_float() else tidy(text))
    kept = sorted(totals, key=lambda key: (-totals[key], key))
    why = ""
    if len(kept) > MAX_LEVELS:
        kept = [key for key in kept[:MAX_LEVELS] if totals[key] > 1]
        why = f"only the {len(kept):,} commonest of its {len(totals):,} levels are told apart"
    levels, known = tuple(spelling[key] for key in kept), blanks.union(kept)
    others = sorted({text for text, key in zip(texts, keys, strict=True) if key in known} - {"", *levels})
    column = Column(
        cells.name,
        "category",
        "category",
        why,
        missing=missing,
        levels=levels,
        spellings=tuple(others[:_MOST_SPELLINGS]),
    )
    codes = pl.Series(list(map(level_finder(column), texts)), dtype=pl.Float64).cast(pl.Int16, strict=False)
    return column, codes.gather(index)

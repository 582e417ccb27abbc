"""Features for categories: one for each common level, and how the levels of a long list lean."""

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.coding.features import FIRST_LEVEL, Levels, Lookups

_PARTS = 8  # a training row's leanings come from the other parts, so they never hold its own class
_MOST_CLASSES = 8


def common_levels(x: Floats, columns: Integers, most: int) -> tuple[Levels, Integers]:
    """Flags for the commonest levels of each line of `x`, and the columns that have more levels than that."""
    sources, levels, long = [], [], []
    for column, line in zip(columns, x.astype(int), strict=True):
        counts = np.bincount(line, minlength=FIRST_LEVEL)
        counts[:FIRST_LEVEL] = 0
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        if len(order) > most:
            long.append(column)
        kept = order[:most][counts[order[:most]] > len(line) / 5000]
        sources += [column] * len(kept)
        levels += list(kept)
    return Levels(np.array(sources, int), np.array(levels, float)), np.array(long, int)


def leanings(
    x: Integers, columns: Integers, levels: int, labels: Integers, weights: Floats, parts: Integers
) -> tuple[Lookups, Floats]:
    """Cross-fitted target encoding: the lookups for new rows, and (rows, features) for these rows.

    `x` is (columns, rows). Rows with the same number in `parts` never inform each other.
    """
    totals = np.bincount(labels, weights)
    classes = np.argsort(-totals, kind="stable")[: min(_MOST_CLASSES, max(1, np.count_nonzero(totals) - 1))]
    parts = parts % _PARTS
    tables, crossed = [], []
    for line in x:
        cells = parts * levels + line
        rows = np.bincount(cells, weights, _PARTS * levels).reshape(_PARTS, levels)
        for label in classes:
            hits = np.bincount(cells, weights * (labels == label), _PARTS * levels).reshape(_PARTS, levels)
            tables.append(_lean(hits.sum(axis=0), rows.sum(axis=0)))
            others = [
                _lean(*(count.sum(axis=0) - count[part] for count in (hits, rows))) for part in range(_PARTS)
            ]
            crossed.append(np.array(others)[parts, line])
        tables.append(np.log1p(rows.sum(axis=0) * (1 - 1 / _PARTS)))
        crossed.append(np.log1p(rows.sum(axis=0) - rows)[parts, line])
    lookups = Lookups(np.repeat(columns, len(classes) + 1), np.array(tables, np.float32))
    return lookups, np.array(crossed, np.float32).T


def _lean(hits: Floats, rows: Floats) -> Floats:
    """Each level's log-odds of a class against the whole table's, shrunk where the level has few rows."""
    prior = (hits.sum() + 0.5) / (rows.sum() + 1)
    rate = (hits + 5 * prior) / (rows + 5)
    return np.asarray(np.log(rate / (1 - rate) * (1 - prior) / prior))

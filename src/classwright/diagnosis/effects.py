"""Effect curves: the mean probabilities as one column is set to each of its values (partial dependence)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.diagnosis.influence import Influence
from classwright.model.ensemble import Ensemble
from classwright.table.examples import Examples

MOST_COLUMNS = 6
MOST_POINTS = 12
MOST_CLASSES = 4
_WORK = 50_000_000  # rows times weights, for each point
_FEWEST_ROWS, _MOST_ROWS = 8, 200
_POINTS_FROM = 20_000  # rows


@dataclass(frozen=True)
class EffectCurve:
    column: int  # among the inputs
    name: str
    kind: str
    points: Floats  # ascending values, or a category's commonest levels
    classes: Integers  # the positive one of two, or those of many that the column moves most
    probabilities: Floats  # (points, classes)


def effect_curves(
    ensemble: Ensemble, examples: Examples, influences: Sequence[Influence], positive: int = 1
) -> tuple[EffectCurve, ...]:
    """For the leading columns. No class is read, so any rows will do."""
    rng = np.random.default_rng(0)
    shares = None if examples.weights is None else examples.weights / examples.weights.sum()
    drawn = rng.choice(len(examples), _POINTS_FROM, p=shares)
    background = examples.values[drawn[: np.clip(_WORK // ensemble.weights, _FEWEST_ROWS, _MOST_ROWS)]]
    leading = [found.column for found in influences if found.share > 0 and found.column in ensemble.used]
    curves = []
    for index in leading[:MOST_COLUMNS]:
        column = ensemble.inputs[index]
        points = _points(examples.values[drawn, index], column.kind)
        if len(points) < 2:
            continue
        varied = np.tile(background, (len(points), 1))
        varied[:, index] = np.repeat(points, len(background))
        means = ensemble.probabilities(varied).reshape(len(points), len(background), -1).mean(axis=1)
        moved = np.argsort(-np.ptp(means, axis=0), kind="stable")[:MOST_CLASSES]
        classes = np.array([positive]) if examples.n_classes == 2 else np.sort(moved)
        curves.append(EffectCurve(index, column.name, column.kind, points, classes, means[:, classes]))
    return tuple(curves)


def _points(cells: Floats, kind: str) -> Floats:
    known = cells[np.isfinite(cells)]
    if kind == "category":
        levels, counts = np.unique(known[known >= 0], return_counts=True)
        return np.asarray(levels[np.argsort(-counts, kind="stable")[:MOST_POINTS]])
    distinct = np.unique(known)
    if len(distinct) <= MOST_POINTS:
        return distinct
    shares = np.linspace(0.02, 0.98, MOST_POINTS)
    points = np.unique(np.quantile(known, shares, method="nearest"))
    if len(points) < MOST_POINTS // 2:  # nearly all rows hold one value, and the others are what matters
        points = np.union1d(points, np.quantile(distinct, shares[::2], method="nearest"))
    return points

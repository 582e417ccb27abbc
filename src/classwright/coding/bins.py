"""Where to cut number columns: at quantiles, and at the thresholds where the classes change."""

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.coding.features import Ramps

_PLACES = 128  # candidate thresholds in a column
_EVIDENCE = 4.0  # the log-likelihood that a threshold must gain, beyond what chance gives
_CELLS = 2**22  # worked on at once


def ramps(columns: Integers, start: Floats, end: Floats) -> Ramps:
    return Ramps(columns, start, 1 / (end - start), np.zeros(len(start)), np.ones(len(start)))


def quantile_bins(x: Floats, columns: Integers, bins: int) -> Ramps:
    """Piecewise-linear bins (Gorishniy et al., 2022) for the lines of `x`, (columns, rows)."""
    knots = np.sort(x, axis=1)[:, np.linspace(0, x.shape[1] - 1, bins + 1).astype(int)].astype(float)
    wide = np.diff(knots, axis=1) > 1e-7
    line, place = np.nonzero(wide)
    return ramps(columns[line], knots[line, place], knots[line, place + 1])


def class_steps(x: Floats, columns: Integers, labels: Integers, most: int) -> Ramps:
    """Steps at the thresholds, at most `most` in a column, across which the classes clearly differ."""
    labels = np.unique(labels, return_inverse=True)[1]
    cells = len(x) * max(_PLACES * (labels.max() + 1), 4 * x.shape[1])
    found = []
    for lines in np.array_split(np.arange(len(x)), min(len(x), 1 + cells // _CELLS)):
        order = np.argsort(x[lines], axis=1)
        ordered = np.take_along_axis(x[lines], order, axis=1)
        counts = _counts_below(ordered, labels[order])
        line, place = _split(counts, most)
        above = counts[:, line, place].sum(axis=0).astype(int)
        found.append((columns[lines[line]], ordered[line, above - 1], ordered[line, above]))
    cut, start, end = map(np.concatenate, zip(*found, strict=True))
    return ramps(cut, start.astype(float), end.astype(float))


def _counts_below(ordered: Floats, labels: Integers) -> Floats:
    """(classes, columns, places): the rows below each candidate threshold. The lines are ascending."""
    (lines, rows), classes = ordered.shape, labels.max() + 1
    fresh = np.diff(ordered, axis=1, prepend=ordered[:, :1]) > 0
    rank, lower_rows = fresh.cumsum(axis=1), np.maximum.accumulate(fresh * np.arange(rows), axis=1)
    distinct = rank[:, -1:] + 1
    # Half the places go by rows and half by distinct values, which keeps the tail beside a spike.
    place = np.where(
        distinct > _PLACES, ((lower_rows / rows + rank / distinct) * _PLACES / 2).astype(int), rank
    )
    cells = (labels * lines + np.arange(lines)[:, None]) * (_PLACES + 1) + place + 1
    counts = np.bincount(cells.ravel(), minlength=classes * lines * (_PLACES + 1))
    return counts.reshape(classes, lines, -1).cumsum(axis=2, dtype=np.float32)


def _likelihood(counts: Floats) -> Floats:
    total = counts.sum(axis=0)
    return np.asarray((counts * np.log((counts + 1e-9) / (total + 1e-9))).sum(axis=0))


def _split(cumulative: Floats, most: int) -> tuple[Integers, Integers]:
    """Grow a one-column decision tree for every column at once, best split first."""
    places = np.arange(_PLACES + 1)
    cut = np.zeros(cumulative.shape[1:], bool)
    cut[:, [0, -1]] = True
    growing = np.arange(len(cut))
    for _ in range(most):
        here, lines = cumulative[:, growing], growing[:, None]
        before = cumulative[:, lines, np.maximum.accumulate(np.where(cut[growing], places, 0), axis=1)]
        ends = np.where(cut[growing], places, _PLACES)[:, ::-1]
        after = cumulative[:, lines, np.minimum.accumulate(ends, axis=1)[:, ::-1]]
        gain = _likelihood(here - before) + _likelihood(after - here) - _likelihood(after - before)
        gain -= (np.count_nonzero(after - before, axis=0) - 1).clip(0) * 0.75
        backed = gain.max(axis=1) > _EVIDENCE
        growing, best = growing[backed], gain.argmax(axis=1)[backed]
        if not len(growing):
            break
        cut[growing, best] = True
    line, place = np.nonzero(cut[:, 1:-1])
    return line, place + 1

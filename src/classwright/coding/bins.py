"""Where to cut number columns: at quantiles, and at the thresholds where the classes change."""

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.coding.features import Ramps

_PLACES = 128  # candidate thresholds in a column
_EVIDENCE = 4.0  # the log-likelihood that a threshold must gain, beyond what chance gives
_CELLS = 2**22  # columns x places x classes worked on at once


def _ramps(columns: Integers, start: Floats, end: Floats) -> Ramps:
    return Ramps(columns, start, 1 / (end - start), np.zeros(len(start)), np.ones(len(start)))


def quantile_bins(x: Floats, columns: Integers, bins: int) -> Ramps:
    """Piecewise-linear bins (Gorishniy et al., 2022) for the lines of `x`, (columns, rows)."""
    knots = np.sort(x, axis=1)[:, np.linspace(0, x.shape[1] - 1, bins + 1).astype(int)].astype(float)
    wide = np.diff(knots, axis=1) > 1e-7
    line, place = np.nonzero(wide)
    return _ramps(columns[line], knots[line, place], knots[line, place + 1])


def class_steps(x: Floats, columns: Integers, labels: Integers, most: int) -> Ramps:
    """Steps at the thresholds, at most `most` in a column, across which the classes clearly differ."""
    labels = np.unique(labels, return_inverse=True)[1]
    classes = labels.max() + 1
    found = []
    for lines in np.array_split(np.arange(len(x)), min(len(x), 1 + len(x) * _PLACES * classes // _CELLS)):
        counts, below, above = map(
            np.array, zip(*(_histogram(x[i], labels, classes) for i in lines), strict=True)
        )
        line, place = _split(counts, most)
        found.append((columns[lines[line]], below[line, place], above[line, place]))
    return _ramps(*map(np.concatenate, zip(*found, strict=True)))


def _histogram(line: Floats, labels: Integers, classes: int) -> tuple[Floats, Floats, Floats]:
    """Class counts below each candidate threshold, and the values on its two sides."""
    distinct, index, counts = np.unique(line, return_inverse=True, return_counts=True)
    if len(distinct) > _PLACES:
        # Half the places go by rows and half by distinct values, which keeps the tail beside a spike.
        position = (np.cumsum(counts) - counts) / len(line) + np.arange(len(distinct)) / len(distinct)
        cell = (position * _PLACES / 2).astype(int)
    else:
        cell = np.arange(len(distinct))
    table = np.bincount(cell[index] * classes + labels, minlength=_PLACES * classes).reshape(_PLACES, classes)
    first = np.searchsorted(cell, np.arange(_PLACES + 1)).clip(1, len(distinct) - 1)
    cumulative = np.vstack([np.zeros(classes), table.cumsum(axis=0)]).astype(np.float32)
    return cumulative, distinct[first - 1].astype(float), distinct[first].astype(float)


def _likelihood(counts: Floats) -> Floats:
    total = counts.sum(axis=-1, keepdims=True)
    return np.asarray((counts * np.log((counts + 1e-9) / (total + 1e-9))).sum(axis=-1))


def _split(cumulative: Floats, most: int) -> tuple[Integers, Integers]:
    """Grow a one-column decision tree for every column at once, best split first."""
    places = np.arange(_PLACES + 1)
    cut = np.zeros(cumulative.shape[:2], bool)
    cut[:, [0, -1]] = True
    growing = np.arange(len(cut))
    for _ in range(most):
        here, lines = cumulative[growing], growing[:, None]
        before = cumulative[lines, np.maximum.accumulate(np.where(cut[growing], places, 0), axis=1)]
        ends = np.where(cut[growing], places, _PLACES)[:, ::-1]
        after = cumulative[lines, np.minimum.accumulate(ends, axis=1)[:, ::-1]]
        gain = _likelihood(here - before) + _likelihood(after - here) - _likelihood(after - before)
        gain -= (np.count_nonzero(after - before, axis=-1) - 1).clip(0) * 0.75
        backed = gain.max(axis=1) > _EVIDENCE
        growing, best = growing[backed], gain.argmax(axis=1)[backed]
        if not len(growing):
            break
        cut[growing, best] = True
    line, place = np.nonzero(cut[:, 1:-1])
    return line, place + 1

"""The input scalings. Each is fitted on prepared number columns, (columns, rows), with blanks at 0."""

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.coding.features import LARGEST, Block, Joint, Prepared, Ramps, Ranks, Soft
from classwright.errors import InputError

MOST_WHITENED = 2000
_RANK_PIECES = 16


def centres_and_spreads(x: Floats) -> tuple[Floats, Floats]:
    """Each line's median and interquartile range, or where that is 0, the median distance of other values."""
    known = np.where(np.isfinite(x), x, np.nan).clip(-LARGEST, LARGEST)
    low, centre, high = np.nan_to_num(_quantiles(known, [0.25, 0.5, 0.75]))
    spread, flat = high - low, high == low
    away = np.abs(known[flat] - centre[flat, None])
    middles = _quantiles(np.where(away > 0, away, np.nan), [0.5 - 1e-9, 0.5 + 1e-9])
    spread[flat] = np.nan_to_num(middles.mean(axis=0), nan=1.0)
    return centre, spread


def _quantiles(x: Floats, shares: list[float]) -> Floats:
    """(shares, lines): the nearest values, NaN aside. NumPy's `nanquantile` goes line by line in Python."""
    last = np.count_nonzero(~np.isnan(x), axis=1, keepdims=True) - 1
    return np.take_along_axis(np.sort(x, axis=1), (last * shares).round().astype(int), axis=1).T


def fit_scaling(name: str, table: Prepared, columns: Integers) -> Block:
    x = table.values[columns].astype(float)
    ones = np.ones(len(columns))
    match name:
        case "minmax":
            return Ramps(columns, x.min(axis=1), 1 / np.ptp(x, axis=1), 0 * ones, ones)
        case "standard":
            return Ramps(columns, x.mean(axis=1), 1 / x.std(axis=1), -10 * ones, 10 * ones)
        case "quantile":
            return _ranks(x, columns)
        case "whiten":
            return _whitening(table, columns)
    return Soft(columns)


def _ranks(x: Floats, columns: Integers) -> Ranks:
    start, slope, rise = np.zeros((3, len(columns), _RANK_PIECES))
    for index, line in enumerate(np.sort(x, axis=1)):
        knots = np.unique(line[np.linspace(0, len(line) - 1, _RANK_PIECES + 1).astype(int)])
        ranks = np.searchsorted(line, knots) + np.searchsorted(line, knots, side="right")
        pieces = slice(len(knots) - 1)
        start[index, pieces] = knots[:-1]
        rise[index, pieces] = np.diff(ranks) / np.ptp(ranks)
        slope[index, pieces] = rise[index, pieces] / np.diff(knots)
    return Ranks(columns, start, slope, rise)


def _whitening(table: Prepared, columns: Integers) -> Joint:
    """Zero-phase whitening, with a floor under the eigenvalues so that near-copies do not amplify noise."""
    if len(columns) > MOST_WHITENED:
        raise InputError(
            f"--scaling whiten takes at most {MOST_WHITENED:,} number columns; this table has "
            f"{len(columns):,}. Choose standard or robust."
        )
    x = Soft(columns).expand(table, np).astype(float)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.corrcoef(x)))
    mix = np.zeros((len(columns), len(table.values)))
    mix[:, columns] = axes / np.sqrt(variances.clip(1e-3)) @ axes.T / x.std(axis=1)
    return Joint(columns, mix, -mix[:, columns] @ x.mean(axis=1))

"""95% intervals in which a group of rows, not a row, is the unit of chance.

Every score is described by its rows' *pulls*: how far each row moves it, to first order. Summed by group,
the pulls give the spread that resampling the groups would give, in one pass over the rows.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import special

from classwright.arrays import Floats, Integers

Interval: TypeAlias = tuple[float, float]

TAIL = 0.025
RESAMPLES = 1000
MOST_BLOCKS = 400


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    @property
    def interval(self) -> Interval:
        return self.low, self.high


def by_group(terms: Floats, groups: Integers | None) -> Floats:
    if groups is None:
        return terms
    return np.bincount(np.unique(groups, return_inverse=True)[1], terms)


def effective_units(weights: Floats, groups: Integers | None) -> float:
    """How many equal, independent units these rows are worth if each group moves as one (Kish)."""
    totals = by_group(weights, groups)
    return float(totals.sum() ** 2 / np.square(totals).sum())


def proportion(value: float, pulls: Floats, groups: Integers | None, units: float) -> Estimate:
    """A score between 0 and 1, with the Clopper-Pearson interval of as many trials as its spread implies.

    At 0 and 1 the pulls show no spread. A quarter of an imagined unit then takes over, and leaves `units`
    trials. For a rate over plain rows the trials are exactly the rows.
    """
    value = min(max(value, 0.0), 1.0)
    variance = np.square(by_group(pulls, groups)).sum()
    trials = (value * (1 - value) + 0.25 / units) / (variance + 0.25 / units**2)
    hits, misses = value * trials, (1 - value) * trials
    low = special.betaincinv(hits, misses + 1, TAIL) if hits > 1e-9 else 0.0
    high = special.betaincinv(hits + 1, misses, 1 - TAIL) if misses > 1e-9 else 1.0
    return Estimate(value, float(low), float(high))


def rate(hits: Floats, weights: Floats, groups: Integers | None) -> Estimate:
    """The weighted share of rows that are hits."""
    total = weights.sum()
    value = float((weights * hits).sum() / total)  # summed as the total is, so that all hits give exactly 1
    return proportion(value, weights * (hits - value) / total, groups, effective_units(weights, groups))


def mean(terms: Floats, weights: Floats, groups: Integers | None, limits: Interval) -> Estimate:
    """A weighted mean of terms within `limits`, by the studentised bootstrap: losses are skewed."""
    rng = np.random.default_rng(0)
    sums, sizes = by_group(weights * terms, groups), by_group(weights, groups)
    sums, sizes = sums[sizes > 0], sizes[sizes > 0]
    value = float(sums.sum() / sizes.sum())
    if len(sums) < 3:
        return Estimate(value, *limits)
    if len(sums) > MOST_BLOCKS:  # random blocks of groups spread as the groups do, at a bounded cost
        block = rng.permutation(len(sums)) % MOST_BLOCKS
        sums, sizes = np.bincount(block, sums), np.bincount(block, sizes)
    pulls = sums - value * sizes
    drawn = rng.integers(len(sums), size=(RESAMPLES, len(sums)))
    drawn_pulls, drawn_sizes = pulls[drawn], sizes[drawn]
    shifts = drawn_pulls.sum(axis=1)
    residuals = drawn_pulls - (shifts / drawn_sizes.sum(axis=1))[:, None] * drawn_sizes
    studentised = shifts / np.maximum(np.linalg.norm(residuals, axis=1), 1e-100)
    lower, upper = np.quantile(studentised, [TAIL, 1 - TAIL])
    usual = special.stdtrit(len(sums) - 1, 1 - TAIL)  # neither side is narrower than Student's
    error = np.linalg.norm(pulls) / sizes.sum()
    low, high = np.clip([value - max(upper, usual) * error, value + max(-lower, usual) * error], *limits)
    return Estimate(value, float(low), float(high))

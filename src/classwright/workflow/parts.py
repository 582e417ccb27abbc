"""Which rows train, which back a promise, and which test."""

from dataclasses import dataclass, replace

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.model.promises import RuleRequest
from classwright.table.examples import Examples
from classwright.table.splits import hold_out, too_small_for_test

TEST_SHARE = 0.2
RESERVED_SHARES = (0.2, 0.4)  # of the rows outside the test: usually, and at most
AMPLE_RESERVE = 20_000  # rows; more would hardly sharpen a promise


@dataclass(frozen=True)
class Split:
    """Indices of examples. Rows in a gap in time, or of a group that straddles a cut, are in no part."""

    training: Integers
    reserved: Integers
    test: Integers
    cross_validate: bool = False  # the table can spare no test part


@dataclass(frozen=True)
class Parts:
    """The examples in the order of their parts, so that each part is a view and none is a copy."""

    everything: Examples
    origin: Integers  # where each row of `everything` stood before
    training: Examples
    reserved: Examples
    test: Examples


def without_values(examples: Examples) -> Examples:
    """Classes, weights, groups and times alone: rows of these can be taken without copying the matrix."""
    return replace(examples, values=examples.values[:, :0])


def split_for_test(examples: Examples, share: float, seed: int) -> Split:
    none = np.arange(0)
    training, test = hold_out(examples, share, seed)
    if share > 0 and too_small_for_test(examples, test):
        return Split(np.arange(len(examples)), none, none, cross_validate=True)
    return Split(training, none, test)


def with_reserve(examples: Examples, split: Split, request: RuleRequest, positive: int, seed: int) -> Split:
    """Set rows aside to certify the request's promises, unless too few can be spared to do so."""
    outline = without_values(examples).take(split.training)
    units: float = len(outline) if outline.groups is None else len(np.unique(outline.groups))
    if outline.weights is not None and outline.weights.any():
        units *= outline.weights.mean() / outline.weights.max()  # a promise draws rows by their weight
    needed = request.rows_needed(max(float(np.mean(outline.labels == positive)), 1 / len(outline))) / units
    usual, most = RESERVED_SHARES
    if needed > most:
        return split
    training, reserved = hold_out(
        outline, min(most, max(2 * needed, min(usual, AMPLE_RESERVE / units))), seed
    )
    return replace(split, training=split.training[training], reserved=split.training[reserved])


def arrange(examples: Examples, split: Split) -> Parts:
    """Reorders the matrix of `examples` in place, since a large table would not fit in memory twice."""
    placed = np.concatenate([split.training, split.reserved, split.test])
    order = np.concatenate([placed, np.setdiff1d(np.arange(len(examples)), placed, assume_unique=True)])
    values = examples.values
    for start in range(0, values.shape[1], 8):
        values[:, start : start + 8] = values[order, start : start + 8]
    everything = replace(without_values(examples).take(order), values=values)
    first, second, third = np.cumsum([len(split.training), len(split.reserved), len(split.test)])
    views = (everything.take(slice(*ends)) for ends in ((0, first), (first, second), (second, third)))
    return Parts(everything, order, *views)


def joined(first: Examples, second: Examples, same_clock: bool) -> tuple[Examples, Split]:
    """A training table and a test table as one. Without `same_clock`, the second counts as the later."""

    def weights(part: Examples) -> Floats:
        return np.ones(len(part)) if part.weights is None else part.weights

    def groups(part: Examples) -> Integers:
        return np.arange(len(part)) if part.groups is None else np.unique(part.groups, return_inverse=True)[1]

    both = replace(
        first,
        values=np.concatenate([first.values, second.values]),
        labels=np.concatenate([first.labels.astype(np.int32), second.labels.astype(np.int32)]),
    )
    if first.weights is not None:
        both = replace(both, weights=np.concatenate([first.weights, weights(second)]))
    if first.groups is not None or second.groups is not None:
        both = replace(both, groups=np.concatenate([groups(first), len(first) + groups(second)]))
    if first.times is not None:
        later = np.nanmax(first.times) + 1 + np.arange(len(second))
        times = second.times if same_clock and second.times is not None else later
        both = replace(both, times=np.concatenate([first.times, times]))
    return both, Split(np.arange(len(first)), np.arange(0), np.arange(len(first), len(both)))

"""Splits of the rows that do not flatter: stratified, with groups whole, and forward in time."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from classwright.arrays import Flags, Floats, Integers
from classwright.table.examples import Examples

Split: TypeAlias = tuple[Integers, Integers]  # the rows to train on and the rows to score, both ascending

MIN_TEST_ROWS = 200
MIN_TEST_ROWS_OF_SECOND_CLASS = 20

_ALWAYS_TRAINS = -1
_FIRST_CUT = 0.5  # earlier cuts would judge models that have seen far less than the final one
_PLACED_ONE_BY_ONE = 500  # the largest groups; smaller ones are many enough to even out when dealt


def folds(examples: Examples, count: int, seed: int) -> list[Split]:
    """Up to `count` splits with no empty part, whose scored rows do not overlap.

    Some rows may be scored by none: the earlier half under a time order, and otherwise a class's only row or
    group, which always trains.
    """
    if examples.times is not None:
        return _forward(examples, examples.times, np.linspace(_FIRST_CUT, 1, count + 1)[:-1], seed)
    if count < 2:
        return []
    return _stratified(examples, np.full(count, 1 / count), range(count), seed)


def hold_out(examples: Examples, share: float, seed: int) -> Split:
    """Training rows and about `share` of the rows for a test, or no test rows where none can be spared.

    Under a time order, rows in the gap and later rows of a group that trains are in neither part.
    """
    if share <= 0:
        splits = []
    elif examples.times is not None:
        splits = _forward(examples, examples.times, np.array([1 - share]), seed)
    else:
        splits = _stratified(examples, np.array([1 - share, share]), [1], seed)
    return splits[0] if splits else (np.arange(len(examples)), np.arange(0))


def too_small_for_test(examples: Examples, test_rows: Integers) -> bool:
    """Whether these test rows are too few for a useful score, so that cross-validation must give it."""
    counts = np.sort(np.bincount(examples.labels[test_rows], minlength=2))
    return len(test_rows) < MIN_TEST_ROWS or bool(counts[-2] < MIN_TEST_ROWS_OF_SECOND_CLASS)


def sample_rows(labels: Integers, size: int, seed: int) -> Integers:
    """About `size` rows, ascending. Only the commonest classes lose rows, so that rare ones stay visible."""
    if len(labels) <= size:
        return np.arange(len(labels))
    counts = np.bincount(labels)
    ascending = np.sort(counts)
    cap = np.max((size - np.cumsum(ascending) + ascending) / np.arange(len(counts), 0, -1))
    return np.flatnonzero(np.random.default_rng(seed).random(len(labels)) * counts[labels] < cap)


def _stratified(examples: Examples, shares: Floats, scored: Sequence[int], seed: int) -> list[Split]:
    if len(examples) < 2:
        return []
    labels, rng = examples.labels, np.random.default_rng(seed)
    if examples.groups is None:
        units = np.arange(len(labels))
        parts = _deal(labels, shares, rng)
    else:
        units = np.unique(examples.groups, return_inverse=True)[1]
        parts = _share_groups(units, labels, shares, rng)
    if not np.isin(parts, scored).any():
        parts[np.bincount(units).argmin()] = scored[0]
    _keep_classes_in_training(parts, units, labels, scored)
    row_parts = parts[units]
    masks = (row_parts == part for part in scored)
    return [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in masks if mask.any()]


def _deal(strata: Integers, shares: Floats, rng: np.random.Generator) -> Integers:
    """Deal shuffled units to the parts like cards, stratum after stratum. Only two shares may be unequal."""
    order = rng.permutation(len(strata))
    narrow = strata.astype(np.min_scalar_type(strata.max(initial=0)))  # narrow integers sort in linear time
    order = order[np.argsort(narrow[order], kind="stable")]
    parts = np.empty(len(order), np.int32)
    if len(shares) == 2:
        parts[order] = np.diff(np.floor(np.arange(len(order) + 1) * shares[1] + 0.5))
    else:
        parts[order] = np.arange(len(order), dtype=np.int32) % len(shares)
    return parts


def _share_groups(units: Integers, labels: Integers, shares: Floats, rng: np.random.Generator) -> Integers:
    """Each group's part, such that the parts get about their shares of every class."""
    sizes, class_sizes = np.bincount(units), np.bincount(labels)
    order = np.argsort(-sizes * rng.uniform(0.5, 1, len(sizes)))  # roughly by size, so that seeds differ
    large, small = order[:_PLACED_ONE_BY_ONE], order[_PLACED_ONE_BY_ONE:]
    parts = np.empty(len(sizes), np.int32)

    rarest = np.full(len(sizes), len(class_sizes))
    np.minimum.at(rarest, units, np.argsort(np.argsort(class_sizes))[labels])
    parts[small] = _deal(rarest[small] * 32 + np.log2(sizes[small]).astype(int), shares, rng)

    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    rows = np.flatnonzero(place[units] < len(large))
    held = np.zeros((len(large), len(class_sizes) + 1))  # a group's share of each class, then of all rows
    np.add.at(held, (place[units[rows]], labels[rows]), 1 / class_sizes[labels[rows]])
    held[:, -1] = sizes[large] / len(units)
    loads = np.zeros((len(shares), held.shape[1]))
    for group, load in zip(large, held, strict=True):
        # Sainte-Laguë's rule: the group goes to the part that lags furthest behind its share.
        parts[group] = np.argmin((loads + load / 2) @ load / shares)
        loads[parts[group]] += load
    return parts


def _keep_classes_in_training(
    parts: Integers, units: Integers, labels: Integers, scored: Sequence[int]
) -> None:
    """Where one scored part holds a whole class, take one unit of that class out of it."""
    some_unit = np.zeros(labels.max() + 1, units.dtype)
    some_unit[labels] = units
    home = parts[some_unit]
    elsewhere = np.bincount(labels[parts[units] != home[labels]], minlength=len(home))
    confined = (elsewhere == 0) & (np.bincount(labels) > 0) & np.isin(home, scored)
    parts[some_unit[confined]] = _ALWAYS_TRAINS


def _forward(examples: Examples, times: Floats, cut_shares: Floats, seed: int) -> list[Split]:
    """Train on the rows before each cut, and score those up to the next. Rows with no time come first."""
    times = np.where(np.isnan(times), -np.inf, times)
    order = np.argsort(times, kind="stable")
    times = times[order]
    changes = np.flatnonzero(times[1:] != times[:-1]) + 1
    changes = changes[changes >= changes[:1].sum() + examples.gap]  # something must remain before the gap
    if len(changes) == 0:
        return []
    cuts = {int(changes[np.abs(changes - share * len(times)).argmin()]) for share in cut_shares}
    splits = []
    for start, end in pairwise([*sorted(cuts), len(times)]):
        before_gap = np.searchsorted(times, times[start - examples.gap])
        train, scored = np.sort(order[:before_gap]), np.sort(order[start:end])
        if examples.groups is not None:
            train, scored = _separate_groups(examples.groups, train, scored, seed)
        if len(train) and len(scored):
            splits.append((train, scored))
    return splits


def _separate_groups(groups: Integers, train: Integers, scored: Integers, seed: int) -> Split:
    """A group on both sides of a cut leaves the scored side.

    In a panel, where the same groups run through all times, that would leave next to nothing to score. There
    a quarter of those groups leave the training side instead.
    """
    straddles: Flags = np.isin(groups[scored], groups[train])
    if straddles.mean() > 0.9:
        both = np.random.default_rng(seed).permutation(np.unique(groups[scored[straddles]]))
        train = train[~np.isin(groups[train], both[: max(1, len(both) // 4)])]
        straddles = np.isin(groups[scored], groups[train])
    return train, scored[~straddles]

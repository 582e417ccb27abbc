"""Finding rules: the branches of a few small boosted trees, as in RuleFit (Friedman and Popescu, 2008).

Only the branches are kept. What each is worth is for the network to learn.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from classwright.arrays import Floats, Integers
from classwright.coding.bins import ramps
from classwright.coding.codes import softmax
from classwright.coding.features import Blanks, Levels, Prepared, Rules

_DEPTH, _LEAVES = 5, 10
_TREE_ROWS = 3000
_SPLIT_COLUMNS = 100  # tried for one split, at most
_OUTPUTS = 6  # with more classes, a tree learns this many random mixes of them
_CELLS = 2**19  # rows x classes that boosting keeps scores for


class Evidence(NamedTuple):
    """What rules are found in: a random sample of the training rows."""

    table: Prepared
    numbers: Integers  # the columns to cut
    flags: tuple[Levels, Blanks]
    labels: Integers
    weights: Floats


def find_rules(evidence: Evidence, trees: int, rng: np.random.Generator) -> Rules:
    """One rule for each split: the way to its smaller side."""
    table, numbers, flags, labels, weights = evidence
    used = slice(max(_TREE_ROWS, _CELLS // (labels.max() + 1)))
    x = np.vstack([*(flag.expand(table, np) for flag in flags), table.values[numbers]])[:, used]
    first_number, ordered = len(x) - len(numbers), np.sort(x, axis=1)
    cuts: dict[tuple[int, int], tuple[int, float, float]] = {}  # each one's test, and its ramp's two ends
    found: dict[tuple[tuple[int, bool], ...], None] = {}  # each rule's tests, and which of them must fail
    for tree in _boosted(np.ascontiguousarray(x.T), labels[used], weights[used], trees, rng):
        ways: dict[int, tuple[tuple[int, bool], ...]] = {0: ()}
        sizes, lines, thresholds = tree.n_node_samples, tree.feature, tree.threshold
        for node, (below, above) in enumerate(zip(tree.children_left, tree.children_right, strict=True)):
            test = line = lines[node]
            if line >= first_number:
                place = int(np.searchsorted(ordered[line], thresholds[node], side="right"))
                ends = _ramp_ends(ordered[line], place, sizes[node])
                test, *_ = cuts.setdefault((line, place), (first_number + len(cuts), *ends))
            if line >= 0:
                ways[below], ways[above] = (*ways[node], (test, True)), (*ways[node], (test, False))
                found[tuple(sorted(ways[below if sizes[below] <= sizes[above] else above]))] = None
    _, starts, stops = np.array(list(cuts.values())).reshape(-1, 3).T
    tests = (*flags, ramps(numbers[[line - first_number for line, _ in cuts]], starts, stops))
    columns = np.concatenate([test.columns for test in tests])
    parts = np.zeros((len(found), _DEPTH), int)
    for places, rule in zip(parts, found, strict=True):
        places[: len(rule)] = [1 + test + fails * len(columns) for test, fails in rule]
    return Rules(np.tile(columns, 2)[parts[:, 0] - 1], parts, tests)


def _ramp_ends(ordered: Floats, place: int, rows: int) -> tuple[float, float]:
    """Around a cut before `place`. The fewer the rows that chose it, the less sure and the wider it is."""
    reach = int(len(ordered) / 2 / rows**0.5)
    places = np.clip([place - 1 - reach, place - 1, place, place + reach], 0, len(ordered) - 1)
    lowest, below, above, highest = ordered[places].astype(float)
    middle = (below + above) / 2
    half = min(middle - lowest, highest - middle)
    return middle - half, middle + half


def _boosted(
    x: Floats, labels: Integers, weights: Floats, trees: int, rng: np.random.Generator
) -> Iterator[Any]:
    """Trees fitted in turn to Newton's steps on the log-loss, each on a sample that favours the misses."""
    wanted = (labels[:, None] == np.unique(labels)).astype(np.float32)
    classes, weights = wanted.shape[1], (weights / weights.mean()).astype(np.float32)
    if classes < 2 or not x.shape[1]:
        return
    scores = np.tile(np.log(wanted.mean(axis=0)), (len(x), 1))
    rate = (5 if classes == 2 else 10) / trees  # of two scores, each moves half the way
    grower = DecisionTreeRegressor(
        max_depth=_DEPTH,
        max_leaf_nodes=_LEAVES,
        min_samples_leaf=3,
        max_features=min(_SPLIT_COLUMNS, 1 + int(0.4 * x.shape[1])),
        random_state=np.random.RandomState(rng.integers(2**31)),
    )
    for _ in range(trees):
        given = softmax(scores)
        slopes, curvatures = wanted - given, given * (1 - given)
        misses = np.abs(slopes).sum(axis=1) + 1e-9
        chances = (_TREE_ROWS / len(x) * (0.2 + 0.8 * misses / misses.mean())).clip(max=0.5)
        chances = chances if len(x) > 2 * _TREE_ROWS else np.full(len(x), 0.5)
        rows = np.flatnonzero(rng.random(len(x)) < chances)
        if not len(rows):
            continue
        bends = curvatures[rows].sum(axis=1) + 1e-3
        steps = slopes[rows, : 1 if classes == 2 else classes] / bends[:, None]
        steps = steps @ rng.standard_normal((classes, _OUTPUTS)) if classes > _OUTPUTS else steps
        tree = grower.fit(x[rows], steps, bends * weights[rows] / chances[rows], check_input=False).tree_
        leaves = tree.apply(x)
        members = (leaves == np.arange(tree.node_count)[:, None]) * weights
        scores += rate * (members @ slopes / (members @ curvatures + 1)).clip(-4, 4)[leaves]
        yield tree

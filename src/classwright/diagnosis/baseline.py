"""What a network has to beat: the commonest class, and a well-tuned logistic regression."""

import warnings
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from classwright.arrays import Floats, Integers
from classwright.table.examples import Examples
from classwright.table.splits import folds, sample_rows

_MAX_LEVELS = 2000
_MAX_DENSE_LEVELS = 100
_MAX_CELLS = 10_000_000  # of a feature matrix
_MAX_WORK = 200_000_000  # multiplications in one pass over the rows
_BOUND = 10.0  # standard deviations


@dataclass(frozen=True)
class Scaling:
    """Columns less their median and over their spread, bounded. A missing cell becomes the median."""

    centres: Floats
    spreads: Floats

    @classmethod
    def fit(cls, values: Floats) -> "Scaling":
        ordered = np.sort(values[:: len(values) // 20_000 + 1].clip(-1e150, 1e150), axis=0)
        last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=0) - 1, 0)
        tail = np.minimum(last // 100 + 1, last // 2)
        ranks = np.stack([tail, last // 2, last - tail])
        low, centres, high = np.nan_to_num(np.take_along_axis(ordered, ranks, axis=0))
        centred = np.nan_to_num(ordered - centres)
        # The tails would let one wild cell flatten a column, but in a sparse column they are all there is.
        spreads = np.where(high > low, centred.clip(low - centres, high - centres), centred).std(axis=0)
        return cls(centres, np.where(spreads > 0, spreads, np.inf))

    def __call__(self, values: Floats) -> Floats:
        scaled: Floats = (values.clip(-1e150, 1e150) - self.centres) / self.spreads
        scaled[np.isnan(scaled)] = 0
        scaled.clip(-_BOUND, _BOUND, out=scaled)
        return scaled


@dataclass(frozen=True)
class Features:
    """Scaled numbers, flags for their missing cells, and the categories one-hot."""

    numbers: Integers
    scaling: Scaling
    flagged: Integers
    levels: dict[int, Floats]  # a category's column: its commonest levels, ascending

    @classmethod
    def fit(cls, examples: Examples) -> "Features":
        kinds = np.array([column.kind for column in examples.inputs], str)
        numbers = np.flatnonzero((kinds == "number") | ((kinds == "date") & (examples.times is None)))
        values = examples.values[:, numbers]
        levels = {}
        for column in np.flatnonzero(kinds == "category").tolist():
            seen, counts = np.unique(examples.values[:, column], return_counts=True)
            levels[column] = np.sort(seen[np.argsort(-counts, kind="stable")[:_MAX_LEVELS]])
        return cls(numbers, Scaling.fit(values), numbers[np.isnan(values).any(axis=0)], levels)

    def __call__(self, values: Floats) -> Any:
        """An array, or a sparse one where the levels are many."""
        dense = np.hstack([self.scaling(values[:, self.numbers]), np.isnan(values[:, self.flagged])])
        places = np.empty((len(self.levels), len(values)), np.int32)
        width = 0
        for place, (column, levels) in zip(places, self.levels.items(), strict=True):
            cells = values[:, column]
            at = np.searchsorted(levels, cells).clip(max=len(levels) - 1)
            known = (levels[at] == cells) | (np.isnan(cells) & np.isnan(levels[at]))
            place[:] = width + np.where(known, at, len(levels))
            width += len(levels) + 1
        starts = np.arange(len(values) + 1, dtype=np.int32) * len(places)
        hot = sparse.csr_array((np.ones(places.size), places.T.ravel(), starts), (len(values), width))
        if width <= _MAX_DENSE_LEVELS:
            return np.hstack([dense, hot.toarray()])
        return sparse.hstack([sparse.csr_array(dense), hot], format="csr")


def majority_probabilities(training: Examples, rows: int) -> Floats:
    """The classes' shares in the training rows, for each of `rows` rows."""
    return np.tile(_shares(training.labels, _weights(training), training.n_classes), (rows, 1))


def logistic_probabilities(training: Examples, values: Floats) -> Floats:
    """Logistic regression's probabilities for the rows of `values`, of shape (rows, classes).

    Its penalty is chosen on validation rows. A large table is sampled, to bound time and memory.
    """
    if not training.inputs:
        return majority_probabilities(training, len(values))
    width, classes = len(training.inputs), training.n_classes
    size = max(5 * classes, min(_MAX_CELLS // (width + 20), _MAX_WORK // (classes * (width + 50))))
    sample = _sample(replace(training, weights=_weights(training)), size)
    features = Features.fit(sample)
    with threadpool_limits(1):  # on products this small, threads only wait for each other
        strength = _best_strength(_sample(sample, max(size // 20, 1000)), features)
        model = Logistic.fit(features(sample.values), sample.labels, _weights(sample), classes, strength)
    probabilities = np.empty((len(values), classes))
    step = _MAX_CELLS // (4 * (width + classes + _MAX_DENSE_LEVELS))
    for start in range(0, len(values), step):
        probabilities[start : start + step] = model(features(values[start : start + step]))
    return probabilities


@dataclass(frozen=True)
class Logistic:
    """scikit-learn's logistic regression, answering for the full list of classes."""

    shares: Floats
    model: LogisticRegression | None  # None where there is one class or no feature to learn from

    @classmethod
    def fit(cls, x: Any, labels: Integers, weights: Floats, classes: int, strength: float) -> "Logistic":
        shares = _shares(labels, weights, classes)
        if x.shape[1] == 0 or len(np.unique(labels[weights > 0])) < 2:
            return cls(shares, None)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the limit on steps is what bounds the time
            warnings.filterwarnings("ignore", "The number of unique classes")
            # Heavier rows are the same as a larger C, a parameter that scikit-learn 1.10 deprecates.
            return cls(shares, LogisticRegression(max_iter=100).fit(x, labels, weights * strength))

    def __call__(self, x: Any) -> Floats:
        probabilities = np.tile(self.shares, (x.shape[0], 1))
        if self.model is not None:
            seen = self.model.classes_
            probabilities[:, seen] = self.model.predict_proba(x) * self.shares[seen].sum()
        return probabilities


def _best_strength(sample: Examples, features: Features) -> float:
    """Walk from scikit-learn's default C by factors of ten while the validation log-loss falls."""
    splits = folds(sample, 4, seed=0)[-max(1, 1000 // len(sample)) :]
    if not splits or len(sample) < 5 * sample.n_classes:
        return 1.0
    x, labels, weights = features(sample.values), sample.labels, _weights(sample)

    @cache
    def loss(power: int) -> float:
        total = 0.0
        for train, scored in splits:
            model = Logistic.fit(x[train], labels[train], weights[train], sample.n_classes, 10.0**power)
            right = model(x[scored])[np.arange(len(scored)), labels[scored]]
            total -= weights[scored] @ np.log(right.clip(1e-7))
        return total

    power, step = 0, -1 if loss(-1) < loss(0) else 1
    while -4 < power + step < 3 and loss(power + step) < 0.995 * loss(power):
        power += step
    return 10.0**power


def _sample(examples: Examples, size: int) -> Examples:
    """About `size` rows, weighted so that the classes keep their shares."""
    if len(examples) <= size:
        return examples
    sample = examples.take(sample_rows(examples.labels, size, seed=0))
    kept = np.bincount(sample.labels)[sample.labels] / np.bincount(examples.labels)[sample.labels]
    return replace(sample, weights=_weights(sample) / kept)


def _weights(examples: Examples) -> Floats:
    """Row weights with a mean of one, so that their unit does not move the penalty."""
    if examples.weights is None or not examples.weights.any():
        return np.ones(len(examples))
    weights: Floats = examples.weights / examples.weights.mean()
    return weights


def _shares(labels: Integers, weights: Floats, classes: int) -> Floats:
    """A class with no rows counts as half a row, so that its log-loss stays finite."""
    totals = np.bincount(labels, weights, classes)
    totals[totals == 0] = 0.5
    shares: Floats = totals / totals.sum()
    return shares

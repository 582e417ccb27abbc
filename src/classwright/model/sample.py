"""Rows of known class with the probabilities that a model gave them: what scores and rules are made from."""

from dataclasses import dataclass, replace

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.table.examples import Examples
from classwright.table.schema import NEW_CLASS

STORED_ROWS = 10_000
STORED_CELLS = 500_000
LEAST_PROBABILITY = 1e-7


@dataclass(frozen=True)
class Sample:
    labels: Integers  # (rows,); NEW_CLASS for a class that the model does not know
    probabilities: Floats  # (rows, classes)
    weights: Floats | None = None
    groups: Integers | None = None
    # Nothing was fitted or chosen on these rows, the final model scored them, and they have no time order.
    untouched: bool = False

    @classmethod
    def of(cls, examples: Examples, probabilities: Floats, untouched: bool = False) -> "Sample":
        """The examples that have probabilities: rows of NaN were never held back, and are left out."""
        whole = cls(examples.labels, probabilities, examples.weights, examples.groups, untouched)
        scored = ~np.isnan(probabilities[:, 0])
        return whole if scored.all() else whole.take(np.flatnonzero(scored))

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def n_classes(self) -> int:
        return int(self.probabilities.shape[1])

    @property
    def shares(self) -> Floats:
        """Each row's part of the total weight."""
        weights = np.ones(len(self)) if self.weights is None or not self.weights.any() else self.weights
        return np.asarray(weights / weights.sum(dtype=np.float64), dtype=np.float64)

    @property
    def truth(self) -> Floats:
        """The probability that each row gave to its own class."""
        given = self.probabilities[np.arange(len(self)), self.labels].astype(np.float64)
        return np.where(self.labels == NEW_CLASS, 0.0, given)

    @property
    def losses(self) -> Floats:
        return np.asarray(-np.log(np.maximum(self.truth, LEAST_PROBABILITY)))

    def take(self, rows: Integers) -> "Sample":
        return replace(
            self,
            labels=self.labels[rows],
            probabilities=self.probabilities[rows],
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
        )

    def confusion(self, decided: Integers) -> Floats:
        """Rows by true and decided class; with weights, their weight, scaled to a mean of one."""
        known, size = self.labels != NEW_CLASS, self.n_classes
        weights = None if self.weights is None else self.shares[known] * len(self)
        cells = self.labels[known].astype(np.int64) * size + decided[known]
        return np.bincount(cells, weights, size * size).reshape(size, size)

    def bounded(self) -> "Sample":
        """The copy that a model file keeps: small, and with no trace of the rows' order or groups' names."""
        size = min(STORED_ROWS, STORED_CELLS // self.n_classes)
        kept = self.take(np.random.default_rng(0).permutation(len(self))[:size])
        groups = None
        if kept.groups is not None:
            _, first, group = np.unique(kept.groups, return_index=True, return_inverse=True)
            groups = first[group].astype(np.int32)
        return replace(
            kept,
            labels=kept.labels.astype(np.int32),
            probabilities=kept.probabilities.astype(np.float32),
            groups=groups,
        )

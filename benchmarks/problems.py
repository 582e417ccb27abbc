"""Classical problems for networks that grow and shrink, generated from their rules."""

import numpy as np

from classwright.table.examples import Examples, Input


def as_examples(values, labels, levels=None):
    """Number columns, or categories with these numbers of levels."""
    inputs = tuple(
        Input(f"a{place + 1}", "category" if levels else "number", levels[place] if levels else 0)
        for place in range(values.shape[1])
    )
    return Examples(inputs, np.ascontiguousarray(values, float), labels.astype(int), int(labels.max()) + 1)


def spirals(points=194):
    """Two spirals of three turns each; 194 points are those of Lang and Witbrock."""
    place = np.linspace(0, 96, points // 2)
    angle, radius = place * np.pi / 16, 6.5 * (104 - place) / 104
    arm = np.column_stack([radius * np.sin(angle), radius * np.cos(angle)])
    return as_examples(np.vstack([arm, -arm]), np.repeat([0, 1], len(arm)))


def parity(bits=8):
    values = np.arange(2**bits)[:, None] >> np.arange(bits) & 1
    return as_examples(values, values.sum(axis=1) % 2)


def monk1():
    """All 432 robots: the first two attributes are equal, or the fifth has its first value."""
    levels = (3, 3, 2, 3, 4, 2)
    values = np.indices(levels).reshape(6, -1).T
    return as_examples(values, (values[:, 0] == values[:, 1]) | (values[:, 4] == 0), levels)


def accuracy(outcome, examples):
    return float(np.mean(outcome.ensemble.probabilities(examples.values).argmax(axis=1) == examples.labels))

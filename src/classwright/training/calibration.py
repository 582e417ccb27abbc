"""Log-loss of class scores, and the factors on them that make it least."""

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.coding.codes import softmax


def row_losses(scores: Floats, labels: Integers) -> Floats:
    shifted = scores - scores.max(axis=1, keepdims=True)
    return np.asarray(np.log(np.exp(shifted).sum(axis=1)) - shifted[np.arange(len(labels)), labels])


def log_loss(scores: Floats, labels: Integers, weights: Floats | None = None) -> float:
    return float(np.average(row_losses(scores, labels), weights=weights))


def error(scores: Floats, labels: Integers, weights: Floats | None = None) -> float:
    return float(np.average(scores.argmax(axis=1) != labels, weights=weights))


def temperature(scores: Floats, labels: Integers, weights: Floats | None = None, doubt: float = 2.0) -> float:
    """The factor on the scores with the least log-loss, by Newton's method on its logarithm.

    `doubt` is the precision of a normal prior on that logarithm: few rows, or rows without an error,
    must not talk the network into certainty.
    """
    weights = np.ones(len(labels)) if weights is None else weights / weights.mean()
    margins = scores - scores[np.arange(len(labels)), labels][:, None]
    power = 0.0
    for _ in range(20):
        scaled = margins * np.exp(power).astype(margins.dtype)
        tilted = softmax(scaled) * scaled
        mean = tilted.sum(axis=1)
        curvature = weights @ ((tilted * scaled).sum(axis=1) - mean**2)
        slope = weights @ mean
        move = np.clip((slope + doubt * power) / (curvature + max(slope, 0) + doubt), -1, 1)
        power -= move
        if abs(move) < 0.02:
            break
    return float(np.exp(power))

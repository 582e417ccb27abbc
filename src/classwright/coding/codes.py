"""Output codes: how classes become target outputs, and outputs become classes again."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from classwright.arrays import Array, Floats, Integers, Namespace
from classwright.errors import InputError

MOST_CLASSES_IN_PAIRS = 100


@dataclass(frozen=True)
class Code:
    name: str
    matrix: Integers  # (classes, outputs): +1 on, -1 off, 0 takes no part

    @property
    def outputs(self) -> int:
        return int(self.matrix.shape[1])

    @property
    def exclusive(self) -> bool:
        """Whether the outputs compete in one softmax; otherwise each is a sigmoid of its own."""
        return self.name == "onehot" and self.outputs > 1

    def targets(self) -> Floats:
        """Each class's targets for the loss: one-hot, or the outputs to be on and then those to be off."""
        on, off = self.matrix > 0, self.matrix < 0
        return (on if self.exclusive else np.hstack([on, off])).astype(np.float32)

    def scores(self, logits: Array, xp: Namespace = np) -> Array:
        """(..., outputs) to (..., classes): log-probabilities, up to a constant for each row."""
        if self.exclusive:
            return logits
        if self.name == "ovo" and self.outputs > 1:
            # Price et al. (1995): p_i is proportional to 1 / (1 + the sum over j of p_j / p_i).
            odds = xp.exp(xp.clip(logits, -60.0, 60.0))
            against = xp.concat([1 / odds, odds], axis=-1)
            return -xp.log(1 + xp.matmul(against, xp.asarray(self.targets().T, dtype=logits.dtype)))
        # The likelihood of each code word under independent outputs.
        return xp.matmul(logits, xp.asarray(self.matrix.T / 2, dtype=logits.dtype))

    def activate(self, logits: Floats) -> Floats:
        """The raw outputs, each between 0 and 1."""
        return np.asarray(softmax(logits) if self.exclusive else (1 + np.tanh(logits / 2)) / 2)

    def decide(self, outputs: Floats) -> Integers:
        """The classical hard decision: the largest output, the nearest code word, or the most votes or wins.

        With outputs rounded to on or off, the last three are all the word that agrees most. The unrounded
        outputs break ties.
        """
        leaning = (outputs - 0.5) @ self.matrix.T
        if self.exclusive:
            return np.asarray(leaning.argmax(axis=1))
        agreement = np.where(outputs > 0.5, 1, -1) @ self.matrix.T.astype(int)
        return np.asarray((agreement + leaning / (self.outputs + 1)).argmax(axis=1))


def softmax(scores: Array, xp: Namespace = np) -> Array:
    odds = xp.exp(scores - xp.max(scores, axis=-1, keepdims=True))
    return odds / xp.sum(odds, axis=-1, keepdims=True)


def draw_classes(probabilities: Floats, rng: np.random.Generator) -> Integers:
    """One class for each row, drawn by its probabilities."""
    bounds = probabilities.cumsum(axis=1)[:, :-1]
    return np.asarray((bounds < rng.random((len(bounds), 1))).sum(axis=1))


def confidence(scores: Floats, decided: Integers | None = None) -> Floats:
    """The decided class's score less the largest other; by default the largest score is decided."""
    rows = np.arange(len(scores))
    decided = scores.argmax(axis=1) if decided is None else decided
    others = scores.astype(float)
    others[rows, decided] = -np.inf
    return np.asarray(scores[rows, decided] - others.max(axis=1))


def make_code(name: str, classes: int) -> Code:
    """Two classes take one output under every coding."""
    name = "onehot" if name == "auto" else name
    if name in ("pairs", "ovo") and classes > MOST_CLASSES_IN_PAIRS:
        raise InputError(
            f"--coding {name} needs {classes * (classes - 1) // 2:,} outputs for {classes} classes, and "
            f"takes at most {MOST_CLASSES_IN_PAIRS} classes. Choose onehot or ecoc."
        )
    matrix = _binary(2) if classes == 2 else _MATRICES[name](classes)
    return Code(name, matrix.astype(np.int8))


def _bits(numbers: Integers, width: int) -> Integers:
    """Most significant first."""
    return np.asarray(numbers[:, None] >> np.arange(width)[::-1] & 1)


def _onehot(classes: int) -> Integers:
    return np.where(np.eye(classes), 1, -1)


def _binary(classes: int) -> Integers:
    return np.where(_bits(np.arange(classes), (classes - 1).bit_length()), 1, -1)


def _hamming(classes: int) -> Integers:
    """The class's bits, then parity bits: any two words differ in three outputs."""
    data = (_binary(classes) + 1) // 2
    width = data.shape[1]
    checks = next(count for count in range(2, 64) if 2**count > width + count)
    positions = np.array([place for place in range(3, 2**checks) if place & (place - 1)][:width])
    return np.where(np.hstack([data, data @ _bits(positions, checks) % 2]), 1, -1)


def _hadamard(classes: int) -> Integers:
    """Rows of Sylvester's matrix of order n (at least 8) less its constant column: words differ in n/2."""
    order = max(8, 1 << (classes - 1).bit_length())
    matrix = 1 - 2 * (np.bitwise_count(np.arange(classes)[:, None] & np.arange(order)).astype(int) % 2)
    return np.asarray(matrix[:, np.ptp(matrix, axis=0) > 0])


def _ovo(classes: int) -> Integers:
    first, second = np.array(list(combinations(range(classes), 2))).T
    each = np.eye(classes, dtype=int)
    return np.asarray(each[:, first] - each[:, second])


def _pairs(classes: int) -> Integers:
    return np.asarray(2 * np.abs(_ovo(classes)) - 1)


_MATRICES = {
    "onehot": _onehot,
    "binary": _binary,
    "hamming": _hamming,
    "ecoc": _hadamard,
    "pairs": _pairs,
    "ovo": _ovo,
}

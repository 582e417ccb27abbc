"""Each column's share in what the model gets right on rows that it did not train on.

Rows of different classes are paired at random. From one row of a pair to the other, the probability of the
second row's true class should rise, and that rise is shared out among the columns. A column of noise moves
it up as often as down, so its share is near zero even where the network leans on it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from classwright.arrays import Floats
from classwright.diagnosis.attribution import attribute
from classwright.model.ensemble import Ensemble
from classwright.table.examples import Examples
from classwright.table.splits import sample_rows

_WORK = 1_500_000_000  # pairs times weights
_FEWEST_PAIRS, _MOST_PAIRS = 300, 6000


@dataclass(frozen=True)
class Influence:
    column: int  # among the inputs
    name: str
    share: float
    low: float  # of the 95% interval
    high: float


def influence(folds: Sequence[tuple[Ensemble, Examples]], seed: int = 0) -> tuple[Influence, ...]:
    """From one or more ensembles, each with its held-back rows. The largest share comes first."""
    inputs = folds[0][0].inputs
    rows = max(1, sum(len(examples) for _, examples in folds))
    gains, variances = np.zeros((2, len(inputs)))
    for ensemble, examples in folds:
        part = len(examples) / rows
        pairs = part * np.clip(_WORK // ensemble.weights, _FEWEST_PAIRS, _MOST_PAIRS)
        gain, variance = _gains(ensemble, examples, int(pairs) + 1, seed)
        gains += part * gain
        variances += part**2 * variance
    if gains.max(initial=0) <= 0:  # no column helps, so nothing tells those in use apart
        gains[:], variances[:] = 0, 0
        for ensemble, _ in folds:
            gains[list(ensemble.used)], variances[list(ensemble.used)] = 1, np.inf
    margins = 1.96 * np.sqrt(variances)
    shares = (np.array([gains, gains - margins, gains + margins]) / (gains.clip(0).sum() or 1)).clip(0, 1)
    order = np.argsort(-gains, kind="stable").tolist()
    return tuple(Influence(index, inputs[index].name, *shares[:, index].tolist()) for index in order)


def _gains(ensemble: Ensemble, examples: Examples, pairs: int, seed: int) -> tuple[Floats, Floats]:
    """Each column's mean part in the rise over about this many pairs, and the variance of that mean."""
    nothing = np.zeros(len(ensemble.inputs))
    known = np.flatnonzero(examples.labels >= 0)
    rows = known[sample_rows(examples.labels[known], pairs, seed)]
    labels = examples.labels[rows]
    # The sample favours rare classes; these weights give each class its own share back.
    weights = np.bincount(examples.labels[known])[labels] / np.bincount(labels)[labels]
    if examples.weights is not None:
        weights *= examples.weights[rows]
    if len(np.unique(labels[weights > 0])) < 2:
        return nothing, nothing
    ends, starts = np.random.default_rng(seed).choice(np.flatnonzero(weights), (2, 20 * pairs))
    unlike = np.flatnonzero(labels[ends] != labels[starts])[:pairs]
    if not len(unlike):
        return nothing, nothing
    ends, starts = ends[unlike], starts[unlike]
    values = examples.values
    effects = attribute(ensemble, values[rows[ends]], values[rows[starts]], labels[ends], np.float32)
    shares = weights[ends] * weights[starts]
    shares /= shares.sum()
    gains = shares @ effects
    # Pairs that share a row, or a group, move together: each pair pulls on both of its units.
    units = np.unique(rows if examples.groups is None else examples.groups[rows], return_inverse=True)[1]
    members = sparse.csr_array(
        (np.tile(shares, 2), (units[np.r_[ends, starts]], np.tile(np.arange(len(ends)), 2)))
    )
    return gains, np.square(members @ (effects - gains)).sum(axis=0)

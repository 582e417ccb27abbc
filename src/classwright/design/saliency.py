"""How much the loss would rise without a link, a unit or a column, to second order.

The curvature is the Gauss-Newton matrix, sampled: every row is sent back through the network with a random
error whose covariance is the loss's curvature in the outputs. Links are judged on centred inputs, because
the biases take over the mean of whatever is removed.
"""

from dataclasses import dataclass, replace

import numpy as np

from classwright.arrays import Flags, Floats, Integers
from classwright.design.draft import Draft
from classwright.model.network import ACTIVATIONS, Layer

_ROWS = 4000
_MOST_CELLS = 2**22
_SURGEON_LINKS = 300  # the full curvature is inverted up to this size
_DAMPING = 1e-3


@dataclass(frozen=True)
class Curvature:
    """For each layer, over a sample of rows."""

    inputs: list[Floats]  # (rows, inputs), centred
    means: list[Floats]  # (inputs,)
    errors: list[Floats]  # (rows, units): the random error at the units' sums


def curvature(draft: Draft, rng: np.random.Generator) -> Curvature:
    lesson = draft.lesson
    count = int(np.clip(_MOST_CELLS // lesson.width, 500, _ROWS))
    places = np.resize(rng.permutation(len(lesson.x))[:count], count)
    x = lesson.x.take(places)
    levels = draft.levels(x)
    # Outputs that are sure of themselves keep a little curvature, or every link would look free.
    on = 0.998 * lesson.code.activate(draft.logits(x)) + 0.001
    noise = rng.choice([-1.0, 1.0], on.shape) * np.sqrt(lesson.weights[places, None] / count)
    if lesson.code.exclusive:
        error = np.sqrt(on) * noise
        error -= on * error.sum(axis=1, keepdims=True)
    else:
        error = np.sqrt(on * (1 - on)) * noise * np.abs(lesson.code.matrix)[lesson.labels[places]]
    errors, activate = [error.astype(np.float32)], ACTIVATIONS[draft.activation]
    for depth in reversed(range(len(draft.hidden))):
        sums = levels[depth] @ draft.layers[depth].weights + draft.layers[depth].biases
        slope = (activate(sums + 0.01, np) - activate(sums - 0.01, np)) / 0.02
        errors.insert(0, errors[0] @ draft.layers[depth + 1].weights.T * slope)
    means = [level.mean(axis=0) for level in levels]
    return Curvature([level - mean for level, mean in zip(levels, means, strict=True)], means, errors)


def link_saliencies(draft: Draft, at: Curvature) -> list[Floats]:
    """Optimal Brain Damage (LeCun et al., 1990): half the weight's square times its curvature."""
    parts = zip(draft.layers, at.inputs, at.errors, strict=True)
    return [layer.weights**2 * ((x**2).T @ error**2) / 2 for layer, x, error in parts]


def source_saliencies(draft: Draft, at: Curvature, depth: int, groups: Integers | None = None) -> Floats:
    """For all the links that leave one input of a layer, or one group of inputs, with their cross terms."""
    effects = at.inputs[depth] * (at.errors[depth] @ draft.layers[depth].weights.T)
    if groups is not None:
        order = np.argsort(groups, kind="stable")
        effects = np.add.reduceat(effects[:, order], np.unique(groups[order], return_index=True)[1], axis=1)
    return np.asarray((effects**2).sum(axis=0) / 2)


def without(draft: Draft, at: Curvature, cuts: list[Flags]) -> Draft:
    """The draft less the links flagged in each layer."""
    return _moved(draft, at, [layer.weights * ~cut for layer, cut in zip(draft.layers, cuts, strict=True)])


def cut_links(draft: Draft, at: Curvature, count: int) -> Draft:
    """The draft less its `count` least salient links."""
    weights = np.concatenate([layer.weights.ravel() for layer in draft.layers])
    live = np.flatnonzero(weights)
    if len(live) <= _SURGEON_LINKS:
        weights[live] = surgery(weights[live], _hessian(draft, at), count)
    else:
        saliencies = np.concatenate([part.ravel() for part in link_saliencies(draft, at)])
        weights[live[np.argsort(saliencies[live], kind="stable")[:count]]] = 0
    parts = np.split(weights, np.cumsum([layer.weights.size for layer in draft.layers[:-1]]))
    return _moved(
        draft, at, [p.reshape(old.weights.shape) for p, old in zip(parts, draft.layers, strict=True)]
    )


def surgery(weights: Floats, hessian: Floats, count: int) -> Floats:
    """Optimal Brain Surgeon (Hassibi and Stork, 1993): as each weight goes, the others make up for it."""
    weights, inverse, left = weights.astype(float), np.linalg.inv(hessian), np.ones(len(weights), bool)
    for _ in range(count):
        places = np.flatnonzero(left)
        place = places[np.argmin(weights[places] ** 2 / inverse[places, places])]
        line = inverse[place] / inverse[place, place]
        weights -= weights[place] * line
        inverse -= np.outer(inverse[place], line)
        left[place] = False
    return np.asarray(weights * left)


def _hessian(draft: Draft, at: Curvature) -> Floats:
    parts = []
    for layer, x, error in zip(draft.layers, at.inputs, at.errors, strict=True):
        sources, units = np.nonzero(layer.weights)
        parts.append(x[:, sources] * error[:, units])
    slopes = np.hstack(parts).astype(float)
    hessian = slopes.T @ slopes
    return np.asarray(hessian + np.eye(len(hessian)) * (_DAMPING * hessian.diagonal().mean() + 1e-12))


def _moved(draft: Draft, at: Curvature, weights: list[Floats]) -> Draft:
    """New weights, with biases that keep each unit's mean sum."""
    layers = (
        Layer(new, old.biases + mean @ (old.weights - new))
        for old, new, mean in zip(draft.layers, weights, at.means, strict=True)
    )
    return replace(draft, layers=tuple(layers))

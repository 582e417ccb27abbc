"""Sharing out among the columns the change in a class's probability from one row to another.

This is DeepLIFT's rescale rule (Shrikumar et al., 2017): back-propagation in which each unit's slope is that
of the chord between the two rows. It costs a few passes through the networks, however many columns there are.
"""

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.coding.codes import Code, softmax
from classwright.coding.features import Features, Joint, Prepared, Rules, Soft
from classwright.model.ensemble import Ensemble
from classwright.model.network import Layer, Network, forward

_CELLS = 2**17  # the widest intermediate array of one chunk of rows


def attribute(ensemble: Ensemble, values: Floats, starts: Floats, classes: Integers, dtype: type) -> Floats:
    """(rows, inputs): each column's part in p(class | row) - p(class | start).

    `starts` has a row for each row of `values`, or one for all.
    """
    effects = np.zeros(values.shape)
    for network in ensemble.networks:
        layers = [Layer(*(np.asarray(array, dtype) for array in layer)) for layer in network.layers]
        step = max(64, _CELLS // max(max(layer.weights.shape[1], layer.biases.size) for layer in layers))
        for first in range(0, len(values), step):
            rows = slice(first, first + step)
            ends = values[rows], starts if len(starts) == 1 else starts[rows]
            slopes = _feature_slopes(network, layers, ends, classes[rows])
            effects[rows] += _by_column(network.features, slopes, ends)
    return effects


def _feature_slopes(
    network: Network, layers: list[Layer], ends: tuple[Floats, Floats], classes: Integers
) -> Floats:
    """(rows, features): the gain in the class's probability for each unit of change in a feature."""
    (seen, logits), (seen_before, logits_before) = (_run(network, layers, values) for values in ends)
    changes = [now - before for now, before in zip(seen, seen_before, strict=True)]
    slopes = (
        _output_slopes(network, logits, logits_before, classes).astype(logits.dtype) @ layers[-1].weights.mT
    )
    for depth in reversed(range(len(layers) - 1)):
        weights, earlier = layers[depth].weights, changes[: depth + 1]
        width = weights.shape[-1]
        moved = (np.concatenate(earlier, axis=-1) if network.cascade else earlier[-1]) @ weights
        back = (slopes[..., -width:] * _chord(changes[depth + 1], moved, 0.0)) @ weights.mT
        slopes = slopes[..., :-width] + back if network.cascade else back
    return np.asarray(slopes.sum(axis=0))


def _run(network: Network, layers: list[Layer], values: Floats) -> tuple[list[Floats], Floats]:
    """The features and then each hidden layer's outputs; and the logits. All are (members, rows, width)."""
    seen = [network.features(values, layers[0].weights.dtype)[None]]

    def record(hidden: Floats, _depth: int) -> Floats:
        seen.append(hidden)
        return hidden

    return seen, forward(layers, seen[0], network.activation, network.cascade, np, record)


def _output_slopes(network: Network, logits: Floats, logits_before: Floats, classes: Integers) -> Floats:
    """(members, rows, outputs), by way of the class's log-odds against its rivals."""
    own = np.arange(len(network.code.matrix)) == classes[:, None]
    temperatures = network.temperatures[:, None, None]
    odds, rivals = [], []
    for end in (logits, logits_before):
        scores = network.code.scores(end) * temperatures
        others = np.where(own, -np.inf, scores)
        rivals.append(softmax(others))
        against = others.max(axis=-1) - np.log(rivals[-1].max(axis=-1))
        odds.append((scores * own).sum(axis=-1) - against)
    now, before = (0.5 + 0.5 * np.tanh(log_odds / 2) for log_odds in odds)
    steepness = _chord(now - before, odds[0] - odds[1], now * (1 - now))[..., None]
    toward = _toward(network.code, classes, own, (rivals[0] + rivals[1]) / 2)
    return np.asarray(toward * steepness * temperatures * network.shares[:, None, None])


def _toward(code: Code, classes: Integers, own: Floats, rivals: Floats) -> Floats:
    """Each output counts for a class by the weight of the rivals whose code words oppose it there."""
    if code.exclusive:
        return np.asarray(own - rivals)
    words = code.matrix.astype(rivals.dtype)
    word = words[classes]
    return np.asarray((word * (rivals @ np.abs(words)) - np.abs(word) * (rivals @ words)) / 2)


def _chord(rise: Floats, run: Floats, level: Floats | float) -> Floats:
    """rise / run, or `level` where the run is lost in rounding."""
    flat = np.abs(run) < 100 * np.finfo(run.dtype).eps
    return np.where(flat, level, rise / (run + flat))


def _by_column(features: Features, slopes: Floats, ends: tuple[Floats, Floats]) -> Floats:
    rows, inputs = ends[0].shape
    now, before = (features.prepare(values, slopes.dtype) for values in ends)
    effects = np.zeros(inputs * rows)
    parts = np.split(slopes.T, np.cumsum([len(block.columns) for block in features.blocks]))
    for block, part in zip(features.blocks, parts, strict=False):
        if isinstance(block, Joint):  # a mix of columns hands its slope on to the columns that it mixes
            part = block.mix.T @ part
            block = Soft(np.arange(inputs))
        if isinstance(block, Rules):
            gains, columns = _condition_parts(block, now, before) * part[:, None], block.sources.ravel()
        else:
            gains, columns = part * (block.expand(now, np) - block.expand(before, np)), block.columns
        cells = columns.astype(np.int64)[:, None] * rows + np.arange(rows)
        effects += np.bincount(cells.ravel(), gains.ravel(), len(effects))
    return effects.reshape(inputs, rows).T


def _condition_parts(rules: Rules, now: Prepared, before: Prepared) -> Floats:
    """(features, depth, rows): each condition's Shapley value in its rule's change.

    For a product that is its mean slope along the straight way, which a few Gauss points give exactly.
    """
    start = rules.conditions(before, np)[rules.parts]
    moves = rules.conditions(now, np)[rules.parts] - start
    slopes = np.zeros_like(moves)
    points, weights = np.polynomial.legendre.leggauss((rules.parts.shape[1] + 1) // 2)
    for point, weight in zip(points.tolist(), weights.tolist(), strict=True):
        held = start + moves * ((1 + point) / 2)  # zero only where nothing moves
        slopes += held.prod(axis=1, keepdims=True) * (weight / 2) / (held + 1e-30)
    return np.asarray(slopes * moves)

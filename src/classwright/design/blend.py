"""Mixing recipes on their validation rows: each one's temperature and share, and the whole's calibration."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from classwright.arrays import Floats, Integers
from classwright.coding.codes import softmax
from classwright.model.ensemble import FLOOR
from classwright.model.network import Layer, Network
from classwright.training.calibration import row_losses, temperature

_LEAN = 0.1


@dataclass(frozen=True)
class Blend:
    temperatures: Floats  # (recipes,)
    shares: Floats  # (recipes,), summing to 1
    losses: Floats  # (recipes, rows)
    sharpness: float
    probabilities: Floats  # (rows, classes)


def blend(
    scores: Sequence[Floats], labels: Integers, weights: Floats, least: float = 0.0, pull: float = 2.0
) -> Blend:
    """`scores` holds each recipe's (rows, classes). A recipe whose share falls below `least` gets none.

    `pull` draws the shares toward equal ones, as if each recipe alone had explained that many more rows.
    """
    temperatures = np.array([temperature(part, labels, weights) for part in scores])
    tempered = [part * np.float32(factor) for part, factor in zip(scores, temperatures, strict=True)]
    losses = np.array([row_losses(part, labels) for part in tempered], float)
    shares, kept = np.zeros(len(scores)), np.arange(len(scores))
    while not shares.any():
        found = _shares(losses[kept], weights / weights.mean(), pull)
        if found.min() < least:
            kept = np.delete(kept, found.argmin())
        else:
            shares[kept] = found
    mean = np.log(
        sum((share * softmax(part) for share, part in zip(shares, tempered, strict=True)), np.array(FLOOR))
    )
    sharpness = temperature(mean, labels, weights) if np.count_nonzero(shares) > 1 else 1.0
    return Blend(temperatures, shares, losses, sharpness, softmax(mean * sharpness))


def _shares(losses: Floats, weights: Floats, pull: float) -> Floats:
    """The mixture's likeliest weights, leaning a little to the recipes that are good alone.

    One member scored each row, so mixing in any other evens out its noise. In the model, the recipe's own
    other members do that.
    """
    likelihoods, alone = np.exp(-losses) + FLOOR, _LEAN * (losses - losses.mean(axis=0)) @ weights

    def cost(logits: Floats) -> tuple[float, Floats]:
        shares = softmax(logits)
        mixed = shares @ likelihoods
        slopes = shares * (alone - likelihoods @ (weights / mixed)) - pull
        value = shares @ alone - weights @ np.log(mixed) - pull * np.log(shares).sum()
        return value, slopes - shares * slopes.sum()

    start, bounds = np.zeros(len(losses)), [(-20, 20)] * len(losses)
    return np.asarray(softmax(minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds).x))


def stacked(members: Sequence[tuple[object, Network]]) -> tuple[Network, ...]:
    """Members of one shape whose keys say that they have the same features, joined; largest share first."""
    alike = defaultdict(list)
    for key, network in members:
        alike[key, network.hidden, network.activation, network.code.name].append(network)
    stacks = [
        replace(
            networks[0],
            layers=tuple(
                Layer(*map(np.concatenate, zip(*depth, strict=True)))
                for depth in zip(*(network.layers for network in networks), strict=True)
            ),
            temperatures=np.concatenate([network.temperatures for network in networks]),
            shares=np.concatenate([network.shares for network in networks]),
        )
        for networks in alike.values()
    ]
    return tuple(sorted(stacks, key=lambda network: -network.shares.sum()))

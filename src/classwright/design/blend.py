"""Mixing recipes on their validation rows: each one's temperature and share, and the whole's calibration."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.coding.codes import softmax
from classwright.model.ensemble import FLOOR
from classwright.model.network import Layer, Network
from classwright.training.calibration import row_losses, temperature


@dataclass(frozen=True)
class Blend:
    temperatures: Floats  # (recipes,)
    shares: Floats  # (recipes,), summing to 1
    losses: Floats  # (recipes, rows)
    sharpness: float
    probabilities: Floats  # (rows, classes)


def blend(scores: Sequence[Floats], labels: Integers, weights: Floats, least: float = 0.0) -> Blend:
    """`scores` holds each recipe's (rows, classes). A recipe whose share falls below `least` gets none."""
    temperatures = np.array([temperature(part, labels, weights) for part in scores])
    tempered = [part * np.float32(factor) for part, factor in zip(scores, temperatures, strict=True)]
    losses = np.array([row_losses(part, labels) for part in tempered], float)
    shares = _shares(np.exp(-losses) + FLOOR, weights / weights.mean())
    shares[shares < min(least, shares.max())] = 0
    shares /= shares.sum()
    mean = np.log(
        sum((share * softmax(part) for share, part in zip(shares, tempered, strict=True)), np.array(FLOOR))
    )
    sharpness = temperature(mean, labels, weights) if np.count_nonzero(shares) > 1 else 1.0
    return Blend(temperatures, shares, losses, sharpness, softmax(mean * sharpness))


def _shares(likelihoods: Floats, weights: Floats) -> Floats:
    """The mixture's weights by expectation-maximisation, with a slight pull toward equal ones."""
    shares = np.ones(len(likelihoods))
    for _ in range(100):
        shares = shares * (likelihoods @ (weights / (shares @ likelihoods))) + 0.7
        shares /= shares.sum()
    return shares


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

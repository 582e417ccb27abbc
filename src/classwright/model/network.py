"""The network, written once on the array API: JAX differentiates it, NumPy runs it and ndonnx traces it."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from classwright.arrays import Array, Floats, Namespace
from classwright.coding.codes import Code, softmax
from classwright.coding.features import Features


def _silu(x: Array, xp: Namespace) -> Array:
    half = x * 0.5
    return half + half * xp.tanh(half)


# Through tanh, which cannot overflow.
ACTIVATIONS: dict[str, Callable[[Array, Namespace], Array]] = {
    "sigmoid": lambda x, xp: 0.5 + 0.5 * xp.tanh(x * 0.5),
    "tanh": lambda x, xp: xp.tanh(x),
    "relu": lambda x, xp: xp.maximum(x, 0.0),
    "silu": _silu,
}


class Layer(NamedTuple):
    weights: Floats  # (inputs, units), or with members in front
    biases: Floats  # (units,), or (members, 1, units)


def forward(
    layers: Sequence[Layer],
    x: Array,
    activation: str,
    cascade: bool = False,
    xp: Namespace = np,
    between: Callable[[Array, int], Array] = lambda hidden, _: hidden,
    product: Callable[[Array, Array], Array] = operator.matmul,
) -> Array:
    """Features to logits. In a cascade each layer sees the features and all earlier units.

    `between` is given each hidden layer's outputs and its depth; training drops units there.
    """
    for depth, (weights, biases) in enumerate(layers[:-1]):
        hidden = between(ACTIVATIONS[activation](product(x, weights) + biases, xp), depth)
        x = xp.concat([x, hidden], axis=-1) if cascade else hidden
    return product(x, layers[-1].weights) + layers[-1].biases


@dataclass(frozen=True)
class Network:
    """Members of one shape on the same features, stacked so that one product serves them all."""

    features: Features
    layers: tuple[Layer, ...]
    activation: str
    code: Code
    temperatures: Floats  # (members,): the factor on each one's class scores
    shares: Floats  # (members,): each one's weight in the ensemble's mean
    cascade: bool = False  # then there is one member

    @property
    def hidden(self) -> tuple[int, ...]:
        return tuple(layer.weights.shape[-1] for layer in self.layers[:-1])

    @property
    def weights(self) -> int:
        """Live weights and biases; a pruned link is a zero."""
        return sum(int(np.count_nonzero(layer.weights)) + layer.biases.size for layer in self.layers)

    def logits(self, x: Array, xp: Namespace = np) -> Array:
        """(rows, features) to (members, rows, outputs)"""
        layers = [Layer(*(xp.asarray(array, dtype=x.dtype) for array in layer)) for layer in self.layers]
        return forward(layers, x[None, ...], self.activation, self.cascade, xp, product=xp.matmul)

    def vote(self, x: Array, xp: Namespace = np) -> Array:
        """(rows, features) to this stack's part of the mean class probabilities, (rows, classes)."""
        scores = self.code.scores(self.logits(x, xp), xp)
        each = softmax(scores * xp.asarray(self.temperatures[:, None, None], dtype=x.dtype), xp)
        return xp.sum(each * xp.asarray(self.shares[:, None, None], dtype=x.dtype), axis=0)


def stack(members: Sequence[Sequence[Layer]]) -> tuple[Layer, ...]:
    """The layers of single members of one shape, as a `Network` holds them."""
    return tuple(
        Layer(
            np.array([layer.weights for layer in depth], np.float32),
            np.array([layer.biases[None] for layer in depth], np.float32),
        )
        for depth in zip(*members, strict=True)
    )

"""The classification loss, with the noise and the penalties that keep a network from memorising."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp

from classwright.arrays import Array
from classwright.model.network import Layer, forward


class Weights(NamedTuple):
    layers: tuple[Layer, ...]
    gates: Array | None = None  # one for each column, scaling all its features


class Restraints(NamedTuple):
    seed: Array  # uint32
    columns: Array  # (features,): each feature's gate
    dropout: Array  # the share of hidden units dropped
    blanking: Array  # the share of columns dropped
    noise: Array  # (features,): standard deviation added to each
    sparsity: Array  # L1 penalty on the gates
    ridge: Array  # L2 penalty on the weights


def gated(weights: Weights, columns: Array) -> tuple[Layer, ...]:
    if weights.gates is None:
        return weights.layers
    first, *rest = weights.layers
    return (Layer(first.weights * weights.gates[columns][:, None], first.biases), *rest)


def cross_entropy(logits: Array, targets: Array, exclusive: bool) -> Array:
    """The mean over rows. Targets are as `Code.targets` gives them, times each row's weight."""
    if exclusive:
        return -jnp.sum(targets * jax.nn.log_softmax(logits)) / len(logits)
    on, off = jnp.split(targets, 2, axis=1)
    return jnp.sum((on + off) * jax.nn.softplus(logits) - on * logits) / len(logits)


@jax.custom_vjp
def _product(x: Array, weights: Array) -> Array:
    return x @ weights


def _product_gradients(operands: tuple[Array, Array], slope: Array) -> tuple[Array, Array]:
    """XLA's fast CPU kernel takes no transposed left operand, so the smaller one is transposed beforehand."""
    x, weights = operands
    apart: Callable[[Array], Array] = jax.lax.optimization_barrier
    wide = x.shape[1] > 2 * slope.shape[1]
    return slope @ weights.T, apart(apart(slope.T) @ x).T if wide else apart(x.T) @ slope


_product.defvjp(lambda x, weights: (x @ weights, (x, weights)), _product_gradients)


def _uniform(rows: int, cells: Array, seed: Array) -> Array:
    """(rows, cells) in [0, 1), alike where cells are: an integer hash, far cheaper than JAX's generator."""
    starts = jnp.arange(rows, dtype=jnp.uint32)[:, None] * jnp.uint32(len(cells))
    bits = (starts + cells.astype(jnp.uint32)[None] + seed) * jnp.uint32(0x9E3779B1)
    bits = (bits ^ (bits >> 15)) * jnp.uint32(0x85EBCA6B)
    bits = (bits ^ (bits >> 13)) * jnp.uint32(0xC2B2AE35)
    return (bits >> 8).astype(jnp.int32).astype(jnp.float32) * 2.0**-24


def _drop(x: Array, cells: Array, share: Array, seed: Array) -> Array:
    return x * jnp.where(_uniform(len(x), cells, seed) >= share, 1 / (1 - share), 0)


@dataclass(frozen=True)
class Classification:
    activation: str
    exclusive: bool
    cascade: bool = False
    noisy: bool = True  # False compiles no dropout, blanking or noise
    ridged: bool = False

    def __call__(self, weights: Weights, limits: Restraints, x: Array, targets: Array, step: Array) -> Array:
        def seed(use: int) -> Array:
            return limits.seed + step.astype(jnp.uint32) * jnp.uint32(0x632BE5AB) + jnp.uint32(use << 26)

        def between(hidden: Array, depth: int) -> Array:
            units = jnp.arange(hidden.shape[1])
            return _drop(hidden, units, limits.dropout, seed(2 + depth % 60)) if self.noisy else hidden

        if self.noisy:
            shake = (_uniform(len(x), jnp.arange(x.shape[1]), seed(0)) - 0.5) * (limits.noise[None] * 12**0.5)
            x = _drop(x, limits.columns, limits.blanking, seed(1)) + shake
        layers = [Layer(layer.weights, layer.biases[None]) for layer in gated(weights, limits.columns)]
        logits = forward(layers, x, self.activation, self.cascade, jnp, between, _product)
        loss = cross_entropy(logits, targets, self.exclusive)
        if weights.gates is not None:
            loss += limits.sparsity * jnp.sum(jnp.abs(weights.gates))
        if self.ridged:
            loss += limits.ridge / 2 * sum(jnp.sum(layer.weights**2) for layer in weights.layers)
        return loss

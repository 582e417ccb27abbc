"""The classification loss, with the noise and the penalties that keep a network from memorising."""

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
    dropout: Array
    noise: Array  # (features,): standard deviation added to each
    sparsity: Array  # L1 penalty on the gates
    ridge: Array  # L2 penalty on the weights
    mixup: Array
    lasso: Array
    blank: Array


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


def _uniform(shape: tuple[int, ...], seed: Array, columns: Array = None) -> Array:
    """Numbers in [0, 1) from an integer hash: far cheaper than JAX's generator, and good enough for noise."""
    rows = jax.lax.broadcasted_iota(jnp.uint32, shape, 0) * jnp.uint32(shape[1])
    c = (
        jax.lax.broadcasted_iota(jnp.uint32, shape, 1)
        if columns is None
        else columns.astype(jnp.uint32)[None]
    )
    bits = (rows + c + seed) * jnp.uint32(0x9E3779B1)
    bits = (bits ^ (bits >> 15)) * jnp.uint32(0x85EBCA6B)
    bits = (bits ^ (bits >> 13)) * jnp.uint32(0xC2B2AE35)
    return (bits >> 8).astype(jnp.int32).astype(jnp.float32) * 2.0**-24


@dataclass(frozen=True)
class Classification:
    activation: str
    exclusive: bool
    cascade: bool = False
    noisy: bool = True  # False compiles no dropout and no input noise
    ridged: bool = False

    def __call__(self, weights: Weights, limits: Restraints, x: Array, targets: Array, step: Array) -> Array:
        seed = limits.seed + step.astype(jnp.uint32) * jnp.uint32(0x632BE5AB)

        def drop(hidden: Array, depth: int) -> Array:
            if not self.noisy:
                return hidden
            kept = _uniform(hidden.shape, seed + jnp.uint32((depth + 1) << 24)) >= limits.dropout
            return hidden * jnp.where(kept, 1 / (1 - limits.dropout), 0)

        if self.noisy:
            lam = _uniform((len(x), 1), seed + 77777) ** 2 * limits.mixup
            x = x + lam * (x[::-1] - x)
            targets = targets + lam * (targets[::-1] - targets)
            x = x * jnp.where(
                _uniform(x.shape, seed + 5555555, limits.columns) >= limits.blank, 1 / (1 - limits.blank), 0
            )
            x = x + (_uniform(x.shape, seed) - 0.5) * (limits.noise[None] * 12**0.5)
        layers = gated(weights, limits.columns)
        logits = forward([Layer(w, b[None]) for w, b in layers], x, self.activation, self.cascade, jnp, drop)
        loss = cross_entropy(logits, targets, self.exclusive)
        if weights.gates is not None:
            loss += limits.sparsity * jnp.sum(jnp.abs(weights.gates))
            loss += limits.lasso * jnp.sum(jnp.abs(weights.layers[0].weights))
        if self.ridged:
            loss += limits.ridge / 2 * sum(jnp.sum(layer.weights**2) for layer in weights.layers)
        return loss

"""The one training loop: Python drives compiled chunks of steps.

Batches are gathered outside the compiled program, and rates, decays and masks are its arguments, so one
program serves every fold, recipe and table of the same layer sizes.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np

from classwright.arrays import Array, Floats
from classwright.training.optimizers import FULL_BATCH, optimizer, scaled

Tree = Any  # nested tuples of arrays
_COMPILING = threading.Lock()
OPTIONS: dict[str, Any] = {}


class Objective(Protocol):
    """A loss to minimise. It must be hashable, and equal objectives share a compiled program."""

    def __call__(self, weights: Tree, constants: Tree, x: Array, targets: Array, step: Array) -> Array: ...


class Batches(Protocol):
    def __call__(self, steps: int) -> tuple[Floats, Floats, int]:
        """Inputs and targets, (slots, batch, ...), and how many of the steps asked for they serve."""


class _State(NamedTuple):
    weights: Tree
    average: Tree
    optimizer: Tree


@dataclass
class Descent:
    """Weights on their way down an objective.

    `rates` and `decays` are trees like the weights, of scalars or of arrays: a zero rate freezes a weight.
    """

    objective: Objective
    algorithm: str
    weights: Tree
    constants: Tree
    rates: Tree
    decays: Tree
    memory: float = 0.0  # of the running average of the weights; 0 keeps none

    def __post_init__(self) -> None:
        start = jax.tree.map(lambda leaf: np.asarray(leaf, np.float32), self.weights)
        self._fixed = jax.device_put(jax.tree.map(_single, (self.constants, self.rates, self.decays)))
        with _COMPILING:
            self._program = _program(self.objective, self.algorithm)
        self._state: Tree = _State(start, start, _initial(self.algorithm, start))
        self.steps = 0

    def advance(self, batches: Batches, steps: int, schedule: Callable[[Floats], Floats]) -> None:
        """Take one chunk of at most `steps` steps. `schedule` maps step numbers to shares of the rates."""
        x, targets, count = batches(steps)
        numbers = self.steps + np.arange(max(len(x), 64))
        count = min(count, len(numbers))
        pace = np.stack([schedule(numbers), np.minimum(self.memory, numbers / (numbers + 4))], axis=1)
        arguments = (
            self._state,
            self._fixed,
            x,
            targets,
            pace.astype(np.float32),
            np.int32([self.steps, count]),
        )
        if self.steps == 0:
            with _COMPILING:  # else each thread would compile its own copy
                self._program = _compiled(self._program, *_signature(arguments))
        self._state = jax.block_until_ready(self._program(*arguments))
        self.steps += count

    def result(self) -> Tree:
        """The running average of the weights, in NumPy."""
        return jax.tree.map(np.array, self._state.average)


def _single(leaf: Any) -> Any:
    array = np.asarray(leaf)
    return array.astype(np.float32) if array.dtype.kind in "fb" else array


def _signature(tree: Tree) -> tuple[Any, tuple[Any, ...]]:
    leaves, structure = jax.tree.flatten(tree)
    return structure, tuple(jax.ShapeDtypeStruct(leaf.shape, leaf.dtype) for leaf in leaves)


@cache
def _compiled(program: Any, structure: Any, leaves: tuple[Any, ...]) -> Any:
    return program.lower(*jax.tree.unflatten(structure, leaves)).compile(OPTIONS)


def _initial(algorithm: str, weights: Tree) -> Tree:
    if algorithm in FULL_BATCH:
        return jax.tree.map(np.asarray, jax.jit(optimizer(algorithm).init)(weights))
    # These start from zeros, which need no compiled program.
    return jax.tree.map(
        lambda leaf: np.zeros(leaf.shape, leaf.dtype), _shapes(algorithm, *_signature(weights))
    )


@cache
def _shapes(algorithm: str, structure: Any, leaves: tuple[Any, ...]) -> Tree:
    return jax.eval_shape(optimizer(algorithm).init, jax.tree.unflatten(structure, leaves))


@cache
def _program(objective: Objective, algorithm: str) -> Any:
    direction = optimizer(algorithm)

    def chunk(state: _State, fixed: Tree, x: Array, targets: Array, pace: Array, span: Array) -> _State:
        constants, rates, decays = fixed

        def step(index: Array, state: _State) -> _State:
            def at(array: Array) -> Array:
                slot = 0 if len(array) == 1 else index
                return jax.lax.dynamic_index_in_dim(array, slot, keepdims=False, allow_negative_indices=False)

            def loss(weights: Tree) -> Array:
                return objective(weights, constants, at(x), at(targets), span[0] + index)

            value, gradient = jax.value_and_grad(loss)(state.weights)
            if algorithm == "lbfgs":  # its line search must not count on frozen weights moving
                gradient = scaled(gradient, jax.tree.map(jnp.sign, rates))
            updates, memory = direction.update(
                gradient, state.optimizer, state.weights, value=value, grad=gradient, value_fn=loss
            )
            share, keep = at(pace)
            weights = jax.tree.map(
                lambda old, update, rate, decay: old - share * (rate * update + decay * old),
                *(state.weights, updates, rates, decays),
            )
            average = jax.tree.map(lambda mean, new: new + keep * (mean - new), state.average, weights)
            return _State(weights, average, memory)

        final: _State = jax.lax.fori_loop(0, span[1], step, state)
        return final

    return jax.jit(chunk)

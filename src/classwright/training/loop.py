"""The one training loop: Python drives compiled chunks of steps.

Batches are gathered outside the compiled program, and rates, decays and masks are its arguments, so one
program serves every fold, recipe and table of the same layer sizes. The optimizer sees all weights as one
vector, which halves the number of kernels to compile.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from operator import itemgetter
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np

from classwright.arrays import Array, Floats
from classwright.training.optimizers import FULL_BATCH, optimizer

Tree = Any  # nested tuples of arrays
# The lighter optimisation compiles a fifth sooner and runs as fast. The other options keep one member from
# spreading over the cores that the other members need.
_CPU_OPTIONS: dict[str, Any] = {
    "xla_backend_optimization_level": 1,
    "xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED",
    "xla_cpu_multi_thread_eigen": False,
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
}
_compiling: dict[object, threading.Lock] = defaultdict(threading.Lock)


class Objective(Protocol):
    """A loss to minimise. It must be hashable, and equal objectives share a compiled program."""

    def __call__(self, weights: Tree, constants: Tree, x: Array, targets: Array, step: Array, /) -> Array: ...

    def __hash__(self) -> int: ...


class Batches(Protocol):
    def __call__(self, steps: int) -> tuple[Floats, Floats, int]:
        """Inputs and targets, (slots, batch, ...), and how many of the steps asked for they serve."""


class _State(NamedTuple):
    weights: Array
    average: Array
    optimizer: Tree


class _Arguments(NamedTuple):
    state: _State
    fixed: Tree  # the objective's constants, the rates and the decays
    x: Array
    targets: Array
    pace: Array  # for each step: the share of the rates, and the running average's memory
    span: Array  # the number of the first step, and how many to take


@dataclass(frozen=True)
class _Shapes:
    """The form of a tree of arrays."""

    structure: Any
    leaves: tuple[Any, ...]

    @classmethod
    def of(cls, tree: Tree) -> "_Shapes":
        leaves, structure = jax.tree.flatten(tree)
        return cls(structure, tuple(jax.ShapeDtypeStruct(leaf.shape, leaf.dtype) for leaf in leaves))

    def join(self, tree: Tree, xp: Any = np) -> Array:
        pairs = zip(jax.tree.leaves(tree), self.leaves, strict=True)
        return xp.concatenate(
            [xp.broadcast_to(leaf, like.shape).ravel() for leaf, like in pairs], dtype=xp.float32
        )

    def split(self, vector: Array) -> Tree:
        ends = accumulate(like.size for like in self.leaves)
        parts = [
            vector[end - like.size : end].reshape(like.shape)
            for end, like in zip(ends, self.leaves, strict=True)
        ]
        return jax.tree.unflatten(self.structure, parts)


class Program(NamedTuple):
    """All that a compiled program depends on."""

    objective: Objective
    algorithm: str
    weights: _Shapes
    arguments: _Shapes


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
        self._shapes = _Shapes.of(jax.tree.map(_single, self.weights))
        start, rates, decays = map(self._shapes.join, (self.weights, self.rates, self.decays))
        self._fixed = jax.device_put((jax.tree.map(_single, self.constants), rates, decays))
        self.state = _State(start, start, _initial(self.algorithm, len(start)))
        self.steps = 0

    def chunk(self, batches: Batches, steps: int, schedule: Callable[[Floats], Floats]) -> "Chunk":
        """At most `steps` more steps, for `take`. `schedule` maps step numbers to shares of the rates."""
        x, targets, count = batches(steps)
        numbers = self.steps + np.arange(max(len(x), 64))
        pace = np.stack([schedule(numbers), np.minimum(self.memory, numbers / (numbers + 4))], axis=1)
        span = np.array([self.steps, min(count, len(numbers))], np.int32)
        arguments = _Arguments(self.state, self._fixed, x, targets, pace.astype(np.float32), span)
        if self.steps == 0:
            self.program = Program(self.objective, self.algorithm, self._shapes, _Shapes.of(arguments))
        return Chunk(self, arguments)

    def result(self) -> Tree:
        """The running average of the weights, in NumPy."""
        return self._shapes.split(np.array(self.state.average))


class Chunk(NamedTuple):
    descent: Descent
    arguments: _Arguments


def take(chunks: Sequence[Chunk], lanes: int = 1) -> None:
    """Take the steps of descents that share a program, in one call that has room for `lanes` of them."""
    first = chunks[0]
    with _compiling[first.descent.program, lanes]:  # else each thread would compile its own copy
        compiled = _compiled(first.descent.program, lanes)
    idle = [first.arguments._replace(span=np.zeros(2, np.int32))] * (lanes - len(chunks))
    states = jax.block_until_ready(compiled(*(chunk.arguments for chunk in chunks), *idle))
    for (descent, arguments), state in zip(chunks, states, strict=False):
        descent.state = state
        descent.steps += int(arguments.span[1])


def _single(leaf: Any) -> Any:
    array = np.asarray(leaf)
    return array.astype(np.float32) if array.dtype.kind in "fb" else array


def _initial(algorithm: str, size: int) -> Tree:
    start, weights = optimizer(algorithm).init, np.zeros(size, np.float32)
    if algorithm in FULL_BATCH:
        return jax.tree.map(np.asarray, jax.jit(start)(weights))
    # The others start from zeros, which need no compiled program.
    return jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), jax.eval_shape(start, weights))


@lru_cache(maxsize=256)
def _compiled(program: Program, lanes: int) -> Any:
    objective, algorithm, shapes, arguments = program
    direction = optimizer(algorithm)

    def chunk(state: _State, fixed: Tree, x: Array, targets: Array, pace: Array, span: Array) -> _State:
        constants, rates, decays = fixed

        def step(index: Array, state: _State) -> _State:
            def at(array: Array) -> Array:
                slot = 0 if len(array) == 1 else index
                return jax.lax.dynamic_index_in_dim(array, slot, keepdims=False, allow_negative_indices=False)

            def loss(weights: Tree) -> Array:
                return objective(weights, constants, at(x), at(targets), span[0] + index)

            value, slopes = jax.value_and_grad(loss)(shapes.split(state.weights))
            gradient = jax.lax.optimization_barrier(shapes.join(jax.lax.optimization_barrier(slopes), jnp))
            if algorithm == "lbfgs":  # its line search must not count on frozen weights moving
                gradient *= jnp.sign(rates)
            update, memory = direction.update(
                gradient,
                state.optimizer,
                state.weights,
                value=value,
                grad=gradient,
                value_fn=lambda weights: loss(shapes.split(weights)),
            )
            share, keep = at(pace)
            weights = state.weights - share * (rates * update + decays * state.weights)
            return _State(weights, weights + keep * (state.average - weights), memory)

        final: _State = jax.lax.fori_loop(0, span[1], step, state)
        return final

    def chunks(*members: _Arguments) -> list[_State]:
        if lanes == 1:
            return [chunk(*members[0])]
        states = jax.vmap(chunk)(*jax.tree.map(lambda *leaves: jnp.stack(leaves), *members))
        return [jax.tree.map(itemgetter(lane), states) for lane in range(lanes)]

    lowered = jax.jit(chunks).lower(*[jax.tree.unflatten(arguments.structure, arguments.leaves)] * lanes)
    return lowered.compile(_CPU_OPTIONS if jax.default_backend() == "cpu" else None)

"""An ensemble rearranged for one row at a time, where each NumPy call costs more than its arithmetic.

All the networks' features are made in one go, and members of one shape share each product. The blocks and the
forward pass are the ordinary ones.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import msgspec
import numpy as np

from classwright.arrays import Array, Floats, Integers, Namespace
from classwright.coding.features import Features, Joint, Prepared, Rules
from classwright.model.ensemble import Ensemble
from classwright.model.network import Layer, Network
from classwright.model.tape import Tape

MOST_MERGED_INPUTS = 1000  # over all networks; the mixes of whitened columns grow with its square

Item = TypeVar("Item")


def one_row(ensemble: Ensemble) -> Callable[[Floats], Floats]:
    """`ensemble.probabilities` for values of shape (1, inputs)."""
    if 1 < len(ensemble.networks) <= MOST_MERGED_INPUTS / max(1, len(ensemble.inputs)):
        by_code = _grouped(ensemble.networks, lambda network: network.code.name)
        ensemble = replace(ensemble, networks=tuple(map(_merged, by_code)))
    return Tape(ensemble.trace, np.full((1, len(ensemble.inputs)), np.nan))


@dataclass(frozen=True)
class _SideBySide(Features):
    """Each network has its own copy of the inputs, because it has its own centres and spreads."""

    copies: Integers

    def prepare(self, values: Array, dtype: object, xp: Namespace = np) -> Prepared:
        return super().prepare(xp.take(values, self.copies, axis=1), dtype, xp)


@dataclass(frozen=True)
class _Merged(Network):
    """Each stack comes with the places, (members, 1, features), of its members' features among them all."""

    stacks: tuple[tuple[Integers, Network], ...] = ()

    def logits(self, x: Array, xp: Namespace = np) -> Array:
        parts = [stack.logits(xp.take(x, places), xp) for places, stack in self.stacks]
        return (xp.concat(parts, axis=1) if len(parts) > 1 else parts[0])[0]


def _merged(networks: Sequence[Network]) -> Network:
    shapes = _grouped(networks, lambda net: id(net) if net.cascade else (net.hidden, net.activation))
    networks = [network for shape in shapes for network in shape]
    features, places = _side_by_side([network.features for network in networks])
    pending = iter(places)
    return _Merged(
        features=features,
        layers=(),
        activation="",
        code=networks[0].code,
        temperatures=np.concatenate([network.temperatures for network in networks]),
        shares=np.concatenate([network.shares for network in networks]),
        stacks=tuple(_stacked(shape, [next(pending) for _ in shape]) for shape in shapes),
    )


def _stacked(networks: Sequence[Network], places: Sequence[Integers]) -> tuple[Integers, Network]:
    layers = tuple(
        Layer(_joined([layer.weights for layer in depth]), _joined([layer.biases for layer in depth]))
        for depth in zip(*(network.layers for network in networks), strict=True)
    )
    each = [np.tile(own, (len(net.shares), 1, 1)) for net, own in zip(networks, places, strict=True)]
    return _joined(each), replace(networks[0], layers=layers)


def _side_by_side(features: Sequence[Features]) -> tuple[Features, list[Integers]]:
    """One block of each kind, and where each network finds its own features among the result."""
    inputs = len(features[0].centre)
    blocks = [_shifted(block, i * inputs) for i, own in enumerate(features) for block in own.blocks]
    kinds = _grouped(range(len(blocks)), lambda index: type(blocks[index]).__name__)
    merged = tuple(_one_block([blocks[index] for index in kind]) for kind in kinds)
    rank = {index: number for number, kind in enumerate(kinds) for index in kind}
    ranks = np.repeat([rank[index] for index in range(len(blocks))], [len(block.columns) for block in blocks])
    places = np.argsort(np.argsort(ranks, kind="stable"))
    whole = _SideBySide(
        centre=np.concatenate([own.centre for own in features]),
        spread=np.concatenate([own.spread for own in features]),
        blocks=merged,
        copies=np.tile(np.arange(inputs), len(features)),
    )
    return whole, np.split(places, np.cumsum([len(own.columns) for own in features])[:-1])


def _one_block(blocks: Sequence[Any]) -> Any:
    """Blocks of one kind, end to end."""
    if not isinstance(blocks[0], Rules):
        return type(blocks[0])(*map(_joined, zip(*map(msgspec.structs.astuple, blocks), strict=True)))
    # The tests are joined kind by kind, which moves each block's conditions to new places.
    sizes = np.array([[len(test.columns) for test in block.tests * 2] for block in blocks])
    starts = (1 + np.cumsum(sizes.T) - sizes.T.ravel()).reshape(sizes.T.shape).T
    moved = [
        np.concatenate([[0], *map(np.arange, start, start + size)])[block.parts]
        for block, start, size in zip(blocks, starts, sizes, strict=True)
    ]
    tests = tuple(map(_one_block, zip(*(block.tests for block in blocks), strict=True)))
    return Rules(_joined([block.columns for block in blocks]), _joined(moved), tests)


def _shifted(block: Any, by: int) -> Any:
    if isinstance(block, Rules):
        block = msgspec.structs.replace(block, tests=tuple(_shifted(test, by) for test in block.tests))
    if isinstance(block, Joint):
        block = msgspec.structs.replace(block, mix=np.pad(block.mix, [(0, 0), (by, 0)]))
    return msgspec.structs.replace(block, columns=block.columns + by)


def _joined(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """End to end on the first axis, and filled up with zeros on the others."""
    most = np.max([array.shape for array in arrays], axis=0)
    return np.concatenate(
        [np.pad(array, [(0, 0), *((0, gap) for gap in (most - array.shape)[1:])]) for array in arrays]
    )


def _grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())

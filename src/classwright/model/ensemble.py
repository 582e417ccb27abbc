"""The fitted networks together: from a table's values to calibrated class probabilities."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from classwright.arrays import Array, Floats, Integers, Namespace
from classwright.model.network import Network
from classwright.table.examples import Input

FLOOR = 1e-12  # no class is ever impossible
_CELLS = 2**19  # the widest intermediate array of one chunk of rows


@dataclass(frozen=True)
class Ensemble:
    """One or more networks whose class probabilities are averaged, then calibrated.

    The first network has the largest share, and stands for the whole in `hidden`, `coding` and the like.
    """

    inputs: tuple[Input, ...]
    networks: tuple[Network, ...]
    scaling: str
    sharpness: float = 1.0  # the power to which the mean probabilities are raised

    @cached_property
    def used(self) -> tuple[int, ...]:
        """The inputs that matter. The other columns of `values` may hold NaN."""
        return tuple(np.unique(np.concatenate([net.features.reads() for net in self.networks])).tolist())

    @property
    def members(self) -> int:
        return sum(len(network.shares) for network in self.networks)

    @property
    def weights(self) -> int:
        return sum(network.weights for network in self.networks)

    @property
    def hidden(self) -> tuple[int, ...]:
        return self.networks[0].hidden

    @property
    def activation(self) -> str:
        return self.networks[0].activation

    @property
    def coding(self) -> str:
        return self.networks[0].code.name

    @property
    def outputs(self) -> int:
        return self.networks[0].code.outputs

    def trace(self, values: Array, xp: Namespace, dtype: object = None) -> Array:
        """(rows, inputs) float64 to (rows, classes) float64, with the layers in `dtype` (float32)."""
        dtype = xp.float32 if dtype is None else dtype
        first, *rest = (net.vote(net.features(values, dtype, xp), xp) for net in self.networks)
        odds = (xp.astype(sum(rest, first), xp.float64) + FLOOR) ** self.sharpness
        return odds / xp.sum(odds, axis=1, keepdims=True)

    def probabilities(self, values: Floats, dtype: type = np.float32) -> Floats:
        return self._in_chunks(lambda chunk: self.trace(chunk, np, dtype), values)

    def raw_outputs(self, values: Floats) -> Floats:
        """(rows, outputs) before decoding and calibration: the mean of the members with the first code."""
        code = self.networks[0].code
        networks = [network for network in self.networks if network.code.name == code.name]
        shares = np.concatenate([network.shares for network in networks]) + 1e-12

        def outputs(chunk: Floats) -> Floats:
            logits = np.concatenate([network.logits(network.features(chunk)) for network in networks])
            return np.asarray(np.average(code.activate(logits), axis=0, weights=shares))

        return self._in_chunks(outputs, values)

    def hard_decisions(self, values: Floats) -> Integers:
        return self.networks[0].code.decide(self.raw_outputs(values))

    @cached_property
    def _chunk(self) -> int:
        widest = max(
            max(len(self.inputs), layer.weights.shape[1], layer.biases.size)
            for network in self.networks
            for layer in network.layers
        )
        return max(64, _CELLS // widest)

    def _in_chunks(self, function: Callable[[Floats], Floats], values: Floats) -> Floats:
        if len(values) <= self._chunk:
            return function(values)
        starts = range(0, len(values), self._chunk)
        return np.concatenate([function(values[start : start + self._chunk]) for start in starts])

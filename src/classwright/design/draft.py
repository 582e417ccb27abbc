"""A single network between two rounds of growing or pruning."""

from dataclasses import dataclass, replace

import numpy as np

from classwright.arrays import Flags, Floats
from classwright.model.network import Layer, Network, forward
from classwright.training.batches import rounded
from classwright.training.member import Layers, Lesson
from classwright.training.recipe import Recipe

FAINT = 1e-6  # the weight of a link that is yet to be trained
_WIDTHS = (32, 128)  # hidden layers are padded to these, so that many rounds share a compiled program


@dataclass(frozen=True)
class Draft:
    """Layers at their true widths, on the lesson's padded features. A link of zero does not exist."""

    lesson: Lesson
    layers: Layers
    activation: str
    cascade: bool = False

    @property
    def hidden(self) -> tuple[int, ...]:
        return tuple(len(layer.biases) for layer in self.layers[:-1])

    @property
    def weights(self) -> int:
        return sum(int(np.count_nonzero(layer.weights)) + len(layer.biases) for layer in self.layers)

    @property
    def live(self) -> Flags:
        """The features that some link reads."""
        readers = self.layers if self.cascade else self.layers[:1]
        features = len(self.lesson.fitted)
        return np.asarray(np.hstack([layer.weights[:features] for layer in readers]).any(axis=1))

    def logits(self, x: Floats) -> Floats:
        return np.asarray(forward(self.layers, x, self.activation, self.cascade))

    def scores(self, x: Floats) -> Floats:
        return np.asarray(self.lesson.code.scores(self.logits(x)))

    def levels(self, x: Floats) -> list[Floats]:
        """The features, and then each hidden layer's outputs."""
        levels = [x]

        def keep(hidden: Floats, _: int) -> Floats:
            levels.append(hidden)
            return hidden

        forward(self.layers, x, self.activation, self.cascade, between=keep)
        return levels

    def padded(self) -> Layers:
        widest = max(self.hidden, default=0)
        width = next((width for width in _WIDTHS if widest <= width), rounded(widest))
        return resized(self.layers, (width,) * len(self.hidden))

    def network(self, factor: float) -> Network:
        """As it is saved: the features that no link reads are gone, and with them their columns."""
        recipe = Recipe(activation=self.activation, cascade=self.cascade)
        network, live = self.lesson.network(self.layers, recipe, factor), self.live
        layers = list(network.layers)
        for depth in range(len(layers) if self.cascade else 1):
            weights = np.delete(layers[depth].weights, np.flatnonzero(~live), axis=1)
            layers[depth] = Layer(np.ascontiguousarray(weights), layers[depth].biases)
        return replace(network, features=network.features.select(live), layers=tuple(layers))


def resized(layers: Layers, hidden: tuple[int, ...], inputs: int | None = None) -> Layers:
    """Copies cut, or padded with zeros, to these hidden widths."""
    sizes = (inputs or len(layers[0].weights), *hidden, len(layers[-1].biases))
    result = []
    for (weights, biases), rows, units in zip(layers, sizes, sizes[1:], strict=False):
        layer = Layer(np.zeros((rows, units), np.float32), np.zeros(units, np.float32))
        layer.weights[: len(weights), : len(biases)] = weights[:rows, :units]
        layer.biases[: len(biases)] = biases[:units]
        result.append(layer)
    return tuple(result)

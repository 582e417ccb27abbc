"""The drawing of a network: its leading columns and first units, and the strength of the links among them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.model.ensemble import Ensemble
from classwright.model.network import Network

MOST_NODES = 12  # in a layer
MOST_LAYERS = 12  # hidden ones; only a cascade has more
SHADES = 4

Point = tuple[float, float]  # percent from the top left corner


@dataclass(frozen=True)
class Drawing:
    inputs: list[str]
    outputs: list[str]
    layers: list[list[Point]]  # the nodes drawn, from inputs to outputs
    left_out: list[int]  # of each layer
    links: list[str]  # an SVG path for each shade, the weakest first

    @property
    def height(self) -> int:
        return 22 * max(6, len(self.layers), 1 + max(map(len, self.layers)))


def draw(ensemble: Ensemble, classes: Sequence[str], leading: Sequence[int] = ()) -> Drawing:
    """The first member. `leading` lists inputs by influence, to choose among more than fit."""
    network = ensemble.networks[0]
    behind = network.features.columns
    read = set(behind.tolist())
    columns = [column for column in dict.fromkeys([*leading, *sorted(read)]) if column in read][:MOST_NODES]
    depths = [*range(min(len(network.hidden), MOST_LAYERS)), len(network.hidden)]
    sizes = [len(read), *(network.layers[depth].weights.shape[-1] for depth in depths)]
    layers = _nodes(sizes, network.cascade)

    # Each node drawn so far that feeds the next layer, with its rows in that layer's weights.
    feeding = [
        (point, np.flatnonzero(behind == column)) for point, column in zip(layers[0], columns, strict=True)
    ]
    links = [""] * SHADES
    for depth, nodes in zip(depths, layers[1:], strict=True):
        weights = np.abs(network.layers[depth].weights[0])
        strengths = np.array([weights[rows, : len(nodes)].max(axis=0) for _, rows in feeding], ndmin=2)
        for (source, unit), shade in np.ndenumerate(_shades(strengths)):
            if shade >= 0:
                links[shade] += "M{} {}L{} {}".format(*feeding[source][0], *nodes[unit])
        first = len(weights) if network.cascade else 0
        fresh = [(point, np.array([first + unit])) for unit, point in enumerate(nodes)]
        feeding = feeding + fresh if network.cascade else fresh
    return Drawing(
        inputs=[ensemble.inputs[column].name for column in columns],
        outputs=_output_names(network, classes)[:MOST_NODES],
        layers=layers,
        left_out=[size - len(nodes) for size, nodes in zip(sizes, layers, strict=True)],
        links=links,
    )


def _nodes(sizes: Sequence[int], cascade: bool) -> list[list[Point]]:
    layers = []
    for depth, size in enumerate(sizes):
        across = depth / (len(sizes) - 1)
        shown = min(size, MOST_NODES)
        heights = (np.arange(shown) + 0.5) / max(shown + (size > shown), 1)  # a last place says how many more
        if cascade and 0 < across < 1 and size == 1:  # on an arch, so that the links among them stay apart
            heights = np.array([0.04 + 1.84 * (across - 0.5) ** 2])
        layers.append([(round(100 * across, 1), round(100 * float(height), 1)) for height in heights])
    return layers


def _shades(strengths: Floats) -> Integers:
    """Each link's shade against the strongest of its layer; -1 where it was pruned."""
    return np.asarray(np.ceil(SHADES * (strengths / (strengths.max(initial=0) or 1))) - 1, int)


def _output_names(network: Network, classes: Sequence[str]) -> list[str]:
    if network.code.outputs == 1:
        return [" or ".join(classes)]
    if network.code.exclusive:
        return list(classes)
    return [f"output {number + 1}" for number in range(network.code.outputs)]

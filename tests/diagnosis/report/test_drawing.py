from dataclasses import replace

import numpy as np

from classwright.diagnosis.report.drawing import MOST_LAYERS, MOST_NODES, draw
from classwright.model.network import Layer


def rebuilt(trained, shapes, cascade=False):
    """The trained ensemble with other layers, each shaped (inputs other than features, units)."""
    ensemble = trained.facts.ensemble
    network = ensemble.networks[0]
    layers = tuple(
        Layer(
            np.ones((1, inputs + len(network.features.columns) * (cascade or not depth), units)),
            np.ones((1, 1, units)),
        )
        for depth, (inputs, units) in enumerate(shapes)
    )
    return replace(ensemble, networks=(replace(network, layers=layers, cascade=cascade),))


def links(drawing):
    return "".join(drawing.links).count("M")


def test_a_wide_layer_is_cut_and_the_leading_columns_come_first(trained):
    drawing = draw(rebuilt(trained, [(0, 100), (100, 1)]), ["bad", "good"], leading=[1, 3])
    assert drawing.inputs == ["debt", "region", "income", "noise"]
    assert drawing.left_out == [0, 100 - MOST_NODES, 0]
    assert links(drawing) == 4 * MOST_NODES + MOST_NODES


def test_a_pruned_link_is_not_drawn(trained):
    ensemble = rebuilt(trained, [(0, 3), (3, 1)])
    ensemble.networks[0].layers[1].weights[0, 0] = 0
    assert links(draw(ensemble, ["bad", "good"])) == 4 * 3 + 2


def test_each_unit_of_a_cascade_is_fed_by_all_before_it(trained):
    drawing = draw(rebuilt(trained, [(0, 1), (1, 1), (2, 1)], cascade=True), ["bad", "good"])
    assert links(drawing) == 4 + 5 + 6


def test_a_network_that_lost_every_column_is_its_output_alone(trained):
    network = trained.facts.ensemble.networks[0]
    features = network.features.select(np.zeros(len(network.features.columns), bool))
    network = replace(network, features=features, layers=(Layer(np.ones((1, 0, 1)), np.ones((1, 1, 1))),))
    drawing = draw(replace(trained.facts.ensemble, networks=(network,)), ["bad", "good"])
    assert (drawing.inputs, drawing.outputs, links(drawing)) == ([], ["bad or good"], 0)


def test_a_long_cascade_shows_its_first_units(trained):
    drawing = draw(rebuilt(trained, [(depth, 1) for depth in range(40)], cascade=True), ["bad", "good"])
    assert len(drawing.layers) == MOST_LAYERS + 2

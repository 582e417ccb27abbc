from dataclasses import replace

import numpy as np
import pytest

from classwright.coding.codes import make_code
from classwright.coding.fitting import Layout, fit_features
from classwright.model.ensemble import Ensemble
from classwright.model.network import Layer, Network, stack
from classwright.model.single import one_row
from classwright.model.tape import Tape
from classwright.table.learning import learn
from classwright.table.options import ColumnOptions
from tests.models import make_orders

EXAMPLES = learn(make_orders(400), ColumnOptions(target="risk")).examples


def random_network(seed, layout, hidden, activation="silu", coding="onehot", members=1, cascade=False):
    random, code = np.random.default_rng(seed), make_code(coding, 4)
    features = fit_features(EXAMPLES, random.permutation(400)[:300], layout).features
    fan_ins = [len(features.columns), *hidden]
    shapes = list(zip(np.cumsum(fan_ins) if cascade else fan_ins, [*hidden, code.outputs], strict=True))
    layers = stack(
        [[Layer(random.normal(size=s) / 3, random.normal(size=s[1])) for s in shapes] for _ in range(members)]
    )
    temperatures, shares = random.random((2, members))
    return Network(
        features, layers, activation, code, temperatures=temperatures, shares=shares, cascade=cascade
    )


@pytest.fixture(scope="module")
def networks():
    return (
        random_network(0, Layout(bins=4, trees=3), (8, 8), members=2),
        random_network(1, Layout("quantile", whitened=True), ()),
        random_network(2, Layout("minmax"), (8,), "tanh", "ovo"),
        random_network(3, Layout("whiten", steps=3, trees=2), (8, 8)),
        random_network(4, Layout("standard"), (1, 1), "sigmoid", cascade=True),
        random_network(5, Layout(), (8, 8), "relu"),
    )


@pytest.mark.parametrize("chosen", [slice(None), slice(1, 2), slice(4, 5), slice(0, 4, 3)])
def test_one_row_gets_the_ensembles_own_probabilities(networks, chosen):
    ensemble = Ensemble(EXAMPLES.inputs, networks[chosen], "auto", sharpness=1.2)
    values = np.vstack([EXAMPLES.values[:30], [np.inf, 1e300, -1, -1, np.nan]])
    quick = one_row(ensemble)
    np.testing.assert_allclose(
        [quick(row[None])[0] for row in values], ensemble.probabilities(values), atol=1e-5
    )


def test_networks_that_use_no_column_are_merged_too(networks):
    linear = networks[1]
    features = linear.features.select(np.zeros(len(linear.features.columns), bool))
    blind = replace(
        linear, features=features, layers=(Layer(np.zeros((1, 0, 4), "f4"), linear.layers[0].biases),)
    )
    for others in [(blind,), networks[:1]]:
        ensemble, row = Ensemble(EXAMPLES.inputs, (blind, *others), "auto"), EXAMPLES.values[:1]
        np.testing.assert_allclose(one_row(ensemble)(row), ensemble.probabilities(row), atol=1e-5)


def test_a_tape_runs_the_python_once_and_keeps_the_precision():
    calls = []

    def function(x, xp):
        calls.append(x)
        return xp.sum(xp.concat([0.5 * x, np.ones(2, "f4") - x[:2]], axis=0), axis=0, keepdims=True)

    tape = Tape(function, np.zeros(3, "f4"))
    results = [tape(np.full(3, value, "f4")) for value in (2, 4)]
    assert [(result.tolist(), result.dtype) for result in results] == [([1], "f4"), ([0], "f4")]
    assert len(calls) == 1

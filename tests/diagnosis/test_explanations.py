"""Influence, effect curves and reasons, on a table whose drivers are known."""

from dataclasses import replace

import numpy as np
import pytest

from classwright.coding.codes import make_code
from classwright.coding.fitting import Layout, fit_features
from classwright.design.methods import design
from classwright.design.options import DesignOptions
from classwright.diagnosis.attribution import attribute
from classwright.diagnosis.effects import effect_curves
from classwright.diagnosis.influence import influence
from classwright.diagnosis.reasons import effects, reasons, reference_row
from classwright.model.ensemble import Ensemble
from classwright.model.network import Layer, Network, stack
from classwright.table.examples import Examples, Input
from classwright.training.budget import Budget

DRIVERS = {0, 1, 2, 3}


def driven(rows, seed):
    """Column 0 acts alone, 1 and 2 only together, and 3 by one of its levels. Eight more are noise."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, 12))
    values[:, 3] = rng.integers(3, size=rows)
    risk = 3 * values[:, 0] + 3 * values[:, 1] * values[:, 2] + 3 * (values[:, 3] == 2) - 1
    values[rng.random(rows) < 0.1, 11] = np.nan
    inputs = tuple(Input(f"x{i}", "category", 3) if i == 3 else Input(f"x{i}", "number") for i in range(12))
    return Examples(inputs, values, (risk + rng.logistic(size=rows) > 0).astype(int), 2)


@pytest.fixture(scope="module")
def trained():
    training = driven(3000, seed=0)
    ensemble = design(training, DesignOptions(method="fixed", hidden=(16,)), Budget()).ensemble
    return ensemble, reference_row(training), driven(1500, seed=1)


def untrained(examples, classes, coding, activation, hidden, cascade=False, scaling="robust"):
    rng, code = np.random.default_rng(0), make_code(coding, classes)
    features = fit_features(examples, np.arange(len(examples)), Layout(scaling, bins=4, trees=2)).features
    widths = [len(features.columns), *hidden]
    shapes = list(zip(np.cumsum(widths) if cascade else widths, [*hidden, code.outputs], strict=True))
    members = [
        [Layer(rng.normal(size=shape) / shape[0] ** 0.5, rng.normal(size=shape[1])) for shape in shapes]
        for _ in range(1 if cascade else 3)
    ]
    each = np.ones(len(members))
    network = Network(features, stack(members), activation, code, 1.3 * each, each / len(members), cascade)
    return Ensemble(examples.inputs, (network,), scaling)


def test_drivers_rank_above_every_noise_column(trained):
    ensemble, _, held_back = trained
    found = influence([(ensemble, held_back)])
    assert {each.column for each in found[:4]} == DRIVERS and found[0].column == 0
    assert min(each.low for each in found[:4]) > max(each.high for each in found[4:])
    assert max(each.share for each in found[4:]) < 0.01
    assert sum(each.share for each in found) == pytest.approx(1)


def test_influence_pools_folds_and_widens_with_groups(trained):
    ensemble, _, held_back = trained
    whole = influence([(ensemble, held_back)])[0]
    pooled = influence([(ensemble, held_back.take(np.arange(fold, 1500, 5))) for fold in range(5)])[0]
    assert whole.low < pooled.share < whole.high
    rows = np.repeat(np.arange(50), 30)
    copies = influence([(ensemble, replace(held_back.take(rows), groups=rows))])[0]
    assert copies.high - copies.low > 3 * (whole.high - whole.low)


def test_influence_admits_that_rows_of_one_class_show_nothing(trained):
    ensemble, _, held_back = trained
    found = influence([(ensemble, held_back.take(np.flatnonzero(held_back.labels)))])
    assert {(each.low, each.high) for each in found} == {(0, 1)}


def test_effect_curves_follow_the_drivers(trained):
    ensemble, _, held_back = trained
    found = {c.column: c for c in effect_curves(ensemble, held_back, influence([(ensemble, held_back)]))}
    assert (np.diff(found[0].probabilities[:, 0]) > 0).all()
    assert found[3].points[found[3].probabilities.argmax()] == 2


def test_reasons_name_the_drivers(trained):
    ensemble, reference, held_back = trained
    values = held_back.values
    decided = ensemble.probabilities(values).argmax(axis=1)
    columns, pushes = reasons(ensemble, reference, values, decided, 3)
    assert np.isin(columns[:, 0], list(DRIVERS)).mean() > 0.95
    assert (np.diff(pushes, axis=1) <= 0).all()
    alone = (np.abs(values[:, 0]) > 1.5) & (np.abs(values[:, 1:3]).max(axis=1) < 0.7)
    assert (columns[alone, 0] == 0).all() and (pushes[alone, 0] > 0).all()


def test_a_row_has_the_same_reasons_in_any_batch(trained):
    ensemble, reference, held_back = trained
    together = effects(ensemble, reference, held_back.values, held_back.labels)
    for row in (0, 700, 1499):
        alone = effects(ensemble, reference, held_back.values[[row]], held_back.labels[[row]])
        assert alone[0] == pytest.approx(together[row], abs=1e-6)


@pytest.mark.parametrize("coding", ["onehot", "binary", "hamming", "ecoc", "pairs", "ovo"])
def test_effects_add_up_and_spare_columns_that_equal_the_reference(coding):
    examples = driven(200, seed=2)
    ensemble = replace(untrained(examples, 5, coding, "silu", (8, 8)), sharpness=1.2)
    reference, decided = reference_row(examples), np.arange(200) % 5
    examples.values[:, 5] = reference[5]
    found = effects(ensemble, reference, examples.values, decided)
    gaps = ensemble.probabilities(examples.values) - ensemble.probabilities(reference[None])
    assert found.sum(axis=1) == pytest.approx(gaps[np.arange(200), decided], abs=1e-9)
    assert not found[:, 5].any()


@pytest.mark.parametrize(
    ("classes", "coding", "activation", "hidden", "cascade", "scaling"),
    [
        (2, "onehot", "relu", (8, 6), False, "robust"),
        (2, "onehot", "tanh", (1, 1, 1), True, "minmax"),
        (2, "onehot", "silu", (), False, "quantile"),
        (4, "onehot", "sigmoid", (8,), False, "whiten"),
        (4, "hamming", "silu", (8,), False, "standard"),
    ],
)
def test_a_small_step_is_shared_out_as_finite_differences_say(
    classes, coding, activation, hidden, cascade, scaling
):
    examples = driven(60, seed=3)
    ensemble = untrained(examples, classes, coding, activation, hidden, cascade, scaling)
    starts, labels = examples.values, np.arange(60) % classes
    steps = 1e-6 * np.diag(np.arange(12) != 3)

    def given(values):
        return ensemble.probabilities(values, np.float64)[np.arange(60), labels]

    expected = np.stack([given(starts + step) - given(starts) for step in steps], axis=1)
    found = attribute(ensemble, starts + steps.sum(axis=0), starts, labels, np.float64)
    assert found == pytest.approx(expected, abs=1e-10)


def test_a_category_of_many_rare_levels_is_measured_against_none_of_them():
    rows = np.arange(300)
    values = np.stack([rows % 100, np.minimum(rows, 40)], axis=1).astype(float)
    inputs = (Input("ticket", "category", 100), Input("country", "category", 41))
    assert reference_row(Examples(inputs, values, rows % 2, 2)).tolist() == [-1, 40]

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from classwright.coding.features import Ramps, Rules
from classwright.coding.fitting import Layout, fit_features
from classwright.table.examples import UNKNOWN_LEVEL, Examples, Input

SCALINGS = ["minmax", "standard", "robust", "quantile", "whiten"]
RICH = Layout(bins=4, steps=8, whitened=True, trees=4)


def fit(values, layout, labels=None, kind="number", levels=0, **more):
    inputs = tuple(Input(str(column), kind, levels) for column in range(values.shape[1]))
    labels = np.arange(len(values)) % 2 if labels is None else labels.astype(int)
    return fit_features(Examples(inputs, values, labels, 2, **more), np.arange(len(values)), layout)


@pytest.fixture
def skewed():
    base = np.random.default_rng(0).normal(size=(1000, 3))
    return np.exp(0.5 * base @ np.array([[1, 0.8, 0], [0, 0.6, 0], [0, 0, 1]])) * 1000


def test_each_scaling_does_what_its_name_says(skewed):
    scaled = {name: fit(skewed, Layout(name)).features(skewed) for name in SCALINGS}
    assert scaled["minmax"] == pytest.approx((skewed - skewed.min(axis=0)) / np.ptp(skewed, axis=0), abs=1e-5)
    assert scaled["standard"] == pytest.approx((skewed - skewed.mean(axis=0)) / skewed.std(axis=0), abs=1e-4)
    assert np.median(scaled["robust"], axis=0) == pytest.approx(np.zeros(3), abs=0.01)
    assert np.abs(scaled["robust"]).max() < 3
    ranks = skewed.argsort(axis=0).argsort(axis=0) / 999
    assert scaled["quantile"] / 12**0.5 + 0.5 == pytest.approx(ranks, abs=0.04)
    assert np.cov(scaled["whiten"].T) == pytest.approx(np.eye(3), abs=0.01)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(arrays(float, (12, 2), elements=st.floats()), st.sampled_from([RICH, *map(Layout, SCALINGS)]))
def test_any_numbers_give_small_finite_features(values, layout):
    features = fit(values, layout).features
    extremes = np.array([[np.inf, -np.inf], [1e300, np.nan], [-1.7e308, 5e-324]])
    assert np.all(np.abs(features(np.vstack([values, extremes]))) < 1e4)


@pytest.mark.parametrize(("scale", "offset"), [(0.25, 1.7e9), (1e300, 0), (1e-300, 0)])
def test_units_and_origin_do_not_matter(scale, offset):
    values = np.random.default_rng(0).integers(100, size=(200, 2)).astype(float)
    moved = values * scale + offset
    assert fit(moved, RICH).features(moved) == pytest.approx(fit(values, RICH).features(values), abs=1e-4)


def test_a_step_is_placed_where_the_class_changes_and_nowhere_in_noise():
    values = np.random.default_rng(0).integers(100, size=(2000, 2)).astype(float)
    features = fit(values, Layout(steps=8), values[:, 0] > 36).features
    (steps,) = [block for block in features.blocks if isinstance(block, Ramps)]
    assert steps.columns.tolist() == [0]
    assert features(np.array([[36.0, 0], [37.0, 0]]))[:, -1] == pytest.approx([0, 1], abs=1e-5)


def only_rules(features):
    return replace(features, blocks=tuple(block for block in features.blocks if isinstance(block, Rules)))


def test_rules_capture_conditions_that_matter_only_together():
    rng = np.random.default_rng(0)
    values = rng.integers(10, size=(4000, 6)).astype(float)
    values[rng.random(4000) < 0.4, 2] = np.nan
    labels = (values[:, 0] > 3) & (values[:, 1] < 5) & np.isnan(values[:, 2])
    rules = only_rules(fit(values[:2000], Layout(trees=16), labels[:2000]).features)
    x = np.c_[rules(values), np.ones(4000)]
    weights = np.linalg.lstsq(x[:2000], labels[:2000], rcond=1e-6)[0]
    assert x[2000:] @ weights == pytest.approx(1.0 * labels[2000:], abs=0.01)
    assert {0, 1, 2} <= set(rules.reads())


def test_rules_know_only_their_training_rows():
    rng = np.random.default_rng(0)
    values, labels = rng.normal(size=(400, 3)), rng.integers(2, size=400)
    inputs = tuple(Input(name, "number") for name in "abc")
    honest, flipped = (
        fit_features(Examples(inputs, values, classes, 2), np.arange(300), Layout(trees=4)).features(values)
        for classes in (labels, np.r_[labels[:300], 1 - labels[300:]])
    )
    assert honest.shape[1] > 20
    assert np.array_equal(honest, flipped)


def test_a_constant_is_no_feature_but_its_blank_is():
    values = np.ones((20, 2))
    values[3, 1] = np.nan
    features = fit(values, RICH).features
    assert features.reads().tolist() == [1]
    assert features(values)[:, 0].tolist() == np.isnan(values[:, 1]).tolist()


def test_a_long_category_does_not_tell_a_training_row_its_own_class():
    rng = np.random.default_rng(0)
    values, labels = rng.integers(1500, size=(3000, 1)).astype(float), rng.integers(2, size=3000)
    fitted = fit(values, RICH, labels, "category", 1500)
    leaning = len(fitted) - 2
    assert abs(np.corrcoef(fitted.inputs(values, np.arange(3000))[:, leaning], labels)[0, 1]) < 0.06
    assert abs(np.corrcoef(fitted.features(values)[:, leaning], labels)[0, 1]) > 0.5
    assert not fitted.features(np.array([[UNKNOWN_LEVEL]])).round(5).any()


def test_under_a_time_order_a_date_gives_its_cycles_alone():
    days = 19_000.0 + np.arange(40)[:, None]
    forward = fit(days, RICH, kind="date", times=days[:, 0]).features
    assert forward(days + 700) == pytest.approx(forward(days), abs=1e-5)
    assert len(np.unique(forward(days).round(3) + 0, axis=0)) == 7
    assert len(fit(days, RICH, kind="date")) > len(forward.columns)

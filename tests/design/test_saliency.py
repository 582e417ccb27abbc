from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.problems import as_examples
from classwright.coding.fitting import Layout, fit_features
from classwright.design.draft import Draft
from classwright.design.prune import cut
from classwright.design.saliency import curvature, link_saliencies, source_saliencies, surgery, without
from classwright.model.ensemble import Ensemble
from classwright.model.network import Layer
from classwright.training.calibration import row_losses
from classwright.training.member import Lesson


def random_draft(hidden, classes=3, activation="tanh", seed=0):
    rng = np.random.default_rng(seed)
    examples = as_examples(rng.normal(size=(2000, 5)), np.arange(2000) % classes)
    lesson = Lesson(examples, fit_features(examples, np.arange(2000), Layout()), np.arange(0), "onehot")
    sizes = (lesson.width, *hidden, lesson.code.outputs)
    layers = [
        Layer(*(rng.standard_normal(shape, np.float32) / 2 for shape in [(rows, units), units]))
        for rows, units in pairwise(sizes)
    ]
    layers[0].weights[5:] = 0
    return Draft(lesson, tuple(layers), activation), examples


def divergence(draft, other):
    """The rise in log-loss if the draft's own probabilities were the truth."""
    before, after = (
        np.array(
            [
                row_losses(one.lesson.x.map(one.scores), np.full(2000, k))
                for k in range(len(one.lesson.priors))
            ]
        )
        for one in (draft, other)
    )
    return (np.exp(-before) * (after - before)).sum(axis=0).mean()


@pytest.mark.parametrize("classes", [2, 3])
def test_saliency_predicts_the_rise_in_loss(classes):
    draft, _ = random_draft((4, 3), classes)
    draft.layers[0].weights[1] *= 0.2
    at = curvature(draft, np.random.default_rng(0))
    link, feature = ([np.zeros(layer.weights.shape, bool) for layer in draft.layers] for _ in range(2))
    link[0][1, 2] = feature[0][1] = True
    assert link_saliencies(draft, at)[0][1, 2] == pytest.approx(
        divergence(draft, without(draft, at, link)), rel=0.2
    )
    assert source_saliencies(draft, at, 0)[1] == pytest.approx(
        divergence(draft, without(draft, at, feature)), rel=0.2
    )


def test_the_surgeon_leaves_the_least_squares_weights_of_the_rest():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(50, 4))
    x[:, 3] = x[:, 0] + 0.01 * x[:, 3]
    weights = np.array([2.0, 0.5, 1.0, 3.0])
    left = surgery(weights, x.T @ x, 1)
    assert left[0] == 0  # the near-copy goes, though another weight is smaller
    assert left[1:] == pytest.approx(np.linalg.lstsq(x[:, 1:], x @ weights)[0])


@settings(derandomize=True, max_examples=20, deadline=None)
@given(
    st.lists(st.integers(1, 20), max_size=3).map(tuple),
    st.integers(4, 300),
    st.sampled_from(["sigmoid", "tanh", "relu", "silu"]),
)
def test_a_cut_meets_its_target_and_is_saved_without_dead_parts(hidden, target, activation):
    draft, examples = random_draft(hidden, activation=activation)
    draft = cut(draft, target, np.random.default_rng(0))
    ensemble = Ensemble(examples.inputs, (draft.network(1.0),), "auto")
    assert 3 < ensemble.weights == draft.weights <= target
    for layer in ensemble.networks[0].layers:
        assert layer.weights[0].any(axis=1).all()
    blanked = np.where(np.isin(np.arange(5), ensemble.used), examples.values, np.nan)
    expected = draft.lesson.code.activate(draft.lesson.x.map(draft.logits))
    assert ensemble.probabilities(blanked) == pytest.approx(expected, abs=1e-4)

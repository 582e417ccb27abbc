from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from classwright.diagnosis import baseline
from classwright.diagnosis.baseline import logistic_probabilities, majority_probabilities
from classwright.table.examples import Examples, Input


def table(values, labels, kind="number", classes=2, **structure):
    inputs = tuple(Input(f"x{index}", kind) for index in range(values.shape[1]))
    return Examples(inputs, values.astype(float), labels.astype(int), classes, **structure)


def held_back_accuracy(examples):
    half = len(examples) // 2
    probabilities = logistic_probabilities(examples.take(np.arange(half)), examples.values[half:])
    assert probabilities.sum(axis=1) == pytest.approx(1)
    return np.mean(probabilities.argmax(axis=1) == examples.labels[half:])


def test_it_rivals_the_usual_pipeline():
    x, y = load_breast_cancer(return_X_y=True)
    usual = make_pipeline(StandardScaler(), LogisticRegression()).fit(x[::2], y[::2]).predict_proba(x[1::2])
    ours = logistic_probabilities(table(x[::2], y[::2]), x[1::2])
    assert log_loss(y[1::2], ours) <= 1.1 * log_loss(y[1::2], usual)


def test_it_does_not_memorise_wide_noise():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(400, 300)), rng.integers(0, 2, 400)
    assert log_loss(y[200:], logistic_probabilities(table(x[:200], y[:200]), x[200:])) < 0.72


def test_the_signal_survives_wild_cells_and_a_large_offset():
    labels = np.arange(400) % 2
    values = 1_700_000_000 + labels[:, None] * 0.25
    values[[3, 8, 301, 306], 0] = [np.inf, -1e300, 1e300, -np.inf]
    assert held_back_accuracy(table(values, labels)) == 1


def test_it_learns_from_blanks():
    labels = np.arange(100) % 2
    assert held_back_accuracy(table(np.where(labels, np.nan, 5.0)[:, None], labels)) == 1


@pytest.mark.parametrize("levels", [6, 300])
def test_categories_are_one_hot(levels):
    codes = np.arange(levels * 12) % levels
    assert held_back_accuracy(table(codes[:, None], codes % 2, "category")) == 1


def test_an_absent_class_keeps_its_column():
    labels = np.arange(100) % 2 * 2
    probabilities = logistic_probabilities(
        table(labels[:, None], labels, classes=3), np.array([[0.0], [2.0]])
    )
    assert probabilities.argmax(axis=1).tolist() == [0, 2]
    assert np.all((probabilities[:, 1] > 0) & (probabilities[:, 1] < 0.01))


def test_weights_count_and_one_class_is_enough():
    labels = np.arange(200) % 2
    examples = table(np.ones((200, 1)), labels, weights=1000.0 + 2000 * labels)
    assert majority_probabilities(examples, 2).tolist() == [[0.25, 0.75]] * 2
    assert logistic_probabilities(examples, np.ones((1, 1)))[0] == pytest.approx([0.25, 0.75], abs=0.01)
    assert logistic_probabilities(replace(examples, weights=1.0 * labels), np.ones((1, 1)))[0, 1] > 0.99


def test_sampling_a_large_table_keeps_the_class_shares(monkeypatch):
    monkeypatch.setattr(baseline, "_MAX_CELLS", 42_000)
    examples = table(np.ones((20_000, 1)), np.arange(20_000) % 50 == 0)
    assert logistic_probabilities(examples, examples.values)[:, 1] == pytest.approx(0.02, abs=0.002)

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import metrics

from classwright.errors import InputError
from classwright.model import ranking
from classwright.model.comparison import compare, verdicts
from classwright.model.curves import MOST_POINTS, curves
from classwright.model.requirements import parse_requirements
from classwright.model.sample import Sample
from classwright.model.scores import score, score_subgroups


def calibrated(rows, classes=2, seed=0, strength=1.5):
    rng = np.random.default_rng(seed)
    logits = np.round(strength * rng.normal(size=(rows, classes)), 1)  # rounded, so that there are ties
    return Sample((logits + rng.gumbel(size=logits.shape)).argmax(axis=1), special.softmax(logits, axis=1))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("classes", [2, 5])
def test_scores_agree_with_scikit_learn(classes, weighted):
    weights = np.random.default_rng(1).exponential(size=500) if weighted else None
    sample = replace(calibrated(500, classes), weights=weights)
    labels, p, by = sample.labels, sample.probabilities, {"sample_weight": weights}
    truth, given = (labels, p[:, 1]) if classes == 2 else (np.eye(classes)[labels], p)
    decided = p.argmax(axis=1)
    scores = score(sample)
    assert scores.accuracy == pytest.approx(metrics.accuracy_score(labels, decided, **by))
    assert scores.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(labels, decided, **by))
    assert scores.log_loss == pytest.approx(metrics.log_loss(labels, p, **by))
    assert scores.brier == pytest.approx(metrics.brier_score_loss(labels, given, **by))
    assert scores.auc == pytest.approx(metrics.roc_auc_score(truth, given, **by))
    assert scores.average_precision == pytest.approx(metrics.average_precision_score(truth, given, **by))
    precision, recall, *_ = metrics.precision_recall_fscore_support(labels, decided, **by)
    assert [own.precision for own in scores.classes] == pytest.approx(precision)
    assert [own.recall for own in scores.classes] == pytest.approx(recall)
    assert scores.confusion / 500 == pytest.approx(
        metrics.confusion_matrix(labels, decided, normalize="all", **by)
    )


def test_gini_and_ks_are_for_two_classes():
    sample = calibrated(400)
    scores, given = score(sample), sample.probabilities[:, 1]
    assert scores.gini == pytest.approx(2 * scores.auc - 1)
    assert scores.ks == pytest.approx(stats.ks_2samp(*(given[sample.labels == k] for k in (0, 1))).statistic)
    assert score(calibrated(400, 3)).ks is None


def test_overconfidence_shows_as_calibration_error():
    sample = calibrated(5000)
    sharpened = replace(sample, probabilities=special.softmax(3 * np.log(sample.probabilities), axis=1))
    assert score(sample).calibration_error < 0.025 < 0.08 < score(sharpened).calibration_error


def test_a_perfect_score_has_the_exact_binomial_interval():
    labels = np.arange(100) % 2
    assert score(Sample(labels, np.eye(2)[labels])).intervals["accuracy"] == pytest.approx((0.025**0.01, 1))
    assert score(Sample(labels, np.eye(2)[1 - labels])).intervals["accuracy"] == pytest.approx(
        (0, 1 - 0.025**0.01)
    )
    in_groups = Sample(labels, np.eye(2)[labels], groups=np.arange(100) // 10)
    assert score(in_groups).intervals["accuracy"] == pytest.approx((0.025**0.1, 1))


def test_always_naming_one_class_leaves_balanced_accuracy_uncertain():
    scores = score(Sample((np.arange(30) < 10).astype(int), np.tile([0.7, 0.3], (30, 1))))
    assert scores.intervals["balanced_accuracy"] == pytest.approx((0.025**0.05 / 2, 1 - 0.025**0.1 / 2))


def test_copies_in_one_group_do_not_narrow_the_intervals():
    sample = calibrated(200)
    rows = np.repeat(np.arange(200), 10)
    grouped = score(replace(sample.take(rows), groups=rows))
    for name, interval in score(sample).intervals.items():
        assert grouped.intervals[name] == pytest.approx(interval, abs=1e-6), name


def test_intervals_cover_the_population_scores():
    population = calibrated(100_000)
    truth = score(population)
    found = [score(population.take(np.arange(start, start + 150))) for start in range(0, 30_000, 150)]
    for name in truth.intervals:
        covered = [
            each.intervals[name][0] <= getattr(truth, name) <= each.intervals[name][1] for each in found
        ]
        assert np.mean(covered) >= 0.92, name


def test_a_new_class_counts_as_an_error_and_an_absent_one_is_named():
    scores = score(Sample(np.array([0, 0, 1, -1]), np.eye(3)[[0, 0, 0, 0]] * 0.7 + 0.1))
    assert (scores.accuracy, scores.new_class_rows) == (0.5, 1)
    assert scores.confusion.tolist() == [[2, 0, 0], [1, 0, 0], [0, 0, 0]]
    absent, never = scores.remarks(["a", "b", "c"])
    assert "'c'" in absent and "'b'" in never and "--costs" in never


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(1, 12), st.integers(2, 4), st.integers(0, 10_000), st.booleans(), st.booleans())
def test_any_small_sample_gives_finite_scores_inside_their_intervals(rows, classes, seed, weighted, grouped):
    rng = np.random.default_rng(seed)
    sample = Sample(
        rng.integers(-1, classes, rows),
        special.softmax(rng.choice([0, 1, 900], (rows, classes)), axis=1),
        rng.integers(0, 3, rows) * 1e200 if weighted else None,
        rng.integers(0, 3, rows) if grouped else None,
    )
    scores = score(sample)
    json.dumps(scores.summary(list("abcd")[:classes]), allow_nan=False)
    for name, (low, high) in scores.intervals.items():
        assert low - 1e-9 <= getattr(scores, name) <= high + 1e-9
    assert np.isfinite(curves(sample).review.y).all()
    assert "logistic regression" in verdicts(sample, sample.probabilities)[-1]


def test_many_classes_are_ranked_against_a_sample_of_the_rest(monkeypatch):
    sample = calibrated(6000, 30)
    exact = score(sample)
    monkeypatch.setattr(ranking, "MOST_CELLS", 60_000)
    assert score(sample).auc == pytest.approx(exact.auc, abs=0.003)
    assert score(sample).average_precision == pytest.approx(exact.average_precision, abs=0.015)


def test_subgroups_are_scored_apart_and_the_largest_comes_first():
    sample = calibrated(300)
    found = score_subgroups(sample, ["few"] * 100 + ["many"] * 200)
    assert list(found) == ["many", "few"]
    assert found["few"].log_loss == pytest.approx(score(sample.take(np.arange(100))).log_loss)
    with pytest.raises(InputError, match="bands"):
        score_subgroups(sample, [str(row) for row in range(300)])


def test_curves_are_small_and_keep_their_area():
    sample = calibrated(20_000)
    found, scores = curves(sample), score(sample)
    assert len(found.roc[1].x) <= MOST_POINTS
    assert np.trapezoid(found.roc[1].y, found.roc[1].x) == pytest.approx(scores.auc, abs=0.002)
    assert (found.review.x[0], found.review.y[0]) == pytest.approx((0, 1 - scores.accuracy))
    assert found.calibration.observed == pytest.approx(found.calibration.predicted, abs=0.04)


def test_it_is_said_when_the_network_is_no_better_than_a_baseline():
    skilled, guessing = calibrated(1000), calibrated(1000, strength=0.0)
    blunt = special.softmax(0.3 * np.log(skilled.probabilities), axis=1)
    assert compare(skilled, blunt).verdict == "better"
    assert compare(replace(skilled, probabilities=blunt), skilled.probabilities).verdict == "worse"
    assert "no better" not in " ".join(verdicts(skilled, blunt))
    assert "no better than logistic regression" in verdicts(skilled, skilled.probabilities)[0]
    assert "no better than always naming the commonest class" in verdicts(guessing)[0]


@pytest.mark.parametrize(
    ("text", "met"),
    [
        ("accuracy>=0.95", [True]),
        ("accuracy>0.95", [False]),
        (" Accuracy >= 95% , log-loss<=.01", [True, False]),
        ("recall[a, b]>=1,recall>=1", [True, False]),
        (["auc>=0.9", "precision[c]>=1"], [True, True]),
    ],
)
def test_requirements_are_read_and_checked(text, met):
    scores = score(Sample(np.arange(20) // 10, np.eye(2)[(np.arange(20) > 10).astype(int)]))
    assert [each.met(scores) for each in parse_requirements(text, ["a, b", "c"])] == met


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("accuracy", "cannot read"),
        ("accuracy>=0,95", "cannot read"),
        ("speed>=1", "names no score"),
        ("log_loss>=0.3", "sign"),
        ("accuracy>=95", "at most 1"),
        ("recall>=0.9", "one of the classes"),
        ("recall[z]>=0.9", "one of the classes"),
        ("gini>=0.5", "two classes"),
    ],
)
def test_senseless_requirements_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_requirements(text, ["a", "b", "c"])


def test_two_models_that_are_always_right_are_within_noise():
    labels = np.arange(200) % 2
    sure, surer = (np.abs(np.eye(2)[labels] - doubt) for doubt in (1e-4, 1e-6))
    assert compare(Sample(labels, surer), sure).verdict == "within noise"

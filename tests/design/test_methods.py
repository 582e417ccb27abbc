"""The methods that find a network's size. Most tables here share their shapes, and so their programs."""

import time
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.datasets import load_wine

from benchmarks.problems import accuracy, as_examples, monk1, parity, spirals
from classwright.design.methods import design
from classwright.design.options import DesignOptions
from classwright.errors import InputError
from classwright.training.budget import Budget

METHODS = ["grow", "cascade", "prune"]


def crossed(rows=600, seed=0):
    """The first two of twelve columns decide, and neither says anything alone."""
    values = np.random.default_rng(seed).normal(size=(rows, 12))
    return as_examples(values, values[:, 0] * values[:, 1] > 0)


def run(method, examples=None, budget=None, validate=True, **options):
    options = DesignOptions(method=method, **{"effort": "fast", **options})
    return design(crossed() if examples is None else examples, options, budget or Budget(), validate)


@cache
def trained(method):
    return run(method)


def chosen(outcome):
    (stop,) = [stop for stop in outcome.path if stop.chosen]
    return stop


@pytest.mark.parametrize("method", METHODS)
def test_it_learns_and_saves_the_network_chosen_on_its_path(method):
    outcome = trained(method)
    assert accuracy(outcome, crossed(2000, seed=1)) > 0.85
    assert outcome.ensemble.members == 1
    assert outcome.ensemble.weights == chosen(outcome).weights
    assert chosen(outcome).weights <= min(outcome.path, key=lambda stop: stop.validation_loss).weights
    held = ~np.isnan(outcome.held_back[:, 0])
    assert held.sum() == 120
    loss = -np.log(outcome.held_back[held, crossed().labels[held]]).mean()
    assert loss == pytest.approx(chosen(outcome).validation_loss, abs=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_any_number_of_jobs_gives_the_same_model(method):
    shares = []
    again = run(method, budget=Budget(jobs=1, progress=lambda _, share: shares.append(share)))
    values = crossed().values
    assert np.array_equal(
        again.ensemble.probabilities(values), trained(method).ensemble.probabilities(values)
    )
    assert len(shares) > 2
    assert 0 <= min(shares) < max(shares) <= 1


def test_growth_starts_with_no_hidden_unit_and_adds_a_layer():
    labels = [stop.label for stop in trained("grow").path]
    assert labels[:2] == ["no hidden unit", "2 units"]
    assert "16 + 16 units" in labels


def test_pruning_drops_the_columns_that_do_not_matter():
    assert trained("prune").ensemble.used == (0, 1)


def test_pruning_finds_the_rule_of_monk_1():
    outcome = run("prune", monk1(), effort="normal")
    assert accuracy(outcome, monk1()) == 1
    assert outcome.ensemble.weights <= 30
    assert outcome.ensemble.used == (0, 1, 4)


@pytest.mark.parametrize(("examples", "most"), [(spirals(), 15), (parity(), 5)])
def test_cascade_learns_every_point_with_few_units(examples, most):
    outcomes = [run("cascade", examples, validate=False, effort="normal", seed=seed) for seed in range(2)]
    assert [accuracy(outcome, examples) for outcome in outcomes] == [1, 1]
    assert np.mean([len(outcome.ensemble.hidden) for outcome in outcomes]) <= most
    assert np.isnan(outcomes[0].held_back).all()


def test_cascade_units_are_frozen_and_fed_by_all_earlier_ones():
    short, long = (
        run("cascade", spirals(), validate=False, max_weights=bound).ensemble.networks[0]
        for bound in (15, 50)
    )
    assert 1 < len(short.hidden) < len(long.hidden)
    for before, after in zip(short.layers[:-1], long.layers, strict=False):
        assert np.array_equal(before.weights, after.weights)
    assert [np.count_nonzero(layer.weights) for layer in long.layers] == [
        2 + n for n in range(len(long.layers))
    ]


@pytest.mark.parametrize("method", ["grow", "cascade"])
def test_adding_stops_once_the_goal_is_met(method):
    labels = crossed().labels
    goal = Budget(good_enough=lambda rows, p: np.mean(p.argmax(axis=1) == labels[rows]) >= 0.7)
    path = run(method, budget=goal).path
    assert [stop.validation_error <= 0.3 for stop in path] == [False] * (len(path) - 1) + [True]
    assert path[-1].chosen


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("bound", [2, 40])
def test_the_bound_on_weights_holds(method, bound):
    ensemble = run(method, max_weights=bound, epochs=5).ensemble
    assert ensemble.weights <= bound
    assert ensemble.used


def test_a_bound_that_no_network_meets_is_refused():
    with pytest.raises(InputError, match="--max-weights must be at least 2"):
        run("prune", max_weights=1)


def test_a_fixed_network_beyond_the_bound_is_pruned():
    outcome = run("fixed", hidden=(32, 32), max_weights=100)
    assert outcome.ensemble.weights <= 100
    assert "pruned to meet --max-weights" in outcome.notes[0]


@pytest.mark.parametrize("method", [*METHODS, "compact"])
def test_with_no_time_left_there_is_still_a_model_within_the_bound(method):
    outcome = run(method, budget=Budget(deadline=time.time() - 1), max_weights=30)
    assert outcome.cut_short
    assert outcome.ensemble.weights <= 30
    assert np.isfinite(outcome.ensemble.probabilities(crossed().values)).all()


@pytest.mark.parametrize("method", METHODS)
def test_under_a_time_order_the_latest_rows_validate_and_are_then_learnt(method):
    values = np.random.default_rng(0).normal(size=(600, 12))
    late = np.arange(600) >= 480
    examples = replace(as_examples(values, late | (values[:, 0] > 1)), times=np.arange(600.0))
    outcome = run(method, examples)
    assert np.array_equal(~np.isnan(outcome.held_back[:, 0]), late)
    assert outcome.ensemble.probabilities(values[late])[:, 1].mean() > 0.25  # 0.16 of the earlier rows


@pytest.mark.parametrize("method", METHODS)
def test_rows_without_weight_teach_nothing(method):
    values = np.random.default_rng(0).normal(size=(900, 12))
    counts = np.arange(900) < 300
    examples = replace(as_examples(values, (values[:, 0] > 0) == counts), weights=counts * 1.0)
    assert accuracy(run(method, examples), examples.take(np.arange(300))) > 0.95


@pytest.mark.parametrize("method", METHODS)
def test_one_row_of_each_class_is_enough(method):
    examples = as_examples(np.eye(2), np.arange(2))
    assert accuracy(run(method, examples), examples) == 1


def test_compact_follows_the_ensemble_with_far_fewer_weights():
    ensemble, compact = trained("auto"), trained("compact")
    fresh = crossed(2000, seed=1).values
    apart = compact.ensemble.probabilities(fresh) - ensemble.ensemble.probabilities(fresh)
    assert np.abs(apart).mean() < 0.04
    assert compact.ensemble.weights < ensemble.ensemble.weights / 4


def test_a_student_that_cannot_follow_does_not_borrow_the_ensembles_scores():
    outcome = run("auto", max_weights=3)
    held = ~np.isnan(outcome.held_back[:, 0])
    assert outcome.ensemble.weights <= 3
    assert np.mean(outcome.held_back[held].argmax(axis=1) == crossed().labels[held]) < 0.75


@pytest.mark.parametrize(
    ("method", "choices"),
    [
        ("grow", {"coding": "hamming", "scaling": "minmax", "optimizer": "rprop", "max_weights": 100}),
        ("cascade", {"coding": "ovo", "scaling": "whiten", "activation": "sigmoid", "optimizer": "lbfgs"}),
        ("prune", {"coding": "pairs", "activation": "relu", "optimizer": "sgd", "hidden": (16,)}),
    ],
)
def test_other_codings_scalings_and_optimizers_combine_with_it(method, choices):
    values = crossed().values
    examples = as_examples(values, values[:, :3].argmax(axis=1))
    outcome = run(method, examples, **choices)
    assert outcome.ensemble.coding == choices["coding"]
    assert accuracy(outcome, examples) > 0.9


@pytest.mark.parametrize("method", METHODS)
def test_columns_that_never_vary_give_the_class_shares(method):
    examples = as_examples(np.ones((200, 2)), np.arange(200) < 50)
    assert run(method, examples).ensemble.probabilities(examples.values)[:, 1] == pytest.approx(
        0.25, abs=0.03
    )


def test_pruning_drops_noise_columns_added_to_a_real_table():
    values, labels = load_wine(return_X_y=True)
    noisy = np.hstack([values, np.random.default_rng(0).normal(size=(len(values), 20))])
    assert (
        sum(column >= values.shape[1] for column in run("prune", as_examples(noisy, labels)).ensemble.used)
        <= 2
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_last_round_does_not_undo_a_small_pruned_network(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(2200, 12))
    examples = as_examples(values, values[:, :4].sum(axis=1) + rng.logistic(size=2200) > 0)
    outcome = design(examples.take(np.arange(200)), DesignOptions(method="prune"), Budget())
    fresh = examples.take(np.arange(200, 2200))
    chances = outcome.ensemble.probabilities(fresh.values)[np.arange(2000), fresh.labels]
    assert -np.log(chances).mean() < 0.66  # the class shares alone give 0.693

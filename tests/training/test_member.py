import time
from dataclasses import replace

import jax
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from classwright.coding.codes import make_code, softmax
from classwright.coding.fitting import Layout, fit_features
from classwright.model.network import ACTIVATIONS, Layer
from classwright.table.examples import Examples, Input
from classwright.training import batches, loop, member
from classwright.training.calibration import temperature
from classwright.training.lockstep import in_lockstep
from classwright.training.losses import Classification, Restraints, Weights
from classwright.training.member import Lesson, learn
from classwright.training.optimizers import optimizer
from classwright.training.recipe import Recipe

PLAIN = Recipe(layout=Layout("standard"), hidden=(8,), dropout=0.0, gates=False, least_steps=200, passes=1)


def train(*arguments, **keywords):
    return in_lockstep([learn(*arguments, **keywords)])[0]


def lesson_for(classes=3, held=0, weights=None):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(400, 4))
    labels = (values @ rng.normal(size=(4, classes)) + rng.gumbel(size=(400, classes))).argmax(axis=1)
    examples = Examples(tuple(Input(name, "number") for name in "abcd"), values, labels, classes, weights)
    fitted = fit_features(examples, np.arange(held, 400), PLAIN.layout)
    return examples, Lesson(examples, fitted, np.arange(held), "onehot")


@pytest.mark.parametrize(
    ("activation", "coding", "cascade"),
    [(name, *rest) for name, rest in zip(ACTIVATIONS, [("onehot", False), ("ovo", True)] * 2, strict=True)],
)
def test_gradients_agree_with_finite_differences(activation, coding, cascade):
    rng, code = np.random.default_rng(0), make_code(coding, 3)
    shapes = [(7, 3), (10 if cascade else 3, 4), (14 if cascade else 4, 3)]
    layers = tuple(Layer(rng.normal(size=shape), rng.normal(size=shape[1])) for shape in shapes)
    weights = Weights(layers, rng.uniform(0.5, 1, 7))
    limits = Restraints(np.uint32(1), np.arange(7) // 2, 0.25, 0.25, np.full(7, 0.1), 0.01, 0.01)
    x, targets = rng.normal(size=(9, 7)), code.targets()[np.arange(9) % 3]
    objective = Classification(activation, code.exclusive, cascade, ridged=True)
    with jax.enable_x64(True):
        both = jax.jit(jax.value_and_grad(lambda at: objective(at, limits, x, targets, np.int32(3))))
        leaves, structure = jax.tree.flatten(weights)
        for place, gradient in enumerate(jax.tree.leaves(both(weights)[1])):
            nudge = rng.normal(size=gradient.shape) * 1e-6
            moved = [
                [leaf + side * nudge if i == place else leaf for i, leaf in enumerate(leaves)]
                for side in (1, -1)
            ]
            up, down = (float(both(jax.tree.unflatten(structure, part))[0]) for part in moved)
            assert (up - down) / 2 == pytest.approx(float(np.sum(gradient * nudge)), rel=1e-4, abs=1e-12)


@pytest.mark.parametrize(("classes", "algorithm"), [(2, "lbfgs"), (3, "lbfgs"), (3, "rprop")])
def test_no_hidden_layer_is_weighted_logistic_regression(classes, algorithm):
    weights = np.arange(400) % 3 / 2 + 0.5
    examples, lesson = lesson_for(classes, weights=weights)
    recipe = replace(PLAIN, hidden=(), optimizer=algorithm, passes=200, ridge=1.0)
    network = lesson.network(train(lesson, recipe, 0).best.layers, recipe)
    x = network.features(examples.values)
    rival = LogisticRegression(tol=1e-8).fit(x, examples.labels, weights / weights.mean())
    assert network.vote(x) == pytest.approx(rival.predict_proba(x), abs=2e-3)


def test_rprop_steps_as_by_hand():
    rule = optimizer("rprop")
    state, steps = rule.init(np.zeros(1, np.float32)), []
    for gradient in (3.0, 0.1, -2.0, -5.0, -1.0):
        step, state = rule.update(np.array([gradient], np.float32), state)
        steps.append(float(step[0]))
    assert steps == pytest.approx([0.01, 0.012, 0, -0.006, -0.0072])


@pytest.mark.parametrize("algorithm", ["adam", "sgd", "rprop", "lbfgs"])
def test_every_algorithm_learns_and_leaves_frozen_weights_alone(algorithm):
    _, lesson = lesson_for(held=100)
    recipe = replace(PLAIN, optimizer=algorithm, passes=40)
    start = train(lesson, recipe, 0, until=0.01).checks[0].layers
    free = tuple(Layer(np.ones_like(weights), np.ones_like(biases)) for weights, biases in start)
    free[0].weights[:, 0] = 0
    run = train(lesson, recipe, 0, start=start, free=free)
    assert run.best.validation_loss < 0.8 * run.checks[0].validation_loss
    assert np.array_equal(run.best.layers[0].weights[:, 0], start[0].weights[:, 0])


@pytest.mark.parametrize("algorithm", ["adam", "sgd", "rprop"])
def test_members_in_one_call_learn_what_they_would_alone(algorithm):
    _, lesson = lesson_for(held=100)
    base = replace(PLAIN, optimizer=algorithm, passes=20, dropout=0.1, gates=True)
    recipes = [base, replace(base, least_steps=70, passes=7, checks=3), replace(base, dropout=0.3, rate=0.1)]
    recipes.append(replace(base, hidden=(4, 4)))
    loop._compiled.cache_clear()
    together = in_lockstep([learn(lesson, recipe, seed) for seed, recipe in enumerate(recipes)])
    assert loop._compiled.cache_info().misses == 2
    for seed, (recipe, run) in enumerate(zip(recipes, together, strict=True)):
        alone = train(lesson, recipe, seed)
        assert [check.passes for check in run.checks] == [check.passes for check in alone.checks]
        assert softmax(run.best.scores) == pytest.approx(softmax(alone.best.scores), abs=1e-3)


def test_a_diverging_member_leaves_the_others_in_its_call_unharmed():
    _, lesson = lesson_for(held=100)
    wild, tame = in_lockstep([learn(lesson, replace(PLAIN, rate=1e30), 0), learn(lesson, PLAIN, 0)])
    assert (wild.diverged, tame.diverged) == (True, False)
    assert tame.best.validation_loss == pytest.approx(train(lesson, PLAIN, 0).best.validation_loss, abs=1e-4)


def test_a_diverging_run_says_so_and_keeps_finite_weights():
    _, lesson = lesson_for(held=100)
    run = train(lesson, replace(PLAIN, rate=1e30), 0)
    assert run.diverged
    assert np.isfinite(run.best.scores).all()


def test_a_passed_deadline_ends_the_run_after_one_chunk():
    _, lesson = lesson_for(held=100)
    run = train(lesson, replace(PLAIN, least_steps=10**7), 0, deadline=time.time() - 1)
    assert run.cut_short
    assert run.checks[-1].passes < 200


def test_features_worked_out_chunk_by_chunk_train_the_same_network(monkeypatch):
    kept = train(lesson_for()[1], PLAIN, 0).best.layers
    monkeypatch.setattr(batches, "_KEPT_CELLS", 0)
    assert np.array_equal(train(lesson_for()[1], PLAIN, 0).best.layers[0].weights, kept[0].weights)


@pytest.mark.parametrize("factor", [0.2, 1, 4])
def test_temperature_undoes_a_wrong_scale(factor):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20_000, 3))
    labels = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    assert softmax(scores * factor * temperature(scores * factor, labels)) == pytest.approx(
        softmax(scores), abs=0.02
    )


@pytest.mark.parametrize(
    ("losses", "checks"),
    [
        ([1.4, 1.05, 1.02, 1.023, 1.022, 1.024, 1.008, 1.003, 1.001, 1.001, 1.0], 11),
        ([1.4, 1.05, 1.0, 1.01, 1.03, 1.05, 1.07, 1.09, 1.11, 1.13, 1.15], 6),
    ],
)
def test_training_outlasts_a_level_loss_and_stops_at_a_rising_one(monkeypatch, losses, checks):
    scripted, real = iter(losses), member.log_loss
    monkeypatch.setattr(
        member, "log_loss", lambda scores, *rest: next(scripted) if len(scores) == 50 else real(scores, *rest)
    )
    run = train(lesson_for(held=50)[1], PLAIN, 0)
    assert len(run.checks) == checks
    assert run.best.validation_loss == 1.0

"""Cascade correlation (Fahlman and Lebiere, 1990).

A pool of candidate units, each fed by the features and all earlier units, learns to correlate with the
error that remains. The best is installed and frozen, and only the output layer is trained again.
"""

import copy
import math
from dataclasses import dataclass, replace
from functools import partial

import jax.numpy as jnp
import numpy as np

from classwright.arrays import Array, Floats, Integers
from classwright.coding.fitting import Layout
from classwright.design.draft import Draft, resized
from classwright.design.grow import linear_draft
from classwright.design.options import DesignOptions
from classwright.design.outcome import Outcome
from classwright.design.study import Study, round_recipe, validation_split
from classwright.model.network import ACTIVATIONS, Layer
from classwright.table.examples import Examples
from classwright.training.batches import Matrix, Shuffled, Whole
from classwright.training.budget import Budget
from classwright.training.loop import Batches, Descent
from classwright.training.member import Lesson
from classwright.training.optimizers import FULL_BATCH
from classwright.training.recipe import Recipe

MOST_UNITS = 64
K = dict(
    steps=4,
    bins=0,
    passes=0.15,
    least=300,
    decay=0.004,
    checks=1,
    patience=6,
    noise=0.0,
    act="tanh",
    pool=16,
    cdecay=0.002,
    crate=0.3,
    norm=1.0,
    init=1.0,
    batch=128,
    sparsity=0.1,
)


@dataclass(frozen=True)
class Correlation:
    """Less the sum, over the candidates, of the size of each one's correlations with the outputs' errors."""

    activation: str
    norm: float = 1.0

    def __call__(self, pool: Layer, _: None, x: Array, targets: Array, step: Array) -> Array:
        return -jnp.sum(self.strengths(pool, x, targets, jnp))

    def strengths(self, pool: Layer, x: Array, targets: Array, xp: Array) -> Array:
        """`targets` holds each row's weight, and then its weighted errors."""
        weights, errors = targets[:, :1], targets[:, 1:]
        values = ACTIVATIONS[self.activation](x @ pool.weights + pool.biases[None], xp)
        values = values - xp.sum(weights * values, axis=0, keepdims=True) / xp.sum(weights)
        variances = xp.sum(weights * values**2, axis=0) / xp.sum(weights)
        covariances = values.T @ errors / xp.sum(weights)
        return xp.sqrt((xp.sum(covariances**2, axis=1) + 1e-12) / (variances + 0.01) ** self.norm)


def design_cascade(examples: Examples, options: DesignOptions, budget: Budget, validate: bool) -> Outcome:
    def own(base: Recipe) -> Recipe:
        return replace(
            base,
            layout=Layout(steps=K["steps"], bins=K["bins"]),
            activation=K["act"],
            passes=base.passes * K["passes"],
            least_steps=K["least"],
            batch=max(base.batch, K["batch"]),
            decay=K["decay"],
            noise=K["noise"],
            checks=K["checks"],
            sparsity=K["sparsity"],
        )

    recipe = round_recipe(examples, options, own)
    study = Study(examples, options, budget, recipe, validation_split(examples, options.seed, validate))
    draft = replace(linear_draft(study), cascade=True)
    features, outputs = len(study.lesson.fitted), study.lesson.code.outputs
    for units in range(MOST_UNITS if features else 0):
        if draft.weights + features + units + 1 + outputs > study.bound or study.finished(
            K["patience"] + units // 4
        ):
            break
        budget.report("Adding units", units / MOST_UNITS)
        *frozen, last = draft.layers
        output = Layer(np.vstack([last.weights, np.full((1, outputs), 1e-6, np.float32)]), last.biases)
        draft = _train_outputs(study, replace(draft, layers=(*frozen, _best_candidate(study, draft), output)))
        study.record(f"{units + 1} unit{'s' * (units > 0)}", draft)
    return study.conclude(study.choose(), partial(_train_outputs, study))


def _with_units(draft: Draft) -> Lesson:
    """The lesson with the installed units' outputs as further features."""
    lesson = copy.copy(draft.lesson)
    features = lesson.width
    lesson.width += MOST_UNITS
    units = np.zeros((lesson.width, len(draft.hidden)), np.float32, order="F")
    for unit, layer in enumerate(draft.layers[:-1]):
        units[: features + unit, unit] = layer.weights[:, 0]

    def extended(source: Matrix, places: Integers) -> Floats:
        x = source.fill(places, np.zeros((len(places), features), np.float32))
        values = units[:features].T @ x.T  # (units, rows)
        for unit, layer in enumerate(draft.layers[:-1]):
            sums = values[unit] + units[features : features + unit, unit] @ values[:unit] + layer.biases
            values[unit] = ACTIVATIONS[draft.activation](sums, np)
        return np.hstack([x, values.T])

    lesson.x, lesson.validation = (
        Matrix(partial(extended, source), np.arange(len(source)), lesson.width)
        for source in (lesson.x, lesson.validation)
    )
    return lesson


def _train_outputs(study: Study, draft: Draft) -> Draft:
    lesson, (*frozen, last) = _with_units(draft), draft.layers
    trained = study.train(lesson, resized((last,), (), lesson.width), study.recipe)
    return replace(draft, layers=(*frozen, *resized(trained, (), len(last.weights))))


def _best_candidate(study: Study, draft: Draft) -> Layer:
    recipe, rng, lesson = study.recipe, study.rng, _with_units(draft)
    last, code = draft.layers[-1], lesson.code
    inputs = len(last.weights)

    def residuals(places: Integers) -> Floats:
        x = lesson.x.fill(places, np.zeros((len(places), lesson.width), np.float32))
        words = code.matrix[lesson.labels[places]]
        errors = (code.activate(x[:, :inputs] @ last.weights + last.biases) - (words > 0)) * (words != 0)
        return np.asarray(np.hstack([np.ones((len(x), 1)), errors]) * lesson.weights[places, None])

    rows, whole = len(lesson.x), recipe.optimizer in FULL_BATCH
    targets = Matrix(residuals, np.arange(rows), 1 + code.outputs)
    live = np.zeros((lesson.width, 1))
    live[: len(lesson.fitted)] = live[draft.lesson.width : inputs] = 1
    scale = live.sum() ** -0.5
    pool = Layer(
        rng.standard_normal((lesson.width, K["pool"])) * live * scale * K["init"],
        rng.standard_normal(K["pool"]) * 0.5 * K["init"],
    )
    rate = 1.0 if whole else K["crate"] * scale
    objective = Correlation(draft.activation, K["norm"])
    descent = Descent(
        objective,
        recipe.optimizer,
        pool,
        None,
        Layer(rate * live, rate),
        Layer(0.0 if whole else K["cdecay"], 0.0),
    )
    batches: Batches = Whole(lesson.x, targets) if whole else Shuffled(lesson.x, targets, recipe.batch, rng)
    steps = math.ceil(
        recipe.passes if whole else max(recipe.least_steps, recipe.passes * rows / recipe.batch)
    )
    while descent.steps < steps and (descent.steps == 0 or not study.out_of_time()):
        descent.advance(batches, steps - descent.steps, lambda n: np.minimum(1, whole + 2 * (1 - n / steps)))
    pool = descent.result()

    every = 1 + rows // 4000
    x, wanted = (matrix.map(lambda part: part, every) for matrix in (lesson.x, targets))
    best = _gains(draft, pool, x, wanted).argmax()
    return Layer(pool.weights[:inputs, best : best + 1].copy(), pool.biases[best : best + 1].copy())


def _gains(draft: Draft, pool: Layer, x: Floats, targets: Floats) -> Floats:
    """Each candidate's squared correlation with the errors, of the part that the outputs' inputs lack."""
    values = ACTIVATIONS[draft.activation](x @ pool.weights + pool.biases, np)
    last = draft.layers[-1]
    x = np.hstack([x[:, : len(last.weights)], np.ones((len(x), 1), np.float32)])
    on = draft.lesson.code.activate(x[:, :-1] @ last.weights + last.biases)
    w = (on * (1 - on)).mean(axis=1, keepdims=True) * targets[:, :1] + 1e-4
    x = x[:, -300:].astype(float)
    own = values - x @ np.linalg.solve(x.T @ (x * w) + 0.01 * np.eye(x.shape[1]), x.T @ (values * w))
    return np.nan_to_num(((own.T @ targets[:, 1:]) ** 2).sum(axis=1) / ((own**2 * w).sum(axis=0) + 0.01))

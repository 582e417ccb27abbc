"""The pool of candidate units in cascade correlation."""

import math
from dataclasses import dataclass, replace

import jax.numpy as jnp
import numpy as np

from classwright.arrays import Array, Flags, Floats, Integers
from classwright.design.study import Study
from classwright.model.network import ACTIVATIONS, Layer
from classwright.training.batches import Matrix, Shuffled, Whole
from classwright.training.loop import Batches, Descent, take
from classwright.training.member import Lesson
from classwright.training.optimizers import FULL_BATCH

POOL = 16
SAMPLE = 4096  # rows for full-batch training, and for picking the winner
_LATEST_INPUTS = 200


@dataclass(frozen=True)
class Correlation:
    """Less the sum, over the candidates, of how strongly each correlates with the outputs' errors.

    Rows are weighted by the loss's curvature, so a candidate may do as it likes where the outputs are sure.
    """

    activation: str

    def __call__(self, pool: Layer, ridge: Array, x: Array, targets: Array, step: Array) -> Array:
        errors, weights = jnp.split(targets, 2, axis=1)
        values = ACTIVATIONS[self.activation](x @ pool.weights + pool.biases[None], jnp)
        totals = jnp.sum(weights, axis=0, keepdims=True) + 1e-9
        means = values.T @ weights / totals  # (candidates, outputs)
        covariances = values.T @ errors - means * jnp.sum(errors, axis=0, keepdims=True)
        variances = jnp.abs((values**2).T @ weights - means**2 * totals) + 0.03 * jnp.mean(totals)
        strengths = jnp.sqrt(jnp.sum(covariances**2 / variances, axis=1) + 1e-12)
        return ridge * jnp.sum(pool.weights**2) - jnp.sum(strengths)


def best_candidate(study: Study, lesson: Lesson, output: Layer, exact: bool) -> tuple[Layer, Floats]:
    """A new unit on the inputs of `output`, and a Newton step's weights from it to the outputs.

    `exact` candidates start steep and train by Rprop on one batch, which suits sharp boundaries.
    """
    live, rows = np.asarray(output.weights.any(axis=1)), len(lesson.x)
    targets = Matrix(lambda part: _residuals(lesson, output, part), np.arange(rows), 2 * len(output.biases))
    places = study.rng.permutation(rows)[:SAMPLE]
    x, wanted = lesson.x.take(places), targets.take(places)
    pool = _trained_pool(study, live, exact, (lesson.x, targets), (x, wanted))
    values = ACTIVATIONS[study.recipe.activation](x @ pool.weights + pool.biases, np)
    errors, weights = np.split(wanted, 2, axis=1)
    own = _unexplained(values, x[:, live][:, -_LATEST_INPUTS:], weights.mean(axis=1, keepdims=True))
    best = np.nan_to_num(((own.T @ errors) ** 2 / (own.T**2 @ weights + 0.1)).sum(axis=1)).argmax()
    leaving = -values[:, best] @ errors / (values[:, best] ** 2 @ weights + 1)
    return Layer(pool.weights[:, [best]], pool.biases[[best]]), leaving


def _residuals(lesson: Lesson, output: Layer, places: Integers) -> Floats:
    """(rows, 2 x outputs): the loss's slope in each output's sum, and then its curvature."""
    on = lesson.code.activate(lesson.x.take(places) @ output.weights + output.biases)
    words = lesson.code.matrix[lesson.labels[places]]
    weights = (words != 0) * lesson.weights[places, None]
    return np.hstack([(on - (words > 0)) * weights, (on * (1 - on) + 0.001) * weights])


def _trained_pool(
    study: Study, live: Flags, exact: bool, rows: tuple[Matrix, Matrix], sample: tuple[Floats, Floats]
) -> Layer:
    recipe, rng = study.recipe, study.rng
    if exact and study.options.optimizer is None:
        recipe = replace(recipe, optimizer="rprop", passes=study.options.epochs or 200)
    steepness, scale = np.geomspace(1, 20 if exact else 2, POOL), live.sum() ** -0.5
    weights = rng.standard_normal((len(live), POOL)) * live[:, None] * scale
    pool = Layer(weights * steepness, rng.standard_normal(POOL) * 0.5 * steepness)
    batches: Batches
    if whole := recipe.optimizer in FULL_BATCH:
        batches = Whole(*(Matrix(part.__getitem__, np.arange(len(part)), part.shape[1]) for part in sample))
        rate, decay, steps = 1.0, 0.0, math.ceil(recipe.passes)
    else:
        batches = Shuffled(*rows, recipe.batch, rng)
        rate, decay = 0.3 * scale, 0.002
        steps = max(recipe.least_steps, math.ceil(recipe.passes * len(rows[0]) / recipe.batch))
    rates, decays = Layer(rate * live[:, None], np.array(rate)), Layer(np.array(decay), np.zeros(()))
    ridge = 0.005 if exact and study.validated else 0.0
    descent = Descent(Correlation(recipe.activation), recipe.optimizer, pool, ridge, rates, decays)
    while descent.steps < steps and not study.out_of_time():
        left = steps - descent.steps
        take([descent.chunk(batches, left, lambda n: np.minimum(1, whole + 2 - 2 * n / steps))])
    trained = descent.result()
    sound = (np.abs(np.vstack(trained)) < 1e6).all(axis=0)
    return Layer(*(np.where(sound, *pair).astype(np.float32) for pair in zip(trained, pool, strict=True)))


def _unexplained(values: Floats, x: Floats, weights: Floats) -> Floats:
    """What weighted least squares on `x` leaves of the values. Only that part can help the outputs."""
    x = np.hstack([x, np.ones((len(x), 1))])
    gram = x.T @ (x * weights)
    gram += np.diag(0.01 + 1e-9 * gram.diagonal())
    return np.asarray(values - x @ np.linalg.solve(gram, x.T @ (values * weights)))

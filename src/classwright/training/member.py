"""Training one network: its start, its schedule, and stopping on validation rows."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.coding.codes import Code, make_code
from classwright.coding.fitting import Fitted
from classwright.model.network import Layer, Network, forward, stack
from classwright.table.examples import Examples
from classwright.training.batches import Matrix, Shuffled, Whole, rounded
from classwright.training.calibration import error, log_loss, temperature
from classwright.training.lockstep import Training
from classwright.training.loop import Batches, Descent
from classwright.training.losses import Classification, Restraints, Weights, gated
from classwright.training.optimizers import FULL_BATCH
from classwright.training.recipe import Recipe
from classwright.training.units import stop_if_cancelled

Layers = tuple[Layer, ...]


class Lesson:
    """The rows that a network learns from and is judged on, as features and targets.

    `x` and `validation` are padded with zero features to `width`, and so are the networks trained on them.
    `teacher` gives class probabilities for row numbers, to learn in place of the rows' classes.
    """

    def __init__(
        self,
        examples: Examples,
        fitted: Fitted,
        validation: Integers,
        coding: str,
        teacher: Callable[[Integers], Floats] | None = None,
        width: int = 0,
    ) -> None:
        self.fitted, self.code = fitted, make_code(coding, examples.n_classes)
        self.width = rounded(max(width, len(fitted)))
        rows, table = fitted.rows, self.code.targets()
        self.labels, self.validation_labels = examples.labels[rows], examples.labels[validation]
        weights = np.ones(len(examples)) if examples.weights is None else examples.weights
        weights = weights / weights[rows].mean() + 1e-12
        self.weights, self.validation_weights = weights[rows], weights[validation]
        counts = np.bincount(self.labels, self.weights, examples.n_classes) + 0.5
        self.priors = counts / counts.sum()

        def inputs(rows: Integers) -> Floats:
            return fitted.inputs(examples.values, rows)

        def targets(rows: Integers) -> Floats:
            wanted = table[examples.labels[rows]] if teacher is None else teacher(rows) @ table
            return np.asarray(wanted * weights[rows, None])

        self.x, self.validation = Matrix(inputs, rows, self.width), Matrix(inputs, validation, self.width)
        self.targets = Matrix(targets, rows, table.shape[1])

    def scores(self, layers: Layers, recipe: Recipe, rows: Matrix, every: int = 1) -> Floats:
        """Class scores for `self.x` or `self.validation`."""
        return rows.map(
            lambda x: self.code.scores(forward(layers, x, recipe.activation, recipe.cascade)), every
        )

    def network(self, layers: Layers, recipe: Recipe, factor: float = 1.0) -> Network:
        """The layers as they are saved: without padding, and with the features' shift and gain folded in."""
        live, folded = len(self.fitted), list(layers)
        for depth in range(len(layers) if recipe.cascade else 1):
            weights, biases = layers[depth]
            seen = weights[:live] * self.fitted.gain[:, None]
            folded[depth] = Layer(np.vstack([seen, weights[self.width :]]), biases - self.fitted.shift @ seen)
        shape = (self.fitted.features, stack([folded]), recipe.activation, self.code)
        return Network(*shape, temperatures=np.array([factor]), shares=np.ones(1), cascade=recipe.cascade)


@dataclass(frozen=True)
class Check:
    """The network at one validation."""

    share: float  # of the schedule
    passes: float
    layers: Layers
    training_loss: float
    training_error: float
    validation_loss: float  # at `temperature`; NaN without validation rows
    temperature: float
    scores: Floats  # (validation rows, classes)


@dataclass(frozen=True)
class Run:
    checks: tuple[Check, ...]  # the first is the untrained network
    diverged: bool
    cut_short: bool

    @property
    def best(self) -> Check:
        """By validation loss; the last where there were no validation rows."""
        losses = [check.validation_loss for check in self.checks]
        return self.checks[-1 if math.isnan(losses[0]) else int(np.argmin(losses))]


def initial_layers(lesson: Lesson, recipe: Recipe, rng: np.random.Generator) -> Layers:
    """Random hidden layers, and an output layer that starts by giving the class shares."""
    layers: list[Layer] = []
    width, live = lesson.width, len(lesson.fitted)
    for units in recipe.hidden:
        weights = rng.standard_normal((width, units), np.float32) * (
            (1.0 if layers else recipe.start) / max(1, live) ** 0.5
        )
        if recipe.cascade or not layers:
            weights[len(lesson.fitted) : lesson.width] = 0
        layers.append(Layer(weights, np.zeros(units, np.float32)))
        width, live = (width + units, live + units) if recipe.cascade else (units, units)
    return (
        *layers,
        Layer(np.zeros((width, lesson.code.outputs), np.float32), _prior_logits(lesson.code, lesson.priors)),
    )


def _prior_logits(code: Code, priors: Floats) -> Floats:
    on, off = priors @ (code.matrix > 0), priors @ (code.matrix < 0)
    return np.asarray(np.log(on if code.exclusive else on / off), np.float32)


def learn(
    lesson: Lesson,
    recipe: Recipe,
    seed: int,
    *,
    start: Layers | None = None,
    free: Layers | None = None,
    until: float = 1.0,
    deadline: float = math.inf,
) -> Training[Run]:
    """Train from `start` or from random weights, through the share `until` of the schedule.

    `free` is like the layers, with 0 for each weight that must stay as it is. As the `deadline` nears,
    the schedule is hurried so that it still ends at a low rate.
    """
    rng = np.random.default_rng(seed)
    rows, whole = len(lesson.x), recipe.optimizer in FULL_BATCH
    batch = rows if whole else recipe.batch
    steps = max(1, math.ceil(recipe.passes * rows / batch), 0 if whole else recipe.least_steps)
    start = initial_layers(lesson, recipe, rng) if start is None else start
    descent = _descent(lesson, recipe, start, free, steps, rng)
    batches: Batches = (
        Whole(lesson.x, lesson.targets) if whole else Shuffled(lesson.x, lesson.targets, batch, rng)
    )

    def check(layers: Layers, share: float) -> Check:
        every = 1 + rows // 512
        seen = lesson.scores(layers, recipe, lesson.x, every)
        scores = lesson.scores(layers, recipe, lesson.validation)
        judged, factor, loss = (lesson.validation_labels, lesson.validation_weights), 1.0, math.nan
        if len(scores):
            factor = temperature(scores, *judged)
            loss = log_loss(scores * factor, *judged)
        labels, weights = lesson.labels[::every], lesson.weights[::every]
        training = log_loss(seen, labels, weights), error(seen, labels, weights)
        return Check(share, descent.steps * batch / rows, layers, *training, loss, factor, scores)

    checks, began, skipped = [check(start, 0.0)], math.inf, 0.0

    def schedule(numbers: Floats) -> Floats:
        share = (numbers + skipped + 0.5) / steps
        return np.ones(len(share)) if whole else np.minimum(share / 0.05, (1 - share) / 0.7).clip(0, 1)

    marks = (np.linspace(0, 1, recipe.checks + 1)[1:] ** 1.5).clip(max=until)
    for mark in np.unique(np.ceil(marks * steps)):
        if descent.steps + skipped >= mark:
            continue
        while descent.steps + skipped < mark:
            stop_if_cancelled()
            yield descent.chunk(batches, math.ceil(mark - descent.steps - skipped), schedule)
            now = time.time()
            began = min(began, now)  # after the first chunk, which may have compiled
            used = 1.0 if now >= deadline else (now - began) / (deadline - began)
            if used > 0.1:
                skipped = max(skipped, used * until * steps - descent.steps)
        layers = gated(descent.result(), descent.constants.columns)
        if not all(np.abs(array).max(initial=0) < 1e6 for layer in layers for array in layer):
            return Run(tuple(checks), True, skipped > 0)
        checks.append(check(layers, mark / steps))
        losses = [check.validation_loss for check in checks]
        best = int(np.argmin(losses))
        # A network that has not begun to learn may be on a plateau, as on parity, so it is given longer.
        # So is one whose loss is about level: that often falls again with the rate.
        if (
            len(losses) - 1 - best >= recipe.patience
            and losses[-1] > 1.015 * losses[best]
            and checks[-1].training_loss < 0.97 * checks[0].training_loss
        ):
            break
    return Run(tuple(checks), False, skipped > 0)


def _descent(
    lesson: Lesson, recipe: Recipe, start: Layers, free: Layers | None, steps: int, rng: np.random.Generator
) -> Descent:
    rows, whole, live = len(lesson.x), recipe.optimizer in FULL_BATCH, len(lesson.fitted)
    columns, noise = np.arange(lesson.width, dtype=np.int32), np.zeros(lesson.width)
    columns[:live] = lesson.fitted.features.families
    noise[:live] = recipe.noise * lesson.fitted.gain
    rates, decays = [], []
    for depth, layer in enumerate(start):
        fan_in = len(layer.weights) if depth else max(1, live)
        if free is not None:  # padding and pruned links do not count
            fan_in = free[depth].weights.sum(axis=0).max(initial=8)
        rate = (recipe.rate / fan_in**0.5, recipe.rate / 10)
        rate = (1.0, 1.0) if whole else (recipe.rate / 2,) * 2 if recipe.optimizer == "sgd" else rate
        moves = Layer(np.ones(1), np.ones(1)) if free is None else free[depth]
        rates.append(Layer(rate[0] * moves.weights, rate[1] * moves.biases))
        decay = 0.0 if whole else recipe.decay / 10 if recipe.optimizer == "sgd" else recipe.decay
        decays.append(Layer(decay * moves.weights, np.zeros(())))
    gates = recipe.gates and recipe.optimizer == "adam" and not recipe.cascade
    restraints = Restraints(
        rng.integers(2**32, dtype=np.uint32),
        columns,
        recipe.dropout,
        recipe.blanking,
        noise,
        recipe.sparsity / rows**0.5,
        recipe.ridge / rows,
    )
    noisy = recipe.noisy and not whole
    return Descent(
        Classification(recipe.activation, lesson.code.exclusive, recipe.cascade, noisy, recipe.ridge > 0),
        recipe.optimizer,
        Weights(start, np.ones(lesson.width) if gates else None),
        restraints,
        Weights(tuple(rates), recipe.gate_rate if gates else None),
        Weights(tuple(decays), 0.0 if gates else None),
        1 - min(1.0, 16 / steps) if recipe.averaged and not whole else 0.0,
    )

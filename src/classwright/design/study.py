"""What the methods that change a network's size share: its rows, its retraining, its path, and the choice."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.coding.codes import softmax
from classwright.coding.fitting import Fitted, Layout, fit_features
from classwright.design.draft import FAINT, Draft, resized
from classwright.design.options import DesignOptions
from classwright.design.outcome import Curve, Outcome, Stop
from classwright.design.recipes import obey
from classwright.model.ensemble import Ensemble
from classwright.model.network import Layer
from classwright.table.examples import Examples
from classwright.table.splits import Split, hold_out
from classwright.training.budget import Budget
from classwright.training.calibration import error, log_loss, row_losses, temperature
from classwright.training.lockstep import in_lockstep
from classwright.training.member import Layers, Lesson, initial_layers, learn
from classwright.training.recipe import Recipe

_MOST_VALIDATION_ROWS = 20_000
_TRAINING_SAMPLE = 2000
_EFFORTS = {"fast": 0.5, "normal": 1.0, "best": 3.0}


@dataclass(frozen=True)
class Step:
    draft: Draft
    stop: Stop
    temperature: float
    losses: Floats  # of each judged row, times its share of their weight
    good_enough: bool
    recipe: Recipe  # as it stood when the draft was trained

    @property
    def loss(self) -> float:
        return float(self.losses.sum())


@dataclass(frozen=True)
class Teacher:
    probabilities: Floats  # (rows, classes), to learn in place of the rows' classes
    tolerance: float  # divergences from them that differ by less are ties


def validation_split(examples: Examples, seed: int, validate: bool = True) -> Split:
    share = min(0.2, _MOST_VALIDATION_ROWS / len(examples)) if validate else 0.0
    rows, validation = hold_out(examples, share, seed)
    if examples.weights is not None and not examples.weights[rows].any():
        return hold_out(examples, 0.0, seed)
    return rows, validation if examples.weights is None else validation[examples.weights[validation] > 0]


class Study:
    """One network's way through sizes, judged on the validation rows, or else by its training errors.

    `recipe` is for one round, before the effort and the user's choices are applied to it.
    """

    def __init__(
        self,
        examples: Examples,
        options: DesignOptions,
        budget: Budget,
        recipe: Recipe,
        split: Split,
        teacher: Teacher | None = None,
    ) -> None:
        self.examples, self.options, self.budget, self.teacher = examples, options, budget, teacher
        rows, self.validation = split
        effort = _EFFORTS[options.effort]
        recipe = replace(recipe, passes=recipe.passes * effort, least_steps=int(recipe.least_steps * effort))
        self.recipe = obey(recipe, options)
        if not self.validated:  # the classical setting: plain inputs, and next to nothing that restrains
            plain, steps = Layout(self.recipe.layout.scaling), 2 * self.recipe.least_steps
            self.recipe = replace(
                self.recipe,
                layout=plain,
                least_steps=steps,
                ridge=0.001,
                decay=0.0,
                dropout=0.0,
                sparsity=0.0,
            )
        self.rng = np.random.default_rng(options.seed)
        self.deadline = time.time() + 0.85 * budget.seconds_left  # the rest is for the last training
        self.bound = options.max_weights or math.inf
        self.most_ridge = 100.0
        self.steps: list[Step] = []
        self.cut_short = self.diverged = False
        self._curve: list[tuple[float, float, float]] = []
        self.lesson = self.lesson_on(fit_features(examples, rows, self.recipe.layout), self.validation)

    @property
    def validated(self) -> bool:
        return len(self.validation) > 0

    def lesson_on(self, fitted: Fitted, validation: Integers) -> Lesson:
        wanted = self.teacher.probabilities.__getitem__ if self.teacher else None
        return Lesson(self.examples, fitted, validation, self.recipe.coding, wanted)

    def untrained(self, hidden: tuple[int, ...]) -> Draft:
        *layers, last = initial_layers(self.lesson, replace(self.recipe, hidden=hidden), self.rng)
        last.weights[: None if hidden else len(self.lesson.fitted)] = FAINT
        return Draft(self.lesson, (*layers, last), self.recipe.activation)

    def out_of_time(self) -> bool:
        self.cut_short |= time.time() >= self.deadline
        return time.time() >= self.deadline

    def train(self, lesson: Lesson, start: Layers, recipe: Recipe) -> Layers:
        """Train the links that exist, in at most half of the time left."""
        free = tuple(Layer(layer.weights != 0, np.asarray(layer.weights.any(axis=0))) for layer in start)
        free = (*free[:-1], Layer(free[-1].weights, np.ones(len(start[-1].biases), bool)))
        deadline = time.time() + (self.deadline - time.time()) / 2
        seed = int(self.rng.integers(2**31))
        (run,) = in_lockstep([learn(lesson, recipe, seed, start=start, free=free, deadline=deadline)])
        self.cut_short |= run.cut_short
        self.diverged |= run.diverged
        before = self._curve[-1][0] if self._curve else 0.0
        if len(lesson.validation) or not self.validated:
            self._curve += [(before + c.passes, c.training_loss, c.validation_loss) for c in run.checks]
        trained = run.checks[1:] or run.checks
        early = len(lesson.validation) > 0 and self.teacher is None
        return (min(trained, key=lambda check: check.validation_loss) if early else trained[-1]).layers

    def retrain(self, draft: Draft, recipe: Recipe | None = None) -> Draft:
        layers = self.train(draft.lesson, draft.padded(), recipe or self.recipe)
        return replace(draft, layers=resized(layers, draft.hidden))

    def explore(self, draft: Draft, length: int = 1) -> Draft:
        """Train new units with the columns' gates left open.

        The penalty on the gates would shut, for good, the columns that matter only together. A `length`
        above 1 also holds the gates still, to get off a plateau.
        """
        steps = length * self.recipe.least_steps
        recipe = replace(self.recipe, sparsity=0.0, checks=1, least_steps=steps)
        if length > 1:
            recipe = replace(recipe, gate_rate=0.0)
        return self.retrain(draft, recipe)

    def record(self, label: str, draft: Draft) -> Step:
        lesson = draft.lesson
        every = 1 + len(lesson.x) // _TRAINING_SAMPLE if self.validated else 1
        seen = lesson.x.map(draft.scores, every), lesson.labels[::every], lesson.weights[::every]
        rows, (scores, labels, weights), factor, held = lesson.fitted.rows, seen, 1.0, (math.nan, math.nan)
        losses = scores.argmax(axis=1) != labels
        if self.validated:
            rows, labels, weights = self.validation, lesson.validation_labels, lesson.validation_weights
            scores = lesson.validation.map(draft.scores)
            if self.teacher is None:
                factor = temperature(scores, labels, weights)
                losses = row_losses(scores * factor, labels)
            else:
                losses = _divergence(self.teacher.probabilities[rows], scores)
            held = _figures(scores * factor, labels, weights)
        training = _figures(seen[0] * factor, *seen[1:])
        recipe = self.recipe
        if self.validated and self.teacher is None:
            self._restrain(factor, training[0] > 0.93 * held[0])
        stop = Stop(label, draft.weights, training[0], held[0], training[1], held[1])
        asked = self.budget.good_enough
        enough = asked is not None and asked(rows, softmax(scores.astype(float) * factor))
        self.steps.append(Step(draft, stop, factor, losses * weights / weights.sum(), enough, recipe))
        return self.steps[-1]

    def _restrain(self, factor: float, underfits: bool) -> None:
        """A heavier ridge where validation finds the network too sure, and a lighter where it is timid."""
        ridge = self.recipe.ridge * np.clip(factor**-3 / (2 if underfits else 1), 1 / 3, 3)
        self.recipe = replace(self.recipe, ridge=float(np.clip(ridge, 0.01, self.most_ridge)))

    def finished(self, patience: int) -> bool:
        """Whether to add no more: the goal is met, or the last `patience` steps brought no clear gain."""
        if self.steps[-1].good_enough or self.steps[-1].loss == 0:
            return True
        losses = [step.loss for step in self.steps]
        stalled = len(losses) > patience and min(losses[-patience:]) > 0.998 * min(losses[:-patience]) - 1e-4
        return (stalled and self.validated) or self.out_of_time()

    def margin(self, step: Step, best: Step) -> float:
        """One standard error: of the best's loss, or of the difference from it if that is less."""
        if self.teacher or not self.validated:
            return self.teacher.tolerance if self.teacher else 0.0
        groups = np.arange(len(self.examples)) if self.examples.groups is None else self.examples.groups
        units = np.unique(groups[self.validation], return_inverse=True)[1]
        sums = (np.bincount(units, losses) for losses in (best.losses, step.losses - best.losses))
        spread = min(float(part.std()) * len(part) ** 0.5 for part in sums)
        # Less than one nat over all the rows is no evidence, however small the spread.
        return max(spread, min(0.02, 1 / len(units)))

    def _eligible(self) -> list[Step]:
        steps = [step for step in self.steps if step.stop.weights <= self.bound]
        return [step for step in steps if step.good_enough] or steps or self.steps[-1:]

    def best(self) -> Step:
        """Of the networks within the bound, and of those that meet the goal if any does."""
        return min(self._eligible(), key=lambda step: step.loss)

    def choose(self) -> Step:
        """The smallest network within the margin of the best."""
        best = self.best()
        ties = (step for step in self._eligible() if step.loss <= best.loss + self.margin(step, best))
        return min(ties, key=lambda step: step.stop.weights)

    def conclude(self, chosen: Step, retrain: Callable[[Draft], Draft] | None = None) -> Outcome:
        """Score the validation rows, and only then let the chosen network learn from them too."""
        draft, examples = chosen.draft, self.examples
        held_back = np.full((len(examples), examples.n_classes), np.nan)
        if self.validated:
            scores = draft.lesson.validation.map(draft.scores).astype(float)
            held_back[self.validation] = softmax(scores * chosen.temperature)
            self.deadline, self.recipe = self.budget.deadline, chosen.recipe
            if not self.out_of_time():
                draft = self._on_every_row(chosen, retrain or self.retrain)
        passes, training, held = zip(*self._curve, strict=True)
        ensemble = Ensemble(examples.inputs, (draft.network(chosen.temperature),), self.options.scaling)
        return Outcome(
            self.options.method,
            ensemble,
            held_back,
            (Curve("network", passes, training, held if self.validated else ()),),
            tuple(replace(step.stop, chosen=step is chosen) for step in self.steps),
            ("Training diverged in some rounds, which kept their earlier weights.",) * self.diverged,
            self.cut_short,
        )

    def _on_every_row(self, chosen: Step, retrain: Callable[[Draft], Draft]) -> Draft:
        """A network that does worse on the validation rows after learning from them has collapsed."""
        before = chosen.draft.lesson
        lesson = self.lesson_on(before.fitted.on_every_row(self.examples), np.arange(0))
        draft = retrain(replace(chosen.draft, lesson=lesson))
        scores = before.validation.map(draft.scores) * chosen.temperature
        loss = log_loss(scores, before.validation_labels, before.validation_weights)
        return draft if loss <= 1.01 * chosen.stop.validation_loss else chosen.draft


def _figures(scores: Floats, labels: Integers, weights: Floats) -> tuple[float, float]:
    return log_loss(scores, labels, weights), error(scores, labels, weights)


def _divergence(wanted: Floats, scores: Floats) -> Floats:
    """Each row's Kullback-Leibler divergence: the log-loss to expect beyond that of `wanted` itself."""
    odds = (wanted + 1e-12) / (softmax(scores.astype(float)) + 1e-12)
    return np.asarray((wanted * np.log(odds)).sum(axis=1))

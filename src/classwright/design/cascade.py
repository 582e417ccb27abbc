"""Cascade correlation (Fahlman and Lebiere, 1990).

A pool of candidate units, each fed by the features and all earlier units, learns to correlate with the
error that remains. The best is installed and frozen, and only the output layer is trained again.
"""

import copy
from dataclasses import replace
from functools import partial

import numpy as np

from classwright.arrays import Flags, Floats, Integers
from classwright.coding.features import Ramps
from classwright.coding.fitting import Layout
from classwright.design.candidates import SAMPLE, best_candidate
from classwright.design.draft import FAINT, Draft, resized
from classwright.design.options import DesignOptions
from classwright.design.outcome import Outcome
from classwright.design.prune import shrink
from classwright.design.recipes import base_recipe
from classwright.design.study import Study, validation_split
from classwright.model.network import ACTIVATIONS, Layer
from classwright.table.examples import Examples
from classwright.training.batches import Matrix
from classwright.training.budget import Budget
from classwright.training.member import Lesson

MOST_UNITS = 64
_FEW_FEATURES = 10
_JITTER = 0.03  # in spreads of a column


def design_cascade(examples: Examples, options: DesignOptions, budget: Budget, validate: bool) -> Outcome:
    base = base_recipe(examples)
    recipe = replace(
        base,
        layout=Layout(steps=4),
        activation="tanh",
        passes=base.passes / 6,
        least_steps=200,
        batch=max(base.batch, 128),
        dropout=0.0,
        decay=min(0.002, 1.5 / len(examples)),
        ridge=0.5,
        sparsity=0.02,
        checks=1,
    )
    study = Study(examples, options, budget, recipe, validation_split(examples, options.seed, validate))
    recipe = study.recipe
    study.most_ridge = recipe.ridge  # a heavier one cannot mend frozen units
    thresholds = _thresholds(study)
    _add_units(study, np.ones(len(thresholds), bool), "Adding units")
    # Thresholds let the outputs fit the training rows alone, which can leave the units nothing to learn.
    if thresholds.any() and not (study.steps[-1].good_enough or study.out_of_time()):
        first, best = study.steps, study.best()
        study.steps, study.recipe = [], recipe
        _add_units(study, ~thresholds, "Adding units on plain inputs")
        if best.loss <= study.best().loss and not study.steps[-1].good_enough:
            study.steps = first
    return study.conclude(study.choose(), partial(_train_outputs, study))


def _thresholds(study: Study) -> Flags:
    """The features that are steps placed by the classes."""
    blocks, placed = study.lesson.fitted.features.blocks, study.recipe.layout.steps > 0
    return np.array([placed and isinstance(block, Ramps) for block in blocks for _ in block.columns], bool)


def _few_and_plain(study: Study, draft: Draft) -> bool:
    """Then the rows lie densely enough for steep units, and only the units can bend the boundary."""
    return bool(draft.live.sum() <= _FEW_FEATURES and not _thresholds(study)[draft.live].any())


def _add_units(study: Study, features: Flags, stage: str) -> None:
    draft = replace(study.untrained(()), cascade=True)
    draft.layers[0].weights[: len(features)][~features] = 0
    draft = _train_outputs(study, draft)
    study.record("no hidden unit", draft)
    if draft.weights > study.bound:
        shrink(study, draft)
        return
    count = int(features.sum())
    for units in range(MOST_UNITS if count else 0):
        *frozen, last = draft.layers
        if draft.weights + count + units + 1 + len(last.biases) > study.bound or study.finished(
            5 + units // 4
        ):
            return
        study.budget.report(stage, units / MOST_UNITS)
        lesson, inputs = _with_units(study, draft), len(last.weights)
        exact = not study.validated or _few_and_plain(study, draft)
        unit, leaving = best_candidate(study, lesson, resized((last,), (), lesson.width)[0], exact)
        output = Layer(np.vstack([last.weights, np.where(leaving, leaving, FAINT)]), last.biases)
        installed = (*frozen, Layer(unit.weights[:inputs], unit.biases), output)
        draft = _train_outputs(study, replace(draft, layers=installed))
        study.record(f"{units + 1} unit{'s' * (units > 0)}", draft)


def _train_outputs(study: Study, draft: Draft) -> Draft:
    lesson, (*frozen, last) = _with_units(study, draft), draft.layers
    trained = study.train(lesson, resized((last,), (), lesson.width), study.recipe)
    return replace(draft, layers=(*frozen, *resized(trained, (), len(last.weights))))


def _with_units(study: Study, draft: Draft) -> Lesson:
    """The lesson with the installed units as further features, and room for all that may follow."""
    lesson, frozen, width = copy.copy(draft.lesson), draft.layers[:-1], draft.lesson.width
    direct = np.array([layer.weights[:width, 0] for layer in frozen], np.float32).reshape(-1, width)

    # Steep units would wind their way between the training rows if those stood still.
    jittered = np.flatnonzero(draft.live & (study.validated and _few_and_plain(study, draft)))

    def extended(source: Matrix, places: Integers) -> Floats:
        x = source.take(places)
        if source is draft.lesson.x:
            x[:, jittered] += study.rng.normal(0, _JITTER, (len(x), len(jittered)))
        values = direct @ x.T  # (units, rows)
        for unit, (weights, bias) in enumerate(frozen):
            sums = values[unit] + weights[width:, 0] @ values[:unit] + bias
            values[unit] = ACTIVATIONS[draft.activation](sums, np)
        return np.hstack([x, values.T])

    lesson.width += MOST_UNITS
    rows = np.arange(len(lesson.x))
    if len(jittered):
        rows = np.resize(rows, len(rows) * min(4, max(1, SAMPLE // len(rows))))
        lesson.labels, lesson.weights = lesson.labels[rows], lesson.weights[rows]
        lesson.targets = Matrix(lesson.targets.take, rows, lesson.targets.width)
    lesson.x = Matrix(partial(extended, lesson.x), rows, lesson.width)
    held = np.arange(len(lesson.validation))
    lesson.validation = Matrix(partial(extended, lesson.validation), held, lesson.width)
    return lesson

"""Cross-validated members, averaged and calibrated."""

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.coding.codes import softmax
from classwright.coding.fitting import fit_features
from classwright.design.options import DesignOptions
from classwright.design.outcome import Curve, Outcome
from classwright.design.recipes import base_recipe, obey
from classwright.model.ensemble import Ensemble
from classwright.model.network import Network
from classwright.table.examples import Examples
from classwright.table.splits import folds
from classwright.training.budget import Budget
from classwright.training.member import Lesson, train
from classwright.training.recipe import Recipe
from classwright.training.units import run_units


def _member(
    examples: Examples, task: tuple[Recipe, Integers, Integers, int, int, float]
) -> tuple[Network, Floats, Curve]:
    recipe, rows, validation, seed, count, deadline = task
    lesson = Lesson(examples, fit_features(examples, rows, recipe.layout), validation, recipe.coding)
    run = train(lesson, recipe, seed, deadline=deadline)
    points = [(c.passes, c.training_loss, c.validation_loss) for c in run.checks]
    passes, training, held = zip(*points, strict=True)
    curve = Curve(f"member {seed % count + 1}", passes, training, held if len(validation) else ())
    best = run.best
    return (
        lesson.network(best.layers, recipe, best.temperature / count),
        best.scores * best.temperature,
        curve,
    )


def design_auto(examples: Examples, options: DesignOptions, budget: Budget, validate: bool = True) -> Outcome:
    recipe = obey(base_recipe(examples), options)
    splits = (folds(examples, 5, options.seed) if validate else []) or [
        (np.arange(len(examples)), np.arange(0))
    ]
    splits = splits[-1 if options.method == "fixed" else -2 if options.effort == "fast" else 0 :]
    tasks = [
        (recipe, *split, options.seed * 60 + i, len(splits), budget.deadline)
        for i, split in enumerate(splits)
    ]
    networks, scores, curves = zip(*run_units(_member, tasks, budget, (examples,), "Training"), strict=True)
    held_back = np.full((len(examples), examples.n_classes), np.nan)
    for (_, rows), part in zip(splits, scores, strict=True):
        held_back[rows] = softmax(part.astype(float))
    ensemble = Ensemble(examples.inputs, networks, options.scaling)
    return Outcome(options.method, ensemble, held_back, curves)

"""Start too large, and remove what matters least: columns, units and links."""

import math
from dataclasses import replace

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.coding.fitting import Layout
from classwright.design.draft import FAINT, Draft, resized
from classwright.design.options import DesignOptions
from classwright.design.outcome import Outcome
from classwright.design.recipes import base_recipe
from classwright.design.saliency import Curvature, curvature, cut_links, source_saliencies, without
from classwright.design.study import Study, validation_split
from classwright.model.network import ACTIVATIONS, Layer
from classwright.table.examples import Examples
from classwright.training.budget import Budget

WIDE = 1000  # columns


def design_prune(examples: Examples, options: DesignOptions, budget: Budget, validate: bool) -> Outcome:
    base = base_recipe(examples)
    recipe = replace(
        base,
        layout=Layout(steps=4),
        hidden=(128, 128) if len(examples.inputs) <= WIDE else (32, 32),
        passes=base.passes / 4,
        least_steps=300,
        dropout=0.1,
        decay=0.001,
        ridge=2.0,
        checks=1,
    )
    study = Study(examples, options, budget, recipe, validation_split(examples, options.seed, validate))
    shrink(study, first_draft(study))
    outcome = study.conclude(study.choose())
    if options.scaling == "whiten":
        note = "--scaling whiten mixes the number columns, so pruning cannot drop any one of them."
        return replace(outcome, notes=(*outcome.notes, note))
    return outcome


def first_draft(study: Study) -> Draft:
    """The recipe's whole network, trained for longer than a round."""
    recipe = study.recipe
    study.budget.report("Pruning", 0.0)
    if study.options.epochs is None:
        recipe = replace(recipe, passes=3 * recipe.passes, least_steps=2 * recipe.least_steps, checks=4)
    length = 4 if len(study.examples.inputs) <= 10 else 1  # few columns are cheap, and slow to overfit
    draft = study.explore(study.untrained(recipe.hidden if len(study.lesson.fitted) else ()), length)
    draft = study.retrain(draft, recipe)
    study.record("unpruned", draft)
    if (smaller := without_idle_columns(draft, study.rng)).weights < draft.weights:
        draft = study.record("idle columns removed", smaller).draft
    return draft


def shrink(study: Study, draft: Draft) -> None:
    """Prune and retrain, round after round, until the network is within the bound and clearly too small."""
    start, failures, dropout = draft.weights, 0, study.recipe.dropout
    while failures < (1 if study.teacher else 2) or draft.weights > study.bound:
        study.budget.report("Pruning", 1 - math.log(draft.weights) / math.log(start + 1))
        late = study.out_of_time()
        if late and draft.weights <= study.bound:
            return
        smaller = narrowed(study, cut(draft, _next_size(draft.weights, study.bound, late), study.rng))
        if smaller.weights == draft.weights:
            return
        # A few units cannot stand in for each other.
        study.recipe = replace(
            study.recipe, dropout=dropout * min(1, min(smaller.hidden, default=32) / 32) ** 2
        )
        draft = smaller if late else without_idle_columns(study.retrain(smaller), study.rng)
        step, best = study.record(f"{draft.weights:,} weights", draft), study.best()
        # Divergence from a teacher only rises as the network shrinks, but a validation loss may recover.
        slack = study.margin(step, best) if study.teacher else 0.1 * best.loss + 2 * study.margin(step, best)
        failures = failures + 1 if step.loss > best.loss + slack else 0


def _next_size(weights: int, bound: float, late: bool) -> int:
    """Long strides while the network is large, and one stop right at the bound."""
    size = weights * (0.4 if weights > min(4000, 4 * bound) else 0.65 if weights > 200 else 0.85)
    return int(bound if weights > bound and (late or size < bound) else size)


def cut(draft: Draft, target: int, rng: np.random.Generator) -> Draft:
    """At most `target` weights, but at least one link: half the way by columns and units, half by links."""
    if not draft.live.any():
        return draft
    at = curvature(draft, rng)
    smaller = _tidied(_cut_sources(draft, at, (draft.weights - target) // 2))
    draft = smaller if smaller.live.any() else draft
    while draft.weights > target:
        at = curvature(draft, rng)
        links = sum(int(np.count_nonzero(layer.weights)) for layer in draft.layers)
        smaller = _tidied(cut_links(draft, at, min(links, draft.weights - target)))
        if not smaller.live.any():
            return _one_link(draft, at)
        draft = smaller
    return draft


def _columns(draft: Draft) -> Integers:
    """Each padded feature's column, numbered without gaps."""
    columns = np.full(draft.lesson.width, -1)
    columns[: len(draft.lesson.fitted)] = draft.lesson.fitted.features.columns
    return np.unique(columns, return_inverse=True)[1]


def without_idle_columns(draft: Draft, rng: np.random.Generator) -> Draft:
    """Less the columns that are worth under one nat over all the rows, whatever that does to the size."""
    at, columns = curvature(draft, rng), _columns(draft)
    idle = source_saliencies(draft, at, 0, columns)[columns] * len(draft.lesson.x) < 1
    smaller = _tidied(without(draft, at, [idle[:, None], *(np.array(False) for _ in draft.hidden)]))
    return smaller if smaller.live.any() else draft


def _cut_sources(draft: Draft, at: Curvature, quota: int) -> Draft:
    """Remove columns, features and units, the least salient for each weight freed first, up to the quota."""
    links = [layer.weights != 0 for layer in draft.layers]
    choices = []
    for depth, groups in [(0, _columns(draft)), *((depth, None) for depth in range(len(links)))]:
        sizes: Floats = links[depth].sum(axis=1) + (links[depth - 1].sum(axis=0) + 1 if depth else 0)
        members = np.arange(len(sizes)) if groups is None else groups
        totals, saliencies = np.bincount(members, sizes), source_saliencies(draft, at, depth, groups)
        for group in np.flatnonzero(totals):
            rows = np.flatnonzero(members == group)
            choices.append((saliencies[group] / totals[group], depth, rows, sizes))
    gone = [np.zeros(len(layer), bool) for layer in links]
    for _, depth, rows, sizes in sorted(choices, key=lambda choice: choice[0]):
        quota -= sizes[rows[~gone[depth][rows]]].sum()
        if quota < 0:
            break
        gone[depth][rows] = True
    return without(draft, at, [flags[:, None] for flags in gone])


def _tidied(draft: Draft) -> Draft:
    """Less the units that feed nothing, and those that nothing feeds, whose constants join the biases."""
    layers = list(draft.layers)

    def keep(depth: int, links: Floats) -> None:
        units = np.count_nonzero(links, axis=1) > 0
        (weights, biases), (after, next_biases) = layers[depth : depth + 2]
        constants = ACTIVATIONS[draft.activation](biases[~units], np) @ after[~units]
        layers[depth : depth + 2] = (
            Layer(weights[:, units], biases[units]),
            Layer(after[units], next_biases + constants),
        )

    for depth in range(len(draft.hidden)):
        keep(depth, layers[depth].weights.T)
    for depth in reversed(range(len(draft.hidden))):
        keep(depth, layers[depth + 1].weights)
    return replace(draft, layers=tuple(layers))


def _one_link(draft: Draft, at: Curvature) -> Draft:
    """The smallest network that still reads a column: its most salient feature, straight to one output."""
    feature = source_saliencies(draft, at, 0)[: len(draft.live)][draft.live].argmax()
    feature = np.flatnonzero(draft.live)[feature]
    x = at.inputs[0] + at.means[0]
    logits = draft.logits(x)
    slopes = at.inputs[0][:, feature] @ logits / (np.sum(at.inputs[0][:, feature] ** 2) + 1e-9)
    weights = np.zeros((draft.lesson.width, len(slopes)), np.float32)
    output = np.abs(slopes).argmax()
    weights[feature, output] = slopes[output] or FAINT
    return replace(draft, layers=(Layer(weights, logits.mean(axis=0) - at.means[0] @ weights),))


def narrowed(study: Study, draft: Draft) -> Draft:
    """On a wide table, stop computing the features that are gone, once that is worth a new program."""
    live = draft.live
    if len(live) < 512 or live.mean() > 0.25:
        return draft
    lesson = study.lesson_on(draft.lesson.fitted.select(live), study.validation)
    first, *rest = draft.layers
    layers = (Layer(first.weights[: len(live)][live], first.biases), *rest)
    return replace(draft, lesson=lesson, layers=resized(layers, draft.hidden, lesson.width))

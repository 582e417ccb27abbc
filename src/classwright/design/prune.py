"""Start too large, and remove what matters least: columns, units and links."""

import math
from dataclasses import replace

import numpy as np

from classwright.arrays import Floats
from classwright.coding.fitting import Layout
from classwright.design.draft import Draft, resized
from classwright.design.options import DesignOptions
from classwright.design.outcome import Outcome
from classwright.design.saliency import Curvature, curvature, cut_links, source_saliencies, without
from classwright.design.study import Study, round_recipe, validation_split
from classwright.model.network import ACTIVATIONS, Layer
from classwright.table.examples import Examples
from classwright.training.budget import Budget
from classwright.training.member import initial_layers
from classwright.training.recipe import Recipe

K = dict(
    drop=0.1, steps=4, bins=0, passes=0.25, least=300, decay=0.004, checks=2, keep=0.7, first=4, noise=0.0
)


def design_prune(examples: Examples, options: DesignOptions, budget: Budget, validate: bool) -> Outcome:
    def own(base: Recipe) -> Recipe:
        return replace(
            base,
            layout=Layout(steps=K["steps"], bins=K["bins"]),
            hidden=(128, 128),
            passes=base.passes * K["passes"],
            least_steps=K["least"],
            dropout=K["drop"],
            decay=K["decay"],
            noise=K["noise"],
            checks=K["checks"],
        )

    recipe = round_recipe(examples, options, own)
    study = Study(examples, options, budget, recipe, validation_split(examples, options.seed, validate))
    shrink(study, first_draft(study))
    return study.conclude(study.choose())


def first_draft(study: Study) -> Draft:
    """The recipe's whole network, trained for longer than a round."""
    recipe = study.recipe
    if study.options.epochs is None:
        recipe = replace(
            recipe, passes=K["first"] * recipe.passes, least_steps=2 * recipe.least_steps, checks=8
        )
    draft = study.retrain(random_draft(study, recipe.hidden), recipe)
    study.record("unpruned", draft)
    return draft


def random_draft(study: Study, hidden: tuple[int, ...]) -> Draft:
    lesson = study.lesson
    *layers, last = initial_layers(lesson, replace(study.recipe, hidden=hidden), study.rng)
    last.weights[: None if hidden else len(lesson.fitted)] = 1e-6  # zeros would be no links
    return Draft(lesson, (*layers, last), study.recipe.activation)


def shrink(study: Study, draft: Draft) -> None:
    """Prune and retrain, round after round, until the network is within bound and clearly too small."""
    start, failures = draft.weights, 0
    while failures < 3 or draft.weights > study.bound:
        study.budget.report("Pruning", 1 - math.log(draft.weights) / math.log(start + 1))
        late = study.out_of_time()
        if late and draft.weights <= study.bound:
            return
        # Long strides while the network is large or far beyond the bound, and one stop right at the bound.
        share = (
            0.5 if draft.weights > min(4000, 4 * study.bound) else K["keep"] if draft.weights > 60 else 0.85
        )
        target = min(int(draft.weights * share), study.bound if late else math.inf)
        target = study.bound if target < study.bound < draft.weights else target
        smaller = _narrowed(study, _cut(draft, int(target), study.rng))
        if smaller.weights == draft.weights:
            return
        draft = smaller if late else study.retrain(smaller)
        step = study.record(f"{draft.weights:,} weights", draft)
        best = min(
            (other for other in study.steps if other.stop.weights <= study.bound),
            key=lambda s: s.loss,
            default=step,
        )
        failures = failures + 1 if step.loss > best.loss * 1.1 + 2 * study.margin(step, best) else 0


def _cut(draft: Draft, target: int, rng: np.random.Generator) -> Draft:
    """At most `target` weights, but at least one link: half the way by columns and units, half by links."""
    if not draft.live.any():
        return draft
    at = curvature(draft, rng)
    smaller = _tidied(_cut_sources(draft, at, (draft.weights - target) // 2))
    draft = smaller if smaller.live.any() else draft
    while draft.weights > target:
        at = curvature(draft, rng)
        links = sum(np.count_nonzero(layer.weights) for layer in draft.layers)
        smaller = _tidied(cut_links(draft, at, min(links, draft.weights - target)))
        if not smaller.live.any():
            return _one_link(draft, at)
        draft = smaller
    return draft


def _cut_sources(draft: Draft, at: Curvature, quota: int) -> Draft:
    """Remove columns, features and units, the least salient for each weight freed first, up to the quota."""
    columns = np.full(draft.lesson.width, -1)
    columns[: len(draft.lesson.fitted)] = draft.lesson.fitted.features.columns
    columns = np.unique(columns, return_inverse=True)[1]
    links = [layer.weights != 0 for layer in draft.layers]
    choices = []
    for depth, groups in [(0, columns), *((depth, None) for depth in range(len(links)))]:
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
    """Without the units that feed nothing, and those that nothing feeds, whose constant joins the next biases."""
    layers = list(draft.layers)

    def keep(depth: int, units: Floats) -> None:
        (weights, biases), (after, next_biases) = layers[depth : depth + 2]
        constants = ACTIVATIONS[draft.activation](biases[~units], np) @ after[~units]
        layers[depth : depth + 2] = (
            Layer(weights[:, units], biases[units]),
            Layer(after[units], next_biases + constants),
        )

    for depth in range(len(draft.hidden)):
        keep(depth, layers[depth].weights.any(axis=0))
    for depth in reversed(range(len(draft.hidden))):
        keep(depth, layers[depth + 1].weights.any(axis=1))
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
    weights[feature, output] = slopes[output] or 1e-6
    return replace(draft, layers=(Layer(weights, logits.mean(axis=0) - at.means[0] @ weights),))


def _narrowed(study: Study, draft: Draft) -> Draft:
    """On a wide table, stop computing the features that are gone, once that is worth a new program."""
    live = draft.live
    if len(live) < 256 or live.mean() > 0.25:
        return draft
    lesson = study.lesson_on(draft.lesson.fitted.select(live), study.validation)
    first, *rest = draft.layers
    layers = (Layer(first.weights[: len(live)][live], first.biases), *rest)
    return replace(draft, lesson=lesson, layers=resized(layers, draft.hidden, lesson.width))

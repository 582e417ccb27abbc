"""Start with no hidden unit, and add units and layers while validation improves."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from classwright.arrays import Floats
from classwright.coding.fitting import Layout
from classwright.design.draft import FAINT, Draft, resized
from classwright.design.options import DesignOptions
from classwright.design.outcome import Outcome
from classwright.design.prune import WIDE, narrowed, shrink, without_idle_columns
from classwright.design.recipes import base_recipe
from classwright.design.study import Study, validation_split
from classwright.model.network import Layer
from classwright.table.examples import Examples
from classwright.training.budget import Budget

_LADDER = ((2,), (4,), (8,), (16,), (16, 16), (24, 24), (32, 32), (48, 48), (72, 72), (128, 128))


def design_grow(examples: Examples, options: DesignOptions, budget: Budget, validate: bool) -> Outcome:
    base = base_recipe(examples)
    recipe = replace(
        base,
        layout=Layout(steps=4),
        passes=base.passes / 4,
        least_steps=max(400, 3200 // max(2, len(examples.inputs))),
        dropout=0.0,
        decay=0.001,
        ridge=2.0,
        checks=2,
    )
    study = Study(examples, options, budget, recipe, validation_split(examples, options.seed, validate))
    budget.report("Growing", 0.0)
    draft = study.retrain(study.untrained(()))
    if len(examples.inputs) > WIDE:  # every new unit would pay for every idle column
        draft = narrowed(study, without_idle_columns(draft, study.rng))
    study.record("no hidden unit", draft)
    sizes = list(_sizes(study, len(draft.lesson.fitted)))
    if draft.weights > study.bound:
        shrink(study, draft)
    for done, hidden in enumerate(sizes):
        # Until there is a second layer, a hard boundary can look like no boundary at all.
        if study.finished(3 if len(draft.hidden) > 1 else len(_LADDER)):
            break
        budget.report("Growing", done / len(sizes))
        grown = _deepened if len(hidden) > len(draft.hidden) else _widened
        draft = study.retrain(study.explore(grown(draft, hidden, study.rng)))
        study.record(" + ".join(map(str, hidden)) + " units", draft)
    return study.conclude(study.choose())


def _sizes(study: Study, features: int) -> Iterator[tuple[int, ...]]:
    """The ladder, from the first rung that is no bottleneck for the classes, up to the bound."""
    outputs = study.lesson.code.outputs

    def fits(hidden: tuple[int, ...]) -> bool:
        return sum((a + 1) * b for a, b in pairwise((features, *hidden, outputs))) <= study.bound

    last: tuple[int, ...] = ()
    for hidden in _LADDER if features else ():
        if not fits(hidden):
            depth = max(1, len(last))
            widths = range(hidden[0], max(last, default=0), -1)
            yield from [(width,) * depth for width in widths if fits((width,) * depth)][:1]
            return
        if hidden[0] >= min(16, study.examples.n_classes / 2):
            yield (last := hidden)


def _random(draft: Draft, sources: Floats, units: int, rng: np.random.Generator) -> Layer:
    """Units that differ, each bending where there are rows. `sources` is (rows, inputs)."""
    weights = (
        rng.standard_normal((sources.shape[1], units), np.float32) * sources.any(axis=0, keepdims=True).T
    )
    # Among few columns the rows lie densely, and can back a boundary with sharp turns.
    steepness = rng.uniform(1, max(1, 16 / len(draft.lesson.fitted.features.reads())), units)
    sums = sources @ weights
    spread = (sums.std(axis=0) + 1e-6) / steepness
    return Layer(weights / spread, -sums[rng.integers(len(sums), size=units), np.arange(units)] / spread)


def _sample(draft: Draft) -> Floats:
    return draft.lesson.x.map(lambda x: x, 1 + len(draft.lesson.x) // 1000)


def _widened(draft: Draft, hidden: tuple[int, ...], rng: np.random.Generator) -> Draft:
    """The same function: what leaves the new units starts next to zero."""
    x, wider = _sample(draft), replace(draft, layers=resized(draft.layers, hidden))
    for depth, (old, new) in enumerate(zip(draft.hidden, hidden, strict=True)):
        added = _random(draft, wider.levels(x)[depth], new - old, rng)
        wider.layers[depth].weights[:, old:], wider.layers[depth].biases[old:] = added
        wider.layers[depth + 1].weights[old:] = FAINT
    return wider


def _deepened(draft: Draft, hidden: tuple[int, ...], rng: np.random.Generator) -> Draft:
    """Nearly the same function, through a new last hidden layer.

    Its first units take over the old outputs' weights, and least squares finds the new outputs' weights.
    """
    x, (*kept, last) = _sample(draft), draft.layers
    logits, added = draft.logits(x), _random(draft, draft.levels(x)[-1], hidden[-1], rng)
    count = min(hidden[-1], logits.shape[1])
    spread = logits.std(axis=0)[:count] + 1e-6
    added.weights[:, :count] = last.weights[:, :count] / spread
    added.biases[:count] = (last.biases - logits.mean(axis=0))[:count] / spread
    blank = Layer(np.zeros((hidden[-1], logits.shape[1]), np.float32), last.biases)
    units = replace(draft, layers=(*kept, added, blank)).levels(x)[-1]
    centred = units - units.mean(axis=0)
    weights = np.linalg.solve(centred.T @ centred + 0.01 * len(x) * np.eye(hidden[-1]), centred.T @ logits)
    output = Layer(weights + FAINT, logits.mean(axis=0) - units.mean(axis=0) @ weights)
    return replace(draft, layers=resized((*kept, added, output), hidden))

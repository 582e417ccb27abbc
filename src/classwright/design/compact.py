"""Distil the ensemble into one small pruned network.

The student learns the ensemble's probabilities, on the table's rows and on rows made up between them, and
is judged by how far it strays from the ensemble on a part of those rows that it does not train on.
"""

import time
from dataclasses import replace

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.coding.codes import draw_classes
from classwright.coding.features import Joint
from classwright.coding.fitting import Layout
from classwright.design.auto import design_auto
from classwright.design.options import DesignOptions
from classwright.design.outcome import Outcome
from classwright.design.prune import first_draft, shrink
from classwright.design.recipes import base_recipe
from classwright.design.study import Study, Teacher
from classwright.model.ensemble import Ensemble
from classwright.table.examples import Examples
from classwright.training.budget import Budget

_TOLERANCE = 0.005  # the share of the ensemble's log-loss that a smaller student may add to the best one's
_MOST_CELLS = 2**24  # of the rows that the student learns from
_NEIGHBOURS = 8
_LEAST_ROWS = 12_000


def design_compact(examples: Examples, options: DesignOptions, budget: Budget, validate: bool) -> Outcome:
    """Also `auto` under `--max-weights`, which keeps an ensemble that fits."""
    hidden = options.hidden if options.method == "auto" else None
    early = replace(budget, deadline=time.time() + budget.seconds_left / 2)
    taught = design_auto(examples, replace(options, method="auto", hidden=hidden), early, validate)
    if options.method == "auto" and taught.ensemble.weights <= (options.max_weights or 0):
        return taught
    return distil(examples, taught, replace(options, method="compact"), budget)


def distil(examples: Examples, taught: Outcome, options: DesignOptions, budget: Budget) -> Outcome:
    rng = np.random.default_rng(options.seed)
    transfer, real, wanted = _transfer(examples, taught.ensemble, rng, budget.seconds_left)
    base = base_recipe(transfer)
    whitened = any(isinstance(b, Joint) for net in taught.ensemble.networks for b in net.features.blocks)
    steps = int(np.clip(240 // max(1, len(examples.inputs)), 4, 20))
    recipe = replace(
        base,
        layout=Layout(bins=4 if len(examples.inputs) <= 256 else 0, steps=steps, whitened=whitened),
        hidden=(64, 64) if examples.n_classes <= 5 else (128, 128),
        passes=base.passes / 4,
        least_steps=300,
        dropout=0.0,
        decay=0.001,
        gates=False,
        checks=1,
    )
    held, rows = map(np.sort, np.split(rng.permutation(len(transfer)), [len(transfer) // 10]))
    scored = np.flatnonzero(~np.isnan(taught.held_back[:, 0]))
    teacher = Teacher(wanted, _TOLERANCE * (_loss(examples, taught.held_back, scored) + 0.01))
    study = Study(transfer, options, replace(budget, good_enough=None), recipe, (rows, held), teacher)
    shrink(study, first_draft(study))
    outcome = study.conclude(study.choose())

    # The ensemble saw the rows that the student did not, so the student's scores there can only flatter.
    # They count where they are the worse ones all the same, as under a tight bound on the weights.
    own = np.full_like(taught.held_back, np.nan)
    own[real] = outcome.held_back[: len(real)]
    both = scored[~np.isnan(own[scored, 0])]
    worse = _loss(examples, own, both) > _loss(examples, taught.held_back, both)
    note = (
        f"An ensemble of {taught.ensemble.weights:,} weights was distilled into {outcome.ensemble.weights:,}."
        + ("" if worse else " The validation scores are the ensemble's.")
    )
    return replace(
        outcome,
        held_back=own if worse else taught.held_back,
        notes=(*outcome.notes, note),
        cut_short=outcome.cut_short or taught.cut_short,
    )


def _loss(examples: Examples, probabilities: Floats, rows: Integers) -> float:
    losses = -np.log(probabilities[rows, examples.labels[rows]] + 1e-7)
    weights = None if examples.weights is None else examples.weights[rows]
    return float(np.average(losses, weights=weights)) if len(rows) else 0.0


def _transfer(
    examples: Examples, teacher: Ensemble, rng: np.random.Generator, seconds: float
) -> tuple[Examples, Integers, Floats]:
    """Real and then made-up rows with classes drawn from the teacher; which are real; its probabilities."""
    most = _MOST_CELLS // max(len(examples.inputs), examples.n_classes, 64) if seconds > 1 else 1000
    usable = np.arange(len(examples)) if examples.weights is None else np.flatnonzero(examples.weights)
    real = rng.permutation(usable)[:most]
    size = min(most, max(min(40 * len(real), _LEAST_ROWS), len(real) * 3 // 2))
    sources = np.resize(real, size)
    transfer = examples.take(sources)
    _blend(transfer, len(real), teacher, rng)
    wanted = teacher.probabilities(transfer.values)
    drawn = draw_classes(wanted, rng)
    return replace(transfer, labels=drawn, groups=sources), real, wanted.astype(np.float32)


def _blend(transfer: Examples, real: int, teacher: Ensemble, rng: np.random.Generator) -> None:
    """Move each row after the real ones toward a near one: all numbers a little, or some cells wholly."""
    features = teacher.networks[0].features
    sketch = rng.standard_normal((len(features.columns), 32), np.float32)  # keeps distances, roughly
    parts = np.array_split(transfer.values[:real], 1 + real // 1024)
    places = np.concatenate([features(part) @ sketch for part in parts])
    numbers = np.array([column.kind == "number" for column in transfer.inputs], bool)
    for start in range(real, len(transfer), 1024):
        own = transfer.values[start : start + 1024]
        choices = rng.integers(real, size=(len(own), _NEIGHBOURS))
        lines = np.arange(len(own))
        distances = ((places[choices] - places[(start + lines) % real, None]) ** 2).sum(axis=2)
        other = transfer.values[choices[lines, distances.argmin(axis=1)]]
        share = np.broadcast_to(rng.uniform(0, 0.5, (len(own), 1)), own.shape)
        between = (rng.random((len(own), 1)) > 0.5) & numbers & np.isfinite(own) & np.isfinite(other)
        own[between] = own[between] * (1 - share[between]) + other[between] * share[between]
        np.copyto(own, other, where=~between & (rng.random(own.shape) < share))

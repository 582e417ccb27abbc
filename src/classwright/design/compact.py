"""Distil the ensemble into one small pruned network."""

import time
from dataclasses import replace

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.coding.fitting import Layout
from classwright.design.auto import design_auto
from classwright.design.options import DesignOptions
from classwright.design.outcome import Outcome
from classwright.design.prune import first_draft, shrink
from classwright.design.study import Study, round_recipe
from classwright.model.ensemble import Ensemble
from classwright.table.examples import Examples
from classwright.training.budget import Budget
from classwright.training.recipe import Recipe

K = dict(
    steps=6, bins=0, passes=0.25, least=300, decay=0.001, tol=0.01, rows=20000, lam=0.5, swap=0.5, near=8
)


def design_compact(examples: Examples, options: DesignOptions, budget: Budget, validate: bool) -> Outcome:
    teaching = replace(options, method="auto", hidden=None, max_weights=None)
    early = replace(budget, deadline=time.time() + budget.seconds_left / 2)
    return distil(examples, design_auto(examples, teaching, early, validate), options, budget)


def distil(examples: Examples, taught: Outcome, options: DesignOptions, budget: Budget) -> Outcome:
    rng = np.random.default_rng(options.seed)
    transfer, wanted = _transfer(examples, taught.ensemble, rng)

    def own(base: Recipe) -> Recipe:
        return replace(
            base,
            layout=Layout(steps=K["steps"], bins=K["bins"]),
            hidden=(128, 128),
            passes=base.passes * K["passes"],
            least_steps=K["least"],
            dropout=0.0,
            decay=K["decay"],
            checks=1,
        )

    order = rng.permutation(len(transfer))
    split = np.sort(order[len(order) // 10 :]), np.sort(order[: len(order) // 10])
    budget = replace(budget, good_enough=None)
    study = Study(transfer, options, budget, round_recipe(transfer, options, own), split, wanted.__getitem__)
    scored = ~np.isnan(taught.held_back[:, 0])
    loss = -np.log(taught.held_back[scored, examples.labels[scored]] + 1e-7).mean() if scored.any() else 0
    study.margin = lambda step, best: K["tol"] * (loss + 0.01)
    shrink(study, first_draft(study))
    return replace(study.conclude(study.choose()), held_back=taught.held_back)


def _transfer(examples: Examples, teacher: Ensemble, rng: np.random.Generator) -> tuple[Examples, Floats]:
    count = min(len(examples), 200_000)
    real = rng.permutation(len(examples))[:count]
    made = max(K["rows"] - count, count // 2)
    sources: Integers = np.concatenate([real, np.resize(real, made)])
    transfer = examples.take(sources)
    own = transfer.values[count:]
    x = teacher.networks[0].features(examples.values[real])
    x = x @ rng.standard_normal((x.shape[1], 32), np.float32)
    choices = rng.integers(count, size=(made, K["near"]))
    distances = ((x[choices] - x[np.arange(made) % count][:, None]) ** 2).sum(axis=2)
    other = examples.values[real[choices[np.arange(made), distances.argmin(axis=1)]]]
    share = rng.uniform(0, K["lam"], (made, 1))
    numbers = np.array([column.kind == "number" for column in examples.inputs])
    blend = (rng.random((made, 1)) > K["swap"]) & numbers & np.isfinite(own) & np.isfinite(other)
    swapped = np.where(rng.random(own.shape) < share, other, own)
    with np.errstate(invalid="ignore"):
        own[:] = np.where(blend, own * (1 - share) + other * share, swapped)
    wanted = teacher.probabilities(transfer.values)
    drawn = (wanted.cumsum(axis=1) < rng.random((len(wanted), 1))).sum(axis=1).clip(max=wanted.shape[1] - 1)
    return replace(transfer, labels=drawn, groups=sources), wanted

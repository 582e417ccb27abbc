"""`auto`, which races recipes and mixes the survivors, and `fixed`, which trains a single network."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from classwright.design.options import DesignOptions
from classwright.design.outcome import Outcome
from classwright.design.recipes import LARGE, larger, long_shots, obey, plain_recipe, portfolio
from classwright.design.search import Search
from classwright.table.examples import Examples
from classwright.table.splits import Split, folds, hold_out
from classwright.training.budget import Budget
from classwright.training.recipe import Recipe

_MOST_VALIDATION_ROWS = 20_000


@dataclass(frozen=True)
class _Plan:
    validated_rows: int  # folds are used until they hold this many
    refits: tuple[int, int]  # on a small table, and on a large one
    enlargements: int = 0
    momentum: float = 0.0  # the leader is enlarged if its loss still fell by more than this share
    thorough: bool = False  # try the long shots too, and be slow to drop a recipe


_PLANS = {
    "fast": _Plan(1000, (2, 1)),
    "normal": _Plan(2000, (4, 4), 1, 0.1),
    "best": _Plan(10_000, (12, 8), 2, 0.05, thorough=True),
}


def validation_splits(examples: Examples, wanted: int, seed: int) -> list[Split]:
    """As many folds as hold `wanted` rows and a fair number outside the commonest class, at least one."""
    rows = len(examples)
    others = max(1, rows - np.bincount(examples.labels).max()) / rows
    wanted = max(wanted, math.ceil(wanted / 20 / others))
    if rows > 10 * max(wanted, _MOST_VALIDATION_ROWS):
        splits = [hold_out(examples, max(wanted, _MOST_VALIDATION_ROWS) / rows, seed)]
    else:
        # Reversed, so that under a time order the latest comes first.
        splits = folds(examples, 5 if rows < LARGE else 10, seed)[::-1]
    if examples.weights is not None:
        counts = examples.weights > 0
        splits = [(train, held[counts[held]]) for train, held in splits if counts[train].any()]
    splits = [split for split in splits if len(split[1])]
    return splits[: 1 + np.searchsorted(np.cumsum([len(held) for _, held in splits]), 0.9 * wanted)][:5]


def design_fixed(
    examples: Examples, options: DesignOptions, budget: Budget, validate: bool = True
) -> Outcome:
    splits = validation_splits(examples, 1, options.seed) if validate else []
    recipe = obey(plain_recipe(examples, bool(splits)), options)
    search = Search(examples, options, budget, splits or [(np.arange(len(examples)), np.arange(0))])
    if not splits:
        return search.unvalidated(recipe)
    search.validate([recipe], 1, "Training", 1.0 if examples.times is None else 0.5)
    return search.conclude(0)


def design_auto(examples: Examples, options: DesignOptions, budget: Budget, validate: bool = True) -> Outcome:
    plan = _PLANS[options.effort]
    splits = validation_splits(examples, plan.validated_rows, options.seed) if validate else []
    if not splits:
        return design_fixed(examples, options, budget, validate=False)
    search = Search(examples, options, budget, splits)

    def untried(recipes: Sequence[Recipe]) -> list[Recipe]:
        """With the user's choices in place, recipes may coincide."""
        distinct = {replace(recipe, name=""): recipe for recipe in search.trials}
        for recipe in (obey(recipe, options) for recipe in recipes if recipe.hidden or not options.hidden):
            distinct.setdefault(replace(recipe, name=""), recipe)
        return [recipe for recipe in distinct.values() if recipe not in search.trials]

    began, first = time.time(), math.ceil(len(splits) * 0.4)
    share = 0.9 if examples.times is None else 0.6  # a time order needs members that saw the latest rows
    search.validate(untried(portfolio(examples, options.effort)), first, "Trying recipes", share)
    if plan.thorough and budget.seconds_left > 5 * (time.time() - began):
        search.validate(untried(long_shots(examples)), first, "Trying more recipes", 0.5)
    search.validate(search.promising(4 if plan.thorough else 2), len(splits), "Validating the best", 0.6)
    for _ in range(plan.enlargements):
        leader, _ = search.leader()
        if leader.momentum > plan.momentum and not search.cut_short:
            search.validate(untried([larger(leader.recipe)]), len(splits), "Trying a larger network", 0.8)
    return search.conclude(plan.refits[len(examples) >= LARGE])

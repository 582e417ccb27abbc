"""Recipes tried on validation folds, round by round, and the ensemble made of those that earn a share."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.coding.fitting import Fitted, Layout
from classwright.design.blend import Blend, blend, stacked
from classwright.design.options import DesignOptions
from classwright.design.outcome import Outcome, Stop
from classwright.design.recipes import LARGE
from classwright.design.trials import Member, Order, Trial, batched, fit_fold, train_members
from classwright.model.ensemble import Ensemble
from classwright.table.examples import Examples
from classwright.table.splits import Split
from classwright.training.budget import Budget
from classwright.training.calibration import error
from classwright.training.recipe import Recipe
from classwright.training.units import run_units, workers

_REFIT_VOTES = 2  # against 1 for a member that did not see its validation rows


class Search:
    def __init__(
        self, examples: Examples, options: DesignOptions, budget: Budget, splits: Sequence[Split]
    ) -> None:
        self.examples, self.options, self.budget, self.splits = examples, options, budget, splits
        self.trials: dict[Recipe, Trial] = {}
        self.cut_short = self.diverged = False
        self._fitted: dict[Layout, list[Fitted]] = {}
        self._forward = examples.times is not None
        self._rng = np.random.default_rng(options.seed)

    def validate(self, recipes: Sequence[Recipe], folds: int, stage: str, time_share: float) -> None:
        """Give each recipe a member on each of the first `folds` folds."""
        self._fit([recipe.layout for recipe in recipes])
        orders = [
            self._order(recipe, fold, self.splits[fold][1])
            for fold in range(folds)  # fold by fold, so that unlike programs compile side by side
            for recipe in recipes
            if recipe not in self.trials or fold >= len(self.trials[recipe].members)
        ]
        for member in sorted(self._train(orders, stage, time_share), key=lambda member: member.order.fold):
            recipe = member.order.recipe
            before = self.trials[recipe].members if recipe in self.trials else ()
            # A time limit may have left a gap, or so hurried a member that it would spoil those before it.
            if member.order.fold == len(before) and not (before and member.run.cut_short):
                self.trials[recipe] = Trial(recipe, (*before, member))
        # No recipe may win just because its turn came before the time ran out.
        begun = [self.trials[recipe] for recipe in recipes if recipe in self.trials]
        reached = min((len(trial.members) for trial in begun), default=0)
        self.trials |= {trial.recipe: Trial(trial.recipe, trial.members[:reached]) for trial in begun}

    @property
    def contenders(self) -> list[Trial]:
        """The trials that have run on the most folds."""
        most = max(len(trial.members) for trial in self.trials.values())
        return [trial for trial in self.trials.values() if len(trial.members) == most]

    def blend(self, trials: Sequence[Trial]) -> Blend:
        rows = self._rows(trials[0])
        # A recipe must earn its prediction time; on a small table the shares are too noisy to ask for much.
        large = len(self.examples) >= LARGE
        least, pull = (0.1 if self.options.effort == "best" else 0.2, 0.5) if large else (0.06, 2.0)
        scores = [trial.scores for trial in trials]
        return blend(scores, self.examples.labels[rows], self._weights(rows), least, pull)

    def promising(self, errors: float) -> list[Recipe]:
        """Best first, those that earn a clear share or are within so many standard errors of the best."""
        trials = self.contenders
        mixed, weights = self.blend(trials), self._weights(self._rows(trials[0]))
        behind = (mixed.losses - mixed.losses[np.argmin(mixed.losses @ weights)]) * weights
        close = behind.sum(axis=1) <= errors * behind.std(axis=1) * len(weights) ** 0.5
        kept = close | (mixed.shares > 0.24 / errors)
        return [
            trials[index].recipe for index in np.argsort(behind.sum(axis=1), kind="stable") if kept[index]
        ]

    def leader(self) -> tuple[Trial, float]:
        """The best single recipe, and the share of the classes' entropy that it leaves unexplained."""
        trials = self.contenders
        rows = self._rows(trials[0])
        losses = np.average(self.blend(trials).losses, axis=1, weights=self._weights(rows))
        untrained = np.mean([member.run.checks[0].validation_loss for member in trials[0].members])
        return trials[int(losses.argmin())], float(losses.min() / max(untrained, 1e-9))

    def conclude(self, refits: int) -> Outcome:
        """The ensemble of the validated members, and of `refits` more that train on every row."""
        trials = self.contenders
        mixed = self.blend(trials)
        refitted = self._refit(trials, mixed.shares, refits)
        members = []
        for trial, share, factor in zip(trials, mixed.shares, mixed.temperatures, strict=True):
            own = [
                (member.order.fold, member.networks[-1], _REFIT_VOTES)
                for member in refitted
                if member.order.recipe == trial.recipe
            ]
            if not (self._forward and own):  # else the validated ones have not seen the latest rows
                own += [(fold, network, 1) for fold, network in enumerate(trial.networks)]
            each = share / sum(votes for *_, votes in own)
            for fold, network, votes in own if share else ():
                voting = replace(network, temperatures=np.array([factor]), shares=np.array([each * votes]))
                members.append(((trial.recipe.layout, fold), voting))
        held_back = np.full((len(self.examples), self.examples.n_classes), np.nan)
        held_back[self._rows(trials[0])] = mixed.probabilities
        # The mean of a recipe's members errs less than the one member that scored each validation row,
        # so it may be a little surer, where the inputs explain nearly all and that error is most of the loss.
        averaged = len(members) > np.count_nonzero(mixed.shares)
        sharpness = mixed.sharpness * (1 + averaged * 0.2 * max(0, 1 - self.leader()[1]) ** 12)
        ensemble = Ensemble(self.examples.inputs, stacked(members), self.options.scaling, sharpness)
        chosen = [trial for trial, share in zip(trials, mixed.shares, strict=True) if share]
        return self._outcome(ensemble, held_back, chosen)

    def _refit(self, trials: Sequence[Trial], shares: Floats, count: int) -> list[Member]:
        """Members on every row, for as long as validation chose, dealt to the recipes by their shares.

        They reuse a fold's features, to be stacked with its member. Under a time order those could lack the
        latest levels, so every recipe gets new features and at least one member.
        """
        seats = _seats(shares, count)
        seats = np.maximum(seats, shares > 0) if self._forward else seats
        orders = [
            replace(self._order(trial.recipe, fold, None), until=trial.until)
            for turn in range(seats.max())
            for trial, own in zip(trials, seats, strict=True)
            for fold in [len(self.splits) if self._forward else turn % len(trial.members)]
            if turn < own and trial.until > 0
        ]
        members = self._train(orders, "Training on every row", 1.0, 3 if self._forward else 1)
        return [m for m in members if not m.run.diverged and (self._forward or not m.run.cut_short)]

    def unvalidated(self, recipe: Recipe) -> Outcome:
        """One network on every row, through its whole schedule."""
        self._fit([recipe.layout])
        (member,) = self._train([self._order(recipe, 0, None)], "Training", 1.0)
        ensemble = Ensemble(self.examples.inputs, member.networks, self.options.scaling)
        nothing = np.broadcast_to(np.nan, (len(self.examples), self.examples.n_classes))
        return replace(self._outcome(ensemble, nothing, []), curves=(member.curve,))

    def _outcome(self, ensemble: Ensemble, held_back: Floats, chosen: Sequence[Trial]) -> Outcome:
        recipes = [trial.recipe for trial in chosen]
        return Outcome(
            self.options.method,
            ensemble,
            held_back,
            tuple(trial.members[0].curve for trial in chosen),
            tuple(self._stop(trial, trial.recipe in recipes) for trial in self.trials.values()),
            ("Training diverged; the best weights before that were kept.",) * self.diverged,
            self.cut_short,
        )

    def _stop(self, trial: Trial, chosen: bool) -> Stop:
        rows = self._rows(trial)
        weights, folds = self._weights(rows), len(trial.members)
        return Stop(
            trial.recipe.name
            + f" (dropped after {folds} of {len(self.splits)} folds)" * (folds < len(self.splits)),
            trial.networks[0].weights,
            float(np.mean([check.training_loss for check in trial.checks])),
            float(np.average(self.blend([trial]).losses[0], weights=weights)),
            float(np.mean([check.training_error for check in trial.checks])),
            error(trial.scores, self.examples.labels[rows], weights),
            chosen,
        )

    def _rows(self, trial: Trial) -> Integers:
        return np.concatenate([rows for _, rows in self.splits[: len(trial.members)]])

    def _weights(self, rows: Integers) -> Floats:
        return np.ones(len(rows)) if self.examples.weights is None else self.examples.weights[rows]

    def _fit(self, layouts: Sequence[Layout]) -> None:
        new = [layout for layout in dict.fromkeys(layouts) if layout not in self._fitted]
        parts = [rows for rows, _ in self.splits] + [np.arange(len(self.examples))] * self._forward
        tasks = [(rows, layout) for layout in new for rows in parts]
        fitted = iter(run_units(fit_fold, tasks, self.budget, (self.examples,)) if tasks else ())
        self._fitted |= {layout: [next(fitted) for _ in parts] for layout in new}

    def _order(self, recipe: Recipe, fold: int, validation: Integers | None) -> Order:
        fitted = self._fitted[recipe.layout]
        return Order(
            recipe, fold, fitted[fold], max(map(len, fitted)), validation, int(self._rng.integers(2**31))
        )

    def _train(self, orders: Sequence[Order], stage: str, time_share: float, turns: int = 1) -> list[Member]:
        """Train in at most a share of the time left. The search's very first member is always trained.

        Members are hurried so that up to `turns` of them can follow each other; later ones are left out.
        """
        if not orders:
            return []
        seconds = max(0.0, time_share * self.budget.seconds_left)
        each = seconds / min(turns, math.ceil(len(batched(orders)) / workers(self.budget)))
        orders = [replace(order, seconds=each, deadline=time.time() + seconds) for order in orders]
        if not self.trials:
            orders[0] = replace(orders[0], deadline=math.inf)
        results = run_units(train_members, batched(orders), self.budget, (self.examples,), stage)
        members = [member for unit in results for member in unit]
        self.cut_short |= len(members) < len(orders) or any(member.run.cut_short for member in members)
        self.diverged |= any(member.run.diverged for member in members)
        return members


def _seats(shares: Floats, seats: int) -> Integers:
    """Sainte-Laguë's apportionment."""
    counts = np.zeros(len(shares), int)
    for _ in range(seats):
        counts[np.argmax(shares / (2 * counts + 1))] += 1
    return counts

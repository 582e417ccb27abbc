"""The unit of parallel work, which trains a batch of members, and a recipe's members over the folds."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.coding.fitting import Fitted, Layout, fit_features
from classwright.design.outcome import Curve
from classwright.model.network import Network
from classwright.table.examples import Examples
from classwright.training.lockstep import Training, in_lockstep, members_at_once
from classwright.training.member import Check, Lesson, Run, learn
from classwright.training.recipe import Recipe


@dataclass(frozen=True)
class Order:
    """What one member is to be trained on, and for how long."""

    recipe: Recipe
    fold: int
    fitted: Fitted
    width: int  # the folds' features are padded alike, to share a compiled program
    validation: Integers | None  # None: train on every row
    seed: int
    until: float = 1.0
    seconds: float = math.inf
    deadline: float = math.inf  # after which it is not begun


@dataclass(frozen=True)
class Member:
    order: Order
    run: Run  # its checks have lost their layers, which are in `networks`
    networks: tuple[Network, ...]
    curve: Curve


def fit_fold(examples: Examples, task: tuple[Integers, Layout]) -> Fitted:
    return fit_features(examples, *task)


def batched(orders: Sequence[Order]) -> list[list[Order]]:
    """The orders as units of work. Where several members train at once, those of a unit are of one shape."""
    most, units = members_at_once(), list[list[Order]]()
    latest: dict[object, list[Order]] = {}
    for order in orders:
        shape = (order.width, order.recipe.hidden, order.recipe.coding)
        if shape not in latest or len(latest[shape]) == most:
            latest[shape] = []
            units.append(latest[shape])
        latest[shape].append(order)
    return units


def train_members(examples: Examples, orders: Sequence[Order]) -> list[Member]:
    """Those that began in time."""
    return [member for member in in_lockstep([_member(examples, order) for order in orders]) if member]


def _member(examples: Examples, order: Order) -> Training[Member | None]:
    began = time.time()
    if began >= order.deadline:
        return None
    recipe, fitted = order.recipe, order.fitted
    fitted = fitted.focused(examples) if recipe.focused else fitted
    fitted = fitted.on_every_row(examples) if order.validation is None else fitted
    validation = np.arange(0) if order.validation is None else order.validation
    lesson = Lesson(examples, fitted, validation, recipe.coding, width=order.width)
    deadline = min(began + order.seconds, order.deadline)
    run = yield from learn(lesson, recipe, order.seed, until=order.until, deadline=deadline)
    passes, training, held = zip(
        *((c.passes, c.training_loss, c.validation_loss) for c in run.checks), strict=True
    )
    curve = Curve(f"{recipe.name}, fold {order.fold + 1}", passes, training, held if len(validation) else ())
    kept = run.checks if len(validation) else run.checks[-1:]
    networks = tuple(lesson.network(check.layers, recipe) for check in kept)
    return Member(order, replace(run, checks=tuple(replace(c, layers=()) for c in kept)), networks, curve)


@dataclass(frozen=True)
class Trial:
    """A recipe's validated members, one a fold. All stop at one point: each fold's own would be noisy."""

    recipe: Recipe
    members: tuple[Member, ...]

    def loss(self, share: float) -> float:
        """The validation loss over all the folds, at a share of the schedule."""
        checks = [member.run.checks[_nearest(member, share)] for member in self.members]
        return float(np.average([c.validation_loss for c in checks], weights=[len(c.scores) for c in checks]))

    @cached_property
    def until(self) -> float:
        """The share of the schedule with the least validation loss."""
        return min(
            sorted({check.share for member in self.members for check in member.run.checks}), key=self.loss
        )

    @property
    def momentum(self) -> float:
        """The share by which the loss still fell after the first third of the schedule."""
        return (self.loss(1 / 3) - self.loss(1)) / (self.loss(1) + 0.01)

    @property
    def checks(self) -> list[Check]:
        return [member.run.checks[_nearest(member, self.until)] for member in self.members]

    @property
    def networks(self) -> list[Network]:
        return [member.networks[_nearest(member, self.until)] for member in self.members]

    @property
    def scores(self) -> Floats:
        """(validation rows of the folds in turn, classes)"""
        return np.concatenate([check.scores for check in self.checks])


def _nearest(member: Member, share: float) -> int:
    return int(np.argmin([abs(check.share - share) for check in member.run.checks]))

"""Sharing one time limit, and one progress bar, among the steps of a command."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from classwright.training.budget import Budget

Progress: TypeAlias = Callable[[str, float], None]

AFTERWARDS = 0.1  # the share of a time limit that is kept for scoring, diagnosis and writing


def budget_for(options: Mapping[str, Any], started: float | None, progress: Progress | None) -> Budget:
    """What the design steps of a command may use, all together."""
    seconds = options.get("time_limit", math.inf) * (1 - AFTERWARDS)
    return Budget(options.get("jobs"), (started or time.time()) + seconds, options.get("cluster"), progress)


def leaving(budget: Budget, seconds: float) -> Budget:
    """The budget with this many seconds less, but at least two thirds of the time that is left."""
    return replace(budget, deadline=budget.deadline - min(seconds, max(budget.seconds_left, 0) / 3))


def hurried(budget: Budget, share: float) -> Budget:
    """The budget with only `share` of the time that is left."""
    return replace(budget, deadline=time.time() + max(budget.seconds_left, 0) * share)


def step(budget: Budget, done: int, steps: int, label: str = "", parts: int = 1) -> Budget:
    """The budget for the next of several like steps: its `parts` of the time left, and one of the bar."""

    def progress(stage: str, share: float) -> None:
        budget.report(label or stage, (done + share) / steps)

    progress("Training", 0)
    share = parts / (steps - done - 1 + parts)
    return replace(hurried(budget, share), progress=progress if budget.progress else None)

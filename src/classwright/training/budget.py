"""The cores and the time that training may use, and who hears of its progress."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from classwright.arrays import Floats, Integers


@dataclass(frozen=True)
class Budget:
    jobs: int | None = None  # None or -1: every core
    deadline: float = math.inf  # on the clock of `time.time`, which other machines share
    cluster: str | None = None  # the address of a Dask scheduler
    progress: Callable[[str, float], None] | None = None  # told the stage and the share done, 0 to 1
    # Told validation rows and their probabilities; True lets a method that adds units stop there.
    good_enough: Callable[[Integers, Floats], bool] | None = None

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.time()

    def report(self, stage: str, share: float) -> None:
        if self.progress is not None:
            self.progress(stage, share)

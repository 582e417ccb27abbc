"""A table as the learning code sees it: one matrix of inputs, and each row's class."""

from dataclasses import dataclass, replace
from typing import Literal

from classwright.arrays import Floats, Integers

UNKNOWN_LEVEL = -1.0


@dataclass(frozen=True)
class Input:
    """One input column.

    Its values are float64, and NaN where missing. A number stands as it is and a date as days since 1970.
    A category is the index of its level, below `levels`, or `UNKNOWN_LEVEL`.
    """

    name: str
    kind: Literal["number", "category", "date"]
    levels: int = 0


@dataclass(frozen=True)
class Examples:
    """Rows with known classes, and what a split of them must respect."""

    inputs: tuple[Input, ...]
    values: Floats  # (rows, inputs), float64, C order
    labels: Integers  # (rows,), each below `n_classes`
    n_classes: int
    weights: Floats | None = None  # (rows,), never negative
    groups: Integers | None = None  # (rows,); rows of one group stay on one side of every split
    times: Floats | None = None  # (rows,); when set, every split runs forward in time
    gap: int = 0  # rows left out at each cut in time

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Integers | slice) -> "Examples":
        return replace(
            self,
            values=self.values[rows],
            labels=self.labels[rows],
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
        )

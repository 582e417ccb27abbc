"""The geometry of a line chart.

Positions are percentages of the plotting area, so a chart fits any width while its text keeps its size.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from classwright.arrays import Floats
from classwright.wording import amount

MOST_POINTS = 200  # of one line; more cannot be seen


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: tuple[tuple[float, str], ...]  # value and label
    logarithmic: bool = False

    @property
    def crowded(self) -> bool:
        """Whether the labels would run into each other, side by side in a narrow chart."""
        return sum(len(label) + 1 for _, label in self.ticks) > 32

    def place(self, values: ArrayLike) -> Floats:
        """Where values lie along the axis, from 0 to 100."""
        at, ends = np.asarray(values, float), np.array([self.low, self.high])
        if self.logarithmic:
            at, ends = np.log(np.maximum(at, self.low)), np.log(ends)
        return np.asarray(100 * (at - ends[0]) / (ends[1] - ends[0]))


@dataclass(frozen=True)
class Line:
    x: ArrayLike
    y: ArrayLike
    label: str = ""  # in the legend; lines with one label share an entry
    style: str = (
        "hue0"  # classes of the style sheet: hue0 to hue5, guide or ring; thin, dots, loose (not joined)
    )


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    x: Axis
    y: Axis
    lines: Sequence[Line]

    def points(self, line: Line) -> list[list[float]]:
        """A line's finite points from the top left corner, as SVG counts them."""
        points = np.column_stack([self.x.place(line.x), 100 - self.y.place(line.y)])
        points = points[np.isfinite(points).all(axis=1)]
        if len(points) > MOST_POINTS:
            points = points[np.linspace(0, len(points) - 1, MOST_POINTS).round().astype(int)]
        return list(points.clip(0, 100).round(2).tolist())

    @property
    def legend(self) -> dict[str, str]:
        return {line.label: line.style for line in self.lines if line.label}


def axis(title: str, values: ArrayLike, label: Callable[[float], str] = amount) -> Axis:
    """An axis that spans the values in a few round steps."""
    finite = np.asarray(values, float)
    finite = finite[np.isfinite(finite)].clip(-1e300, 1e300)
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    span = max((high - low) or abs(high) or 1.0, 1e-300)
    power = 10.0 ** math.floor(math.log10(span / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if span / (power * factor) <= 5)
    first = math.floor(low / step + 1e-9)
    last = max(math.ceil(high / step - 1e-9), first + 1)
    ticks = tuple((count * step, label(count * step)) for count in range(first, last + 1))
    return Axis(title, first * step, last * step, ticks)


def share_axis(title: str, values: ArrayLike = (0, 1)) -> Axis:
    """An axis in percent, by default from none to all."""
    return axis(title, values, lambda share: f"{100 * share:.4g}%")


def size_axis(title: str, sizes: Sequence[float]) -> Axis:
    """An axis for counts, by powers of ten where they span more than one."""
    low, high = max(min(sizes), 1), max(sizes)
    if high <= 30 * low:
        return axis(title, sizes)
    powers = [10.0**power for power in range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)]
    return Axis(title, powers[0], powers[-1], tuple((power, amount(power)) for power in powers), True)

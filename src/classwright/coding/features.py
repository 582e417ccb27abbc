"""Fitted features: the numbers of small range that a network sees in place of a table's columns.

Written on the array API, so that NumPy runs it and ndonnx traces it. Inside, arrays are (features, rows):
picking columns then copies whole lines of memory.
"""

import operator
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple, Self

import msgspec
import numpy as np

from classwright.arrays import Array, Flags, Floats, Integers, Namespace

FARTHEST = 1e9  # in spreads from the centre; its square still fits float32
LARGEST = 4e307  # the sum of two differences of such numbers still fits float64
FIRST_LEVEL = 2  # a prepared category is 0 when missing, 1 when unknown, and its level from here on


class Prepared(NamedTuple):
    exact: Array  # (inputs, rows) float64: centred, scaled and bounded; 0 where missing
    values: Array  # the same at the network's precision
    missing: Array


class _Block(msgspec.Struct, frozen=True, tag=True):
    """Features of one kind. Each array has an entry for each feature."""

    columns: Integers  # the input behind each feature

    def select(self, keep: Flags) -> Self:
        return type(self)(*(array[keep] for array in msgspec.structs.astuple(self)))

    def reads(self) -> Integers:
        return self.columns

    def _pick(self, array: Array, xp: Namespace) -> Array:
        return xp.take(array, xp.asarray(self.columns), axis=0)


def _each(array: Floats, like: Array, xp: Namespace) -> Array:
    return xp.asarray(array[:, None], dtype=like.dtype)


def _between(array: Array, low: Array, high: Array, xp: Namespace) -> Array:
    return xp.minimum(xp.maximum(array, low), high)


class Soft(_Block, frozen=True):
    """Nearly the value itself within a spread of the centre, and never beyond 3."""

    def expand(self, table: Prepared, xp: Namespace) -> Array:
        x = self._pick(table.values, xp)
        return x / xp.sqrt(1 + x * x / 9)


class Ramps(_Block, frozen=True):
    """Straight lines, cut off flat: a linear scaling, one bin of a column, or a step."""

    start: Floats
    slope: Floats
    low: Floats
    high: Floats

    def expand(self, table: Prepared, xp: Namespace) -> Array:
        x = self._pick(table.values, xp)
        line = (x - _each(self.start, x, xp)) * _each(self.slope, x, xp)
        return _between(line, _each(self.low, x, xp), _each(self.high, x, xp), xp)


class Ranks(_Block, frozen=True):
    """The share of training rows below the value, as a sum of ramps between quantiles."""

    start: Floats  # (features, pieces)
    slope: Floats
    rise: Floats

    def expand(self, table: Prepared, xp: Namespace) -> Array:
        x = self._pick(table.values, xp)
        total = xp.zeros_like(x)
        for start, slope, rise in zip(self.start.T, self.slope.T, self.rise.T, strict=True):
            piece = Ramps(self.columns, start, slope, np.zeros_like(rise), rise)
            total = total + piece.expand(table, xp)
        return (total - 0.5) * 12**0.5


class Joint(_Block, frozen=True):
    """Linear mixes of all the bounded number columns; each stays closest to its own column."""

    mix: Floats  # (features, inputs)
    offset: Floats

    def reads(self) -> Integers:
        return np.flatnonzero(self.mix.any(axis=0))

    def expand(self, table: Prepared, xp: Namespace) -> Array:
        x = Soft(np.arange(self.mix.shape[1])).expand(table, xp)
        return xp.matmul(xp.asarray(self.mix, dtype=x.dtype), x) + _each(self.offset, x, xp)


class Blanks(_Block, frozen=True):
    """1 where the cell is missing."""

    def expand(self, table: Prepared, xp: Namespace) -> Array:
        return xp.astype(self._pick(table.missing, xp), table.values.dtype)


class Levels(_Block, frozen=True):
    """1 where a category has this level."""

    level: Floats

    def expand(self, table: Prepared, xp: Namespace) -> Array:
        x = self._pick(table.values, xp)
        return xp.astype(x == _each(self.level, x, xp), x.dtype)


class Cycles(_Block, frozen=True):
    """A date's place in the day, week, month or year, as a sine."""

    frequency: Floats
    phase: Floats

    def expand(self, table: Prepared, xp: Namespace) -> Array:
        x = self._pick(table.exact, xp)
        wave = xp.sin(x * _each(self.frequency, x, xp) + _each(self.phase, x, xp))
        return xp.astype(xp.where(self._pick(table.missing, xp), 0.0, wave), table.values.dtype)


class Lookups(_Block, frozen=True):
    """A number for each level of a category with many: how common it is, or how it leans to a class."""

    table: Floats  # (features, levels)

    def expand(self, table: Prepared, xp: Namespace) -> Array:
        x = self._pick(table.values, xp)
        starts = xp.asarray(np.arange(len(self.table))[:, None] * self.table.shape[1])
        cells = xp.reshape(xp.astype(x, xp.int64) + starts, (-1,))
        found = xp.take(xp.asarray(self.table.ravel()), cells, axis=0)
        return xp.reshape(xp.astype(found, x.dtype), (len(self.table), -1))


class Rules(_Block, frozen=True):
    """1 where several conditions hold at once. A rule counts as a feature of its first condition's column."""

    parts: Integers  # (features, depth): places among `conditions`; a short rule is filled up with 0
    tests: tuple[Ramps | Levels | Blanks, ...]  # shared by all the rules

    def select(self, keep: Flags) -> Self:
        return type(self)(self.columns[keep], self.parts[keep], self.tests)

    @property
    def sources(self) -> Integers:
        """(features, depth): the input behind each part."""
        tested = np.concatenate([test.columns for test in self.tests * 2])
        return np.where(self.parts, tested[self.parts - 1], self.columns[:, None])

    def reads(self) -> Integers:
        return self.sources.ravel()

    def conditions(self, table: Prepared, xp: Namespace) -> Array:
        """One that always holds, then every test, then every test's opposite."""
        passed = xp.concat([test.expand(table, xp) for test in self.tests], axis=0)
        return xp.concat([passed[:1, :] * 0 + 1, passed, 1 - passed], axis=0)

    def expand(self, table: Prepared, xp: Namespace) -> Array:
        held = self.conditions(table, xp)
        return reduce(operator.mul, (xp.take(held, xp.asarray(part), axis=0) for part in self.parts.T))


Block = Soft | Ramps | Ranks | Joint | Blanks | Levels | Cycles | Lookups | Rules


@dataclass(frozen=True)
class Features:
    centre: Floats  # (inputs,) float64
    spread: Floats
    blocks: tuple[Block, ...]

    @property
    def columns(self) -> Integers:
        """The input behind each feature."""
        return np.concatenate([np.zeros(0, int), *(block.columns for block in self.blocks)])

    @property
    def families(self) -> Integers:
        """Numbers from 0, alike for features that are gated and dropped together: a column's, or one rule."""
        rules = np.repeat([isinstance(b, Rules) for b in self.blocks], [len(b.columns) for b in self.blocks])
        keys = np.where(rules, len(self.centre) + np.arange(len(rules)), self.columns)
        return np.unique(keys, return_inverse=True)[1]

    def reads(self) -> Integers:
        """The inputs on which the features depend."""
        return np.unique(np.concatenate([np.zeros(0, int), *(block.reads() for block in self.blocks)]))

    def select(self, keep: Flags) -> "Features":
        """Only the features flagged, in the same order."""
        parts = np.split(keep, np.cumsum([len(block.columns) for block in self.blocks]))
        pairs = zip(self.blocks, parts, strict=False)
        return replace(self, blocks=tuple(block.select(part) for block, part in pairs if part.any()))

    def prepare(self, values: Array, dtype: object, xp: Namespace = np) -> Prepared:
        """Centre, scale and bound in float64: 1700000000.25 keeps its last digits, and 1e300 is safe."""
        # Taking every line lays the transposed values out line by line.
        x = xp.take(xp.matrix_transpose(values), xp.asarray(np.arange(len(self.centre))), axis=0)
        centre, spread = _each(self.centre, x, xp), _each(self.spread, x, xp)
        missing = xp.isnan(x)
        with np.errstate(over="ignore"):
            ends = [(self.centre + side * FARTHEST * self.spread).clip(-LARGEST, LARGEST) for side in (-1, 1)]
        low, high = (_each(end, x, xp) for end in ends)
        exact = (_between(xp.where(missing, centre, x), low, high, xp) - centre) / spread
        return Prepared(exact, xp.astype(exact, dtype), missing)

    def expand(self, table: Prepared, xp: Namespace = np) -> Array:
        """(rows, features)"""
        parts = [block.expand(table, xp) for block in self.blocks] or [table.values[:0, :]]
        return xp.matrix_transpose(xp.concat(parts, axis=0))

    def __call__(self, values: Array, dtype: object = np.float32, xp: Namespace = np) -> Array:
        """(rows, inputs) to (rows, features)"""
        return self.expand(self.prepare(values, dtype, xp), xp)

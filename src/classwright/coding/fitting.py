"""Choosing and fitting the features of one network, on its training rows alone."""

from dataclasses import dataclass, replace

import numpy as np

from classwright.arrays import Flags, Floats, Integers
from classwright.coding.bins import class_steps, quantile_bins
from classwright.coding.categories import common_levels, leanings
from classwright.coding.features import FIRST_LEVEL, Blanks, Block, Cycles, Features, Prepared
from classwright.coding.rules import Evidence, find_rules
from classwright.coding.scalings import centres_and_spreads, fit_scaling
from classwright.table.examples import Examples

_SAMPLE_CELLS = 3_000_000
_MOST_LEVELS = 24
_PERIODS = (1 / 2, 1.0, 7 / 3, 7 / 2, 7.0, 365.2425 / 12, 365.2425 / 2, 365.2425)  # days

_Part = tuple[Block, Floats | float]  # features and their gains


@dataclass(frozen=True)
class Layout:
    """Which features a network gets. The defaults give the classical one per number and one per level."""

    scaling: str = "robust"
    bins: int = 0  # quantile bins beside each scaled number
    steps: int = 0  # at most this many class thresholds in each
    whitened: bool = False  # the numbers again, decorrelated: small differences of near-copies then show
    trees: int = 0  # rules are taken from this many boosted trees


@dataclass(frozen=True)
class Fitted:
    """Features, and what only training needs: it sees `(features - shift) * gain`."""

    features: Features
    shift: Floats
    gain: Floats
    rows: Integers  # the training rows, ascending
    crossed: Floats  # (rows, the last few features): what stands in for the lookups on those rows

    def __len__(self) -> int:
        return len(self.shift)

    def inputs(self, values: Floats, rows: Integers) -> Floats:
        """(rows, features) as training sees them."""
        x = self.features(values[rows])
        if self.crossed.shape[1]:
            place = np.searchsorted(self.rows, rows).clip(max=len(self.rows) - 1)
            trained = self.rows[place] == rows
            x[trained, -self.crossed.shape[1] :] = self.crossed[place[trained]]
        x -= self.shift
        x *= self.gain
        return np.asarray(x)

    def select(self, keep: Flags) -> "Fitted":
        crossed = self.crossed[:, keep[len(keep) - self.crossed.shape[1] :]]
        return Fitted(self.features.select(keep), self.shift[keep], self.gain[keep], self.rows, crossed)

    def on_every_row(self, examples: Examples) -> "Fitted":
        """The same features. Rows that the lookups were not fitted on need no stand-in for them."""
        rows = np.arange(len(examples)) if examples.weights is None else np.flatnonzero(examples.weights)
        count = self.crossed.shape[1]
        crossed = np.zeros((len(rows), count), np.float32)
        if count:
            lookups = self.features.select(np.arange(len(self)) >= len(self) - count)
            for part in np.array_split(np.arange(len(rows)), 1 + len(rows) // 1024):
                crossed[part] = lookups(examples.values[rows[part]])
            crossed[np.searchsorted(rows, self.rows)] = self.crossed
        return replace(self, rows=rows, crossed=crossed)

    def focused(self, examples: Examples) -> "Fitted":
        """Lower gains for the features whose class means differ little more than by chance."""
        rows = self.rows[:: 1 + len(self.rows) // 4000]
        x, labels = self.inputs(examples.values, rows), examples.labels[rows]
        x -= x.mean(axis=0)
        members = (labels == np.unique(labels)[:, None]).astype(np.float32)  # (classes, rows)
        sizes = members.sum(axis=1)
        chi_squared = (1 / (sizes + 3)) @ (members @ x) ** 2 / (x.var(axis=0) + 1e-9)
        freedom = max(1, np.sum(sizes / (sizes + 3)) - 1)
        evidence = ((chi_squared - freedom) / np.sqrt(2 * freedom)).clip(0) + 0.5
        trust = evidence / (evidence + 15)
        return replace(self, gain=self.gain * trust / np.quantile(trust, 0.95)) if len(self) else self


def fit_features(examples: Examples, rows: Integers, layout: Layout) -> Fitted:
    rows = np.sort(rows if examples.weights is None else rows[examples.weights[rows] > 0])
    rng = np.random.default_rng(0)
    sample = rng.permutation(rows)[: np.clip(_SAMPLE_CELLS // max(1, len(examples.inputs)), 2000, 50_000)]
    values = examples.values[sample]
    kinds = np.array([column.kind for column in examples.inputs])
    frame = _frame(values, kinds)
    table = frame.prepare(values, np.float32)
    varies = np.ptp(table.values, axis=1) > 0
    # Under a time order every later date is out of range, so only a date's cycles are inputs.
    numbers = np.flatnonzero(varies & ((kinds == "number") | ((kinds == "date") & (examples.times is None))))
    categories = np.flatnonzero(varies & (kinds == "category"))
    levels, long = common_levels(table.values[categories], categories, _MOST_LEVELS)
    blanks = np.flatnonzero(table.missing.any(axis=1) & ~table.missing.all(axis=1))

    parts = _number_blocks(table, numbers, examples.labels[sample], layout)
    parts += [(levels, 1.0), (Blanks(blanks), 1.0), (_cycles(table, frame, kinds == "date"), 1.0)]
    if layout.trees:
        weights = np.ones(len(sample)) if examples.weights is None else examples.weights[sample]
        evidence = Evidence(table, numbers, (levels, Blanks(blanks)), examples.labels[sample], weights)
        parts.append((find_rules(evidence, layout.trees, rng), 1.0))
    crossed = np.zeros((len(rows), 0), np.float32)
    if len(long):
        codes = replace(frame, centre=frame.centre[long], spread=frame.spread[long])
        lookups, crossed = leanings(
            codes.prepare(examples.values[np.ix_(rows, long)], np.int64).values,
            long,
            FIRST_LEVEL + max(examples.inputs[column].levels for column in long),
            examples.labels[rows],
            np.ones(len(rows))
            if examples.weights is None
            else examples.weights[rows] / examples.weights[rows].mean(),
            rng.permutation(len(rows)) if examples.groups is None else examples.groups[rows],
        )
        parts.append((lookups, 0.5 / (crossed.std(axis=0) + 0.1)))
    parts = [(block, gain) for block, gain in parts if len(block.columns)]
    features = replace(frame, blocks=tuple(block for block, _ in parts))
    gain = np.concatenate([[], *(np.broadcast_to(gain, len(block.columns)) for block, gain in parts)])
    shift = features(values[:2000]).mean(axis=0)
    if layout.scaling == "minmax":
        shift[: len(numbers)] = 0
    return Fitted(features, shift, gain.astype(np.float32), rows, crossed)


def _frame(values: Floats, kinds: np.ndarray) -> Features:
    """Centres and spreads, with no features yet."""
    centre, spread = np.full(len(kinds), -float(FIRST_LEVEL)), np.ones(len(kinds))
    numbers = kinds != "category"
    centre[numbers], spread[numbers] = centres_and_spreads(values.T[numbers])
    return Features(centre, spread, ())


def _number_blocks(table: Prepared, numbers: Integers, labels: Integers, layout: Layout) -> list[_Part]:
    if not len(numbers):
        return []
    x = table.values[numbers]
    parts: list[_Part] = [(fit_scaling(layout.scaling, table, numbers), 1.0)]
    if layout.whitened and len(numbers) > 1:
        parts.append((fit_scaling("whiten", table, numbers), 0.5))
    if layout.bins:
        bins = quantile_bins(x, numbers, layout.bins)
        parts.append((bins, 2 / np.sqrt(np.bincount(bins.columns)[bins.columns].clip(4))))
    if layout.steps:
        parts.append((class_steps(x, numbers, labels, layout.steps), 1.0))
    return parts


def _cycles(table: Prepared, frame: Features, dates: Flags) -> Cycles:
    """A sine and a cosine for each period that the dates run through twice and are fine enough to show."""
    waves = []
    for column in np.flatnonzero(dates):
        days = np.unique(table.exact[column]) * frame.spread[column]
        for period in _PERIODS:
            if np.ptp(days) >= 2 * period and np.diff(days).min() < period * 0.499:
                frequency = 2 * np.pi / period * frame.spread[column]
                waves += [(column, frequency, 0.0), (column, frequency, np.pi / 2)]
    columns, frequencies, phases = np.array(waves).reshape(-1, 3).T.copy()
    return Cycles(columns.astype(int), frequencies, phases)

"""How well one class's probability ranks its rows above the others: AUC, average precision and KS."""

from dataclasses import dataclass

import numpy as np

from classwright.arrays import Flags, Floats, Integers
from classwright.model.intervals import Estimate, effective_units, proportion
from classwright.model.sample import Sample

MOST_CELLS = 3_000_000
# With few rows these two run high by more than their pulls show: KS, for one, is the widest of many gaps.
# benchmarks/promises.py measures how often the widened intervals cover.
_WIDENING = {"auc": 1.0, "average_precision": 1.15, "ks": 1.35}


@dataclass(frozen=True)
class Ranking:
    """Rows sorted into steps of equal score, the highest first. Each score comes with its rows' pulls."""

    inside: Flags  # (rows,): of the class
    weights: Floats  # (rows,)
    step: Integers  # (rows,)
    hits: Floats  # (steps,): the weight of the class's rows down to and including each step
    alarms: Floats  # (steps,): the same for the other rows

    @classmethod
    def of(cls, scores: Floats, inside: Flags, weights: Floats) -> "Ranking":
        step = np.unique(-scores, return_inverse=True)[1]
        hits, alarms = (np.bincount(step, weights * side).cumsum() for side in (inside, ~inside))
        return cls(inside, weights, step, hits, alarms)

    @property
    def recall(self) -> Floats:
        return np.asarray(self.hits / self.hits[-1])

    @property
    def false_alarm_rate(self) -> Floats:
        return np.asarray(self.alarms / self.alarms[-1])

    @property
    def flagged(self) -> Floats:
        return np.asarray(np.maximum(self.hits + self.alarms, 1e-100))

    @property
    def precision(self) -> Floats:
        return np.asarray(self.hits / self.flagged)

    def auc(self) -> tuple[float, Floats]:
        """DeLong's placements: the share of the other side that each row is on the right side of."""
        beaten, beating = 1 - _midway(self.false_alarm_rate), _midway(self.recall)
        value = float((np.diff(self.recall, prepend=0) * beaten).sum())
        return value, self._pulls(beaten[self.step] - value, beating[self.step] - value)

    def ks(self) -> tuple[float, Floats]:
        recall, false_alarms = self.recall, self.false_alarm_rate
        widest = np.abs(recall - false_alarms).argmax()
        above = self.step <= widest
        pulls = self._pulls(above - recall[widest], false_alarms[widest] - above)
        return float(abs(recall[widest] - false_alarms[widest])), pulls

    def average_precision(self) -> tuple[float, Floats]:
        gained, precision = np.diff(self.recall, prepend=0), self.precision
        value = float((gained * precision).sum())
        # A row changes the precision at its own step and at every later one.
        reach = gained / self.flagged
        raised, lowered = (
            np.cumsum(part[::-1])[::-1] for part in (reach * (1 - precision), reach * precision)
        )
        own = (precision - value) / self.hits[-1]
        return value, self.weights * np.where(self.inside, (own + raised)[self.step], -lowered[self.step])

    def _pulls(self, inside: Floats, outside: Floats) -> Floats:
        return np.asarray(
            self.weights * np.where(self.inside, inside / self.hits[-1], outside / self.alarms[-1])
        )


def _midway(cumulative: Floats) -> Floats:
    """Ties count half."""
    return np.asarray(cumulative - np.diff(cumulative, prepend=0) / 2)


def rankable_classes(sample: Sample, positive: int) -> list[int]:
    """The positive one of two classes, or all of many, commonest first; each needs rows on both sides."""
    labels = sample.labels[sample.shares > 0]
    counts = np.bincount(labels[labels >= 0], minlength=sample.n_classes)
    wanted = [positive] if sample.n_classes == 2 else np.argsort(-counts, kind="stable").tolist()
    return [label for label in wanted if 0 < counts[label] < len(labels)]


def ranking_scores(sample: Sample, positive: int) -> dict[str, Estimate]:
    """With many classes, the plain mean over each class against the rest."""
    classes, shares = rankable_classes(sample, positive), sample.shares
    if not classes:
        return {}
    measures = {"auc": Ranking.auc, "average_precision": Ranking.average_precision}
    if sample.n_classes == 2:
        measures["ks"] = Ranking.ks
    # Past the bound a class keeps all its own rows, and a random part stands in for the others.
    part = 1.0 if sample.n_classes == 2 else min(1.0, MOST_CELLS / (len(sample) * len(classes)))
    drawn = np.random.default_rng(0).random(len(sample)) < part
    values = dict.fromkeys(measures, 0.0)
    pulls = {name: np.zeros(len(sample)) for name in measures}
    scarcity = 0.0
    for label in classes:
        own = sample.labels == label
        rows = np.flatnonzero(own | drawn if shares[drawn & ~own].any() else shares > 0)
        inside, groups = own[rows], None if sample.groups is None else sample.groups[rows]
        weights = shares[rows] / np.where(inside, 1.0, part)
        ranking = Ranking.of(sample.probabilities[rows, label], inside, weights)
        for name, measure in measures.items():
            value, pull = measure(ranking)
            values[name] += value / len(classes)
            pulls[name][rows] += _WIDENING[name] * pull / len(classes)
        scarcity += 1 / min(effective_units(weights * side, groups) for side in (inside, ~inside))
    units = len(classes) ** 2 / scarcity
    return {name: proportion(values[name], pulls[name], sample.groups, units) for name in measures}

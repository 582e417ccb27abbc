"""The decision rule: from probabilities to a class, a call for review, and the classes not ruled out."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from classwright.arrays import Flags, Floats, Integers
from classwright.coding.codes import confidence
from classwright.model.sample import Sample
from classwright.table.schema import NEW_CLASS

Kind = Literal["min_recall", "max_error", "coverage"]

# Confidence lies between -1 and 1.
REVIEW_NONE = -1.0
REVIEW_ALL = 2.0


@dataclass(frozen=True)
class Promise:
    kind: Kind
    level: float
    status: Literal["certified", "estimate", "unbacked"]
    rows: int  # the independent rows behind it
    message: str


@dataclass(frozen=True)
class Rule:
    """With neither a threshold nor costs, the likeliest class is decided."""

    positive: int = 1
    threshold: float | None = None  # the positive class is decided from this probability up
    costs: Floats | None = None  # (true, decided)
    review_below: float | None = None  # a confidence
    plausible_from: float | None = None  # a probability
    promises: tuple[Promise, ...] = ()

    def decide(self, probabilities: Floats) -> Integers:
        if self.threshold is not None:
            return np.where(
                probabilities[:, self.positive] >= self.threshold, self.positive, 1 - self.positive
            )
        if self.costs is not None:
            return np.asarray((probabilities @ self.costs).argmin(axis=1))
        return np.asarray(probabilities.argmax(axis=1))

    def review(self, probabilities: Floats, decided: Integers) -> Flags | None:
        if self.review_below is None:
            return None
        return np.asarray(confidence(probabilities, decided) < self.review_below)

    def plausible(self, probabilities: Floats, decided: Integers) -> Flags | None:
        """(rows, classes). The decided class is always among them, so that no set is empty."""
        if self.plausible_from is None:
            return None
        plausible = probabilities >= self.plausible_from
        plausible[np.arange(len(decided)), decided] = True
        return plausible

    def describe(self, classes: Sequence[str]) -> tuple[str, ...]:
        if self.threshold is not None:
            decision = (
                f"Decide {classes[self.positive]!r} when its probability is {self.threshold:.4g} or more."
            )
        elif self.costs is not None:
            decision = "Decide the class with the least expected cost."
        else:
            decision = "Decide the likeliest class."
        return decision, *(promise.message for promise in self.promises)

    def summary(self, classes: Sequence[str]) -> dict[str, Any]:
        return asdict(self) | {
            "positive": classes[self.positive] if len(classes) == 2 else None,
            "costs": None if self.costs is None else self.costs.tolist(),
            "promises": [asdict(promise) for promise in self.promises],
            "description": list(self.describe(classes)),
        }


@dataclass(frozen=True)
class Consequences:
    """What a rule does to rows of known class. None marks what the rule does not ask for."""

    rows: int
    confusion: Floats  # (true, decided), over all rows, reviewed or not
    error: float
    cost: float | None  # a row
    review_share: float | None
    accepted_error: float | None  # among the rows not marked for review
    coverage: float | None  # how often the true class is among the plausible ones
    set_size: float | None

    def summary(self) -> dict[str, Any]:
        return asdict(self) | {"confusion": self.confusion.tolist()}


def consequences(rule: Rule, sample: Sample) -> Consequences:
    shares, known = sample.shares, sample.labels != NEW_CLASS
    decided = rule.decide(sample.probabilities)
    review, plausible = (
        rule.review(sample.probabilities, decided),
        rule.plausible(sample.probabilities, decided),
    )

    def average(terms: Floats, among: Flags | bool = True) -> float | None:
        weights = shares * among
        return float(np.average(terms, weights=weights)) if weights.any() else None

    wrong = decided != sample.labels
    return Consequences(
        rows=len(sample),
        confusion=sample.confusion(decided),
        error=average(wrong) or 0.0,
        cost=None if rule.costs is None else average(rule.costs[sample.labels, decided], known),
        review_share=None if review is None else average(review),
        accepted_error=None if review is None else average(wrong, ~review),
        coverage=None
        if plausible is None
        else average(plausible[np.arange(len(sample)), sample.labels] & known),
        set_size=None if plausible is None else average(plausible.sum(axis=1)),
    )

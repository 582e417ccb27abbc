"""The scores of a model on rows of known class, each with a 95% interval."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from classwright.arrays import Flags, Floats, Integers
from classwright.errors import InputError
from classwright.model.intervals import Estimate, Interval, effective_units, mean, proportion, rate
from classwright.model.ranking import ranking_scores
from classwright.model.sample import LEAST_PROBABILITY, Sample
from classwright.table.schema import NEW_CLASS
from classwright.wording import listed

HIGHER_IS_BETTER = ("accuracy", "balanced_accuracy", "auc", "gini", "ks", "average_precision")
LOWER_IS_BETTER = ("log_loss", "brier", "calibration_error")
LARGEST_LOSS = -float(np.log(LEAST_PROBABILITY))
MOST_SUBGROUPS = 200


@dataclass(frozen=True)
class ClassScores:
    rows: int
    decided: int
    precision: float | None  # None where the class was never decided
    recall: float | None  # None where it has no rows
    precision_interval: Interval | None
    recall_interval: Interval | None


@dataclass(frozen=True)
class Scores:
    """None marks a score that these rows do not define. Gini and KS are for two classes."""

    rows: int
    accuracy: float
    balanced_accuracy: float
    log_loss: float
    brier: float
    auc: float | None
    gini: float | None
    ks: float | None
    average_precision: float | None
    calibration_error: float
    majority_accuracy: float  # of always naming the commonest class of these rows
    intervals: dict[str, Interval]
    classes: tuple[ClassScores, ...]
    confusion: Floats  # (true, decided)
    new_class_rows: int  # of classes that the model does not know: errors, outside the confusion matrix

    def summary(self, classes: Sequence[str]) -> dict[str, Any]:
        plain = ("rows", *HIGHER_IS_BETTER, *LOWER_IS_BETTER, "majority_accuracy", "new_class_rows")
        return {name: getattr(self, name) for name in plain} | {
            "intervals": {name: list(interval) for name, interval in self.intervals.items()},
            "per_class": {name: asdict(own) for name, own in zip(classes, self.classes, strict=True)},
            "confusion": self.confusion.tolist(),
        }

    def remarks(self, classes: Sequence[str]) -> tuple[str, ...]:
        named = list(zip(classes, self.classes, strict=True))
        remarks = []
        if absent := [name for name, own in named if not own.rows]:
            remarks.append(f"Not validated, for want of scored rows: {_listed(absent)}.")
        if missed := [name for name, own in named if own.rows and not own.decided]:
            remedy = "--threshold, --min-recall or --costs" if len(named) == 2 else "--costs"
            remarks.append(f"Never predicted: {_listed(missed)}. If such rows matter, set {remedy}.")
        return tuple(remarks)


def _listed(names: Sequence[str]) -> str:
    return ("class " if len(names) == 1 else "classes ") + listed(names, 8)


def score(sample: Sample, decided: Integers | None = None, positive: int = 1) -> Scores:
    """Score the decisions (by default each row's likeliest class) and the probabilities behind them."""
    if not len(sample):
        raise InputError("There is no row with a known class to score. Give a table that has some.")
    decided = sample.probabilities.argmax(axis=1) if decided is None else decided
    shares, right = sample.shares, decided == sample.labels
    squares = np.einsum("ij,ij->i", sample.probabilities, sample.probabilities) - 2 * sample.truth + 1
    classes = _class_scores(sample, decided)
    worst = 1.0 if sample.n_classes == 2 else 2.0  # for two classes, the Brier score counts one of them
    estimates = {
        "accuracy": rate(right, shares, sample.groups),
        "balanced_accuracy": _balanced_accuracy(sample, right, classes),
        "log_loss": mean(sample.losses, shares, sample.groups, (0.0, LARGEST_LOSS)),
        "brier": mean(np.maximum(squares, 0) * worst / 2, shares, sample.groups, (0.0, worst)),
        **ranking_scores(sample, positive),
    }
    if "ks" in estimates:
        auc = estimates["auc"]
        estimates["gini"] = Estimate(2 * auc.value - 1, 2 * auc.low - 1, 2 * auc.high - 1)
    values: dict[str, Any] = dict.fromkeys(HIGHER_IS_BETTER) | {n: e.value for n, e in estimates.items()}
    stated, happened, band = calibration_bands(sample, positive)
    return Scores(
        rows=len(sample),
        **values,
        calibration_error=float(np.abs(np.bincount(band, shares * (happened - stated))).sum()),
        majority_accuracy=float(np.bincount(sample.labels - NEW_CLASS, shares)[1:].max(initial=0)),
        intervals={name: estimate.interval for name, estimate in estimates.items()},
        classes=classes,
        confusion=sample.confusion(decided),
        new_class_rows=int((sample.labels == NEW_CLASS).sum()),
    )


def score_subgroups(
    sample: Sample, keys: Sequence[str], decided: Integers | None = None, positive: int = 1
) -> dict[str, Scores]:
    """The scores of the rows under each key, the largest subgroup first."""
    places = {key: place for place, key in enumerate(dict.fromkeys(keys))}
    if len(places) > MOST_SUBGROUPS:
        raise InputError(
            f"--by takes a column of at most {MOST_SUBGROUPS} different values; this one has {len(places)}. "
            "Add a column that puts them into bands."
        )
    members = rows_by_value(np.fromiter(map(places.__getitem__, keys), np.int64, len(keys)), len(places))
    return {
        key: score(sample.take(rows), None if decided is None else decided[rows], positive)
        for key, rows in sorted(zip(places, members, strict=True), key=lambda pair: -len(pair[1]))
    }


def calibration_bands(sample: Sample, positive: int) -> tuple[Floats, Flags, Integers]:
    """Each row's stated probability, whether it came true, and its band among up to ten of equal size.

    The probability is the positive class's where there are two, and else the likeliest class's.
    """
    about = np.full(len(sample), positive) if sample.n_classes == 2 else sample.probabilities.argmax(axis=1)
    stated = sample.probabilities[np.arange(len(sample)), about]
    bands = min(10, max(2, len(sample) // 20))
    edges = np.quantile(stated, np.arange(1, bands) / bands)
    return stated, about == sample.labels, np.searchsorted(edges, stated)


def rows_by_value(values: Integers, count: int) -> list[Integers]:
    """The rows that hold 0, those that hold 1, and so on below `count`."""
    order = np.argsort(values, kind="stable")
    return np.split(order, np.searchsorted(values[order], np.arange(count)))[1:]


def _balanced_accuracy(sample: Sample, right: Flags, classes: Sequence[ClassScores]) -> Estimate:
    """The mean recall of the classes present; those new to the model count as one more."""
    label, shares = sample.labels - NEW_CLASS, sample.shares
    totals = np.bincount(label, shares)
    divisors = np.where(totals > 0, totals, 1.0)
    recalls = np.bincount(label, shares * right) / divisors
    weights = shares / divisors[label] / np.count_nonzero(totals)
    pulls = weights * (right - recalls[label])
    units = effective_units(weights, sample.groups)
    found = proportion(float(recalls[totals > 0].mean()), pulls, sample.groups, units)
    # Pulls understate the doubt in a recall near 0 or 1, so the classes' own intervals set a least width.
    margins = [np.subtract(own.recall_interval, own.recall or 0) for own in classes if own.recall_interval]
    below, above = np.linalg.norm(np.reshape(margins, (-1, 2)), axis=0) / np.count_nonzero(totals)
    low, high = np.clip([min(found.low, found.value - below), max(found.high, found.value + above)], 0, 1)
    return Estimate(found.value, float(low), float(high))


def _class_scores(sample: Sample, decided: Integers) -> tuple[ClassScores, ...]:
    shares, right = sample.shares, decided == sample.labels

    def share_right(rows: Integers) -> tuple[float | None, Interval | None]:
        if not shares[rows].any():
            return None, None
        found = rate(right[rows], shares[rows], None if sample.groups is None else sample.groups[rows])
        return found.value, found.interval

    scores = []
    true_rows, decided_rows = (rows_by_value(side, sample.n_classes) for side in (sample.labels, decided))
    for true, given in zip(true_rows, decided_rows, strict=True):
        (precision, precision_interval), (recall, recall_interval) = share_right(given), share_right(true)
        scores.append(
            ClassScores(len(true), len(given), precision, recall, precision_interval, recall_interval)
        )
    return tuple(scores)

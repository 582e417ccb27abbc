"""The curves that picture a model's scores, thinned to a size that a page can hold."""

from dataclasses import dataclass

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.coding.codes import confidence
from classwright.model.intervals import rate
from classwright.model.ranking import Ranking, rankable_classes
from classwright.model.sample import Sample
from classwright.model.scores import calibration_bands, rows_by_value

MOST_POINTS = 200
MOST_CLASSES = 6


@dataclass(frozen=True)
class Line:
    x: Floats
    y: Floats


@dataclass(frozen=True)
class Calibration:
    """By band of the positive class's probability; with many classes, of the likeliest class's."""

    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats
    rows: Integers


@dataclass(frozen=True)
class Curves:
    """The first three are by class: the positive one of two, or the commonest of many against the rest."""

    roc: dict[int, Line]  # false alarm rate, recall
    precision_recall: dict[int, Line]  # recall, precision
    gains: dict[int, Line]  # share of rows flagged, recall
    calibration: Calibration
    review: Line  # share reviewed, the least confident first; error rate of the rest


def curves(sample: Sample, decided: Integers | None = None, positive: int = 1) -> Curves:
    decided = sample.probabilities.argmax(axis=1) if decided is None else decided
    counted = np.flatnonzero(sample.shares)
    sample, decided = sample.take(counted), decided[counted]
    rankings = {
        label: Ranking.of(sample.probabilities[:, label], sample.labels == label, sample.shares)
        for label in rankable_classes(sample, positive)[:MOST_CLASSES]
    }
    errors = Ranking.of(confidence(sample.probabilities, decided), decided != sample.labels, sample.shares)
    return Curves(
        roc={k: _thinned(np.r_[0, r.false_alarm_rate], np.r_[0, r.recall]) for k, r in rankings.items()},
        precision_recall={
            k: _thinned(np.r_[0, r.recall], np.r_[r.precision[0], r.precision]) for k, r in rankings.items()
        },
        gains={k: _thinned(np.r_[0, r.flagged], np.r_[0, r.recall]) for k, r in rankings.items()},
        calibration=_calibration(sample, positive),
        review=_thinned(1 - errors.flagged[::-1], errors.precision[::-1]),
    )


def _thinned(x: Floats, y: Floats) -> Line:
    """Points evenly spaced along the line, so that its steep parts keep their shape."""
    travelled = np.r_[0, np.cumsum(np.abs(np.diff(x)) + np.abs(np.diff(y)))]
    kept = np.unique(np.searchsorted(travelled, np.linspace(0, travelled[-1], MOST_POINTS)))
    return Line(x[kept].clip(0, 1), y[kept].clip(0, 1))


def _calibration(sample: Sample, positive: int) -> Calibration:
    stated, happened, band = calibration_bands(sample, positive)
    shares, points = sample.shares, []
    for rows in rows_by_value(band, band.max() + 1):
        if len(rows):
            found = rate(happened[rows], shares[rows], None if sample.groups is None else sample.groups[rows])
            points.append(
                (np.average(stated[rows], weights=shares[rows]), found.value, *found.interval, len(rows))
            )
    return Calibration(*map(np.array, zip(*points, strict=True)))

"""How the training rows were spread over each column and over the score: what drift is measured against."""

from dataclasses import dataclass

import numpy as np

from classwright.arrays import Floats

MOST_LEVELS = 20


@dataclass(frozen=True)
class Spread:
    """Shares of rows by band between deciles, or by commonest level and all others; blanks come last."""

    marks: Floats  # ascending: the edges between bands, or the levels
    by_level: bool
    shares: Floats
    rows: int

    @classmethod
    def of(cls, cells: Floats, by_level: bool) -> "Spread":
        marks, counts = np.unique(cells[np.isfinite(cells)], return_counts=True)
        if by_level:
            marks = np.sort(marks[np.argsort(-counts, kind="stable")[:MOST_LEVELS]])
        elif len(marks):
            # An edge on either side of a value that many rows share, so that it has a band of its own.
            deciles = np.searchsorted(counts.cumsum(), np.arange(1, 10) / 10 * counts.sum())
            shared = np.flatnonzero(counts > max(1, counts.sum() / 10))
            below = np.unique(np.r_[deciles, shared, shared - 1])
            below = below[(below >= 0) & (below < len(marks) - 1)]
            marks = marks[below] / 2 + marks[below + 1] / 2
        return cls(marks, by_level, _counts(marks, by_level, cells) / max(1, len(cells)), len(cells))

    def counts(self, cells: Floats) -> Floats:
        return _counts(self.marks, self.by_level, cells)


@dataclass(frozen=True)
class Profile:
    columns: tuple[Spread, ...]  # one for each input
    score: Spread
    positive: int


def _counts(marks: Floats, by_level: bool, cells: Floats) -> Floats:
    band = np.searchsorted(marks, cells)
    if by_level:
        band[np.r_[marks, np.nan][band] != cells] = len(marks)
    band[np.isnan(cells)] = len(marks) + 1
    return np.bincount(band, minlength=len(marks) + 2)

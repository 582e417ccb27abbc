"""How far a table has moved from the training rows, by the population stability index (PSI)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from classwright.arrays import Floats
from classwright.model.ensemble import Ensemble
from classwright.model.profile import Profile, Spread
from classwright.table.examples import Input
from classwright.wording import counted, listing, quoted

SHIFTED = 0.1  # the customary line; above 0.25 a shift is called large
_MOST_CELLS = 5_000_000


@dataclass(frozen=True)
class Drift:
    columns: dict[str, float]
    score: float
    shifted: tuple[str, ...]  # above the line by more than chance explains, the worst first
    remarks: tuple[str, ...]


def profile(inputs: Sequence[Input], values: Floats, probabilities: Floats, positive: int) -> Profile:
    """`probabilities` should be held-back ones, which are less sure than those of rows trained on."""
    values = _thinned(values)
    columns = (Spread.of(values[:, index], column.kind == "category") for index, column in enumerate(inputs))
    scores = _score(probabilities, positive)
    return Profile(tuple(columns), Spread.of(scores[~np.isnan(scores)], by_level=False), positive)


def drift(usual: Profile, ensemble: Ensemble, values: Floats, probabilities: Floats) -> Drift:
    values, tests = _thinned(values), len(ensemble.used) + 1
    found = {
        ensemble.inputs[i].name: _stability(usual.columns[i], values[:, i], tests) for i in ensemble.used
    }
    columns = {name: index for name, (index, _) in found.items()}
    shifted = sorted((name for name, (_, moved) in found.items() if moved), key=lambda name: -columns[name])
    score, score_moved = _stability(usual.score, _score(probabilities, usual.positive), tests)
    remarks = []
    if shifted:
        named = listing([f"{quoted(name)} (PSI {columns[name]:.2f})" for name in shifted])
        remarks.append(
            f"{counted(len(shifted), 'column')} drifted from the training rows: {named}. "
            "Check the units and codes; if the change is real, train again on recent rows."
        )
    if score_moved:
        remarks.append(f"The model's score has drifted (PSI {score:.2f}): expect another mix of decisions.")
    return Drift(columns, score, tuple(shifted), tuple(remarks or ["No drift stands out from chance."]))


def _stability(usual: Spread, cells: Floats, tests: int) -> tuple[float, bool]:
    """The index, and whether it is both large and unlikely by chance among this many tests."""
    if not len(cells) or not usual.rows:
        return 0.0, False
    before, now = usual.shares, usual.counts(cells) / len(cells)
    # An empty band counts as half a row of its own table, but as no more than the other table has there.
    before, now = (
        np.where(own > 0, own, np.minimum(other, 0.5 / rows))[before + now > 0]
        for own, other, rows in ((before, now, usual.rows), (now, before, len(cells)))
    )
    index = float((now - before) @ np.log(now / before))
    # Between two samples of one population the index is a scaled chi-squared (Yurdakul, 2018).
    chance = special.chdtri(max(1, len(now) - 1), 0.01 / tests) * (1 / len(cells) + 1 / usual.rows)
    return index, bool(index > max(SHIFTED, chance))


def _score(probabilities: Floats, positive: int) -> Floats:
    """The positive class's probability, or with many classes the likeliest one's."""
    if probabilities.shape[1] == 2:
        return probabilities[:, positive]
    # Beyond 99% the members that gave the profile differ from their ensemble, and that is no drift.
    return np.asarray(probabilities.max(axis=1).clip(max=0.99))


def _thinned(values: Floats) -> Floats:
    rows = max(5000, _MOST_CELLS // max(1, values.shape[1]))
    if len(values) <= rows:
        return values
    return values[np.sort(np.random.default_rng(0).choice(len(values), rows, replace=False))]

"""From what a user asks for to a rule, with each promise certified, called an estimate, or not made."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from scipy import special

from classwright.arrays import Flags, Floats
from classwright.coding.codes import confidence
from classwright.errors import InputError
from classwright.model.rule import REVIEW_ALL, REVIEW_NONE, Kind, Promise, Rule
from classwright.model.sample import Sample

RISK = 0.05  # the chance that a certified --max-error or --min-recall does not hold
MOST_STARTS = 4
# A cut sits this far below a row's probability, so that rounding keeps rows like it on the same side.
JUST_BELOW = 1 - 1e-5


@dataclass(frozen=True)
class RuleRequest:
    threshold: float | None = None
    costs: Floats | None = None  # (true, decided)
    min_recall: float | None = None
    max_error: float | None = None
    coverage: float | None = None

    def __post_init__(self) -> None:
        for name in ("threshold", "min_recall", "max_error", "coverage"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 < float(value) < 1):
                raise InputError(f"{_option(name)} must lie above 0 and below 1 (5% is 0.05); got {value!r}.")
        if len(given := self._given("threshold", "costs", "min_recall")) > 1:
            raise InputError(
                f"{' and '.join(given)} each settle which class is decided. Give only one of them."
            )

    def check(self, n_classes: int) -> None:
        if n_classes > 2 and (given := self._given("threshold", "min_recall")):
            raise InputError(
                f"{given[0]} needs two classes; there are {n_classes}. Use --costs to favour a class."
            )

    @property
    def promises(self) -> bool:
        return bool(self._given("min_recall", "max_error", "coverage"))

    def rows_needed(self, positive_share: float) -> int:
        """The fewest independent rows that could back every promise, if the model erred on none."""
        return max(
            0 if self.min_recall is None else math.ceil(_flawless_rows(1 - self.min_recall) / positive_share),
            0 if self.max_error is None else _flawless_rows(self.max_error),
            0 if self.coverage is None else _conformal_rows(self.coverage),
        )

    def _given(self, *names: str) -> list[str]:
        return [_option(name) for name in names if getattr(self, name) is not None]


def fit_rule(request: RuleRequest, sample: Sample, classes: Sequence[str], positive: int = 1) -> Rule:
    request.check(len(classes))
    threshold = None if request.threshold is None else float(request.threshold)
    rule = Rule(positive, threshold, request.costs)
    if request.min_recall is not None:
        rule = _with_recall(rule, float(request.min_recall), sample, classes[positive])
    if request.max_error is not None:
        # Under --min-recall the decisions whose errors are counted were chosen on these very rows.
        untouched = sample.untouched and request.min_recall is None
        rule = _with_review(
            rule, float(request.max_error), _independent(replace(sample, untouched=untouched))
        )
    if request.coverage is not None:
        rule = _with_sets(rule, float(request.coverage), _independent(sample))
    return rule


def _independent(sample: Sample) -> Sample:
    """Rows that count as equal, independent draws: kept in proportion to their weight, one to a group."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(sample))
    if sample.weights is not None:
        rows = rows[rng.random(len(rows)) * sample.weights.max(initial=0) < sample.weights[rows]]
    if sample.groups is not None:
        rows = rows[np.unique(sample.groups[rows], return_index=True)[1]]
    return sample.take(rows)


def _with_recall(rule: Rule, level: float, sample: Sample, name: str) -> Rule:
    """The highest threshold that misses few enough of the class's rows (a one-sided tolerance bound)."""
    own = _independent(sample.take(np.flatnonzero(sample.labels == rule.positive)))
    given = np.sort(own.truth)
    misses = int((special.bdtr(np.arange(len(own)), len(own), 1 - level) <= RISK).sum()) - 1
    threshold = float(given[max(misses, 0)]) * JUST_BELOW if len(own) else None
    claim = f"at least {_percent(level)} of the {name!r} rows are found"
    if misses >= 0:
        promise = _made("min_recall", level, own, claim)
    else:
        instead = "The threshold finds all of those" if len(own) else "The likeliest class is decided"
        promise = _too_few("min_recall", level, own, f"{_flawless_rows(1 - level)} {name!r}", instead)
    return replace(rule, threshold=threshold, promises=(*rule.promises, promise))


def _with_review(rule: Rule, level: float, sample: Sample) -> Rule:
    decided = rule.decide(sample.probabilities)
    sureness = confidence(sample.probabilities, decided)
    order = np.argsort(-sureness, kind="stable")
    sureness = sureness[order]
    accepted = _most_accepted(sureness, (decided != sample.labels)[order], level)
    instead = "Every row is marked for review"
    if accepted:
        cut = REVIEW_NONE if accepted == len(sample) else float(sureness[accepted - 1 : accepted + 1].mean())
        claim = (
            f"rows not marked for review err at most {_percent(level)} of the time; "
            f"about {1 - accepted / len(sample):.0%} of rows are marked"
        )
        promise = _made("max_error", level, sample, claim)
    elif len(sample) < _flawless_rows(level):
        cut, promise = (
            REVIEW_ALL,
            _too_few("max_error", level, sample, f"{_flawless_rows(level)} accepted", instead),
        )
    else:
        message = (
            f"No promise is made for --max-error {level:g}: of {_counted(sample)}, too few rows are "
            f"decided surely and rightly enough to back it. {instead}. Allow more error, or give more "
            "rows to `rule --calibrate`."
        )
        cut, promise = REVIEW_ALL, Promise("max_error", level, "unbacked", len(sample), message)
    return replace(rule, review_below=cut, promises=(*rule.promises, promise))


def _most_accepted(sureness: Floats, wrong: Flags, level: float) -> int:
    """How many rows, the surest first, can be accepted with an error rate shown to be at most `level`.

    Trying every cut and keeping the best would overspend the risk. So cuts are tested in a fixed order, and
    a test that passes hands its risk on to the next (Wiens's fallback procedure). Where rows allow, the risk
    is dealt out over several starts, so that one early error does not end the search.
    """
    rows, fewest = len(wrong), _flawless_rows(level)
    if rows < fewest:
        return 0
    n_starts = min(MOST_STARTS, 1 + int(math.log2(rows / fewest)))
    first = min(rows, _flawless_rows(level, RISK / n_starts))
    starts = np.geomspace(first, rows, n_starts).round().astype(int)
    counts = np.union1d(starts, np.geomspace(first, rows, 200).round().astype(int))
    with_ties = np.searchsorted(-sureness, -sureness[counts - 1], side="right")
    chances = special.bdtr(np.cumsum(wrong)[with_ties - 1], with_ties, level)
    accepted, risk = 0, 0.0
    for count, tied, chance in zip(counts, with_ties, chances, strict=True):
        risk += RISK / n_starts * (count in starts)
        if risk and chance <= risk:
            accepted = int(tied)
        else:
            risk = 0.0
    return accepted


def _with_sets(rule: Rule, level: float, sample: Sample) -> Rule:
    """Split conformal prediction on the probability of the true class."""
    misses = math.floor(round((len(sample) + 1) * (1 - level), 9))
    if misses:
        cut = float(np.sort(sample.truth)[misses - 1]) * JUST_BELOW
        claim = f"the plausible classes hold the true one for at least {_percent(level)} of rows"
        promise = _made("coverage", level, sample, claim)
    else:
        cut, promise = (
            0.0,
            _too_few("coverage", level, sample, str(_conformal_rows(level)), "No class is ruled out"),
        )
    return replace(rule, plausible_from=cut, promises=(*rule.promises, promise))


def _flawless_rows(error: float, risk: float = RISK) -> int:
    """How many rows without a fault show that the rate of faults is at most `error`: 299 for 1%."""
    return math.ceil(math.log(risk) / math.log1p(-error))


def _conformal_rows(coverage: float) -> int:
    return math.ceil(round(coverage / (1 - coverage), 9))


def _made(kind: Kind, level: float, sample: Sample, claim: str) -> Promise:
    if sample.untouched:
        sureness = "on average" if kind == "coverage" else "with 95% confidence"
        message = f"Certified {sureness}, on {_counted(sample)}: {claim}."
        return Promise(kind, level, "certified", len(sample), message)
    message = (
        f"An estimate from {_counted(sample)}, and no guarantee: {claim}. "
        "A guarantee takes rows in no time order that nothing was fitted or chosen on (`rule --calibrate`)."
    )
    return Promise(kind, level, "estimate", len(sample), message)


def _too_few(kind: Kind, level: float, sample: Sample, needed: str, instead: str) -> Promise:
    message = (
        f"No promise is made for {_option(kind)} {level:g}: too few rows back it. It takes at least {needed} "
        f"rows, and there are {_counted(sample)}. {instead}. "
        "Ask for less, or give more rows to `rule --calibrate`."
    )
    return Promise(kind, level, "unbacked", len(sample), message)


def _counted(sample: Sample) -> str:
    drawn = "" if sample.weights is None else " drawn by weight"
    return f"{len(sample):,} held-back rows{drawn}{'' if sample.groups is None else ' (one to a group)'}"


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")


def _percent(share: float) -> str:
    return f"{100 * share:g}%"

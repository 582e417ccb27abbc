"""Scoring on rows that the scoring networks never met: a test part, or the folds of a small table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from classwright.arrays import Flags, Floats, Integers
from classwright.diagnosis.facts import Basis, Results
from classwright.model.comparison import verdicts
from classwright.model.curves import curves
from classwright.model.ensemble import Ensemble
from classwright.model.rule import Rule, consequences
from classwright.model.sample import Sample
from classwright.model.scores import score
from classwright.table.examples import Examples
from classwright.workflow.parts import without_values


@dataclass(frozen=True)
class Trial:
    """One model on one set of rows that it was neither fitted nor chosen on."""

    ensemble: Ensemble
    rows: Integers  # among all the examples
    examples: Examples
    probabilities: Floats
    rule: Rule

    @classmethod
    def of(cls, ensemble: Ensemble, rule: Rule, rows: Integers, examples: Examples) -> "Trial":
        return cls(ensemble, rows, examples, ensemble.probabilities(examples.values), rule)


@dataclass(frozen=True)
class PooledRule(Rule):
    """Each trial's own rule on its stretch of the pooled rows, since a rule too is fitted to classes."""

    stretches: tuple[tuple[Rule, slice], ...] = ()

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> "PooledRule":
        ends = pairwise(accumulate((len(trial.rows) for trial in trials), initial=0))
        stretches = tuple((trial.rule, slice(*pair)) for trial, pair in zip(trials, ends, strict=True))
        return cls(trials[0].rule.positive, costs=trials[0].rule.costs, stretches=stretches)

    def decide(self, probabilities: Floats) -> Integers:
        return np.concatenate([rule.decide(probabilities[rows]) for rule, rows in self.stretches])

    def review(self, probabilities: Floats, decided: Integers) -> Flags | None:
        return _stacked([rule.review(probabilities[rows], decided[rows]) for rule, rows in self.stretches])

    def plausible(self, probabilities: Floats, decided: Integers) -> Flags | None:
        return _stacked([rule.plausible(probabilities[rows], decided[rows]) for rule, rows in self.stretches])


def _stacked(parts: Sequence[Flags | None]) -> Flags | None:
    given = [part for part in parts if part is not None]
    return np.concatenate(given) if given else None


def pooled(everything: Examples, trials: Sequence[Trial]) -> Sample:
    """The trials' rows together, in the order of the trials."""
    scored = without_values(everything).take(np.concatenate([trial.rows for trial in trials]))
    return Sample.of(scored, np.concatenate([trial.probabilities for trial in trials]))


def results(basis: Basis, sample: Sample, rule: Rule, logistic: Floats | None = None) -> Results:
    """`logistic` holds logistic regression's probabilities for the same rows."""
    decided = rule.decide(sample.probabilities)
    baseline = None
    if logistic is not None:
        baseline = score(replace(sample, probabilities=logistic), rule.decide(logistic), rule.positive)
    return Results(
        basis=basis,
        scores=score(sample, decided, rule.positive),
        curves=curves(sample, decided, rule.positive),
        standing=verdicts(sample, logistic),
        baseline=baseline,
        consequences=consequences(rule, sample),
    )

"""The design step, and going back through other designs while validation falls short of a requirement."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.design.methods import design
from classwright.design.options import DesignOptions
from classwright.design.outcome import Outcome
from classwright.diagnosis.influence import influence
from classwright.errors import InputError
from classwright.model.comparison import compare
from classwright.model.promises import RuleRequest, fit_rule
from classwright.model.requirements import Requirement
from classwright.model.rule import Rule
from classwright.model.sample import Sample
from classwright.model.scores import Scores, score
from classwright.table.examples import Examples
from classwright.table.schema import Target
from classwright.training.budget import Budget
from classwright.workflow.pacing import hurried
from classwright.workflow.parts import without_values
from classwright.workflow.ruling import positive_class

CONSTRUCTED = ("grow", "cascade", "prune")  # the methods that find the network's size by themselves


@dataclass(frozen=True)
class Brief:
    """What the user asked for."""

    target: Target
    design: DesignOptions
    request: RuleRequest
    requirements: tuple[Requirement, ...]
    memorise: bool = False  # the classical exercise: hold no row back, and learn until none is wrong

    def rule(self, sample: Sample) -> Rule:
        return fit_rule(self.request, sample, self.target.names, positive_class(self.target))

    def shortfall(self, sample: Sample) -> tuple[int, float]:
        """How many requirements these validation rows miss, and by how much in all."""
        scores = scores_under(self.rule(sample), sample)
        missed = [wanted.shortfall(scores) for wanted in self.requirements if not wanted.met(scores)]
        return len(missed), sum(missed)


@dataclass(frozen=True)
class Change:
    label: str
    options: Mapping[str, Any]
    left_out: tuple[int, ...] = ()  # inputs


def scores_under(rule: Rule, sample: Sample) -> Scores:
    return score(sample, rule.decide(sample.probabilities), rule.positive)


def fit(examples: Examples, brief: Brief, budget: Budget) -> Outcome:
    """Design a network on `examples` alone, making every choice on their validation rows."""
    if not brief.requirements:
        return design(examples, brief.design, budget)

    def good_enough(rows: Integers, probabilities: Floats) -> bool:
        return (
            len(rows) > 0
            and not brief.shortfall(Sample.of(without_values(examples).take(rows), probabilities))[0]
        )

    budget = replace(budget, good_enough=good_enough)
    if brief.memorise:
        return design(examples, brief.design, budget, validate=False)
    first = design(examples, brief.design, hurried(budget, 1 / 2))
    validation = Sample.of(examples, first.held_back)
    if not len(validation) or not brief.shortfall(validation)[0]:
        return first
    return _go_back(examples, brief, budget, first)


def _go_back(examples: Examples, brief: Brief, budget: Budget, first: Outcome) -> Outcome:
    """Try one change after another. Only one that helps beyond noise is built upon by the next."""

    def standing(outcome: Outcome) -> tuple[int, float, float]:
        sample = Sample.of(examples, outcome.held_back)
        return *brief.shortfall(sample), float(sample.losses @ sample.shares)

    options, base, made = brief.design, first, list[str]()
    best, least, kept = first, standing(first), "the first design"
    tried, seconds, cut_short = list[str](), list[float](), first.cut_short
    for change in list(_changes(examples, options, first)):
        if not least[0]:
            break
        if budget.seconds_left <= min(seconds, default=0):
            cut_short = True
            break
        began = time.time()
        try:
            changed, blanked = replace(options, **change.options), _blanked(examples, change.left_out)
            outcome = design(blanked, changed, hurried(budget, 1 / 3))
        except InputError:  # this change makes no sense beside the user's own options
            continue
        seconds.append(time.time() - began)
        tried.append(change.label)
        if (found := standing(outcome)) < least:
            best, least, kept = outcome, found, " with ".join([*made, change.label])
        if _clearly_better(examples, outcome, base):
            options, examples, base = changed, blanked, outcome
            made.append(change.label)
    then = f"Tried next: {'; '.join(tried)}. Kept: {kept}." if tried else "No other design could be tried."
    notes = (*best.notes, f"Validation fell short of the requirement at first. {then}")
    return replace(best, notes=notes, cut_short=cut_short or best.cut_short)


def _clearly_better(examples: Examples, outcome: Outcome, other: Outcome) -> bool:
    both = np.flatnonzero(~np.isnan(outcome.held_back[:, 0] + other.held_back[:, 0]))
    sample = Sample.of(without_values(examples).take(both), outcome.held_back[both])
    return len(both) > 0 and compare(sample, other.held_back[both]).verdict == "better"


def _changes(examples: Examples, options: DesignOptions, first: Outcome) -> Iterator[Change]:
    """Other column subsets, scalings, codings and sizes, wherever the user left the choice open."""
    ranked = influence([(first.ensemble, examples)], options.seed)
    shares = np.cumsum([column.share for column in ranked])
    for count in dict.fromkeys(int(np.searchsorted(shares, share)) + 1 for share in (0.95, 0.75)):
        if count < len(ranked):
            left_out = tuple(column.column for column in ranked[count:])
            yield Change(f"only {count:,} of the columns", {}, left_out)
    if options.scaling == "auto" and any(column.kind != "category" for column in examples.inputs):
        for scaling in ("quantile", "whiten"):
            yield Change(f"--scaling {scaling}", {"scaling": scaling})
    if options.coding == "auto" and examples.n_classes > 2:
        for coding in ("ovo", "ecoc"):
            yield Change(f"--coding {coding}", {"coding": coding})
    if options.hidden is None:
        for hidden in ((16,), (256, 256, 256)):
            yield Change(f"--hidden {','.join(map(str, hidden))}", {"hidden": hidden})


def _blanked(examples: Examples, columns: tuple[int, ...]) -> Examples:
    """A column with no values gets no input, yet keeps its place among the table's."""
    if not columns:
        return examples
    values = examples.values.copy()
    values[:, list(columns)] = np.nan
    return replace(examples, values=values)

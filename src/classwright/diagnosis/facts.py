"""What a training or an evaluation found: all that the verdict and the report are made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from classwright.design.outcome import Outcome
from classwright.diagnosis.audit.findings import Audit
from classwright.diagnosis.drift import Drift
from classwright.diagnosis.effects import EffectCurve
from classwright.diagnosis.influence import Influence
from classwright.model.curves import Curves
from classwright.model.ensemble import Ensemble
from classwright.model.requirements import Requirement
from classwright.model.rule import Consequences, Rule
from classwright.model.scores import Scores
from classwright.table.schema import Schema

if TYPE_CHECKING:  # it imports scikit-learn, which an evaluation does without
    from classwright.diagnosis.advice import Advice, LearningCurve

# Which rows were scored. "training" is rows that the model was fitted on, wholly or in part.
Basis = Literal["test part", "test table", "cross-validation", "validation", "training", "table"]


@dataclass(frozen=True, kw_only=True)
class Results:
    """The headline scores, and the rows behind them."""

    basis: Basis
    scores: Scores
    curves: Curves
    standing: tuple[str, ...] = ()  # against the commonest class and logistic regression
    baseline: Scores | None = None  # logistic regression on the same rows
    consequences: Consequences | None = None
    requirements: tuple[Requirement, ...] = ()
    forward: bool = False  # the scored rows came later than those trained on
    grouped: bool = False  # no group lies on both sides


@dataclass(frozen=True, kw_only=True)
class Facts:
    table: str  # a file's name without its folder
    rows: int  # data rows read
    schema: Schema
    ensemble: Ensemble
    rule: Rule
    results: Results | None  # None where no row could be scored
    notes: tuple[str, ...] = ()  # how the table was read and split
    data_hash: str = ""
    options: Mapping[str, object] = field(default_factory=dict)  # as given, with the seed; no paths
    versions: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Training(Facts):
    class_rows: tuple[int, ...]
    parts: Mapping[str, int]  # rows by their use, as in {"training and validation": 800, "test": 200}
    training_rows: int  # that the saved model learned from
    audit: Audit
    outcome: Outcome
    missing: Mapping[str, int] = field(default_factory=dict)  # cells, by input column
    validation: Scores | None = None
    refitted: bool = False  # after scoring, the saved model was trained anew on every row
    influence: tuple[Influence, ...] = ()
    effects: tuple[EffectCurve, ...] = ()
    advice: "tuple[Advice, ...]" = ()
    learning_curve: "LearningCurve | None" = None


@dataclass(frozen=True, kw_only=True)
class Evaluation(Facts):
    drift: Drift
    by: str | None = None
    subgroups: Mapping[str, Scores] = field(default_factory=dict)

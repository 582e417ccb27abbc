"""What would most likely make the model better, from evidence: more rows, more columns, or mended labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from classwright.arrays import Floats, Integers
from classwright.diagnosis.audit.probes import scaled
from classwright.diagnosis.baseline import logistic_probabilities
from classwright.model.comparison import compare
from classwright.model.intervals import Estimate
from classwright.model.sample import Sample
from classwright.table.examples import Examples
from classwright.table.splits import folds
from classwright.wording import counted, listing, percent

MOST_SUSPECTS = 100
_SMALL_ERROR = 0.05  # below it, overlap calls for no advice unless a requirement was missed
_PARTS = (1 / 8, 1 / 4, 1 / 2, 1.0)
_MOST_ROWS, _MOST_CELLS, _SCORED_ROWS = 6000, 1_000_000, 1000


@dataclass(frozen=True)
class Advice:
    kind: Literal["more_rows", "more_columns", "labels"]
    message: str
    rows: tuple[int, ...] = ()  # as the user's file numbers them


@dataclass(frozen=True)
class LearningCurve:
    """A quick probe's held-back scores, as it learns from more and more rows."""

    rows: tuple[int, ...]
    log_loss: tuple[float, ...]
    error: tuple[float, ...]
    gain: Estimate  # in log-loss, over the last two doublings
    sampled: bool  # the table has more rows than the probe took

    @property
    def falling(self) -> bool:
        return self.gain.low > 0 and self.gain.value > 0.05 * self.log_loss[-1]


def learning_curve(examples: Examples, seed: int = 0) -> LearningCurve | None:
    """None where the rows are too few to draw one."""
    size = min(_MOST_ROWS, _MOST_CELLS // max(1, len(examples.inputs), examples.n_classes))
    rng = np.random.default_rng(seed)
    sample = examples.take(np.sort(rng.permutation(len(examples))[:size]))
    splits = folds(sample, 4, seed)[-max(1, round(4 * _SCORED_ROWS / len(sample))) :]
    if not splits or not sample.inputs or min(len(train) for train, _ in splits) < 32:
        return None
    x = scaled(sample)
    probabilities = np.full((len(_PARTS), len(sample), sample.n_classes), np.nan)
    for train, scored in splits:
        # More rows means more groups, so the smaller parts hold whole groups.
        units = np.unique(train if sample.groups is None else sample.groups[train], return_inverse=True)[1]
        shuffled = train[np.argsort(rng.permutation(units.max() + 1)[units], kind="stable")]
        for found, part in zip(probabilities, _PARTS, strict=True):
            found[scored] = _probe(sample, x, np.sort(shuffled[: round(part * len(train))]), scored, seed)
    trials = [Sample.of(sample, found) for found in probabilities]
    return LearningCurve(
        rows=tuple(round(part * len(splits[-1][0])) for part in _PARTS),
        log_loss=tuple(float(trial.shares @ trial.losses) for trial in trials),
        error=tuple(float(t.shares @ (t.probabilities.argmax(axis=1) != t.labels)) for t in trials),
        gain=compare(trials[-1], trials[-3].probabilities).log_loss,
        sampled=len(sample) < len(examples),
    )


def _probe(sample: Examples, x: Floats, train: Integers, scored: Integers, seed: int) -> Floats:
    """The mean of a straight and a curved learner, so that either kind of problem shows its curve."""
    trees = ExtraTreesClassifier(
        20, min_samples_leaf=3, max_features=min(x.shape[1], 16), random_state=seed % 2**32
    )
    trees.fit(x[train], sample.labels[train])
    probabilities = logistic_probabilities(sample.take(train), sample.values[scored])
    probabilities[:, trees.classes_] += trees.predict_proba(x[scored])
    return np.asarray(probabilities / 2)


def advise(
    examples: Examples,
    held_back: Floats,
    row_numbers: Integers,
    curve: LearningCurve | None = None,
    ceiling: float | None = None,
    overlapping: bool = False,
) -> tuple[Advice, ...]:
    """`ceiling` is the accuracy that contradictions allow. The likeliest remedy comes first."""
    scored = ~np.isnan(held_back[:, 0])
    sample = Sample.of(examples, held_back)
    if not len(sample):
        return ()
    error = float(sample.shares @ (sample.probabilities.argmax(axis=1) != sample.labels))
    return (*_more_data(error, curve, ceiling, overlapping), *_suspect_labels(sample, row_numbers[scored]))


def _more_data(
    error: float, curve: LearningCurve | None, ceiling: float | None, overlapping: bool
) -> Iterator[Advice]:
    contradicted = ceiling is not None and 1 - ceiling > error / 4
    if ceiling is not None and contradicted:
        yield Advice(
            "more_columns",
            "Add columns that tell alike rows apart: rows with the same inputs but different classes cap "
            f"the accuracy on these rows at {percent(ceiling)}, whatever the model.",
        )
    evidence = ""
    if curve is not None:
        evidence = (
            f"from {curve.rows[-3]:,} to {curve.rows[-1]:,} rows{' (a sample)' if curve.sampled else ''}, "
            f"a quick probe's log-loss went from {curve.log_loss[-3]:.3f} to {curve.log_loss[-1]:.3f} "
            f"and its error from {percent(curve.error[-3])} to {percent(curve.error[-1])}"
        )
    if curve is not None and curve.falling:
        outlook = "may" if curve.sampled else "should"
        yield Advice(
            "more_rows", f"More rows {outlook} help. The learning curve is still falling: {evidence}."
        )
    elif not contradicted and (curve is not None or (overlapping and error > _SMALL_ERROR)):
        message = (
            "Add columns that tell the classes apart. "
            f"{'The classes overlap in these columns, and ' if overlapping else 'With these columns, '}"
            f"{percent(error)} of the validation rows are decided wrongly."
        )
        if curve is not None:
            message += f" The learning curve shows little gain from more rows: {evidence}."
        yield Advice("more_columns", message)


def _suspect_labels(sample: Sample, row_numbers: Integers) -> Iterator[Advice]:
    """Rows for which networks that never saw them are as sure of another class as of that class's own rows.

    The second condition (Northcutt et al., 2021) keeps a rare class from being suspect as a whole.
    """
    likeliest, sureness = sample.probabilities.argmax(axis=1), sample.probabilities.max(axis=1)
    sizes = np.bincount(sample.labels, minlength=sample.n_classes)
    usual = np.bincount(sample.labels, sample.truth, sample.n_classes) / np.maximum(sizes, 1)
    suspect = (sample.truth < 0.15 * usual[sample.labels]) & (sureness >= np.maximum(usual[likeliest], 0.5))
    rows = np.flatnonzero(suspect & (likeliest != sample.labels))
    if len(rows):
        numbers = row_numbers[rows[np.argsort(sample.truth[rows], kind="stable")]].tolist()
        yield Advice(
            "labels",
            f"Check the labels of {counted(len(rows), 'row')} ({listing(numbers, 10)}): networks that "
            "did not train on them are sure of another class. They may be mislabelled, or just unusual.",
            tuple(numbers[:MOST_SUSPECTS]),
        )

"""Small, quick models that are judged on held-back rows, and what they say of the problem's kind."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.metrics import euclidean_distances
from sklearn.tree import ExtraTreeClassifier

from classwright.arrays import Floats, Integers
from classwright.diagnosis.audit.findings import Audit, Separability
from classwright.diagnosis.baseline import Features, Logistic, Scaling
from classwright.table.examples import Examples
from classwright.table.splits import Split, folds

SAMPLE_ROWS = 5000
MAX_CLASSES = 30  # probes look at the commonest classes only

_SCORED_ROWS = 1000
_TREES = 16
_MAX_KERNEL_ROWS = 600
_MIN_CLASS_ROWS = 10
_VERDICTS = {
    "linear": "A straight boundary separates the classes",
    "nonlinear": "The classes can be separated, but only by a curved boundary",
    "overlapping": "The classes overlap as far as these rows and columns show: rely on probabilities",
}


@dataclass(frozen=True)
class Score:
    """Accuracy averaged over the classes, so that naming the commonest class earns nothing."""

    accuracy: float
    error: float  # the standard error

    def clearly_above(self, other: "Score") -> bool:
        return bool(self.accuracy - other.accuracy > max(0.03, 3 * np.hypot(self.error, other.error)))


def separability(sample: Examples, seed: int) -> Audit:
    splits = _splits(sample, seed)
    if not splits:
        return Audit((), evidence="There are too few rows to hold any back and judge the problem's kind.")
    x, labels = Features.fit(sample)(sample.values), sample.labels
    straight = []  # the held-back accuracy and the training error, under a strong and under a weak penalty
    for strength in (0.1, 1000.0):
        decided, training_errors = [], []
        for train, scored in splits:
            model = Logistic.fit(x[train], labels[train], np.ones(len(train)), sample.n_classes, strength)
            decided.append(model(x[scored]).argmax(axis=1))
            training_errors.append(1 - _score(labels[train], model(x[train]).argmax(axis=1)).accuracy)
        straight.append(_score_splits(labels, splits, decided).accuracy)
    linear, curved = max(straight), _curved(sample, splits, seed).accuracy
    if len(sample) <= _MAX_KERNEL_ROWS and sample.groups is None and sample.times is None:
        curved = max(curved, _each_left_out(sample).accuracy)

    kind: Separability = "overlapping"
    # With no margin between the classes, a boundary that fits all training rows still misses a few new ones.
    if linear >= 0.985 or (linear >= 0.93 and np.mean(training_errors) <= 0.003):
        kind = "linear"
    elif curved >= 0.9 and 1 - curved <= (1 - linear) / 2:
        kind = "nonlinear"
    evidence = (
        f"{_VERDICTS[kind]}. On {sum(len(scored) for _, scored in splits):,} held-back rows, a straight "
        f"boundary has a balanced accuracy of {linear:.1%} and a quick curved one {curved:.1%}, against "
        f"{1 / len(np.unique(labels)):.1%} for a guess."
    )
    return Audit((), kind, evidence)


def curved_score(sample: Examples, seed: int) -> Score | None:
    """The score of a model that can memorise, under the sample's own groups and times; None with no split."""
    splits = _splits(sample, seed)
    return _curved(sample, splits, seed) if splits else None


def scaled(sample: Examples) -> Floats:
    """Categories stand as their codes, which trees can tell apart and which keep equal levels close."""
    return Scaling.fit(sample.values)(sample.values).astype(np.float32)


def nearest(queries: Floats, points: Floats, *, apart_from_itself: bool = False) -> Integers:
    found = np.empty(len(queries), np.intp)
    halves = (points**2).sum(axis=1) / 2
    for start in range(0, len(queries), 256):
        closeness = queries[start : start + 256] @ points.T - halves
        if apart_from_itself:
            np.fill_diagonal(closeness[:, start:], -np.inf)
        found[start : start + 256] = closeness.argmax(axis=1)
    return found


def _splits(sample: Examples, seed: int) -> list[Split]:
    if len(np.unique(sample.labels)) < 2:
        return []
    splits = folds(sample, 5, seed)
    # A few groups or one stretch of time can be unlike the rest, so more of those folds are scored.
    at_least = 1 if sample.groups is None and sample.times is None else 3
    return splits[-max(at_least, round(5 * _SCORED_ROWS / len(sample))) :]


def _curved(sample: Examples, splits: Sequence[Split], seed: int) -> Score:
    """The better of randomised trees, and the nearest neighbour in the columns that those trees use."""
    if sample.times is not None:
        sample = replace(sample, values=sample.values * [column.kind != "date" for column in sample.inputs])
    x, labels = scaled(sample), sample.labels
    rng = np.random.RandomState(seed % 2**32)
    by_trees, by_neighbour = [], []
    for train, scored in splits:
        known, new = x[train], x[scored]
        votes, importance = np.zeros((len(scored), sample.n_classes)), np.zeros(x.shape[1], np.float32)
        for _ in range(_TREES):
            tree = ExtraTreeClassifier(max_features=min(x.shape[1], 16), random_state=rng)
            tree.fit(known, labels[train], check_input=False)
            votes[:, tree.classes_] += tree.predict_proba(new, check_input=False)
            importance += tree.tree_.compute_feature_importances()
        by_trees.append(votes.argmax(axis=1))
        by_neighbour.append(labels[train][nearest(new * importance, known * importance)])
    scores = [_score_splits(labels, splits, decided) for decided in (by_trees, by_neighbour)]
    return max(scores, key=lambda score: score.accuracy)


def _each_left_out(sample: Examples) -> Score:
    """Kernel regression with each row held back in turn, which can follow a curve through few points."""
    x = scaled(sample).astype(np.float64)
    distances = euclidean_distances(x, squared=True)
    spacing = np.median(np.where(distances > 0, distances, np.inf).min(axis=1))
    inverse = np.linalg.inv(np.exp(-distances / (4 * spacing)) + 1e-3 * np.eye(len(x)))
    targets = np.eye(sample.n_classes)[sample.labels]
    left_out = targets - inverse @ targets / np.diag(inverse)[:, None]  # the closed form, with no refitting
    return _score(sample.labels, left_out.argmax(axis=1))


def _score_splits(labels: Integers, splits: Sequence[Split], decided: Sequence[Integers]) -> Score:
    return _score(np.concatenate([labels[scored] for _, scored in splits]), np.concatenate(decided))


def _score(labels: Integers, decided: Integers) -> Score:
    counts = np.bincount(labels)
    judged = counts >= _MIN_CLASS_ROWS
    if judged.sum() < 2:
        judged = counts > 0
    recalls = np.bincount(labels, labels == decided)[judged] / counts[judged]
    variance = np.sum(recalls * (1 - recalls) / counts[judged])
    return Score(float(recalls.mean()), float(np.sqrt(variance) / judged.sum()))

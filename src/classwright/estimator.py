"""The scikit-learn estimator."""

import time as clock
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state, compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, column_or_1d, validate_data

from classwright.arrays import Floats
from classwright.coding.codes import draw_classes
from classwright.design.methods import design
from classwright.design.options import DesignOptions
from classwright.diagnosis.influence import influence
from classwright.errors import InputError
from classwright.model.fingerprint import fingerprint
from classwright.model.rule import Rule
from classwright.model.sample import Sample
from classwright.table.cells import floats
from classwright.table.convert import convert
from classwright.table.copies import tie_copies
from classwright.table.examples import Examples
from classwright.table.frames import frame_table, python_series
from classwright.table.learning import learn_typed
from classwright.table.structure import group_codes
from classwright.training.budget import Budget
from classwright.workflow import provenance, summaries
from classwright.workflow.assembling import assemble
from classwright.workflow.classifier import Classifier
from classwright.workflow.options import BUDGET, DESIGN, accept, build
from classwright.workflow.ruling import positive_class

PROBE_ROWS = 500


class NeuralClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A neural classifier for tables of numbers, categories and dates, with missing cells.

    The parameters are the options of `classwright train` (see docs/reference.md); None leaves a choice to the
    method. `categorical_features` marks columns as categories by name, position or mask, beyond those that a
    frame's types mark. `class_weight` is "balanced" or a dict, as elsewhere in scikit-learn.

    No test part is held back, no number column is taken for an id, and groups and time order hold only where
    `fit` is given them. With `method="fixed"` and `epochs`, one plain network trains on every row.

    After `fit`, `classes_` holds the labels, `feature_importances_` each column's share of influence, and
    `model_` a classifier like that of `classwright.load`, which can be saved, exported and asked for reasons.
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        effort: str = "normal",
        coding: str = "auto",
        scaling: str = "auto",
        hidden: Sequence[int] | int | None = None,
        activation: str | None = None,
        optimizer: str | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        max_weights: int | None = None,
        time_limit: float | None = None,
        categorical_features: Any = None,
        class_weight: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.method = method
        self.effort = effort
        self.coding = coding
        self.scaling = scaling
        self.hidden = hidden
        self.activation = activation
        self.optimizer = optimizer
        self.epochs = epochs
        self.batch_size = batch_size
        self.max_weights = max_weights
        self.time_limit = time_limit
        self.categorical_features = categorical_features
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None) -> Self:
        """Rows that share a value of `groups` stay together in validation; by `time`, it runs forward."""
        started = clock.time()
        keywords = {option.name: getattr(self, option.name) for option in DESIGN}
        options = accept(keywords | {"time_limit": self.time_limit, "jobs": self.n_jobs}, DESIGN + BUDGET)
        with _as_input_errors():
            options["seed"] = _seed(self.random_state)
            X = self._validated(X, y, reset=True)
            y = column_or_1d(y, warn=True)
            check_consistent_length(X, y, groups, time)
            check_classification_targets(y)
            classes, labels = np.unique(y, return_inverse=True)
            weights = self._weights(y, sample_weight)
        if len(classes) < 2:
            raise InputError(f"y has only one class, {classes[0]}. Give rows of two or more classes.")
        asked = build(DesignOptions, options)
        categorical = () if self.categorical_features is None else self.categorical_features
        table = learn_typed(X, classes.tolist(), labels, categorical)
        examples = _structured(replace(table.examples, weights=weights), groups, time)

        plain = asked.method == "fixed" and asked.epochs is not None
        budget = Budget(
            options.get("jobs") or effective_n_jobs(None), started + options.get("time_limit", np.inf)
        )
        outcome = design(examples if plain else tie_copies(examples), asked, budget, validate=not plain)
        ensemble = outcome.ensemble
        summary = {
            "rows": len(examples),
            "network": summaries.network(outcome.method, ensemble),
            "options": provenance.recorded(options),
            "time_order": time is not None,
        }
        rule, held_back = Rule(positive_class(table.schema.target)), Sample.of(examples, outcome.held_back)
        marks = fingerprint(examples.values, ensemble.used, np.arange(len(examples)))
        self.model_ = Classifier(assemble(table.schema, examples, ensemble, rule, held_back, marks, summary))
        self.classes_ = classes
        self._probe = _made_up_rows(examples, asked.seed)
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self, "model_")
        model = self.model_.model
        with _as_input_errors():
            X = self._validated(X, reset=False)
        values = convert(model.schema, frame_table(X, list(model.schema.roles)), model.ensemble.used).values
        return model.ensemble.probabilities(values, np.float64)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of influence on the probabilities, worked out when it is asked for."""
        check_is_fitted(self, "model_")
        model = self.model_.model
        labels = draw_classes(model.ensemble.probabilities(self._probe), np.random.default_rng(0))
        rows = Examples(model.ensemble.inputs, self._probe, labels, len(self.classes_))
        shares = {column.name: column.share for column in influence([(model.ensemble, rows)])}
        return np.array([shares.get(name, 0.0) for name in model.schema.roles])

    def _validated(self, X: Any, y: Any = "no_validation", *, reset: bool) -> Any:
        """A frame stays one, for the sake of its types, and its columns are matched by name."""
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        if not hasattr(X, "columns"):
            return validate_data(
                self, X, reset=reset, accept_sparse="csr", dtype=None, ensure_all_finite=False
            )
        names = list(getattr(self, "feature_names_in_", ()))
        if not reset and names and names != list(X.columns) and set(names) <= set(X.columns):
            X = X[names]
        if reset and 0 in X.shape:
            raise InputError(f"X must have at least one row and one column; got shape {X.shape}.")
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _weights(self, y: np.ndarray, sample_weight: Any) -> Floats | None:
        weights = (
            None
            if sample_weight is None
            else _check_sample_weight(sample_weight, y, ensure_non_negative=True)
        )
        if self.class_weight is None:
            return weights
        return np.asarray(compute_sample_weight(self.class_weight, y) * (1.0 if weights is None else weights))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags


@contextmanager
def _as_input_errors() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(str(error)) from error


def _seed(random_state: Any) -> int:
    """None draws a fresh seed, and leaves NumPy's global state alone."""
    if random_state is None:
        return int(np.random.default_rng().integers(2**31))
    generator = check_random_state(random_state)
    return int(random_state if isinstance(random_state, int | np.integer) else generator.randint(2**31))


def _structured(examples: Examples, groups: Any, time: Any) -> Examples:
    if groups is not None:
        examples = replace(examples, groups=group_codes(python_series(np.asarray(groups, object).tolist())))
    if time is not None:
        moments = frame_table(np.asarray(time).reshape(-1, 1)).frame.to_series()
        times = floats(moments.to_physical())
        if not np.isfinite(times).all():
            raise InputError("time must hold a number or a date, not text, for every row. Convert it first.")
        examples = replace(examples, times=times)
    return examples


def _made_up_rows(examples: Examples, seed: int) -> Floats:
    """Each column is drawn apart from the others, so that a pickled estimator holds no training row."""
    rows = np.random.default_rng(seed).integers(len(examples), size=(PROBE_ROWS, len(examples.inputs)))
    return np.take_along_axis(examples.values, rows, axis=0)

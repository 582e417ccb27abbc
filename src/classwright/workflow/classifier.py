"""A fitted model in the user's hands: what `load` returns, and `train` gives as `result.model`."""

import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from classwright.arrays import Floats
from classwright.extras import needs_extra
from classwright.files import PathLike, check_output, write_bytes
from classwright.model.file import load_model, save_model
from classwright.model.model import Model
from classwright.table.labels import label_series
from classwright.table.schema import Label
from classwright.table.spelling import name_key
from classwright.table.table import distinct_names
from classwright.table.writing import check_format, write_table
from classwright.workflow.options import PREDICTING, READING, accept
from classwright.workflow.predictions import RowPredictor
from classwright.workflow.scoring import convert_batches, score_batches

if TYPE_CHECKING:
    from classwright.workflow.results import Reported


def load(path: PathLike) -> "Classifier":
    """Open a model file. One that is cut short, altered or of a newer format raises `InputError`."""
    return Classifier(load_model(path))


class Classifier:
    """A table is a path or a frame, and keywords are the command line's options with underscores."""

    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    def classes(self) -> tuple[Label, ...]:
        """The labels, in the order of the probabilities."""
        return self.model.schema.target.classes

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that a table must have."""
        return tuple(column.name for column in self.model.used_columns)

    def predict(self, table: Any, **options: Any) -> Any:
        """A Polars frame with one row for each row of the table; for pandas, pandas with the same index.

        Takes `keep`, `reasons`, `jobs`, `cluster` and the reading options.
        """
        accepted = accept(options, READING + PREDICTING)
        predictions = pl.concat(score_batches(self.model, table, accepted, _warn))
        pandas = sys.modules.get("pandas")
        if pandas is None or not isinstance(table, pandas.DataFrame):
            return predictions
        return _like_pandas(predictions, table, self.model.schema.ids + accepted.get("keep", ()))

    def predict_file(
        self,
        table: Any,
        output: PathLike | None,
        *,
        verbatim: bool = False,
        tell: Callable[[str], None] | None = None,
        **options: Any,
    ) -> None:
        """As `predict`, but streamed into a file in constant memory. With no output, CSV is printed."""
        accepted = accept(options, READING + PREDICTING)
        if output is not None:
            check_output(output, [table])
            check_format(output)
        write_table(score_batches(self.model, table, accepted, tell or _warn), output, verbatim)

    def predict_one(self, row: Mapping[str, Any], reasons: int = 0) -> dict[str, Any]:
        """The prediction for one row, given as column name to value. None is a missing value."""
        return self._rows.one(row, _count(reasons))

    def predict_rows(self, rows: Iterable[Mapping[str, Any]], reasons: int = 0) -> list[dict[str, Any]]:
        """As `predict_one` for each row, in one pass through the networks."""
        return self._rows.many(list(rows), _count(reasons))

    def raw_outputs(self, table: Any, **options: Any) -> Floats:
        """(rows, outputs): the output units, between 0 and 1, before decoding and calibration."""
        batches = convert_batches(self.model, table, accept(options, READING), _warn)
        return np.concatenate([self.model.ensemble.raw_outputs(batch.values) for batch in batches])

    def hard_decisions(self, table: Any, **options: Any) -> pl.Series:
        """Each row's class by the classical decoding: the nearest code word, or the most votes or wins."""
        batches = convert_batches(self.model, table, accept(options, READING), _warn)
        decided = np.concatenate([self.model.ensemble.hard_decisions(batch.values) for batch in batches])
        return label_series(self.model.schema.target, decided)

    def evaluate(self, table: Any, **options: Any) -> "Reported":
        """Scores, where the table has classes, and drift."""
        from classwright.workflow.evaluating import evaluate

        return evaluate(self.model, table, **options)

    def with_rule(self, **options: Any) -> "Classifier":
        """The same networks under another decision rule."""
        from classwright.workflow.ruling import change_rule

        return Classifier(change_rule(self.model, **options).model)

    def save(self, path: PathLike) -> None:
        save_model(self.model, path)

    def export(self, path: PathLike) -> dict[str, Any]:
        """Write the ONNX graph, once ONNX Runtime has agreed with `predict`. Returns what was checked."""
        check_output(path)
        with needs_extra("onnx"):
            from classwright.model.onnx import checked_graph
        graph, summary = checked_graph(self.model)
        write_bytes(path, graph)
        return summary

    @cached_property
    def _rows(self) -> RowPredictor:
        return RowPredictor(self.model)

    def __reduce__(self) -> tuple[type, tuple[Model]]:
        return Classifier, (self.model,)

    def __repr__(self) -> str:
        return (
            f"<Classifier of {self.model.schema.target.name!r}: {len(self.classes)} classes, "
            f"{len(self.columns)} columns, {self.model.ensemble.weights:,} weights>"
        )


def _count(reasons: int) -> int:
    return int(accept({"reasons": reasons}, PREDICTING)["reasons"]) if reasons else 0


def _warn(note: str) -> None:
    warnings.warn(note, stacklevel=2)


def _like_pandas(predictions: pl.DataFrame, table: Any, carried: Iterable[str]) -> Any:
    """Column by column, because `to_pandas` needs PyArrow. Carried columns keep their pandas types."""
    keys = set(map(name_key, carried))
    names, _ = distinct_names(list(map(str, table.columns)))
    columns = {
        name: table.iloc[:, place].array.copy() for place, name in enumerate(names) if name_key(name) in keys
    }
    for column in predictions:
        if column.name not in columns:
            is_list = column.dtype == pl.List
            columns[column.name] = column.to_list() if is_list else column.to_numpy(writable=True)
    return type(table)({name: columns[name] for name in predictions.columns}, index=table.index, copy=False)

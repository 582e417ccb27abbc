"""The columns of a prediction, worked out once and laid out as a frame or as one dict a row."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from classwright.arrays import Floats
from classwright.coding.codes import confidence
from classwright.diagnosis.reasons import reasons
from classwright.errors import InputError
from classwright.model.model import Model
from classwright.model.single import one_row
from classwright.table.convert import Converted
from classwright.table.labels import label_series
from classwright.table.row import RowConverter


def prediction_frame(model: Model, n_reasons: int, rows: Converted) -> pl.DataFrame:
    columns: dict[str, Any] = _columns(
        model, rows.values, model.ensemble.probabilities(rows.values), n_reasons
    )
    columns["prediction"] = label_series(model.schema.target, columns["prediction"])
    if "plausible" in columns:
        row, index = np.nonzero(columns["plausible"])
        pairs = pl.DataFrame({"row": row, "label": label_series(model.schema.target, index)})
        columns["plausible"] = pairs.group_by("row", maintain_order=True).agg("label")["label"]
    for name in _reason_names(model, n_reasons):
        columns[name] = pl.Series([each.name for each in model.ensemble.inputs]).gather(columns[name])
    return pl.DataFrame(_beside(rows.kept.to_dict(), columns | {"warnings": rows.warnings}))


class RowPredictor:
    """Dicts in and dicts out, without Polars, for callers who count microseconds."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._ids = model.schema.ids
        self._convert = RowConverter(model.schema, model.ensemble.used)
        self._one_row = one_row(model.ensemble)

    def one(self, row: Mapping[str, Any], n_reasons: int) -> dict[str, Any]:
        values, warning = self._convert(row)
        columns = _columns(self._model, values, self._one_row(values), n_reasons)
        return self._laid_out(row, columns, 0, warning, n_reasons)

    def many(self, rows: Sequence[Mapping[str, Any]], n_reasons: int) -> list[dict[str, Any]]:
        values, warnings = np.empty((len(rows), len(self._model.ensemble.inputs))), [""] * len(rows)
        for place, row in enumerate(rows):
            try:
                values[place], warnings[place] = self._convert(row)
            except InputError as error:
                raise InputError(f"rows[{place}]: {error}") from None
        score = self._one_row if len(rows) == 1 else self._model.ensemble.probabilities
        columns = _columns(self._model, values, score(values), n_reasons)
        return [self._laid_out(row, columns, i, warnings[i], n_reasons) for i, row in enumerate(rows)]

    def _laid_out(
        self, row: Mapping[str, Any], columns: dict[str, np.ndarray], place: int, warning: str, n_reasons: int
    ) -> dict[str, Any]:
        classes = self._model.schema.target.classes
        cells = {
            name: column.item(place) if column.ndim == 1 else column[place]
            for name, column in columns.items()
        }
        cells["prediction"], cells["warnings"] = classes[cells["prediction"]], warning
        if "plausible" in cells:
            cells["plausible"] = [classes[index] for index in np.flatnonzero(cells["plausible"])]
        for name in _reason_names(self._model, n_reasons) if n_reasons else ():
            cells[name] = self._model.ensemble.inputs[cells[name]].name
        return _beside({name: row[name] for name in self._ids if name in row}, cells) if self._ids else cells


def free_name(name: str, taken: Collection[str]) -> str:
    """`name`, or else the first of name_2, name_3, ... that is not taken."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def _columns(model: Model, values: Floats, probabilities: Floats, n_reasons: int) -> dict[str, np.ndarray]:
    """Arrays by column name. Classes and reasons are still indices, and `plausible` a flag a class."""
    decided = model.rule.decide(probabilities)
    columns = {"prediction": decided}
    for index, label in enumerate(model.schema.target.classes):
        columns[f"p_{label}"] = probabilities[:, index]
    columns["confidence"] = confidence(probabilities, decided)
    if (review := model.rule.review(probabilities, decided)) is not None:
        columns["review"] = review
    if (plausible := model.rule.plausible(probabilities, decided)) is not None:
        columns["plausible"] = plausible
    if n_reasons and (names := _reason_names(model, n_reasons)):
        inputs, effects = reasons(model.ensemble, model.reference, values, decided, len(names))
        for name, input_index, effect in zip(names, inputs.T, effects.T, strict=True):
            columns |= {name: input_index, f"{name}_effect": effect}
    return columns


def _reason_names(model: Model, n_reasons: int) -> list[str]:
    return [f"reason_{rank + 1}" for rank in range(min(n_reasons, len(model.ensemble.used)))]


def _beside(kept: dict[str, Any], ours: dict[str, Any]) -> dict[str, Any]:
    """The user's columns keep their names; one of ours that would collide gets a suffix."""
    joined = dict(kept)
    for name, column in ours.items():
        joined[free_name(name, {*joined, *ours}) if name in kept else name] = column
    return joined

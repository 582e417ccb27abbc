"""The columns of a prediction, worked out once and laid out as a frame or as one dict a row."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from classwright.arrays import Floats
from classwright.coding.codes import confidence
from classwright.diagnosis.reasons import reasons
from classwright.model.model import Model
from classwright.table.convert import Converted
from classwright.table.labels import label_series


class Decisions(NamedTuple):
    """Arrays by column name. Classes and reasons are still indices."""

    columns: dict[str, np.ndarray]
    reasons: list[str]  # the columns that hold the index of an input


def decide(model: Model, values: Floats, n_reasons: int) -> Decisions:
    probabilities = model.ensemble.probabilities(values)
    decided = model.rule.decide(probabilities)
    columns = {"prediction": decided}
    columns.update(zip((f"p_{name}" for name in model.schema.target.names), probabilities.T, strict=True))
    columns["confidence"] = confidence(probabilities, decided)
    if (review := model.rule.review(probabilities, decided)) is not None:
        columns["review"] = review
    if (plausible := model.rule.plausible(probabilities, decided)) is not None:
        columns["plausible"] = plausible
    names = [f"reason_{rank + 1}" for rank in range(min(n_reasons, len(model.ensemble.used)))]
    if names:
        inputs, effects = reasons(model.ensemble, model.reference, values, decided, len(names))
        for name, index, effect in zip(names, inputs.T, effects.T, strict=True):
            columns |= {name: index, f"{name}_effect": effect}
    return Decisions(columns, names)


def prediction_frame(model: Model, n_reasons: int, rows: Converted) -> pl.DataFrame:
    columns, reason_names = decide(model, rows.values, n_reasons)
    laid_out: dict[str, Any] = {**columns, "warnings": rows.warnings}
    laid_out["prediction"] = label_series(model.schema.target, columns["prediction"])
    if "plausible" in columns:
        row, index = np.nonzero(columns["plausible"])
        pairs = pl.DataFrame({"row": row, "label": label_series(model.schema.target, index)})
        laid_out["plausible"] = pairs.group_by("row", maintain_order=True).agg("label")["label"]
    for name in reason_names:
        laid_out[name] = pl.Series([each.name for each in model.ensemble.inputs]).gather(columns[name])
    return pl.DataFrame(_beside(rows.kept.to_dict(), laid_out))


def prediction_dicts(
    model: Model, n_reasons: int, values: Floats, warnings: list[str], kept: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    columns, reason_names = decide(model, values, n_reasons)
    classes = model.schema.target.classes
    predictions = []
    for place, (warning, own) in enumerate(zip(warnings, kept, strict=True)):
        row = {name: column[place].tolist() for name, column in columns.items()}
        row["prediction"], row["warnings"] = classes[row["prediction"]], warning
        if "plausible" in row:
            row["plausible"] = [label for label, flag in zip(classes, row["plausible"], strict=True) if flag]
        for name in reason_names:
            row[name] = model.ensemble.inputs[row[name]].name
        predictions.append(_beside(own, row) if own else row)
    return predictions


def free_name(name: str, taken: Collection[str]) -> str:
    """`name`, or else the first of name_2, name_3, ... that is not taken."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def _beside(kept: dict[str, Any], ours: dict[str, Any]) -> dict[str, Any]:
    """The user's columns keep their names; one of ours that would collide gets a suffix."""
    joined = dict(kept)
    for name, column in ours.items():
        joined[free_name(name, {*joined, *ours}) if name in kept else name] = column
    return joined

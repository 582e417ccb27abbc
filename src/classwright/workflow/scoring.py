"""A table, file or folder scored batch by batch, so that memory does not grow with its length."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from classwright.errors import InputError
from classwright.model.model import Model
from classwright.table.convert import Converted, convert
from classwright.table.options import ReadOptions
from classwright.table.reading import read_batches
from classwright.training.budget import Budget
from classwright.training.streams import stream_units
from classwright.wording import listed
from classwright.workflow.options import build
from classwright.workflow.predictions import prediction_frame

UNIT_CELLS = 2**19  # of inputs or probabilities, in one unit of work
UNIT_ROWS = 2**13


def score_batches(
    model: Model, table: Any, options: Mapping[str, Any], tell: Callable[[str], None]
) -> Iterator[pl.DataFrame]:
    """Predictions in input order; at least one frame. `tell` hears each note on the reading once."""
    batches = convert_batches(model, table, options, tell)
    width = max(len(model.ensemble.inputs), len(model.schema.target.classes))
    units = (part for batch in batches for part in _parts(batch, min(UNIT_ROWS, UNIT_CELLS // width)))
    return stream_units(prediction_frame, units, build(Budget, options), (model, options.get("reasons", 0)))


def convert_batches(
    model: Model, table: Any, options: Mapping[str, Any], tell: Callable[[str], None]
) -> Iterator[Converted]:
    told: set[str] = set()
    layout = None
    for batch in read_batches(table, build(ReadOptions, options), model.schema.known_names):
        converted = convert(model.schema, batch, model.ensemble.used, options.get("keep", ()))
        for note in converted.notes:
            if note not in told:
                told.add(note)
                tell(note)
        layout = converted.kept.schema if layout is None else layout
        yield replace(converted, kept=_conformed(converted.kept, layout, batch.name))


def _conformed(kept: pl.DataFrame, layout: pl.Schema, name: str) -> pl.DataFrame:
    """The files of a folder may hold an id under different types. The first type wins, if none is lost."""
    if kept.schema == layout:
        return kept
    if set(kept.columns) == set(layout):
        cast = kept.cast(layout, strict=False)
        if cast.cast(kept.schema, strict=False).equals(kept):
            return cast.select(pl.selectors.by_name(layout.names()))
    raise InputError(
        f"{name} differs from the files before it in the columns to carry along, "
        f"{listed(list(layout | kept.schema))}. Give them one type in every file, or score each apart."
    )


def _parts(batch: Converted, size: int) -> Iterator[Converted]:
    for start in range(0, max(1, len(batch.values)), size):
        rows = slice(start, start + size)
        yield replace(batch, values=batch.values[rows], warnings=batch.warnings[rows], kept=batch.kept[rows])

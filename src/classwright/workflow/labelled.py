"""A further table with classes, read as the training table was: to test, evaluate or calibrate on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from classwright.arrays import Floats
from classwright.model.fingerprint import Fingerprint
from classwright.table.convert import Labelled, convert_examples
from classwright.table.copies import tie_copies
from classwright.table.options import ReadOptions
from classwright.table.reading import read_table
from classwright.table.schema import Schema
from classwright.table.table import Table
from classwright.workflow.options import build


def read_labelled(
    schema: Schema, source: Any, options: Mapping[str, Any], used: Sequence[int] | None = None
) -> tuple[Table, Labelled]:
    """The table and its rows, with copies tied."""
    table = read_table(source, build(ReadOptions, options), schema.known_names)
    labelled = convert_examples(schema, table, used)
    return table, replace(labelled, examples=labelled.examples and tie_copies(labelled.examples))


def training_warning(fingerprint: Fingerprint, values: Floats, name: str) -> str:
    """A sentence if some of these rows were trained on, and else nothing."""
    share = fingerprint.share_trained(values)
    if not share:
        return ""
    part = "All" if share > 0.995 else f"About {max(share, 0.01):.0%} of the"
    return f"{part} rows of {name} were trained on, and rows that a model has learned flatter it."

"""The model as one ONNX graph, traced from the same code that `predict` runs, and checked against it."""

import datetime
import json
import math
from collections.abc import Sequence
from typing import Any

import ndonnx as ndx
import numpy as np
import onnxruntime
from spox.opset.ai.onnx.v17 import matmul

from classwright import __version__
from classwright.errors import InputError
from classwright.model.model import Model
from classwright.table.examples import UNKNOWN_LEVEL
from classwright.table.levels import known_spellings
from classwright.table.row import RowConverter, missing_numbers
from classwright.table.schema import Column

OUTPUT = "probabilities"
TOLERANCE = 1e-4
CHECKED_ROWS = 256


class _Tracer:
    """ndonnx, but a product is one MatMul. Its own wraps each in a branch that takes a second to build."""

    def __getattr__(self, name: str) -> Any:
        return getattr(ndx, name)

    def matmul(self, left: ndx.Array, right: ndx.Array) -> ndx.Array:
        return ndx.asarray(matmul(left.unwrap_spox(), right.unwrap_spox()))


def checked_graph(model: Model) -> tuple[bytes, dict[str, Any]]:
    """The serialised graph and a summary of it, if ONNX Runtime gives the model's own probabilities."""
    columns = model.used_columns
    if not columns:
        raise InputError("The model uses no column, so a graph would have no input. Train on other columns.")
    graph = trace_graph(model)
    feed = _made_up_rows(model)
    ours = _probabilities(model, feed)
    theirs = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"]).run(None, feed)[0]
    difference = float(np.abs(ours - theirs).max())
    if not difference <= TOLERANCE:
        raise InputError(
            f"ONNX Runtime differs from `predict` by {difference:.1e}, more than {TOLERANCE:.0e}, so nothing "
            "was written. Upgrade onnxruntime and ndonnx, or use `predict` or `serve` with this model."
        )
    return graph, {
        "inputs": {column.name: "string" if column.kind == "category" else "float64" for column in columns},
        "classes": list(model.schema.target.classes),
        "checked_rows": CHECKED_ROWS,
        "largest_difference": difference,
    }


def trace_graph(model: Model) -> bytes:
    columns = model.used_columns
    arguments = [
        ndx.argument(shape=("N",), dtype=ndx.utf8 if c.kind == "category" else ndx.float64) for c in columns
    ]
    cells = [_cells(column, argument)[:, None] for column, argument in zip(columns, arguments, strict=True)]
    by_input, unused = dict(zip(model.ensemble.used, cells, strict=True)), ndx.full_like(cells[0], math.nan)
    values = ndx.concat([by_input.get(index, unused) for index in range(len(model.ensemble.inputs))], axis=1)
    # Built under stand-in names, because a column may be called the same as a value inside the graph.
    stand_ins = [f"column {index}" for index in range(len(columns))]
    proto = ndx.build(
        dict(zip(stand_ins, arguments, strict=True)), {OUTPUT: model.ensemble.trace(values, _Tracer())}
    )
    _rename(proto.graph, dict(zip(stand_ins, (column.name for column in columns), strict=True)))
    proto.producer_name, proto.producer_version = "classwright", __version__
    target = model.schema.target
    rows, classes = proto.graph.output[0].type.tensor_type.shape.dim
    rows.dim_param, classes.dim_value = "N", len(target.classes)
    for key, value in {"classes": target.classes, "rule": model.rule.summary(target.names)}.items():
        proto.metadata_props.add(key=key, value=json.dumps(value))
    return bytes(proto.SerializeToString())


def _cells(column: Column, argument: ndx.Array) -> ndx.Array:
    """One input of the graph as the float64 column that the ensemble takes."""
    if column.kind == "category":
        # Indices pass through a lookup in every runtime, where float64 and NaN do not.
        spellings = known_spellings(column)
        places = {text: place for place, text in enumerate(spellings, 1)}
        found = ndx.extensions.static_map(argument, places, default=0)
        return ndx.take(ndx.asarray(np.array([UNKNOWN_LEVEL, *spellings.values()])), found, axis=0)
    for code in missing_numbers(column):
        argument = ndx.where(argument == code, math.nan, argument)
    return argument


def _rename(graph: Any, inputs: dict[str, str]) -> None:
    """Give the inputs their columns' names, and move any other value that has one of them aside."""
    taken = set(inputs.values())

    def renamed(name: str) -> str:
        if name in inputs:
            return inputs[name]
        while name in taken:
            name += "_"
        return name

    for node in graph.node:
        node.input[:], node.output[:] = list(map(renamed, node.input)), list(map(renamed, node.output))
        for attribute in node.attribute:
            if attribute.HasField("g"):  # a branch, which sees the names around it
                _rename(attribute.g, inputs)
    for value in [*graph.input, *graph.output, *graph.initializer, *graph.value_info]:
        value.name = renamed(value.name)


def _made_up_rows(model: Model) -> dict[str, np.ndarray]:
    """Inputs spread as the training rows were, with blanks, codes for a blank and unseen categories."""
    random, features = np.random.default_rng(0), model.ensemble.networks[0].features
    feed = {}
    for index, column in zip(model.ensemble.used, model.used_columns, strict=True):
        odd: Sequence[Any]
        if column.kind == "category":
            cells = random.choice(np.array(list(known_spellings(column)), dtype=object), CHECKED_ROWS)
            odd = ["", "a level that training never saw"]
        else:
            cells = features.centre[index] + features.spread[index] * random.normal(size=CHECKED_ROWS)
            cells = cells if column.kind == "number" else cells.clip(-(10**5), 10**5).round()
            odd = [math.nan, *missing_numbers(column)]
        cells[random.choice(CHECKED_ROWS, CHECKED_ROWS // 8, replace=False)] = np.resize(
            odd, CHECKED_ROWS // 8
        )
        feed[column.name] = cells
    return feed


def _probabilities(model: Model, feed: dict[str, np.ndarray]) -> np.ndarray:
    """The same rows by way of `predict_one`'s converter."""
    cells = {name: column.tolist() for name, column in feed.items()}
    for column in model.used_columns:
        if column.kind == "date":
            cells[column.name] = [_date(days) for days in cells[column.name]]
    convert = RowConverter(model.schema, model.ensemble.used)
    rows = [convert(dict(zip(cells, row, strict=True)))[0] for row in zip(*cells.values(), strict=True)]
    return model.ensemble.probabilities(np.concatenate(rows))


def _date(days: float) -> datetime.date | None:
    return None if math.isnan(days) else datetime.date(1970, 1, 1) + datetime.timedelta(days)

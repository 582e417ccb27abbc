import json

import numpy as np
import onnxruntime
import polars as pl
import pytest

import classwright as cw
from classwright.coding.features import Rules
from classwright.coding.fitting import Layout
from classwright.design import auto
from classwright.design.options import CHOICES
from classwright.model import onnx
from classwright.training.recipe import Recipe
from tests.models import SMALL, fit, make_orders, orders_model, probabilities

# Each coding, scaling and activation once, rather than every combination of them.
NETWORKS = [
    SMALL
    | {"coding": coding, "scaling": CHOICES["scaling"][i % 6], "activation": CHOICES["activation"][i % 4]}
    for i, coding in enumerate(CHOICES["coding"])
]
METHODS = [{"method": method, "effort": "fast"} for method in CHOICES["method"] if method != "fixed"]


def awkward_orders():
    table = make_orders(60, seed=5)
    table[0, "shop"], table[1, "town"], table[2, "town"] = "unseen", "unseen", None
    table[3, "amount (€)"], table[4, "amount (€)"], table[5, "age"] = 1e300, -np.inf, None
    return table


def run_graph(path, table):
    session = onnxruntime.InferenceSession(path)
    cells = table.with_columns(pl.col(pl.String).fill_null(""), pl.col(pl.Date).cast(pl.Float64))
    return session, session.run(None, {i.name: cells[i.name].to_numpy() for i in session.get_inputs()})[0]


@pytest.mark.parametrize("options", NETWORKS + METHODS, ids=lambda o: o.get("coding", "") + "/" + o["method"])
def test_onnx_runtime_agrees_with_predict(tmp_path, options):
    model, table = fit(make_orders(400), **options), awkward_orders()
    model.export(tmp_path / "orders.onnx")
    session, theirs = run_graph(tmp_path / "orders.onnx", table)
    assert tuple(argument.name for argument in session.get_inputs()) == model.columns
    np.testing.assert_allclose(theirs, probabilities(model.predict(table)), atol=1e-4)
    assert run_graph(tmp_path / "orders.onnx", table.head(0))[1].shape == (0, 4)


@pytest.mark.parametrize("columns", [["age", "amount (€)", "shop", "town"], ["shop"]], ids=" ".join)
def test_rules_are_exported_and_saved(tmp_path, monkeypatch, columns):
    recipe = Recipe(layout=Layout(trees=4), hidden=(8,), passes=1, least_steps=100)
    monkeypatch.setattr(auto, "portfolio", lambda *_: [recipe])
    fit(make_orders(400).select(*columns, "risk"), effort="fast").save(tmp_path / "orders.model")
    model, table = cw.load(tmp_path / "orders.model"), awkward_orders()
    assert any(isinstance(block, Rules) for block in model.model.ensemble.networks[0].features.blocks)
    model.export(tmp_path / "orders.onnx")
    _, theirs = run_graph(tmp_path / "orders.onnx", table)
    np.testing.assert_allclose(theirs, probabilities(model.predict(table)), atol=1e-4)


def test_the_command_writes_a_graph_that_names_its_classes(tmp_path, cli):
    orders_model().save(tmp_path / "orders.model")
    status, out, _ = cli("export", tmp_path / "orders.model", "-o", tmp_path / "orders.onnx", "--json")
    session, theirs = run_graph(tmp_path / "orders.onnx", awkward_orders().head(1))
    assert status == 0
    assert json.loads(out)["inputs"]["shop"] == "string"
    assert (session.get_outputs()[0].name, theirs.shape) == ("probabilities", (1, 4))
    assert session.get_outputs()[0].shape == ["N", 4]
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == list(orders_model().classes)


def test_columns_may_be_called_as_the_values_inside_a_graph_are(tmp_path):
    names = {"age": "probabilities", "shop": "Concat_0_concat_result", "town": "column 0"}
    model, table = fit(make_orders(400).rename(names), **SMALL), awkward_orders().rename(names)
    model.export(tmp_path / "odd.onnx")
    _, theirs = run_graph(tmp_path / "odd.onnx", table)
    np.testing.assert_allclose(theirs, probabilities(model.predict(table)), atol=1e-4)


def test_a_graph_that_disagrees_is_not_written(tmp_path, monkeypatch):
    cells = onnx._cells
    monkeypatch.setattr(onnx, "_cells", lambda column, argument: cells(column, argument) * 0)
    with pytest.raises(cw.InputError, match="differs from `predict`"):
        orders_model().export(tmp_path / "orders.onnx")
    assert not list(tmp_path.iterdir())

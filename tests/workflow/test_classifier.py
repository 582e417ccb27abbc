from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import classwright as cw
from classwright.model.rule import Rule
from classwright.table import reading
from classwright.workflow import scoring
from classwright.workflow.classifier import Classifier
from tests.models import make_orders, orders_model, probabilities

CLASSES = ["p_high", "p_low", "p_medium", "p_none"]


@pytest.fixture
def table():
    return make_orders(120, seed=1)


@pytest.fixture
def careful():
    """Leans to the class `high`, asks for review, and lists plausible classes."""
    costs = (1 - np.eye(4)) * [[5], [1], [1], [1]]
    return Classifier(
        replace(orders_model().model, rule=Rule(costs=costs, review_below=0.2, plausible_from=0.2))
    )


def test_the_columns_come_in_their_documented_order(careful, table):
    assert orders_model().predict(table).columns == [
        "order_id",
        "prediction",
        *CLASSES,
        "confidence",
        "warnings",
    ]
    assert careful.predict(table, keep="risk", reasons=1).columns == [
        *["order_id", "risk", "prediction", *CLASSES, "confidence"],
        *["review", "plausible", "reason_1", "reason_1_effect", "warnings"],
    ]


def test_confidence_review_and_plausible_follow_the_decided_class(careful, table):
    predictions = careful.predict(table)
    assert predictions["confidence"].min() < 0
    for row in predictions.iter_rows(named=True):
        others = {label: row[f"p_{label}"] for label in careful.classes}
        decided = others.pop(row["prediction"])
        assert row["confidence"] == pytest.approx(decided - max(others.values()))
        assert row["review"] == (row["confidence"] < 0.2)
        assert set(row["plausible"]) == {row["prediction"], *(k for k, p in others.items() if p >= 0.2)}


def test_one_row_is_predicted_as_in_a_frame(careful, table):
    table[0, "shop"] = "unseen"
    rows, expected = table.head(30).to_dicts(), careful.predict(table.head(30), reasons=2)
    assert "unseen" in expected[0, "warnings"]
    for found in [
        careful.predict_rows(rows, reasons=2),
        [careful.predict_one(row, reasons=2) for row in rows],
    ]:
        assert_frame_equal(pl.DataFrame(found), expected, abs_tol=1e-5)


def test_pandas_comes_back_with_its_index_and_types(careful, table):
    frame = table.to_pandas().astype({"shop": "category"}).set_axis(pd.Index([7, 7, *range(118)], name="key"))
    predictions = careful.predict(frame, keep="shop")
    pd.testing.assert_frame_equal(predictions[["order_id", "shop"]], frame[["order_id", "shop"]])
    np.testing.assert_allclose(predictions[CLASSES], probabilities(careful.predict(table)), atol=1e-5)
    assert predictions["plausible"].tolist() == careful.predict(table)["plausible"].to_list()


def test_a_long_frame_of_pandas_categories_is_read_as_its_text(monkeypatch):
    table = make_orders(1501, seed=2).with_columns(pl.col("shop").replace("Web", ""))
    expected = probabilities(orders_model().predict(table))
    frame = table.to_pandas().astype({"town": "category"})
    frame["shop"] = pd.Categorical(frame["shop"], ["unused", "=phone", "", "Zürich"])
    monkeypatch.setattr(reading, "BATCH_CELLS", 3500)
    np.testing.assert_allclose(orders_model().predict(frame)[CLASSES], expected, atol=1e-5)


def test_a_kept_column_is_never_overwritten(table):
    table = table.with_columns(prediction=1, prediction_2=2, p_low=3)
    predictions = orders_model().predict(table, keep=["prediction", "prediction_2", "p_low"])
    assert predictions.select("prediction", "prediction_2", "p_low").unique().rows() == [(1, 2, 3)]
    plain = orders_model().predict(table)
    assert predictions.select("prediction_3", "p_low_2").rows() == plain.select("prediction", "p_low").rows()


def test_no_rows_give_no_predictions(careful, table):
    assert careful.predict(table.head(0), reasons=1).schema == careful.predict(table, reasons=1).schema
    assert careful.predict_rows([]) == []


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_folder_scored_in_small_batches_equals_the_whole_table(table, tmp_path, monkeypatch, jobs):
    expected = orders_model().predict(table)
    (tmp_path / "in").mkdir()
    table[:50].write_csv(tmp_path / "in" / "a.csv")
    table[50:].write_parquet(tmp_path / "in" / "b.parquet")
    monkeypatch.setattr(reading, "BATCH_CELLS", 200)
    monkeypatch.setattr(scoring, "UNIT_ROWS", 7)
    orders_model().predict_file(tmp_path / "in", tmp_path / "out.parquet", jobs=jobs)
    found = pl.read_parquet(tmp_path / "out.parquet")
    assert found["order_id"].equals(table["order_id"])
    np.testing.assert_allclose(probabilities(found), probabilities(expected), atol=1e-5)


def test_ids_of_different_types_in_a_folder_are_joined_or_refused(table, tmp_path):
    table[:2].with_columns(order_id=pl.Series([1, 2])).write_parquet(tmp_path / "a.parquet")
    table[:2].with_columns(order_id=pl.Series(["3", "4"])).write_csv(tmp_path / "b.csv")
    assert orders_model().predict(tmp_path)["order_id"].to_list() == [1, 2, 3, 4]
    table[:2].with_columns(order_id=pl.Series(["005", "6"])).write_csv(tmp_path / "c.csv")
    with pytest.raises(cw.InputError, match=r"c\.csv differs.*order_id"):
        orders_model().predict(tmp_path)


def test_raw_outputs_and_hard_decisions_agree(table):
    outputs = orders_model().raw_outputs(table)
    assert outputs.shape == (120, 4)
    assert orders_model().hard_decisions(table).to_list() == [
        orders_model().classes[i] for i in outputs.argmax(1)
    ]


def test_bad_requests_name_their_cause(table):
    with pytest.raises(cw.InputError, match="Did you mean 'reasons'"):
        orders_model().predict(table, reason=1)
    with pytest.raises(cw.InputError, match="--reasons"):
        orders_model().predict_one(table.row(0, named=True), reasons=-1)
    with pytest.raises(cw.InputError, match=r"rows\[1\].*'age'"):
        orders_model().predict_rows([table.row(0, named=True), table.drop("age").row(0, named=True)])
    with pytest.raises(cw.InputError, match="takes a single value"):
        orders_model().predict_one(table.head(1).to_pandas())

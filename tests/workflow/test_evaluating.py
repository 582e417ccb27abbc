import polars as pl
import pytest

from classwright import InputError


def test_scores_agree_with_the_predictions(trained, loans):
    answer = trained.model.evaluate(loans)
    right = trained.model.predict(loans)["prediction"] == loans["status"]
    assert (answer["rows"], answer.summary["test"]["accuracy"]) == (600, pytest.approx(right.mean()))
    assert answer["scored_by"] == "table" and "trained on" not in answer.text
    assert max(answer["drift"].values()) < 0.1


def test_the_training_table_is_recognised(trained, many_loans):
    answer = trained.model.evaluate(many_loans)
    assert (
        answer["scored_by"] == "training"
        and "About 80% of the rows of this table were trained on" in answer.text
    )


def test_drift_needs_no_classes(trained, loans):
    answer = trained.model.evaluate(loans.drop("status").with_columns(pl.col("income") * 1.5))
    assert answer["test"] is None and answer["drift"]["income"] > 0.25 > answer["drift"]["debt"]
    assert "income" in answer._repr_html_()


def test_subgroups_follow_a_column_that_is_no_input(trained, loans):
    table = loans.with_columns(
        desk=pl.Series(["a", "b", None] * 200), status=pl.when(pl.int_range(600) > 2).then("status")
    )
    by = trained.model.evaluate(table, by="desk")["by"]
    assert {key: scores["rows"] for key, scores in by.items()} == {"a": 199, "b": 199, "(missing)": 199}
    assert by["b"]["accuracy"] == pytest.approx(
        trained.model.evaluate(table.filter(desk="b"))["test"]["accuracy"]
    )


def test_a_new_class_counts_as_wrong_and_an_absent_one_is_named(trained, loans):
    answer = trained.model.evaluate(loans.with_columns(pl.col("status").replace("bad", "void")))
    assert answer["test"]["new_class_rows"] == (loans["status"] == "bad").sum()
    assert "'void'" in answer.text and "Not validated" in answer.text


@pytest.mark.parametrize(
    ("dropped", "rows", "options", "message"),
    [
        ([], 600, {"by": "regio"}, "region"),
        (["status"], 600, {"by": "region"}, "no classes"),
        (["debt"], 600, {}, "debt"),
        ([], 0, {}, "no rows"),
    ],
)
def test_what_cannot_be_evaluated_is_refused(trained, loans, dropped, rows, options, message):
    with pytest.raises(InputError, match=message):
        trained.model.evaluate(loans.drop(dropped).head(rows), **options)

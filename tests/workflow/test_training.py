import html
import itertools
import json
import time
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import classwright as cw
from tests.conftest import QUICK, make_loans


@pytest.fixture
def run(tmp_path):
    """Trains quickly, and returns the result with the table of --predictions."""

    def train(table, **options):
        path = tmp_path / "held_back.parquet"
        return cw.train(table, "status", predictions=path, **QUICK | options), pl.read_parquet(path)

    return train


def incomes(examples):
    """They tell the generated rows apart."""
    return set(examples.values[:, 0].tolist())


def kinds(result):
    return [finding["kind"] for finding in result["findings"]]


def test_the_summary_is_plain_json_with_the_documented_keys(trained):
    summary = json.loads(json.dumps(trained.summary, allow_nan=False))
    assert summary == trained.summary
    assert (summary["rows"], summary["classes"], summary["positive"]) == (3000, ["bad", "good"], "bad")
    assert summary["columns"] == {
        "loan_id": "id",
        "income": "number",
        "debt": "number",
        "noise": "number",
        "region": "category",
    }
    assert summary["network"]["inputs"] == ["income", "debt", "noise", "region"]
    assert summary["test"]["rows"] == summary["baseline"]["rows"] == 600
    assert summary["test"]["auc"] > 0.9 and summary["validation"]["auc"] > 0.9
    assert list(summary["influence"])[:2] == ["debt", "income"]
    assert sum(summary["influence"].values()) == pytest.approx(1)


def test_the_text_and_the_report_give_the_same_verdict(trained, tmp_path):
    trained.report(tmp_path / "report.html")
    headline = trained["verdict"][0]
    assert headline in repr(trained) and headline in html.unescape(trained._repr_html_())
    assert headline in html.unescape((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert all(words in repr(trained) for words in ("Logistic", "Majority class", "Left out 'loan_id'"))


def test_the_classes_of_test_rows_change_nothing_but_the_test(many_loans, tmp_path):
    """Under a time order the split does not read the classes, so those of the test part can be turned."""
    turned = pl.when(pl.int_range(3000) >= 2400).then(
        pl.col("status").replace({"bad": "good", "good": "bad"})
    )
    options = QUICK | {"time": "@row", "min_recall": 0.8, "require": "accuracy>=0.7", "positive": "bad"}
    first, second = (
        cw.train(table, "status", **options)
        for table in (many_loans, many_loans.with_columns(turned.otherwise("status")))
    )
    assert first.model.predict(many_loans).equals(second.model.predict(many_loans))
    assert all(
        first[key] == second[key] for key in ("findings", "separability_evidence", "validation", "rule")
    )
    assert first["test"]["accuracy"] == pytest.approx(1 - second["test"]["accuracy"])
    assert first["requirements_met"] and not second["requirements_met"]


def test_held_back_predictions_reproduce_the_scores(run, many_loans, designs):
    table = many_loans.with_columns(pl.when(pl.int_range(3000) % 100 > 0).then("status"))
    result, rows = run(table)
    assert rows["loan_id"].equals(table["loan_id"]) and rows["class"].to_list() == table["status"].to_list()
    assert (rows["part"] == "unlabelled").sum() == 30
    test = rows["part"] == "test"
    assert (rows["class"] == rows["prediction"]).filter(test).mean() == pytest.approx(
        result["test"]["accuracy"]
    )
    np.testing.assert_allclose(
        rows["p_bad"].filter(test), result.model.predict(table.filter(test))["p_bad"], atol=1e-5
    )
    [(examples, _, _)] = designs
    assert sorted(examples.values[:, 0]) == sorted(
        table["income"].filter(~test & table["status"].is_not_null())
    )


def test_a_small_table_is_cross_validated_and_then_trains_on_every_row(run, loans, designs):
    result, rows = run(loans)
    assert (result["scored_by"], result["test"]["rows"], result["training_rows"]) == (
        "cross-validation",
        600,
        600,
    )
    assert [len(examples) for examples, _, _ in designs] == [*[480] * 5, 600]
    for fold, (examples, _, _) in enumerate(designs[:-1], 1):
        assert not incomes(examples) & set(loans["income"].filter(rows["fold"] == fold))


def test_each_outer_fold_is_decided_by_a_rule_that_never_met_its_classes(run, loans):
    """With the classes of the last fold turned, the saved model's rule moves and that fold's does not."""
    options = {"time": "@row", "min_recall": 0.5, "positive": "bad"}
    first, rows = run(loans, **options)
    last = (rows["fold"] == 5).fill_null(False)
    turned = pl.when(last).then(pl.col("status").replace({"bad": "good", "good": "bad"})).otherwise("status")
    second, other = run(loans.with_columns(turned), **options)
    assert first["rule"]["threshold"] != second["rule"]["threshold"]
    assert rows["prediction"].equals(other["prediction"])
    assert (rows["class"] == rows["prediction"]).mean() == pytest.approx(first["test"]["accuracy"])


def test_without_a_test_part_the_scores_are_labelled_as_validation(run, loans):
    result, rows = run(loans, test=0)
    assert (result["test"], result["baseline"], result["training_rows"]) == (None, None, 600)
    assert "used for choosing" in result.text and "test" not in rows["part"]


def test_refit_trains_on_every_row_and_keeps_the_scores_from_before(run, many_loans, trained, designs):
    result, _ = run(many_loans, refit=True, coverage=0.9)
    assert [len(examples) for examples, _, _ in designs] == [2400, 3000]
    assert result["test"] == trained["test"]
    assert result["rule"]["promises"][0]["status"] == "estimate"
    assert "All rows of this table were trained on" in result.model.evaluate(many_loans).text


def test_a_promise_is_certified_on_rows_that_nothing_learned_from(run, many_loans, designs):
    result, rows = run(many_loans, max_error=0.1, coverage=0.9)
    reserved = many_loans.filter(rows["part"] == "reserved")
    assert [(each["status"], each["rows"]) for each in result["rule"]["promises"]] == [
        ("certified", len(reserved))
    ] * 2
    assert len(designs[0][0]) == 2400 - len(reserved)
    assert result["decisions"]["accepted_error"] < 0.1


def test_a_test_table_is_scored_whole_with_its_new_class(run, loans):
    other = make_loans(300, seed=5).with_columns(
        pl.when(pl.int_range(300) < 30).then(pl.lit("void")).otherwise("status").alias("status")
    )
    result, rows = run(loans, test_table=other, refit=True)
    assert (result["rows"], result["test"]["rows"], result["test"]["new_class_rows"]) == (600, 300, 30)
    assert result["training_rows"] == 870 and "'void'" in result.text
    assert rows.filter(part="test")["loan_id"].equals(other["loan_id"])


def test_a_test_table_that_repeats_training_rows_or_groups_is_named(run, loans):
    table = loans.with_columns(patient_id=pl.int_range(600) // 3)
    result, _ = run(table, test_table=table.head(200))
    assert {"duplicate", "repeated_entity"} <= set(kinds(result))
    assert "All rows of the test table were trained on" in result.text


def test_groups_and_copies_stay_on_one_side(run, loans):
    _, rows = run(pl.concat([loans.drop("loan_id")] * 3))
    assert all(len(set(rows["part"][row::600] == "test")) == 1 for row in range(600))
    _, rows = run(make_loans(1500).with_columns(patient_id=pl.int_range(1500) // 5))
    assert rows.group_by("patient_id").agg((pl.col("part") == "test").n_unique())["part"].max() == 1


def test_a_sorted_date_puts_the_test_last_behind_a_gap(run, many_loans):
    days = pl.Series("day", [date(2020, 1, 1) + timedelta(row) for row in range(3000)])
    result, rows = run(many_loans.with_columns(days), gap=50, coverage=0.9)
    assert rows["part"][2350:].to_list() == ["unused"] * 50 + ["test"] * 600
    assert (result["columns"]["day"], result["rule"]["promises"][0]["status"]) == ("time", "estimate")


def test_shuffled_classes_score_at_chance_beside_a_category_of_many_levels(run, many_loans):
    shops = pl.Series("shop", np.random.default_rng(0).integers(600, size=3000)).cast(pl.String)
    result, _ = run(
        many_loans.with_columns("s" + shops, pl.col("status").shuffle(seed=0)).rename(
            {"literal": "shop"}, strict=False
        )
    )
    low, high = result["test"]["intervals"]["auc"]
    assert low < 0.5 < high and "no better than always naming the commonest class" in result.text


def test_rare_classes_change_the_headline_and_are_named(run):
    table = make_loans(12_000).with_columns(status=(pl.col("noise") > 2.3).cast(pl.Int32))
    result, _ = run(table)
    assert "recall" in result["verdict"][0] and "average precision" in result["verdict"][0]
    single = make_loans(200).with_columns(
        pl.when(pl.int_range(200) > 0).then("status").otherwise(pl.lit("odd"))
    )
    result, rows = run(single)
    assert "p_odd" in rows.columns and any(
        "Not validated" in line and "'odd'" in line for line in result["verdict"]
    )


@pytest.mark.parametrize("rows", [2, 3, 7])
def test_a_handful_of_rows_still_gives_a_model(run, rows):
    table = pl.DataFrame({"x": [0.5, 2.25, 0.75, 2.5, 0.1, 3.5, 0.2], "status": list("abababa")}).head(rows)
    result, _ = run(table)
    assert result.model.predict(table).height == rows and "few_rows" in kinds(result)
    assert json.dumps(result, allow_nan=False) and result._repr_html_()


def test_the_classical_exercise_learns_every_row_and_says_so():
    bits = np.array(list(itertools.product([0, 1], repeat=3)))
    table = pl.DataFrame(bits, schema=["a", "b", "c"], orient="row").with_columns(status=bits.sum(axis=1) % 2)
    result = cw.train(table, "status", method="cascade", test=0, require="accuracy>=1")
    assert result["requirements_met"] and (result["scored_by"], result["test"]) == ("training", None)
    assert any("more weights" in finding["message"] for finding in result["findings"])


def test_the_model_file_is_the_same_for_any_jobs_and_folder(many_loans, tmp_path):
    for jobs in (1, 2):
        (folder := tmp_path / f"secret{jobs}").mkdir()
        many_loans.write_csv(folder / "loans.csv")
        cw.train(folder / "loans.csv", "status", jobs=jobs, **QUICK).model.save(folder / "model")
    first, second = ((tmp_path / f"secret{jobs}" / "model").read_bytes() for jobs in (1, 2))
    assert first == second and b"secret" not in first


def test_a_time_limit_is_shared_out_among_the_folds(loans, designs):
    started = time.time()
    cw.train(loans, "status", time_limit=6000, **QUICK)
    deadlines = [budget.deadline - started for _, _, budget in designs]
    # The first also compiles. What each leaves goes to the later ones, and the last is the network to keep.
    assert deadlines == pytest.approx([5400 * 2 / 7, *(5400 / left for left in (5, 4, 3, 2, 1))], abs=120)


def test_a_time_limit_that_cuts_in_is_said(many_loans):
    result = cw.train(many_loans, "status", time_limit=0.01, **QUICK | {"epochs": 5000})
    assert result["cut_short"] and "time limit" in result.text

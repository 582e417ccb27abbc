import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import classwright as cw
from classwright import NeuralClassifier, estimator

NOT_EXACT = "Weighted rows and repeated rows fall into other folds and batches."
EXPECTED_FAILURES = {
    f"check_sample_weight_equivalence_on_{kind}_data": NOT_EXACT for kind in ("dense", "sparse")
}


def quick(**parameters):
    return NeuralClassifier("fixed", **{"hidden": (8,), "epochs": 30} | parameters)


@pytest.fixture(scope="module")
def data(loans):
    return loans.drop("loan_id", "status"), loans["status"].to_numpy()


@pytest.fixture(scope="module")
def fitted(data):
    return quick().fit(*data)


@parametrize_with_checks([quick()], expected_failed_checks=lambda _: EXPECTED_FAILURES)
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


def test_a_pipeline_in_a_grid_search(data):
    X, y = data[0].drop("region").to_numpy(), data[1]
    pipeline = make_pipeline(StandardScaler(), quick())
    search = GridSearchCV(pipeline, {"neuralclassifier__hidden": [0, (8,)]}, cv=2, scoring="roc_auc").fit(
        X, y
    )
    assert min(search.cv_results_["mean_test_score"]) > 0.84  # logistic regression, the true model, has 0.87


def test_frames_and_arrays_of_one_table_agree(fitted, data):
    X, _ = data
    expected = fitted.predict_proba(X)
    assert expected.dtype == np.float64
    as_pandas = pd.DataFrame(X.to_dict(as_series=False)).astype({"region": "category"})
    for other in (as_pandas, as_pandas.iloc[:, ::-1], X.with_columns(extra=1)):
        np.testing.assert_allclose(fitted.predict_proba(other), expected, atol=1e-12)
    np.testing.assert_allclose(
        quick().fit(X.to_numpy(), data[1]).predict_proba(X.to_numpy()), expected, atol=1e-12
    )
    with pytest.raises(cw.InputError, match="debt"):
        fitted.predict(X.drop("debt"))


def test_sparse_and_dense_agree(data):
    X, y = data[0].drop("region").to_numpy(), data[1]
    np.testing.assert_allclose(
        quick().fit(sparse.csr_array(X), y).predict_proba(X), quick().fit(X, y).predict_proba(X)
    )


def test_a_pickle_predicts_alike_and_holds_no_training_row(fitted, data):
    X, _ = data
    stored = pickle.dumps(fitted)
    assert (pickle.loads(stored).predict_proba(X) == fitted.predict_proba(X)).all()
    assert sum(row.tobytes() in stored for row in X.drop("region").to_numpy(order="c")) == 0


def test_the_model_can_be_saved_and_used_without_the_estimator(fitted, data, tmp_path, cli):
    fitted.model_.save(tmp_path / "model")
    assert "600 rows" in cli("show", tmp_path / "model")[1]
    assert "No promise" in cli("rule", tmp_path / "model", "--coverage", "0.9")[1]
    predictions = cw.load(tmp_path / "model").predict(data[0], reasons=1)
    np.testing.assert_allclose(predictions["p_bad"], fitted.predict_proba(data[0])[:, 0], atol=1e-5)


def test_importances_rank_the_drivers_first_and_cover_every_column(data):
    importances = quick().fit(data[0].with_columns(constant=1.0), data[1]).feature_importances_
    assert importances.argsort()[::-1][:2].tolist() == [1, 0]
    assert importances[4] == 0 and importances.sum() == pytest.approx(1)


def test_types_are_honoured_and_no_number_is_an_id(data):
    X = data[0].with_columns(row_id=pl.int_range(600), code=pl.int_range(600) % 3)
    roles = quick(categorical_features=["code"]).fit(X, data[1]).model_.model.schema.roles
    assert (roles["row_id"], roles["code"], roles["region"]) == ("number", "category", "category")


@pytest.mark.parametrize("labels", [[True, False], [-1, 1], np.array([3, 7], np.int32), ["no", "NA"]])
def test_labels_come_back_as_they_went_in(data, labels):
    y = np.asarray(labels)[(data[1] == "bad").astype(int)]
    predicted = quick().fit(data[0], y).predict(data[0])
    assert predicted.dtype == y.dtype and (predicted == y).mean() > 0.8


def test_weights_move_the_probabilities(fitted, data):
    X, y = data
    by_class = quick(class_weight={"bad": 9, "good": 1}).fit(X, y).predict_proba(X)
    by_row = quick().fit(X, y, sample_weight=np.where(y == "bad", 9, 1)).predict_proba(X)
    np.testing.assert_allclose(by_class, by_row)
    assert by_class[:, 0].mean() > fitted.predict_proba(X)[:, 0].mean() + 0.1


def test_groups_and_time_reach_the_design_step(data, monkeypatch):
    seen, design = [], estimator.design
    monkeypatch.setattr(
        estimator,
        "design",
        lambda *given, validate: seen.append((given[0], validate)) or design(*given, validate),
    )
    days = pd.Series(pd.date_range("2020-01-01", periods=600, tz="UTC"))
    quick(epochs=None).fit(*data, groups=[f"g{row // 2}" for row in range(600)], time=days)
    quick().fit(*data)
    (tied, validated), (plain, plain_validated) = seen
    assert len(set(tied.groups)) == 300 and (np.diff(tied.times) > 0).all() and validated
    assert plain.groups is None and plain.times is None and not plain_validated


def test_the_global_random_state_is_left_alone(data):
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    quick(random_state=None).fit(*data)
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


@pytest.mark.parametrize(
    ("parameters", "keywords", "message"),
    [
        ({"scaling": "log"}, {}, "--scaling"),
        ({"categorical_features": ["shop"]}, {}, "shop"),
        ({}, {"sample_weight": [-1.0] * 600}, "Negative"),
        ({}, {"groups": [1, 2]}, "inconsistent"),
        ({}, {"time": ["soon"] * 600}, "number or a date"),
    ],
)
def test_bad_input_raises_input_error(data, parameters, keywords, message):
    with pytest.raises(cw.InputError, match=message):
        quick(**parameters).fit(*data, **keywords)

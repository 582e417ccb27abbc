import pytest

import classwright as cw
from classwright.workflow.ruling import change_rule
from tests.conftest import QUICK, make_loans

COSTS = {"bad": {"bad": 0, "good": 5}, "good": {"bad": 1, "good": 0}}


def statuses(answer):
    return [promise["status"] for promise in answer["rule"]["promises"]]


def test_costs_move_the_decisions_and_not_the_probabilities(trained, loans):
    answer = change_rule(trained.model.model, costs=COSTS)
    (_, missed), (refused, _) = answer["expected"]["confusion"]
    assert answer["expected"]["cost"] == pytest.approx((5 * missed + refused) / answer["expected"]["rows"])
    assert "Confusion matrix" in answer.text and "Mean cost" in answer.text
    before, after = trained.model.predict(loans), trained.model.with_rule(costs=COSTS).predict(loans)
    assert before["p_bad"].equals(after["p_bad"])
    assert ((after["prediction"] == "bad") == (after["p_bad"] > 1 / 6)).all()


def test_only_new_rows_certify_a_promise(trained, many_loans):
    model = trained.model.model
    assert statuses(change_rule(model, max_error=0.1)) == ["estimate"]
    assert statuses(change_rule(model, max_error=0.1, calibrate=make_loans(1000, seed=7))) == ["certified"]
    answer = change_rule(model, max_error=0.1, calibrate=many_loans)
    assert statuses(answer) == ["estimate"] and "were trained on" in answer.text


def test_under_a_time_order_a_promise_stays_an_estimate(many_loans, loans):
    model = cw.train(many_loans, "status", time="@row", **QUICK).model.model
    assert statuses(change_rule(model, coverage=0.9, calibrate=loans)) == ["estimate"]


def test_what_no_option_replaces_is_kept_until_reset(trained):
    model = change_rule(trained.model.model, costs=COSTS, coverage=0.9).model
    assert change_rule(model, max_error=0.1).model.rule.costs is not None
    rule = change_rule(model, threshold=0.3).model.rule
    assert (rule.threshold, rule.costs, [promise.kind for promise in rule.promises]) == (
        0.3,
        None,
        ["coverage"],
    )
    assert change_rule(model, reset=True)["rule"] == trained["rule"]


def test_calibrating_needs_classes(trained, loans):
    with pytest.raises(cw.InputError, match="--calibrate needs rows of known class"):
        change_rule(trained.model.model, coverage=0.9, calibrate=loans.drop("status"))

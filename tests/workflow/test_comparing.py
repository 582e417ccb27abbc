import numpy as np
import polars as pl
import pytest

import classwright as cw
from classwright.workflow import comparing
from tests.conftest import QUICK


def test_alternatives_share_their_folds_and_never_meet_the_test_part(many_loans, designs, tmp_path):
    answer = cw.compare(many_loans, "status", "activation", **QUICK)
    assert {row["name"] for row in answer["alternatives"]} == {"sigmoid", "tanh", "relu", "silu"}
    seen = [tuple(examples.values[:, 0]) for examples, _, _ in designs]
    assert seen == seen[:3] * 4
    cw.train(many_loans, "status", predictions=tmp_path / "rows.csv", **QUICK)
    outside_test = many_loans.filter(pl.read_csv(tmp_path / "rows.csv")["part"] != "test")
    assert set().union(*seen) == set(outside_test["income"])
    assert [row["rows"] for row in answer["alternatives"]] == [2400] * 4
    assert "within noise" in answer.text


def test_a_real_difference_is_told_from_noise(monkeypatch):
    monkeypatch.setattr(comparing, "SIZES", ((), (8,)))
    a, b = np.random.default_rng(0).normal(size=(2, 900))
    answer = cw.compare(pl.DataFrame({"a": a, "b": b, "xor": a * b > 0}), "xor", "size", method="fixed")
    assert [(row["name"], row["standing"]) for row in answer["alternatives"]] == [
        ("8", "best"),
        ("0", "worse"),
    ]
    assert answer["alternatives"][0]["weights"] > answer["alternatives"][1]["weights"]


def test_an_alternative_that_makes_no_sense_is_left_out_with_the_reason(loans):
    answer = cw.compare(loans, "status", "optimizer", batch_size=64, **QUICK)
    assert {row["name"] for row in answer["alternatives"]} == {"adam", "sgd"}
    assert "Left out optimizer rprop" in answer.text


def test_the_varied_option_cannot_also_be_fixed(loans):
    with pytest.raises(cw.InputError, match="Leave --hidden out"):
        cw.compare(loans, "status", "size", hidden=4)

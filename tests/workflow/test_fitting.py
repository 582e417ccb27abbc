import numpy as np
import polars as pl
import pytest

import classwright as cw
from tests.conftest import QUICK


def test_a_requirement_that_validation_meets_takes_one_design(many_loans, designs):
    result = cw.train(many_loans, "status", require=["accuracy>=0.8", "recall>=0.5"], **QUICK)
    assert result["requirements_met"] and len(designs) == 1
    assert result["requirements"]["accuracy>=0.8"] == pytest.approx(result["test"]["accuracy"])


def test_a_shortfall_goes_back_through_the_open_choices_only(many_loans, designs):
    result = cw.train(many_loans, "status", require="accuracy>=0.99", **QUICK)
    assert not result["requirements_met"] and result["advice"]
    assert {options.scaling for _, options, _ in designs} == {"auto", "quantile", "whiten"}
    assert {(len(examples), options.hidden) for examples, options, _ in designs} == {(2400, (8,))}
    assert np.isnan(designs[1][0].values[:, 2]).all()  # the noise column goes first
    assert any("Validation fell short" in note for note in result["notes"])


def test_going_back_can_meet_what_the_first_design_missed(designs):
    """The class lies in the tiny difference of two columns, which whitening brings out."""
    common, difference = np.random.default_rng(0).normal(size=(2, 2000))
    table = pl.DataFrame({"a": common, "b": common + 0.003 * difference, "status": difference > 0})
    assert cw.train(table, "status", **QUICK)["test"]["accuracy"] < 0.9
    result = cw.train(table, "status", require="accuracy>=0.9", **QUICK)
    assert result["requirements_met"] and result["network"]["scaling"] == "whiten"

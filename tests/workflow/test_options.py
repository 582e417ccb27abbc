from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

from classwright import InputError, NeuralClassifier
from classwright.design.options import DesignOptions
from classwright.model.promises import RuleRequest
from classwright.table.options import ColumnOptions, ReadOptions
from classwright.workflow.options import (
    CHANGE_RULE,
    COMPARE,
    DESIGN,
    EVALUATE,
    PREDICTING,
    TRAIN,
    accept,
    by_name,
)


@pytest.mark.parametrize(
    ("name", "typed", "python", "accepted"),
    [
        ("hidden", "64,32", [64, 32], (64, 32)),
        ("hidden", "0", 0, ()),
        ("hidden", "16", np.int64(16), (16,)),
        ("ignore", ["a b"], "a b", ("a b",)),
        ("missing", ["-999"], -999, ("-999",)),
        ("test", "0", 0, 0.0),
        ("epochs", "5", 5.0, 5),
    ],
)
def test_typed_text_and_python_values_mean_the_same(name, typed, python, accepted):
    assert accept({name: typed}, TRAIN) == accept({name: python}, TRAIN) == {name: accepted}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("test", 20),
        ("test", "nan"),
        ("epochs", 2.5),
        ("epochs", True),
        ("seed", -1),
        ("jobs", 0),
        ("hidden", "a"),
        ("time_limit", "inf"),
        ("refit", "no"),
        ("weight", ["a", "b"]),
    ],
)
def test_a_bad_value_names_its_option(name, value):
    with pytest.raises(InputError, match=f"--{name.replace('_', '-')} takes"):
        accept({name: value}, TRAIN)


def test_a_wrong_keyword_suggests_the_right_one():
    with pytest.raises(InputError, match=r"no option 'timelimit'.*'time_limit'"):
        accept({"timelimit": 3}, TRAIN)


def test_every_setting_can_be_reached():
    for settings in (ReadOptions, ColumnOptions, DesignOptions, RuleRequest):
        assert {field.name for field in fields(settings)} <= by_name(TRAIN).keys()
    assert by_name(DESIGN).keys() <= NeuralClassifier().get_params().keys()


def test_the_reference_names_every_option():
    reference = (Path(__file__).parents[2] / "docs" / "reference.md").read_text(encoding="utf-8")
    options = [
        option
        for command in (TRAIN, COMPARE, EVALUATE, CHANGE_RULE, PREDICTING)
        for option in by_name(command).values()
    ]
    assert [option.flag for option in options if f"`{option.flag}" not in reference] == []

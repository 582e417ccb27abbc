import numpy as np
from scipy import special

from classwright.diagnosis.advice import advise, learning_curve
from classwright.table.examples import Examples, Input


def linear(rows, columns, strength):
    """Examples, and the true probabilities of their classes."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, columns))
    given = special.expit(strength * values.sum(axis=1) / columns**0.5)
    inputs = tuple(Input(f"x{index}", "number") for index in range(columns))
    return Examples(inputs, values, (rng.random(rows) < given).astype(int), 2), np.c_[1 - given, given]


def first_advice(examples, held_back, **evidence):
    return advise(examples, held_back, np.arange(len(examples)) + 2, **evidence)[0]


def test_a_falling_learning_curve_calls_for_more_rows():
    examples, held_back = linear(300, 40, strength=20)
    assert first_advice(examples, held_back, curve=learning_curve(examples)).kind == "more_rows"


def test_a_flat_learning_curve_calls_for_more_columns():
    examples, held_back = linear(3000, 2, strength=1)
    advice = first_advice(examples, held_back, curve=learning_curve(examples))
    assert advice.kind == "more_columns" and "learning curve" in advice.message


def test_contradictions_call_for_more_columns_only_where_they_explain_the_errors():
    examples, held_back = linear(500, 2, strength=0.3)
    assert "70.0%" in first_advice(examples, held_back, ceiling=0.7).message
    assert not advise(examples, held_back, np.arange(500), ceiling=0.999)


def test_flipped_labels_are_found_under_the_files_row_numbers():
    examples, held_back = linear(1000, 2, strength=30)
    flipped = np.flatnonzero(held_back.max(axis=1) > 0.999)[20:30]
    examples.labels[flipped] ^= 1
    held_back[:10] = np.nan
    advice = first_advice(examples, held_back)
    assert advice.kind == "labels" and set(advice.rows[:10]) == set(flipped + 2) and len(advice.rows) < 15


def test_a_handful_of_rows_gives_no_learning_curve():
    assert learning_curve(linear(20, 2, strength=1)[0]) is None

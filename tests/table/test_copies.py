import numpy as np
import pytest

from classwright.table.copies import fingerprints, tie_copies
from classwright.table.examples import Examples, Input
from classwright.table.splits import folds, hold_out


def table(values, **structure):
    inputs = tuple(Input(f"x{index}", "number") for index in range(values.shape[1]))
    return Examples(inputs, values.astype(float), np.arange(len(values)) % 2, 2, **structure)


def test_fingerprints_never_change():
    assert fingerprints(np.array([[1.5, np.nan, 0.0]])).tolist() == [15921331209910027308]


def test_fingerprints_follow_values_and_their_places_not_their_bits():
    same = fingerprints(np.array([[0.0, np.nan], [-0.0, -np.nan]]))
    assert same[0] == same[1]
    grid = np.indices((40, 40, 40)).reshape(3, -1).T.astype(float)
    assert len(set(fingerprints(grid))) == len(grid)


@pytest.mark.parametrize(
    "draw",
    [lambda rng: rng.normal(size=(300, 3)), lambda rng: rng.integers(0, 2, (300, 10))],
    ids=["numbers", "flags"],
)
def test_rows_present_three_times_stay_on_one_side(draw):
    examples = tie_copies(table(np.tile(draw(np.random.default_rng(0)), (3, 1))))
    for train, scored in [*folds(examples, 5, 0), hold_out(examples, 0.2, 0)]:
        assert not set(train % 300) & set(scored % 300)


def test_an_oversampled_class_is_tied():
    values = np.random.default_rng(0).normal(size=(1000, 4))
    examples = tie_copies(table(np.vstack([values, np.repeat(values[:10], 99, axis=0)])))
    assert len(set(examples.groups)) == 1000


@pytest.mark.parametrize("columns", [3, 8, 12, 16, 40])
def test_copies_by_chance_are_not_tied(columns):
    assert tie_copies(table(np.random.default_rng(0).integers(0, 2, (1000, columns)))).groups is None


def test_a_few_kinds_of_row_are_not_tied():
    rng = np.random.default_rng(0)
    assert tie_copies(table(rng.normal(size=(15, 30))[rng.integers(0, 15, 1000)])).groups is None


def test_copies_join_the_groups_that_hold_them():
    values = np.random.default_rng(0).normal(size=(100, 4))
    values[10], values[20] = values[0], values[11]
    groups = tie_copies(table(values, groups=np.arange(100) // 2)).groups
    assert np.flatnonzero(groups == groups[0]).tolist() == [0, 1, 10, 11, 20, 21]
    assert len(set(groups)) == 48

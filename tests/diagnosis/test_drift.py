from types import SimpleNamespace

import numpy as np
import pytest

from classwright.diagnosis.drift import drift, profile
from classwright.table.examples import UNKNOWN_LEVEL, Input

INPUTS = (Input("amount", "number"), Input("region", "category", 50), Input("flag", "number"))
ENSEMBLE = SimpleNamespace(inputs=INPUTS, used=(0, 1, 2))


def table(rows, seed):
    rng = np.random.default_rng(seed)
    return np.column_stack([rng.normal(size=rows), rng.zipf(1.5, rows) % 50, rng.random(rows) < 0.05])


def scored(values):
    given = 1 / (1 + np.exp(-np.nan_to_num(values[:, 0])))
    return np.column_stack([1 - given, given])


def measured(values):
    usual = table(5000, seed=0)
    return drift(profile(INPUTS, usual, scored(usual), 1), ENSEMBLE, values, scored(values))


def test_the_training_rows_have_no_drift():
    found = measured(table(5000, seed=0))
    assert [*found.columns.values(), found.score] == pytest.approx([0, 0, 0, 0], abs=1e-12)


@pytest.mark.parametrize("rows", [1, 5, 30, 3000])
def test_chance_is_not_called_drift(rows):
    assert sum(bool(measured(table(rows, seed)).shifted) for seed in range(1, 21)) <= 1


@pytest.mark.parametrize(
    ("column", "change"),
    [
        (0, lambda cells: cells + 1),
        (0, lambda cells: np.where(np.arange(len(cells)) % 3, cells, np.nan)),
        (1, lambda cells: np.where(cells == 1, UNKNOWN_LEVEL, cells)),
        (2, lambda cells: np.arange(len(cells)) % 2),
    ],
)
def test_the_changed_column_is_named(column, change):
    values = table(2000, seed=1)
    values[:, column] = change(values[:, column])
    found, name = measured(values), INPUTS[column].name
    assert found.shifted == (name,) and found.columns[name] > 0.25 and name in found.remarks[0]
    assert (found.score > 0.25) == (column == 0)


def test_the_index_is_the_textbook_sum():
    values = table(1000, seed=1)
    values[:, 2] = np.arange(1000) < 300
    before = table(5000, seed=0)[:, 2].mean()
    expected = (0.3 - before) * np.log(0.3 / before) + (before - 0.3) * np.log(0.7 / (1 - before))
    assert measured(values).columns["flag"] == pytest.approx(expected)

import msgspec
import numpy as np
import pytest

from classwright.errors import InputError
from classwright.table.learning import learn
from classwright.table.limits import MAX_LEVELS
from classwright.table.options import ColumnOptions
from classwright.table.schema import Schema

RNG = np.random.default_rng(0)
UNIQUE = RNG.choice(900_000, 100, replace=False) + 100_000


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("n", range(140, 240), "id"),
        ("n", RNG.permutation(105)[:100], "id"),
        ("n", [*range(98), 5, 6], "id"),
        ("index", [*range(60), *range(40)], "id"),
        ("index", UNIQUE % 6, "number"),
        ("n", UNIQUE % 90, "number"),
        ("day", 20230101 + UNIQUE % 12 * 100 + UNIQUE % 28, "date"),
        ("turnover", 20_000_000 + UNIQUE, "number"),
        ("x", ["36 months", "60 months"] * 50, "category"),
        ("x", [f"{n} {'kg' if n % 2 else 'lb'}" for n in UNIQUE % 50], "category"),
        ("customerID", UNIQUE, "id"),
        ("account_no", UNIQUE, "id"),
        ("token", [f"{n:x}-k" for n in UNIQUE], "id"),
        ("card", [str(10**25 + n) for n in range(100)], "id"),
        ("price", UNIQUE, "number"),
        ("price", range(1000, 1100), "number"),
        ("paid", UNIQUE, "number"),
        ("number_of_claims", UNIQUE % 30, "number"),
        ("remark", [f"called about order {n} twice" for n in UNIQUE], "text"),
        ("x", [7] * 100, "constant"),
        ("x", ["a", "A "] * 50, "constant"),
        ("x", [""] * 100, "constant"),
        ("x", [7] * 99 + [None], "number"),
        ("x", ["00037", "10115"] * 50, "category"),
        ("zip", [10115, 80331] * 50, "category"),
        ("x", [f"{250 + i % 20}.{i % 3}" for i in range(98)] + ["V57", "E909"], "category"),
        ("x", ["0", "1", "2"] * 31 + ["3+"] * 7, "category"),
        ("x", [f"{i}.5" for i in range(70)] + ["refused"] * 30, "number"),
        ("x", ["TRUE", "FALSE"] * 50, "category"),
        ("x", ["may", "june"] * 50, "category"),
    ],
)
def test_roles(learned, name, cells, role):
    column = learned({name: list(cells)}).schema.columns[0]
    assert column.role == role
    if role in ("id", "text"):
        assert column.why and column.override.endswith(name) and not column.levels


def test_spellings_of_a_level_are_one_level(learned):
    cells = ["Paris", "Paris", "paris ", "Nîmes", "Ni\u0302mes", "None", "NA", "2", "2.0", " 2", "02"]
    result = learned({"city": cells * 3})
    assert result.schema.columns[0].levels == ("2", "Paris", "Nîmes", "02", "None")
    assert result.missing == {"city": 3}


def test_names_are_never_patterns(saved):
    result = learn(saved("^a.*$;*;y\n" + "p;1,5;0\nq;2;1\n" * 250), ColumnOptions(target="y"))
    assert result.examples.values[:2].tolist() == [[0, 1.5], [1, 2]]


def test_options_override_roles(learned):
    columns = {"n": range(20), "a": [1, 2] * 10, "b": [1.5, 2] * 10, "c": UNIQUE[:20], "w": [0, 2] * 10}
    result = learned(columns, number=("N",), category=("a",), ignore=("b",), id=("c",), weight="w")
    assert list(result.schema.roles.values())[:5] == ["number", "category", "ignored", "id", "weight"]
    assert result.examples.weights.tolist() == columns["w"]
    assert result.ids.columns == ["c"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ignore": ("amont",)}, r"no column 'amont' \(--ignore\). Did you mean 'amount'"),
        ({"ignore": ("y",)}, "both --target and --ignore"),
        ({"number": ("other",)}, "'other' has no numbers"),
        ({"weight": "amount"}, "line 3: the weight 'amount' must be a number, 0 or more; got '-1'"),
        ({"ignore": ("amount", "other")}, "no column to learn from"),
    ],
)
def test_bad_column_options(learned, options, cause):
    with pytest.raises(InputError, match=cause):
        learned({"amount": [5, -1, 3, 9]}, **options)


def test_very_many_levels_make_a_bounded_schema(learned):
    result = learned({"x": [f"level {i % 30_000}" for i in range(61_000)]})
    assert result.schema.inputs[0].levels == MAX_LEVELS
    assert (result.examples.values[:1000, 0] >= 0).all()
    assert msgspec.json.decode(msgspec.json.encode(result.schema), type=Schema) == result.schema


def test_a_shuffled_index_with_no_name_is_an_id(saved):
    rows = "".join(f"{n},{n % 7},{n < 100}\n" for n in RNG.permutation(200)[:100])
    assert learn(saved(",x,y\n" + rows), ColumnOptions(target="y")).schema.ids == ("column_1",)

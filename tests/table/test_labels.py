import msgspec
import numpy as np
import polars as pl
import pytest

from classwright.errors import InputError
from classwright.table.labels import label_series
from classwright.table.learning import learn
from classwright.table.options import ColumnOptions
from classwright.table.schema import Schema


@pytest.mark.parametrize(
    "labels",
    [
        pl.Series([True, False]),
        pl.Series([-1, 1]),
        pl.Series([3, 10], dtype=pl.Int32),
        pl.Series([2**63 + 1, 1], dtype=pl.UInt64),
        pl.Series([0.0, 1.0]),
        pl.Series([0.1, 1.5], dtype=pl.Float32),
        pl.Series(["0", "1"]),
        pl.Series(["b", "a"], dtype=pl.Enum(["unused", "a", "b"])),
    ],
)
def test_labels_keep_their_values_and_type_after_saving(labels):
    result = learn(pl.DataFrame({"x": [0.5, 1.5], "y": labels}), ColumnOptions(target="y"))
    target = msgspec.json.decode(msgspec.json.encode(result.schema), type=Schema).target
    back = label_series(target, result.examples.labels)
    assert len(target.classes) == 2
    assert back.to_list() == labels.to_list()
    assert back.dtype == (pl.String if labels.dtype == pl.Enum else labels.dtype)


@pytest.mark.parametrize(
    ("cells", "classes", "unlabelled"),
    [
        (["hid", "hId", "none", "NA", ""], ("NA", "hId", "hid", "none"), 1),
        (["10", "2", "2.0", " 2", "NA", "?"], (2, 10), 2),
        (["TRUE", "FALSE", "NA"], ("FALSE", "TRUE"), 1),
        (["Yes", "No", "NA"], ("No", "Yes"), 1),
        (["01", "02", "1"], ("01", "02", "1"), 0),
        (["1", "1,000"], ("1", "1,000"), 0),
        (["good ", "good", "bad"], ("bad", "good"), 0),
    ],
)
def test_classes_of_a_text_file(learned, cells, classes, unlabelled):
    result = learned({"y": cells})
    assert (result.schema.target.classes, result.unlabelled) == (classes, unlabelled)
    assert len(result.examples) == len(result.examples.values) == len(cells) - unlabelled


def test_classes_that_look_like_one(learned):
    assert learned({"y": ["Yes", "yes", "no", "-1", "1"]}).lookalikes == (("Yes", "yes"),)


@pytest.mark.parametrize(
    ("cells", "asked", "positive"),
    [
        (["yes", "yes", "no"], None, "yes"),
        ([1, 1, 0], None, 1),
        (["a", "b", "b"], None, "a"),
        ([1, 0], "0", 0),
    ],
)
def test_the_positive_class(learned, cells, asked, positive):
    target = learned({"y": cells}, positive=asked).schema.target
    assert target.classes[target.positive] == positive


def test_an_unknown_positive_class(learned):
    with pytest.raises(InputError, match="--positive must be one of the classes 'a' and 'b'; got 'c'"):
        learned({"y": ["a", "b"]}, positive="c")


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["a"] * 5, "only the class 'a'"),
        ([""] * 5, "no classes"),
        (np.linspace(0, 1, 30), "continuous"),
        (np.arange(60) * 37, "continuous"),
        (np.arange(4002) // 2, "at most 2,000"),
    ],
)
def test_targets_that_are_no_classes(learned, cells, cause):
    with pytest.raises(InputError, match=f"target 'y' has .*{cause}"):
        learned({"y": cells})


def test_many_classes_and_a_class_of_one_row(learned):
    assert learned({"y": [*np.arange(2000) // 2, 1000]}).examples.n_classes == 1001


def test_whole_amounts_are_continuous_but_many_numbered_classes_are_not(learned):
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match=r"'y' has .* continuous"):
        learned({"y": rng.normal(50_000, 100, 1000).astype(int)})
    assert len(learned({"y": rng.integers(0, 1000, 2000)}).schema.target.classes) > 800

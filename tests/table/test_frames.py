import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from classwright.errors import InputError
from classwright.table.convert import convert
from classwright.table.frames import frame_table
from classwright.table.learning import learn_typed
from classwright.table.row import RowConverter

LABELS = np.arange(12) % 2


def test_pandas_types_are_honoured_in_frames_and_rows():
    three = {
        "nullable": pd.array([1, None, 3], "Int64"),
        "flag": pd.array([True, None, False], "boolean"),
        "code": pd.Categorical([10, None, 20], categories=[10, 20, 30]),
        "digits": ["1", "2", None],
        "mixed": [1.234, "n/a", Decimal("2.5")],
        "moment": pd.to_datetime(["2020-01-01 01:00", None, "2020-01-02 13:00"]).tz_localize("Europe/Paris"),
        "wait": pd.to_timedelta([36, None, 12], unit="h"),
        "lists": [[1], [2], []],
    }
    frame = pd.concat([pd.DataFrame(three)] * 4).assign(patient_id=range(12))
    result = learn_typed(frame, [0, 1], LABELS)
    roles = "number category category category number date number ignored number"
    assert list(result.schema.roles.values()) == roles.split()
    np.testing.assert_array_equal(result.examples.values[0], [1, 1, 0, 0, 1.234, 18262, 1.5, 0])
    np.testing.assert_array_equal(convert(result.schema, frame_table(frame)).values, result.examples.values)
    for i in range(3):
        values, warnings = RowConverter(result.schema)(frame.iloc[i])
        np.testing.assert_array_equal(values[0], result.examples.values[i])
        assert not warnings


@pytest.mark.parametrize(
    "wrap", [np.asarray, sparse.csr_array, np.ndarray.tolist, lambda x: x.astype(object)]
)
@pytest.mark.parametrize("categorical", [[1], ["column_2"], [False, True, False]])
def test_arrays(wrap, categorical):
    array = np.column_stack([np.arange(12.0), LABELS, np.ones(12)])
    result = learn_typed(wrap(array), ["a", "b"], LABELS, categorical)
    assert list(result.schema.roles.values()) == ["number", "category", "number"]
    np.testing.assert_array_equal(result.examples.values, array)
    assert not np.shares_memory(result.examples.values, array)


def test_what_is_no_table():
    with pytest.raises(InputError, match="two-dimensional"):
        frame_table(np.ones(3))
    with pytest.raises(InputError, match="must have 1 columns"):
        frame_table(np.ones((3, 2)), ["a"])
    with pytest.raises(InputError, match="categorical_features"):
        learn_typed(np.ones((12, 2)), [0, 1], LABELS, [5])


def test_arrow_and_lazy_frames():
    frame = pl.DataFrame({"a": [1, 2], "b": ["x", None]})
    assert frame_table(frame.to_arrow()).frame.equals(frame)
    assert frame_table(frame.lazy()).frame.equals(frame)


def test_pandas_needs_no_pyarrow():
    script = (
        "import sys; sys.modules['pyarrow'] = None\n"
        "import pandas as pd; from classwright.table.frames import frame_table\n"
        "frame = pd.DataFrame(dict(a=['x', None], b=pd.Categorical([None, 'y']), c=pd.array([1, None])))\n"
        "print(frame_table(frame).frame.rows())"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[('x', None, 1), (None, 'y', None)]\n", done.stderr

"""Facts from real trainings, which the tests vary without training again."""

import numpy as np
import polars as pl
import pytest

import classwright as cw

QUICK = {"method": "fixed", "hidden": "8", "effort": "fast"}

SCRIPT = "<script>window.ran=1</script>"
IMAGE = '"><img src=x onerror=window.ran=1>'
HOSTILE_COLUMNS = [SCRIPT, "$\\frac{a}$ {{ 7*7 }}", "年龄\x1b[2J\u202e", "w" * 1000, "</style></title></svg>"]
HOSTILE_CLASSES = [IMAGE, "<b>&amp;", "c" * 300]


@pytest.fixture(scope="session")
def trained(many_loans):
    return cw.train(many_loans, target="status", **QUICK)


@pytest.fixture(scope="session")
def hostile_table():
    random = np.random.default_rng(0)
    numbers = random.normal(size=(4, 1500))
    levels = random.choice([SCRIPT, IMAGE, "l" * 200], 1500)
    labels = np.take(HOSTILE_CLASSES, (numbers[:3] + (levels == SCRIPT) * [[1], [0], [0]]).argmax(axis=0))
    return pl.DataFrame({**dict(zip(HOSTILE_COLUMNS, [*numbers, levels], strict=True)), IMAGE: labels})


@pytest.fixture(scope="session")
def hostile(hostile_table):
    return cw.train(hostile_table, target=IMAGE, **QUICK)

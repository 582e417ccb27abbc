"""A table with every kind of column, and small models of it that are trained once."""

import datetime
from functools import cache

import numpy as np
import polars as pl

from classwright.design.methods import design
from classwright.design.options import DesignOptions
from classwright.model.fingerprint import fingerprint
from classwright.model.rule import Rule
from classwright.model.sample import Sample
from classwright.table.learning import learn
from classwright.table.options import ColumnOptions, ReadOptions
from classwright.training.budget import Budget
from classwright.workflow.assembling import assemble
from classwright.workflow.classifier import Classifier

SMALL = {"method": "fixed", "hidden": (16,), "epochs": 20, "effort": "fast"}


def make_orders(rows, seed=0):
    """Numbers with blanks and a code for them, a date, a category of few levels and one of many."""
    random = np.random.default_rng(seed)
    amount, age = random.normal(size=(2, rows))
    shop, town, day = random.integers(0, [3, 40, 700], (rows, 3)).T
    risk = 2 * amount - age + shop + town % 2 + random.normal(size=rows)

    def some_blank(cells, blank=None):
        return [blank if random.random() < 0.1 else cell for cell in cells]

    start = datetime.date(2022, 1, 1)
    return pl.DataFrame(
        {
            "order_id": [f"A{seed}-{row:06}" for row in range(rows)],
            "amount (€)": some_blank(np.round(100 + 20 * amount, 2).tolist()),
            "age": some_blank(np.round(40 + 9 * age, 1).tolist(), -999.0),
            "shop": some_blank(np.array(["Web", "Zürich", "=phone"])[shop].tolist()),
            "town": [f"town {chr(65 + number // 8)}{number % 8}" for number in town],
            "day": some_blank([start + datetime.timedelta(int(days)) for days in day]),
            "risk": np.array(["none", "low", "medium", "high"])[np.digitize(risk, [0, 1.5, 3])],
        }
    )


def fit(table, jobs=None, cluster=None, **options):
    """The design step alone, without the audit and the test that `train` puts around it."""
    learned = learn(table, ColumnOptions(target="risk"), ReadOptions(missing=("-999",)))
    examples = learned.examples
    outcome = design(examples, DesignOptions(**options), Budget(jobs=jobs, cluster=cluster))
    marks = fingerprint(examples.values, outcome.ensemble.used, np.arange(len(examples)))
    held_back = Sample.of(examples, outcome.held_back)
    return Classifier(assemble(learned.schema, examples, outcome.ensemble, Rule(), held_back, marks, {}))


@cache
def orders_model():
    return fit(make_orders(400), **SMALL)


def probabilities(predictions):
    return predictions.select(pl.selectors.starts_with("p_")).to_numpy()

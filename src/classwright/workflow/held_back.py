"""The table of `--predictions`: each row's part, class and held-back probabilities."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from classwright.arrays import Floats, Integers
from classwright.model.rule import Rule
from classwright.model.sample import Sample
from classwright.table.labels import label_series
from classwright.workflow.planning import Plan
from classwright.workflow.predictions import free_name
from classwright.workflow.testing import Trial

PARTS = ("unlabelled", "unused", "training", "validation", "reserved", "test")


def held_back_table(
    plan: Plan, validation: Floats, backing: Sample, trials: Sequence[Trial], rule: Rule
) -> pl.DataFrame:
    """One row for each of the table's, in its order, and then the scored rows of a test table."""
    table, parts, target = plan.table, plan.parts, plan.table.schema.target
    n_rows = table.n_rows + len(parts.everything) - len(table.rows)
    place = np.concatenate([table.rows, np.arange(table.n_rows, n_rows)])[parts.origin]
    part = np.zeros(n_rows, np.int8)
    fold, labels, decided = np.full((3, n_rows), -1)
    probabilities = np.full((n_rows, len(target.classes)), np.nan)

    def fill(rows: Integers, name: str, held_back: Floats, by: Rule = rule) -> None:
        at = place[rows]
        part[at], probabilities[at], decided[at] = PARTS.index(name), held_back, by.decide(held_back)

    labels[place] = parts.everything.labels
    validated = np.flatnonzero(~np.isnan(validation[:, 0]))
    part[place] = PARTS.index("unused")
    part[place[: len(parts.training)]] = PARTS.index("training")
    fill(validated, "validation", validation[validated])
    if len(parts.reserved):
        fill(len(parts.training) + np.arange(len(parts.reserved)), "reserved", backing.probabilities)
    for number, trial in enumerate(trials, 1):
        fill(trial.rows, "test", trial.probabilities, trial.rule)
        fold[place[trial.rows]] = number

    classes = label_series(target, np.arange(len(target.classes)))
    columns = {
        "row": pl.Series(np.concatenate([np.arange(table.n_rows), np.arange(n_rows - table.n_rows)]) + 1),
        "part": pl.Series(PARTS).gather(part),
        **({"fold": _blank_below_zero(fold)} if plan.cross_validate else {}),
        "class": classes.gather(_blank_below_zero(labels)),
        "prediction": classes.gather(_blank_below_zero(decided)),
        **{
            f"p_{name}": pl.Series(p, nan_to_null=True)
            for name, p in zip(target.names, probabilities.T, strict=True)
        },
    }
    ids = (
        table.ids if plan.test_ids is None else pl.concat([table.ids, plan.test_ids], how="diagonal_relaxed")
    )
    own = [cells.extend_constant(None, n_rows - len(cells)) for cells in ids]
    return pl.DataFrame(own + [cells.alias(free_name(name, ids.columns)) for name, cells in columns.items()])


def _blank_below_zero(numbers: Integers) -> pl.Series:
    return pl.Series(numbers).replace(-1, None)

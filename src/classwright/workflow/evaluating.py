"""`evaluate`: a model's scores on a table that has classes, and the table's drift from the training rows."""

from pathlib import Path
from typing import Any

import numpy as np

from classwright.diagnosis.drift import drift
from classwright.diagnosis.facts import Evaluation
from classwright.errors import InputError
from classwright.model.model import Model
from classwright.model.sample import Sample
from classwright.model.scores import score_subgroups
from classwright.table.cells import level_codes
from classwright.wording import quoted
from classwright.workflow import provenance, summaries, text
from classwright.workflow.labelled import read_labelled, training_warning
from classwright.workflow.options import EVALUATE, accept
from classwright.workflow.results import Reported
from classwright.workflow.testing import results


def evaluate(model: Model, source: Any, **keywords: Any) -> Reported:
    options = accept(keywords, EVALUATE)
    table, labelled = read_labelled(model.schema, source, options, model.ensemble.used)
    if not len(table):
        raise InputError(f"{table.name} has a header but no rows. Give a table with one row per example.")
    by = table.column(options["by"], "--by") if "by" in options else None
    probabilities, rule = model.ensemble.probabilities(labelled.values), model.rule
    values = labelled.values if labelled.examples is None else labelled.examples.values
    warning = training_warning(model.fingerprint, values, "this table")

    found, subgroups = None, {}
    if labelled.examples is not None:
        sample = Sample.of(labelled.examples, probabilities[labelled.rows])
        found = results("training" if warning else "table", sample, rule)
        if by is not None:
            codes, names = level_codes(by)
            keys = np.array([*names, "(missing)"], object)[
                np.nan_to_num(codes, nan=-1).astype(int)[labelled.rows]
            ]
            subgroups = score_subgroups(
                sample, keys.tolist(), rule.decide(sample.probabilities), rule.positive
            )
    elif by is not None:
        raise InputError(
            f"--by gives scores, and {table.name} has no classes in {quoted(model.schema.target.name)}. "
            "Leave --by out to measure drift alone."
        )
    facts = Evaluation(
        table=Path(table.name).name,
        rows=len(table),
        schema=model.schema,
        ensemble=model.ensemble,
        rule=rule,
        results=found,
        notes=(*labelled.notes, *filter(None, [warning])),
        data_hash=provenance.data_hash(source, labelled.values),
        options=provenance.recorded(options),
        versions=provenance.versions(),
        drift=drift(model.profile, model.ensemble, labelled.values, probabilities),
        by=None if by is None else by.name,
        subgroups=subgroups,
    )
    return Reported(summaries.evaluation(facts), text.evaluation(facts), facts)

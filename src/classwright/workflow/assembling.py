"""From a designed network to the model that is saved. `train` and the estimator both end here."""

from typing import Any

from classwright.diagnosis.drift import profile
from classwright.diagnosis.reasons import reference_row
from classwright.model.ensemble import Ensemble
from classwright.model.fingerprint import Fingerprint
from classwright.model.model import Model
from classwright.model.rule import Rule
from classwright.model.sample import Sample
from classwright.table.examples import Examples
from classwright.table.schema import Schema


def assemble(
    schema: Schema,
    training: Examples,
    ensemble: Ensemble,
    rule: Rule,
    held_back: Sample,
    fingerprint: Fingerprint,
    summary: dict[str, Any],
) -> Model:
    usual = held_back.probabilities
    if not len(held_back):
        usual = ensemble.probabilities(training.values[:: len(training) // 1000 + 1])
    return Model(
        schema=schema,
        ensemble=ensemble,
        rule=rule,
        held_back=held_back.bounded(),
        profile=profile(training.inputs, training.values, usual, rule.positive),
        reference=reference_row(training),
        fingerprint=fingerprint,
        summary=summary,
    )

"""A model's decision rule: asking for one, and changing it without training."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from classwright.errors import InputError
from classwright.model.costs import read_costs
from classwright.model.model import Model
from classwright.model.promises import RuleRequest, fit_rule
from classwright.model.rule import Rule, consequences
from classwright.model.sample import Sample
from classwright.table.schema import Target
from classwright.wording import counted, quoted
from classwright.workflow import text
from classwright.workflow.labelled import read_labelled, training_warning
from classwright.workflow.options import CHANGE_RULE, accept, build
from classwright.workflow.results import Ruled

DECIDING = ("threshold", "costs", "min_recall")  # each of them settles which class is decided


def positive_class(target: Target) -> int:
    return 1 if target.positive is None else target.positive


def rule_request(options: Mapping[str, Any], target: Target) -> RuleRequest:
    if "costs" in options:
        options = {**options, "costs": read_costs(options["costs"], target.names)}
    request = build(RuleRequest, options)
    request.check(len(target.classes))
    return request


def change_rule(model: Model, **keywords: Any) -> Ruled:
    """The model with a new rule. What no option replaces in the old one stays, unless `reset` is set."""
    options = accept(keywords, CHANGE_RULE)
    target = model.schema.target
    request = rule_request(options, target)
    if not options.get("reset"):
        replaced = DECIDING if options.keys() & DECIDING else ()
        kept = {
            name: value for name, value in _asked(model.rule).items() if name not in (*options, *replaced)
        }
        request = replace(request, **kept)
    sample, notes = _calibration_sample(model, options) if "calibrate" in options else (model.held_back, [])
    rule = fit_rule(request, sample, target.names, positive_class(target))
    expected = consequences(rule, sample) if len(sample) else None
    summary = {
        "classes": list(target.classes),
        "rule": rule.summary(target.names),
        "expected": expected and expected.summary(),
        "notes": notes,
    }
    changed = replace(model, rule=rule, held_back=sample if sample is model.held_back else sample.bounded())
    return Ruled(summary, text.ruling(target, rule, expected, notes), changed)


def _asked(rule: Rule) -> dict[str, Any]:
    """The options that gave this rule."""
    asked: dict[str, Any] = {promise.kind: promise.level for promise in rule.promises}
    return asked if "min_recall" in asked else asked | {"threshold": rule.threshold, "costs": rule.costs}


def _calibration_sample(model: Model, options: Mapping[str, Any]) -> tuple[Sample, list[str]]:
    table, labelled = read_labelled(model.schema, options["calibrate"], options, model.ensemble.used)
    if labelled.examples is None:
        raise InputError(
            f"--calibrate needs rows of known class, and {table.name} has none in a column "
            f"{quoted(model.schema.target.name)}. Give a table with that column filled in."
        )
    examples, notes = labelled.examples, list(labelled.notes)
    if warning := training_warning(model.fingerprint, examples.values, table.name):
        instead = (
            f"So the rule rests on the model's own {counted(len(model.held_back), 'held-back row')} instead."
        )
        return model.held_back, [
            *notes,
            f"{warning} {instead} Give --calibrate rows that the model has not seen.",
        ]
    untouched = not model.summary.get("time_order")
    return Sample.of(examples, model.ensemble.probabilities(examples.values), untouched), notes

"""The JSON of the commands, made from the same facts as their text and their report."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from classwright.diagnosis.audit.findings import Audit
from classwright.diagnosis.facts import Evaluation, Facts, Results, Training
from classwright.diagnosis.verdict import verdict
from classwright.model.ensemble import Ensemble
from classwright.model.model import Model
from classwright.model.requirements import Requirement
from classwright.model.scores import Scores
from classwright.table.schema import Column, Schema
from classwright.wording import day_text

SCORED = ("validation", "test", "baseline")
KEPT = (
    "rows",
    "separability",
    "network",
    "scored_by",
    *SCORED,
    "influence",
    "data_hash",
    "options",
    "versions",
)


def table(rows: int, schema: Schema, audit: Audit, notes: Sequence[str]) -> dict[str, Any]:
    return {
        "rows": rows,
        "classes": list(schema.target.classes),
        "columns": schema.roles,
        "findings": [asdict(finding) | {"columns": list(finding.columns)} for finding in audit.findings],
        "separability": audit.separability,
        "separability_evidence": audit.evidence,
        "accuracy_ceiling": audit.ceiling,
        "positive": _positive(schema),
        "notes": list(notes),
    }


def network(method: str, ensemble: Ensemble) -> dict[str, Any]:
    return {
        "method": method,
        "coding": ensemble.coding,
        "outputs": ensemble.outputs,
        "members": ensemble.members,
        "hidden": list(ensemble.hidden),
        "weights": ensemble.weights,
        "inputs": [ensemble.inputs[index].name for index in ensemble.used],
        "scaling": ensemble.scaling,
        "activation": ensemble.activation,
    }


def training(facts: Training, requirements: Sequence[Requirement]) -> dict[str, Any]:
    summary = table(facts.rows, facts.schema, facts.audit, (*facts.notes, *facts.outcome.notes))
    results = facts.results
    return summary | {
        "network": network(facts.outcome.method, facts.ensemble),
        "parts": dict(facts.parts),
        "training_rows": facts.training_rows,
        "validation": _scores(facts, facts.validation),
        **_tested(facts),
        "baseline": _scores(facts, results.baseline if results else None),
        "requirements": {wanted.text: results and wanted.measured(results.scores) for wanted in requirements},
        "requirements_met": requirements_met(results, requirements),
        "influence": {column.name: column.share for column in facts.influence},
        "influence_intervals": {column.name: [column.low, column.high] for column in facts.influence},
        "path": [asdict(stop) for stop in facts.outcome.path],
        "advice": [
            {"kind": advice.kind, "message": advice.message, "rows": list(advice.rows)}
            for advice in facts.advice
        ],
        "cut_short": facts.outcome.cut_short,
        "data_hash": facts.data_hash,
        "options": dict(facts.options),
        "versions": dict(facts.versions),
    }


def evaluation(facts: Evaluation) -> dict[str, Any]:
    return {
        "rows": facts.rows,
        "classes": list(facts.schema.target.classes),
        "positive": _positive(facts.schema),
        **_tested(facts),
        "drift": dict(facts.drift.columns),
        "score_drift": facts.drift.score,
        **(
            {"by": {key: _scores(facts, scores) for key, scores in facts.subgroups.items()}}
            if facts.by
            else {}
        ),
        "notes": list(facts.notes),
    }


def stored(summary: dict[str, Any]) -> dict[str, Any]:
    """What a model file keeps of a training's summary: nothing that names a row or grows with the classes."""
    kept = {name: summary[name] for name in KEPT}
    for name in filter(kept.get, SCORED):
        kept[name] = {
            key: value for key, value in kept[name].items() if key not in ("per_class", "confusion")
        }
    return kept


def contents(model: Model) -> dict[str, Any]:
    schema = model.schema
    return model.summary | {
        "target": schema.target.name,
        "classes": list(schema.target.classes),
        "positive": _positive(schema),
        "columns": schema.roles,
        "rule": model.rule.summary(schema.target.names),
        "held_back_rows": len(model.held_back),
        "reference": _reference(model),
    }


def _reference(model: Model) -> dict[str, Any]:
    """The made-up row that the effects of reasons are measured against."""

    def cell(column: Column, value: float) -> float | str | None:
        if math.isnan(value):
            return None
        if column.kind == "category":
            return column.levels[int(value)] if value >= 0 else "(a rare level)"
        return day_text(value) if column.kind == "date" else value

    values = model.reference[list(model.ensemble.used)].tolist()
    probabilities = model.ensemble.probabilities(model.reference[None])[0].tolist()
    return {
        "row": {c.name: cell(c, value) for c, value in zip(model.used_columns, values, strict=True)},
        "probabilities": dict(zip(model.schema.target.names, probabilities, strict=True)),
    }


def requirements_met(results: Results | None, requirements: Sequence[Requirement]) -> bool:
    return all(results is not None and wanted.met(results.scores) for wanted in requirements)


def _tested(facts: Facts) -> dict[str, Any]:
    results = facts.results
    untested = isinstance(facts, Training) and results and results.basis in ("validation", "training")
    return {
        "scored_by": results and results.basis,
        "test": None if results is None or untested else _scores(facts, results.scores),
        "verdict": verdict(facts),
        "rule": facts.rule.summary(facts.schema.target.names),
        "decisions": results.consequences.summary() if results and results.consequences else None,
    }


def _scores(facts: Facts, scores: Scores | None) -> dict[str, Any] | None:
    return None if scores is None else scores.summary(facts.schema.target.names)


def _positive(schema: Schema) -> Any:
    return None if schema.target.positive is None else schema.target.classes[schema.target.positive]

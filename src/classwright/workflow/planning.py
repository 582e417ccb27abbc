"""The first step of `train`: read the table, audit it, and decide which rows do what."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from classwright.design.options import DesignOptions
from classwright.diagnosis.audit.audit import audit
from classwright.diagnosis.audit.findings import Audit, Finding
from classwright.errors import InputError
from classwright.model.fingerprint import fingerprint
from classwright.model.promises import RuleRequest
from classwright.model.requirements import parse_requirements
from classwright.table.cells import level_codes
from classwright.table.copies import tie_copies
from classwright.table.examples import Examples
from classwright.table.learning import Learned
from classwright.table.table import Table
from classwright.training.budget import Budget
from classwright.wording import counted, quoted
from classwright.workflow.checking import read_for_training
from classwright.workflow.fitting import CONSTRUCTED, Brief
from classwright.workflow.labelled import read_labelled, training_warning
from classwright.workflow.options import build
from classwright.workflow.parts import TEST_SHARE, Parts, Split, arrange, joined, split_for_test, with_reserve
from classwright.workflow.provenance import data_hash
from classwright.workflow.ruling import positive_class, rule_request

AUDIT_SHARE = 0.1  # of a time limit


@dataclass(frozen=True)
class Plan:
    table: Learned  # its examples are `parts.everything`; its row numbers keep the table's order
    brief: Brief
    parts: Parts
    cross_validate: bool
    audit: Audit
    notes: tuple[str, ...]
    data_hash: str
    test_ids: pl.DataFrame | None = None  # of a test table's scored rows


def plan(source: Any, options: Mapping[str, Any], budget: Budget) -> Plan:
    design = build(DesignOptions, options)
    if "test_table" in options and "test" in options:
        raise InputError(
            "--test-table is the test part, so --test has nothing to hold back. Give one of them."
        )
    budget.report("Reading", 0)
    table = read_for_training(source, options)
    target, digest = table.schema.target, data_hash(source, table.examples.values)
    requirements = parse_requirements(options.get("require", ()), target.names, positive_class(target))
    flawless = any(wanted.score == "accuracy" and wanted.bound == 1 for wanted in requirements)
    memorise = flawless and options.get("test") == 0 and design.method in CONSTRUCTED
    brief = Brief(target, design, rule_request(options, target), requirements, memorise)

    examples, notes, test_ids = tie_copies(table.examples), list(table.notes), None
    findings: list[Finding] = []
    if "test_table" in options:
        test, test_ids, findings = _read_test_table(table, options, notes)
        examples, split = joined(examples, test, same_clock="time" in table.schema.roles.values())
    else:
        split = split_for_test(examples, options.get("test", TEST_SHARE), design.seed)
    if brief.request.promises and examples.times is None and not options.get("refit"):
        split = with_reserve(examples, split, brief.request, positive_class(target), design.seed)
    notes += _notes_on_reserve(brief.request, split, examples, options)

    budget.report("Auditing", 0)
    seconds = AUDIT_SHARE * options["time_limit"] if "time_limit" in options else None
    found = audit(table, split.training, design.seed, seconds)
    found = replace(found, findings=(*findings, *found.findings))
    parts = arrange(examples, split)
    table = replace(table, examples=parts.everything)
    return Plan(table, brief, parts, split.cross_validate, found, tuple(notes), digest, test_ids)


def _notes_on_reserve(
    request: RuleRequest, split: Split, examples: Examples, options: Mapping[str, Any]
) -> list[str]:
    if len(split.reserved):
        return [f"Reserved to back the promise, and not trained on: {counted(len(split.reserved), 'row')}."]
    if not request.promises or examples.times is not None:
        return []
    if options.get("refit"):
        return [
            "--refit trains on every row, which leaves none to back a guarantee. Leave it out to get one."
        ]
    return ["The table has too few rows to reserve enough of them for a guarantee."]


def _read_test_table(
    table: Learned, options: Mapping[str, Any], notes: list[str]
) -> tuple[Examples, pl.DataFrame, list[Finding]]:
    """Its examples, their ids, and findings on what it shares with the training table."""
    other, labelled = read_labelled(table.schema, options["test_table"], options)
    if labelled.examples is None:
        raise InputError(
            f"--test-table {other.name} has no row with a class in {quoted(table.schema.target.name)}. "
            "Give a table that has the classes filled in."
        )
    notes += [f"Test table: {note}" for note in labelled.notes]
    values, findings = table.examples.values, list(_shared_groups(table, other))
    trained = fingerprint(values, range(values.shape[1]), np.arange(len(values)))
    if warning := training_warning(trained, labelled.examples.values, "the test table"):
        findings.append(Finding("duplicate", (), f"{warning} Remove them from one of the two tables."))
    return labelled.examples, pl.DataFrame([cells.gather(labelled.rows) for cells in labelled.kept]), findings


def _shared_groups(table: Learned, other: Table) -> list[Finding]:
    for name in (name for name, role in table.schema.roles.items() if role == "group" and other.find(name)):
        shared = set(level_codes(table.ids[name])[1]) & set(level_codes(other.column(name))[1])
        if shared:
            message = (
                f"The training and the test table share {counted(len(shared), 'value')} of {quoted(name)}, "
                "so the test does not show how the model does on new ones. Keep each in one table only."
            )
            return [Finding("repeated_entity", (name,), message)]
    return []

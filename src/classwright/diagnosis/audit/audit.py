"""The whole audit."""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from classwright.arrays import Integers
from classwright.diagnosis.audit.columns import near_copies, reading
from classwright.diagnosis.audit.dependence import ordered, repeated_entity
from classwright.diagnosis.audit.findings import Audit, worst_first
from classwright.diagnosis.audit.leaks import leaks
from classwright.diagnosis.audit.probes import MAX_CLASSES, SAMPLE_ROWS, separability
from classwright.diagnosis.audit.rows import class_sizes, contradictions, duplicates, few_rows
from classwright.diagnosis.audit.scope import Scope
from classwright.table.learning import Learned

_USUAL_SECONDS = 2.0


def audit(table: Learned, rows: Integers | None = None, seed: int = 0, seconds: float | None = None) -> Audit:
    """Audit the table's examples, or only `rows` of them: the classes of the others are never read.

    Give the table as it was read. The groups that `tie_copies` adds would pass for the user's own.
    Few `seconds` make the probes read smaller samples.
    """
    scope = Scope.of(table, rows, seed)
    if seconds is not None and seconds < _USUAL_SECONDS:
        scope = replace(scope, haste=_USUAL_SECONDS / max(seconds, 0.01))
    with threadpool_limits(1):  # on products as small as the probes', threads only wait for each other
        return _audit(scope)


def _audit(scope: Scope) -> Audit:
    findings = list(reading(scope.table))
    if len(scope.rows) == 0 or not scope.table.examples.inputs:
        return Audit(worst_first(findings))
    findings += [*duplicates(scope), *few_rows(scope), *near_copies(scope.sample(SAMPLE_ROWS))]
    if not scope.classes:
        return Audit(worst_first(findings))

    ceiling, contradicted = contradictions(scope)
    probed = np.isin(scope.labels, np.argsort(-np.bincount(scope.labels), kind="stable")[:MAX_CLASSES])
    common = replace(scope, rows=scope.rows[probed], labels=scope.labels[probed])
    findings += [*contradicted, *class_sizes(scope), *ordered(common)]
    if found := repeated_entity(common):
        entity, finding = found
        findings.append(finding)
        # An entity's rows agree with no leak or boundary. But a column of few values may restate the class.
        if len(np.unique(common.sample(SAMPLE_ROWS).values[:, entity])) > 5 * len(scope.classes):
            scope, common = replace(scope, entity=entity), replace(common, entity=entity)
    findings += leaks(scope)
    result = separability(common.sample(SAMPLE_ROWS), scope.seed)
    only = "" if probed.all() else f" Only the {MAX_CLASSES} commonest classes were probed."
    return replace(result, findings=worst_first(findings), ceiling=ceiling, evidence=result.evidence + only)

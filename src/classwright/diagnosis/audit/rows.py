"""Findings on rows: contradictions, copies, and too few rows for a class or for the columns."""

from collections.abc import Iterator

import numpy as np

from classwright.arrays import Integers
from classwright.diagnosis.audit.findings import Finding
from classwright.diagnosis.audit.scope import Scope
from classwright.wording import counted, listed, listing, percent, quoted

_RARE_ROWS = 20
_IMBALANCE = 10
_ROWS_PER_COLUMN = 10
_FEW_ROWS = 100


def contradictions(scope: Scope) -> tuple[float, list[Finding]]:
    """The best accuracy that any model can reach on these rows, and the finding if that is below 100%."""
    first, classes = scope.first[scope.rows], len(scope.classes)
    some_label = np.zeros(len(scope.first), scope.labels.dtype)
    some_label[first] = scope.labels
    mixed = np.zeros(len(scope.first), bool)
    mixed[first[scope.labels != some_label[first]]] = True
    involved = mixed[first]
    if not involved.any():
        return 1.0, []
    rows, first, labels = scope.rows[involved], first[involved], scope.labels[involved]
    pairs, counts = np.unique(first * classes + labels, return_counts=True)
    starts = np.flatnonzero(np.diff(pairs // classes, prepend=-1))
    lost = len(rows) - int(np.maximum.reduceat(counts, starts).sum())
    ceiling = 1 - lost / len(scope.rows)
    cases = []
    for copy in pairs[starts[:3]] // classes:
        seen, at = np.unique(labels[first == copy], return_index=True)
        names = [scope.classes[label] for label in seen[np.argsort(at)]]
        cases.append(f"{_places(scope, rows[first == copy][np.sort(at)])} ({listed(names)})")
    message = (
        f"{len(rows):,} rows have the same inputs as a row of another class, such as {'; '.join(cases)}. "
        f"Any model gets at least {lost:,} of them wrong, so accuracy on these {len(scope.rows):,} rows "
        f"cannot pass {np.floor(ceiling * 10_000 + 1e-6) / 10_000:.2%}. "
        "Correct the classes that are mistakes, or add a column that tells such rows apart."
    )
    return ceiling, [Finding("contradiction", (), message)]


def duplicates(scope: Scope) -> Iterator[Finding]:
    first = scope.first[scope.rows]
    repeated = np.bincount(first)[first] > 1
    rows, keys = scope.rows[repeated], first[repeated] * max(1, len(scope.classes)) + scope.labels[repeated]
    _, at, counts = np.unique(keys, return_index=True, return_counts=True)
    if not scope.copied[rows[at[counts > 1]]].any():
        return
    cases = [_places(scope, rows[keys == key]) for key in keys[at[(counts > 1) & scope.copied[rows[at]]][:3]]]
    message = (
        f"Exact copies of an earlier row: {counted(len(rows) - len(at), 'row')} of {len(scope.rows):,}, "
        f"as in {'; '.join(cases)}. Copies stay on one side of every split unless chance explains them, "
        "but each one counts in training. Remove them if they were entered twice."
    )
    yield Finding("duplicate", (), message)


def class_sizes(scope: Scope) -> Iterator[Finding]:
    target = (scope.table.schema.target.name,)
    counts = np.bincount(scope.labels, minlength=len(scope.classes))
    order = np.argsort(counts, kind="stable")
    if rare := [label for label in order if counts[label] < _RARE_ROWS]:
        sizes = [f"{quoted(scope.classes[label])} ({counted(int(counts[label]), 'row')})" for label in rare]
        unvalidated = [scope.classes[label] for label in rare if counts[label] <= 2]
        message = (
            f"Too few rows to learn or to score reliably: {listing(sizes, 10)}. "
            + (f"Not validated, with two rows or fewer: {listed(unvalidated)}. " if unvalidated else "")
            + "Collect more rows of a rare class, or merge it with a similar one."
        )
        yield Finding("rare_class", target, message)
    shares = counts / counts.sum()
    if counts[order[-1]] >= _IMBALANCE * counts[order[0]] and shares[order[-1]] >= 0.5:
        message = (
            f"{quoted(scope.classes[order[-1]])} holds {percent(shares[order[-1]])} of the rows and "
            f"{quoted(scope.classes[order[0]])} only {percent(shares[order[0]])}, so accuracy says "
            "little about it. Judge by recall and average precision. If missing a rare case is what hurts, "
            "use --costs or --min-recall."
        )
        yield Finding("imbalance", target, message)


def few_rows(scope: Scope) -> Iterator[Finding]:
    rows, columns = len(scope.rows), len(scope.table.examples.inputs)
    wanted = max(_FEW_ROWS, _ROWS_PER_COLUMN * columns)
    if rows < wanted:
        message = (
            f"Only {counted(rows, 'row')} for {counted(columns, 'input column')}: a model can memorise "
            f"them, and its scores are uncertain. Collect more rows ({wanted:,} would be a start), or leave "
            "out the columns that cannot matter with --ignore."
        )
        yield Finding("few_rows", (), message)


def _places(scope: Scope, rows: Integers) -> str:
    return f"{scope.table.unit}s {listing(scope.table.row_numbers[rows].tolist())}"

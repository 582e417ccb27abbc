"""Findings on columns and cells: what reading left out or could not read, and columns that repeat others."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.stats import rankdata

from classwright.diagnosis.audit.findings import Finding
from classwright.table.examples import Examples
from classwright.table.learning import Learned
from classwright.table.spelling import MISSING, name_key
from classwright.wording import counted, listed, listing, quoted, shell_word

_LEFT_OUT = {
    "id": "Ids are no inputs: {}. If one is a quantity or a category, use --number or --category.",
    "text": "Free text is no input: {}. If such a column holds categories, name it with --category.",
    "constant": "A column with one value is no input: {}. Check that the export is complete.",
}
_NEAR_COPY = 0.999  # rank correlation
_BLOCK = 1000


def reading(table: Learned) -> Iterator[Finding]:
    for role, message in _LEFT_OUT.items():
        if names := tuple(column.name for column in table.schema.columns if column.role == role):
            yield Finding(role, names, message.format(listed(names)))
    if table.unreadable:
        message = (
            f"Cells that are no number or date count as missing: {_counts(table.unreadable, table.n_rows)}. "
            "Correct them, declare a code with --missing, or read the column as text with --category."
        )
        yield Finding("unreadable", tuple(table.unreadable), message)
    if table.missing:
        message = (
            f"Cells are missing in {_counts(table.missing, table.n_rows)}. They are filled in and flagged, "
            "and their rows are kept. Check that they will be missing for the same reasons in new rows."
        )
        yield Finding("missing", tuple(table.missing), message)
    target = (table.schema.target.name,)
    if table.unlabelled:
        message = (
            f"Left out for having no class: {counted(table.unlabelled, 'row')}. Fill it in where it is known."
        )
        yield Finding("unlabelled", target, message)
    if blanks := [name for name in table.schema.target.names if name_key(name) in MISSING]:
        message = (
            f"The class {quoted(blanks[0])} counts as a real one. If it means that the class is not known, "
            f"leave those rows out with --missing {shell_word(f'{target[0]}={blanks[0]}')}."
        )
        yield Finding("class_spelling", target, message)
    if table.lookalikes:
        message = (
            f"Classes that count as different, but look like one typed two ways: {_sets(table.lookalikes)}. "
            "If they are one, spell them alike in the table."
        )
        yield Finding("class_spelling", target, message)


def _sets(sets: Sequence[Sequence[str]]) -> str:
    return "; ".join(map(listed, sets[:5])) + f"; {counted(len(sets) - 5, 'more set')}" * (len(sets) > 5)


def _counts(counts: dict[str, int], rows: int) -> str:
    worst = sorted(counts, key=lambda name: -counts[name])
    return listing([f"{quoted(name)} ({counts[name]:,} of {rows:,})" for name in worst])


def near_copies(sample: Examples) -> Iterator[Finding]:
    """Numbers that rank the rows alike, and columns that sort the rows into the same few sets."""
    if len(sample) < 30:
        return
    original = np.arange(len(sample.inputs))  # the earliest column that each one repeats
    partitions: dict[bytes, int] = {}
    numbers = []
    for index, (column, cells) in enumerate(zip(sample.inputs, sample.values.T, strict=True)):
        _, first, inverse, counts = np.unique(
            cells, return_index=True, return_inverse=True, return_counts=True
        )
        if len(sample) - counts.max() < 10:  # nearly constant columns agree by chance
            continue
        if column.kind != "category":
            numbers.append(index)
        if len(counts) <= len(sample) / 2:
            original[index] = partitions.setdefault(first[inverse].tobytes(), index)

    values = sample.values[:, numbers]
    ranks = rankdata(values, axis=0, nan_policy="omit").astype(np.float32) if numbers else values
    ranks = np.nan_to_num(ranks - np.nanmean(ranks, axis=0))
    ranks /= np.linalg.norm(ranks, axis=0).clip(1e-9)
    for start in range(0, len(numbers), _BLOCK):
        alike = np.abs(ranks[:, start : start + _BLOCK].T @ ranks[:, : start + _BLOCK]) >= _NEAR_COPY
        for offset in np.flatnonzero(alike.any(axis=1)):
            index = numbers[start + offset]
            original[index] = min(original[index], original[numbers[alike[offset].argmax()]])

    sets = defaultdict(list)
    for column, earliest in zip(sample.inputs, original, strict=True):
        sets[earliest].append(column.name)
    if repeated := [names for names in sets.values() if len(names) > 1]:
        message = (
            f"Some columns say nearly the same: {_sets(repeated)}. They share their influence, so each "
            "looks less important than it is. Keep one of each set, and --ignore the others."
        )
        yield Finding("near_copy", tuple(name for names in repeated for name in names), message)

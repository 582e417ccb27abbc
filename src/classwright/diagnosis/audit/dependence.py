"""Rows that are not independent, which a random split would flatter: an order, or repeated entities."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from classwright.arrays import Flags, Floats, Integers
from classwright.diagnosis.audit.findings import Finding
from classwright.diagnosis.audit.probes import SAMPLE_ROWS, curved_score, nearest, scaled
from classwright.diagnosis.audit.scope import Scope
from classwright.table.copies import fingerprints
from classwright.wording import quoted, shell_word

_STRETCHES = 10
_STRONG_AGREEMENT = 0.3  # on the scale of `_excess`
_MIN_ENTITIES = 10
_MAX_PROBED = 2  # columns


def ordered(scope: Scope) -> Iterator[Finding]:
    examples, before, after = scope.table.examples, scope.rows[:-1], scope.rows[1:]
    if examples.times is not None:
        return
    unrelated = ~scope.copied[before] | (scope.first[before] != scope.first[after])
    if examples.groups is not None:
        unrelated &= examples.groups[before] != examples.groups[after]
    agree = (scope.labels[:-1] == scope.labels[1:])[unrelated]
    chance = _chance(scope.labels)
    stretches_per_class = (1 + np.count_nonzero(np.diff(scope.labels))) / np.count_nonzero(
        np.bincount(scope.labels)
    )
    excess = _excess(agree, chance)
    if (
        excess < 0.05 or stretches_per_class == 1
    ):  # sorting by class makes neighbours agree, and harms nothing
        return

    # Unbroken stretches, because a random sample of a long table would hold no neighbours.
    length = scope.affordable(SAMPLE_ROWS) // _STRETCHES
    sample = scope.take(np.concatenate([part[:length] for part in np.array_split(scope.rows, _STRETCHES)]))
    plain = curved_score(sample, scope.seed)
    forward = curved_score(replace(sample, times=np.arange(len(sample), dtype=float)), scope.seed)
    # Mild agreement, blocks of one class and sorting by an input are harmless unless the score drops too.
    steps = np.diff(sample.values.clip(-1e300, 1e300), axis=0)
    sorted_by_input = ((steps < 0).any(axis=0) != (steps > 0).any(axis=0)).any()
    evident = excess >= _STRONG_AGREEMENT and stretches_per_class > 3 and not sorted_by_input
    if plain and forward and (evident or plain.clearly_above(forward)):
        message = (
            f"Neighbouring rows have the same class {agree.mean():.0%} of the time, against {chance:.0%} by "
            f"chance. A quick model has a balanced accuracy of {plain.accuracy:.0%} on a random split and "
            f"{forward.accuracy:.0%} forward, on later rows than it learnt from. If the rows are in order "
            "of time, use --time @row or --time COL; if neighbours belong to one entity, use --group COL."
        )
        yield Finding("ordered", (), message)


def repeated_entity(scope: Scope) -> tuple[int, Finding] | None:
    """A column whose values mark sets of alike rows, where the score drops once those sets stay together."""
    sample = scope.sample(SAMPLE_ROWS)
    if sample.groups is not None or len(sample) < 4 * _MIN_ENTITIES:
        return None
    suspects = []
    x = scaled(sample)
    twins = nearest(x, x, apart_from_itself=True)
    for index, cells in enumerate(sample.values.T):
        seen = np.unique(cells[np.isfinite(cells)])
        if len(seen) < _MIN_ENTITIES or (seen % 1).any():
            continue
        rows = _whole_entities(scope, index)
        suspicion = _class_bond(scope, rows, index)
        if suspicion < 0.25 and _twin_bond(cells, twins) >= 0.7:
            others = np.delete(x, index, axis=1)
            suspicion = _twin_bond(cells, nearest(others, others, apart_from_itself=True)) - 0.45
        if suspicion >= 0.25:
            suspects.append((suspicion + (sample.inputs[index].kind == "category"), index, rows))

    for _, index, rows in sorted(suspects, key=lambda suspect: -suspect[0])[:_MAX_PROBED]:
        name = sample.inputs[index].name
        plain = curved_score(scope.take(rows), scope.seed)
        grouped = curved_score(replace(scope, entity=index).take(rows), scope.seed)
        if plain and grouped and plain.clearly_above(grouped):
            message = (
                f"Rows with the same {quoted(name)} are alike, as if each value were one person, firm or "
                f"device. A quick model has a balanced accuracy of {plain.accuracy:.0%} on a plain split "
                f"and {grouped.accuracy:.0%} grouped, on values that it has not seen. If the model is meant "
                f"for new ones, use --group {shell_word(name)}."
            )
            return index, Finding("repeated_entity", (name,), message)
    return None


def _whole_entities(scope: Scope, index: int) -> Integers:
    """A sample that holds all rows of some of this column's values, or if those are few, some rows of all."""
    size, rows = scope.affordable(SAMPLE_ROWS), scope.rows
    if len(rows) <= size:
        return rows
    draws = fingerprints(scope.table.examples.values[rows, index, None])
    chosen = draws < np.uint64(2**64 * size // len(rows))
    if len(np.unique(draws[chosen])) >= 5 * _MIN_ENTITIES:
        rows = rows[chosen]
    return np.sort(np.random.default_rng(scope.seed).choice(rows, min(size, len(rows)), replace=False))


def _class_bond(scope: Scope, rows: Integers, index: int) -> float:
    """How much more often rows of one value share a class than rows of neighbouring values do.

    Neighbouring values of a quantity, such as an age, agree nearly as often; those of an id do not.
    """
    examples = scope.table.examples
    rows = np.random.default_rng(scope.seed).permutation(rows)
    rows = rows[~scope.copied[rows] | (scope.first[rows] == rows)]
    rows = rows[np.argsort(examples.values[rows, index], kind="stable")]
    cells, labels = examples.values[rows, index], examples.labels[rows]
    same, changes = cells[:-1] == cells[1:], cells[:-1] < cells[1:]
    agree = labels[:-1] == labels[1:]
    if changes.sum() < max(2 * _MIN_ENTITIES, len(rows) / 100) or same.mean() < 0.25:
        return 0.0
    is_category = examples.inputs[index].kind == "category"
    return _excess(agree[same], max(_chance(labels), 0 if is_category else float(agree[changes].mean())))


def _twin_bond(cells: Floats, twins: Integers) -> float:
    """How much more often than by chance a row has the value of the row that is most like it."""
    return _excess(cells == cells[twins], _chance(np.unique(cells, return_inverse=True)[1]))


def _chance(codes: Integers) -> float:
    return float(np.sum((np.bincount(codes) / len(codes)) ** 2))


def _excess(agree: Flags, chance: float) -> float:
    """Agreement on a scale from chance, 0, to always, 1; and 0 where luck could explain it."""
    if len(agree) == 0 or chance >= 1:
        return 0.0
    excess = float((agree.mean() - chance) / (1 - chance))
    luck = 4 * np.sqrt(min(1, chance / (1 - chance)) / len(agree))
    return excess if excess > luck else 0.0

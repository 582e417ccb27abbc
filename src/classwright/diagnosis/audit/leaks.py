"""Columns that give the class away: wholly, in one level, by being blank, or by dwarfing the rest."""

from collections.abc import Iterator

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.diagnosis.audit.findings import Finding
from classwright.diagnosis.audit.scope import Scope
from classwright.table.examples import Examples
from classwright.table.schema import Column
from classwright.wording import listed, quoted, shell_word

_SAMPLE_ROWS = 20_000
_RESTATES = 0.95  # skill: 0 is chance, 1 is always right
_DWARFS = 0.6
_MIN_CLASS_ROWS = 5
_MAX_FINDINGS = 3


def leaks(scope: Scope) -> Iterator[Finding]:
    sample = scope.sample(_SAMPLE_ROWS)
    sample = sample.take(np.random.default_rng(scope.seed).permutation(len(sample)))
    reasons = _whole_columns(sample)
    for index, column in enumerate(scope.table.schema.input_columns):
        for sets, words, tolerance in _ways_to_divide(sample.values[:, index], column):
            if found := _pure_set(sets, sample, tolerance):
                which, label, hits, size = found
                reasons[index] = (
                    f"{reasons.get(index, 'gives a class away')}: where it is {words[which]}, the class is "
                    f"{quoted(scope.classes[label])} in {hits:,} of {size:,} rows examined"
                )
                break

    # A long list is more likely the nature of the task than so many leaks, and is told as one finding.
    for indices in [[index] for index in reasons] if len(reasons) <= _MAX_FINDINGS else [list(reasons)]:
        names = [sample.inputs[index].name for index in indices]
        others = f"The like holds for {listed(names[1:])}. Is each" if names[1:] else "Is it"
        message = (
            f"{quoted(names[0])} {reasons[indices[0]]}. {others} known at the time of the decision? If it "
            "is recorded afterwards, the scores are too good to be true: leave it out with --ignore."
        )
        if sample.times is None and sample.inputs[indices[0]].kind == "date":
            message += f" If it says when the row arose, split by it with --time {shell_word(names[0])}."
        yield Finding("leak", tuple(names), message)


def _whole_columns(sample: Examples) -> dict[int, str]:
    skills = {
        index: _skill(sample.values[:, index], sample)
        for index, column in enumerate(sample.inputs)
        if column.kind != "date" or sample.times is None  # under a time order, no model sees a date itself
    }
    ranked = sorted(skills, key=lambda index: -skills[index])
    reasons = {i: "alone gives the class of nearly every row" for i in ranked if skills[i] >= _RESTATES}
    rest = ranked[len(reasons) :]
    for count in range(1, min(_MAX_FINDINGS, len(rest) // 3) + 1):
        if skills[rest[count - 1]] >= max(_DWARFS, 2 * skills[rest[count]]):
            dwarfs = "alone tells the classes apart far better than the other columns"
            return reasons | dict.fromkeys(rest[:count], dwarfs)
    return reasons


def _skill(cells: Floats, sample: Examples) -> float:
    """How well a row's class is told by the row next to it when sorted by this column, over chance.

    That is a nearest-neighbour rule on held-back rows, for numbers, categories and blanks alike.
    """
    order = np.argsort(cells, kind="stable")  # the sample is shuffled, so ties fall at random
    own, other = order[:-1], order[1:]
    if sample.groups is not None:
        apart = sample.groups[own] != sample.groups[other]
        own, other = own[apart], other[apart]
    labels = sample.labels[own]
    counts = np.bincount(labels, minlength=sample.n_classes)
    judged = (counts >= _MIN_CLASS_ROWS) & (counts < len(own))
    if judged.sum() < 2:
        return 0.0
    # Even a perfect column is wrong once for each class, where the next class begins.
    hits = np.bincount(labels[labels == sample.labels[other]], minlength=sample.n_classes)[judged]
    chance = counts[judged] / len(own)
    recall = np.minimum(hits / (counts[judged] - 1), 1)
    skill = float(np.mean((recall - chance) / (1 - chance)))
    luck = (2 + np.sqrt(2 * np.log(len(sample.inputs)))) / np.sqrt(len(own))
    return skill if skill > luck else 0.0


def _ways_to_divide(cells: Floats, column: Column) -> Iterator[tuple[Integers, list[str], float]]:
    """Each row's set, words for the sets, and the share of exceptions that still leaves a set suspect."""
    blank = np.isnan(cells)
    if blank.any():
        yield blank.astype(int), ["filled in", "blank"], 0.05
    if column.kind == "category":
        words = ["a rare level", *map(quoted, column.levels)]
        yield np.where(cells >= 0, cells + 1, 0).astype(int), words, 0.01
        return
    seen, counts = np.unique(cells, return_counts=True)
    if len(seen) <= 10:
        yield np.searchsorted(seen, cells), [f"{value:.12g}" for value in seen], 0.01
    elif counts.max() > len(cells) / 4:  # such as an amount recovered, which is zero unless a loan failed
        usual = seen[counts.argmax()]
        yield (cells == usual).astype(int), [f"not {usual:.12g}", f"{usual:.12g}"], 0.01


def _pure_set(sets: Integers, sample: Examples, tolerance: float) -> tuple[int, int, int, int] | None:
    """The set that most surely stands for one class: the set, the class, its rows of that class, and all."""
    totals, sizes = np.bincount(sample.labels), np.bincount(sets)
    pairs, hits = np.unique(sets * len(totals) + sample.labels, return_counts=True)
    which, label = np.divmod(pairs, len(totals))
    misses, cover = sizes[which] - hits, hits / totals[label]
    # The second test keeps out a set that is pure only because its class is so common.
    pure = (misses <= tolerance * hits) & (misses <= tolerance * cover * (len(sets) - totals[label]))
    surprise = hits * np.log(len(sets) / totals[label])  # minus the log of its probability by chance
    suspects = np.flatnonzero(pure & (surprise >= np.where(cover >= 0.2, 15, 35)))
    for at in suspects[np.argsort(-surprise[suspects])]:
        if sample.groups is None or len(np.unique(sample.groups[sets == which[at]])) >= 5:
            return int(which[at]), int(label[at]), int(hits[at]), int(sizes[which[at]])
    return None

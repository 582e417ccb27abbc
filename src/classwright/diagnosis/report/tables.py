"""The report's tables, where their cells take more than a template should do."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from classwright.arrays import Floats
from classwright.diagnosis.audit.findings import SERIOUS, WARNINGS, Finding
from classwright.diagnosis.effects import EffectCurve
from classwright.diagnosis.facts import Training
from classwright.table.schema import Column


@dataclass(frozen=True)
class InputRow:
    column: Column
    missing: float  # share of cells
    features: int  # that the first network makes of it
    used: bool


def input_rows(facts: Training) -> list[InputRow]:
    """The input columns, the most influential first."""
    columns, used = facts.schema.input_columns, set(facts.ensemble.used)
    features = np.bincount(facts.ensemble.networks[0].features.columns, minlength=len(columns))
    order = dict.fromkeys([*(found.column for found in facts.influence), *range(len(columns))])
    rows = sum(facts.class_rows)
    return [
        InputRow(columns[i], facts.missing.get(columns[i].name, 0) / rows, int(features[i]), i in used)
        for i in order
    ]


def severity(finding: Finding) -> str:
    return "bad" if finding.kind in SERIOUS else "warn" if finding.kind in WARNINGS else ""


def commonest_mistakes(confusion: Floats, most: int = 10) -> list[tuple[int, int, float]]:
    """The true class, the decided class and the rows, for the fullest cells off the diagonal."""
    wrong = confusion - np.diag(confusion.diagonal())
    cells = [divmod(int(cell), len(wrong)) for cell in np.argsort(-wrong, axis=None, kind="stable")[:most]]
    return [(true, decided, float(wrong[true, decided])) for true, decided in cells if wrong[true, decided]]


def level_effects(effect: EffectCurve, levels: Sequence[str]) -> tuple[int, list[tuple[str, float]]]:
    """The class that a category moves most, and its probability at each level, the highest first."""
    place = int(np.ptp(effect.probabilities, axis=0).argmax())
    pairs = zip(effect.points, effect.probabilities[:, place].tolist(), strict=True)
    return int(effect.classes[place]), sorted(
        ((levels[int(at)], p) for at, p in pairs), key=lambda pair: -pair[1]
    )


def flags(options: Mapping[str, object]) -> str:
    """The options as they are typed on the command line."""
    words = []
    for name, value in options.items():
        for one in value if isinstance(value, list) else [value]:
            if one is not False:
                words += ["--" + name.replace("_", "-"), *([] if one is True else [str(one)])]
    return shlex.join(words)

"""Why a row got its class: each column's effect on that class's probability, against a typical row."""

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.diagnosis.attribution import attribute
from classwright.model.ensemble import Ensemble
from classwright.table.examples import UNKNOWN_LEVEL, Examples

_TYPICAL_OF = 20_000  # rows
_CELLS = 2**21


def reference_row(examples: Examples) -> Floats:
    """Each column's median or commonest level, found apart from the others: a made-up row, nobody's own."""
    values = examples.values[:: len(examples) // _TYPICAL_OF + 1]
    reference = np.full(len(examples.inputs), np.nan)
    for index, column in enumerate(examples.inputs):
        cells = values[:, index]
        known = cells[np.isfinite(cells)]
        if len(known) and column.kind == "category":
            levels, counts = np.unique(known, return_counts=True)
            # Among many rare levels the commonest is not typical: its own effect would be in every reason.
            scattered = len(levels) > 20 and counts.max() < 0.1 * len(cells)
            reference[index] = UNKNOWN_LEVEL if scattered else levels[counts.argmax()]
        elif len(known):
            reference[index] = np.sort(known)[len(known) // 2]
    return reference


def effects(ensemble: Ensemble, reference: Floats, values: Floats, decided: Integers) -> Floats:
    """(rows, inputs). A row's effects add up to its probability of the decided class less the reference's."""
    # In float64, so that a row gets the same reasons in any batch.
    found = attribute(ensemble, values, reference[None], decided, np.float64)
    now = ensemble.probabilities(values)[np.arange(len(values)), decided]
    gap = now - ensemble.probabilities(reference[None])[0, decided]
    # Calibration, and rivals that change between the two rows, leave a rest. It goes by the effects' sizes.
    sizes = np.abs(found)
    rest = (gap - found.sum(axis=1)) / np.maximum(sizes.sum(axis=1), 1e-300)
    return np.asarray(found + sizes * rest[:, None])


def reasons(
    ensemble: Ensemble, reference: Floats, values: Floats, decided: Integers, count: int
) -> tuple[Integers, Floats]:
    """For each row, the `count` used inputs that pushed it most toward its class, and their effects."""
    used = np.array(ensemble.used, dtype=int)
    shape = len(values), min(count, len(used))
    columns, pushes = np.empty(shape, int), np.empty(shape)
    step = _CELLS // max(1, values.shape[1])
    for first in range(0, len(values), step):
        rows = slice(first, first + step)
        found = effects(ensemble, reference, values[rows], decided[rows])[:, used]
        order = np.argsort(-found, axis=1, kind="stable")[:, :count]
        columns[rows], pushes[rows] = used[order], np.take_along_axis(found, order, axis=1)
    return columns, pushes

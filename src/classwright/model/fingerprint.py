"""Tells whether a table holds rows that were trained on, without keeping any row.

Each row sets one bit of a short bit string, so one unrelated row in eight also finds its bit set. That
proves nothing about a single row, while the share among many rows is easy to estimate.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from classwright.arrays import Flags, Floats, Integers
from classwright.table.copies import fingerprints

MAX_ROWS = 32_768
STANDARD_ERRORS = 4


@dataclass(frozen=True)
class Fingerprint:
    columns: tuple[int, ...]
    bits: Integers  # packed, eight to a row
    one_in: int  # of a larger table, only rows whose hash this divides take part
    repeats: float  # the chance that a new row equals a training row, as in a table of few levels
    table: str  # digest of the whole table, in any row order
    table_share: float

    def share_trained(self, values: Floats) -> float:
        """The estimated share of these rows that were trained on; 0 where chance explains the matches."""
        hashes = _hashes(values, self.columns)
        if _digest(hashes) == self.table:
            return self.table_share
        bits = np.unpackbits(self.bits)
        hits = bits[_places(np.unique(hashes), self.one_in, len(bits))]
        chance = 1 - (1 - float(bits.mean())) * (1 - self.repeats)
        if not len(hits) or chance == 1:
            return 0.0
        excess = float(hits.mean()) - chance
        return excess / (1 - chance) if excess > _noise(chance, len(hits)) else 0.0


def fingerprint(values: Floats, columns: Sequence[int], trained: Integers | Flags) -> Fingerprint:
    """`values` is the whole table, `columns` the inputs in use and `trained` the rows that were fitted."""
    table = _hashes(values, columns)
    hashes, counts = np.unique(table[trained], return_counts=True)
    one_in = math.ceil(len(hashes) / MAX_ROWS)
    bits = np.zeros(8 * math.ceil(len(hashes) / one_in), dtype=bool)
    bits[_places(hashes, one_in, len(bits))] = True
    repeats = 1 - float(np.sum(counts == 1) / counts.sum())  # Good and Turing's estimate
    share = float(counts.sum() / len(table))
    return Fingerprint(tuple(map(int, columns)), np.packbits(bits), one_in, repeats, _digest(table), share)


def _noise(chance: float, rows: int) -> float:
    return STANDARD_ERRORS * math.sqrt(chance * (1 - chance) / rows) + 1 / rows


def _hashes(values: Floats, columns: Sequence[int]) -> Integers:
    parts = np.array_split(values, len(values) // MAX_ROWS + 1)  # so that the table is never copied whole
    return np.concatenate([fingerprints(part[:, list(columns)]) for part in parts])


def _places(hashes: Integers, one_in: int, size: int) -> Integers:
    kept = hashes[(hashes & np.uint64(0xFFFFFFFF)) % np.uint64(one_in) == 0]
    return np.asarray((kept >> np.uint64(32)) % np.uint64(size))


def _digest(hashes: Integers) -> str:
    return f"{int(hashes.sum()):016x}"

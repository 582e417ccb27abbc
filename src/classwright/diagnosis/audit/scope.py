"""The rows that an audit may read."""

from dataclasses import dataclass, replace

import numpy as np

from classwright.arrays import Flags, Integers
from classwright.table.copies import beyond_chance, first_copies
from classwright.table.examples import Examples
from classwright.table.learning import Learned
from classwright.table.splits import sample_rows

_MAX_SAMPLE_CELLS = 4_000_000


@dataclass(frozen=True)
class Scope:
    """Some of a table's examples, by index: a copy of a large table would not fit beside it."""

    table: Learned
    rows: Integers  # ascending
    labels: Integers  # of those rows
    first: Integers  # for every example, the first one with the same inputs
    copied: Flags  # for every example, whether it has copies that chance does not explain
    seed: int
    haste: float = 1.0  # samples shrink by this factor
    entity: int | None = None  # an input whose values are the groups of every sample

    @classmethod
    def of(cls, table: Learned, rows: Integers | None, seed: int) -> "Scope":
        examples = table.examples
        rows = np.arange(len(examples)) if rows is None else np.sort(rows)
        first = first_copies(examples.values)
        return cls(table, rows, examples.labels[rows], first, beyond_chance(examples.values, first), seed)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.table.schema.target.names

    def affordable(self, size: int) -> int:
        """`size` rows, or fewer of a wide table or in haste."""
        return max(500, int(min(size, _MAX_SAMPLE_CELLS / len(self.table.examples.inputs)) / self.haste))

    def sample(self, size: int) -> Examples:
        return self.take(self.rows[sample_rows(self.labels, self.affordable(size), self.seed)])

    def take(self, rows: Integers) -> Examples:
        """These rows without their copies, which would let a probe pass by remembering."""
        keys = np.where(self.copied[rows], self.first[rows], rows)
        kept = rows[np.sort(np.unique(keys, return_index=True)[1])]
        sample = self.table.examples.take(kept)
        groups = sample.groups
        if self.entity is not None:
            groups = np.unique(sample.values[:, self.entity], return_inverse=True, equal_nan=False)[1]
        return replace(sample, groups=groups, gap=sample.gap * len(kept) // len(self.rows))

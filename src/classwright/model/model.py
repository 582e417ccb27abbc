"""Everything that training leaves behind, and that a model file holds. It holds no row of the table."""

from dataclasses import dataclass
from typing import Any

from classwright.arrays import Floats
from classwright.model.ensemble import Ensemble
from classwright.model.fingerprint import Fingerprint
from classwright.model.profile import Profile
from classwright.model.rule import Rule
from classwright.model.sample import Sample
from classwright.table.schema import Column, Schema


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    schema: Schema
    ensemble: Ensemble
    rule: Rule
    held_back: Sample  # bounded and shuffled, for changing the rule; empty if no row was held back
    profile: Profile  # what drift is measured against
    reference: Floats  # (inputs,): the typical row that reasons are measured against
    fingerprint: Fingerprint
    summary: dict[str, Any]  # facts of the training as plain JSON, with no path and no time of day

    @property
    def used_columns(self) -> tuple[Column, ...]:
        """The columns that a table must have, in the order of `ensemble.used`."""
        columns = self.schema.input_columns
        return tuple(columns[index] for index in self.ensemble.used)

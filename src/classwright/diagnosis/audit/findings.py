"""What the audit hands back."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Separability = Literal["linear", "nonlinear", "overlapping"]

# Worst first. The serious kinds can make a score look better than it is.
SERIOUS = ("leak", "ordered", "repeated_entity")
WARNINGS = (
    "contradiction",
    "class_spelling",
    "few_rows",
    "rare_class",
    "imbalance",
    "unreadable",
    "duplicate",
)
REMARKS = ("unlabelled", "near_copy", "missing", "id", "text", "constant")


@dataclass(frozen=True)
class Finding:
    kind: str
    columns: tuple[str, ...]
    message: str  # what was found, and what to do about it


@dataclass(frozen=True)
class Audit:
    """`separability` is None for a table with no target, or with too few rows to hold any back."""

    findings: tuple[Finding, ...]
    separability: Separability | None = None
    evidence: str = ""
    ceiling: float = 1.0  # the accuracy that contradictions allow on these rows


def worst_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Kinds from outside the audit come between its warnings and its remarks."""
    ranks = {kind: rank for rank, kind in enumerate((*SERIOUS, *WARNINGS, "", *REMARKS))}
    return tuple(sorted(findings, key=lambda finding: ranks.get(finding.kind, ranks[""])))

"""`check`: how a table is read, and what is wrong with its data."""

from collections.abc import Mapping
from typing import Any

from classwright.diagnosis.audit.audit import audit
from classwright.table.learning import Learned, learn
from classwright.table.options import ColumnOptions, ReadOptions
from classwright.workflow import summaries, text
from classwright.workflow.options import CHECK, accept, build
from classwright.workflow.results import Answer


def check(table: Any, target: str | None = None, **options: Any) -> Answer:
    """Read and audit a path or a frame. The options are those of `classwright check`, with underscores."""
    options = accept({**options, "target": target}, CHECK)
    learned = read_for_training(table, options)
    found = audit(learned, seed=options.get("seed", 0))
    summary = summaries.table(learned.n_rows, learned.schema, found, learned.notes)
    return Answer(summary, text.checking(learned, found))


def read_for_training(table: Any, options: Mapping[str, Any]) -> Learned:
    return learn(table, build(ColumnOptions, options), build(ReadOptions, options))

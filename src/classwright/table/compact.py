"""Reading a large text file in little memory: as text, its numbers would take three times the room."""

from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import polars as pl

from classwright.table.cells import plain_numbers
from classwright.table.spelling import header_key
from classwright.table.table import Table

FEW_CELLS = 200_000


def compacted(batches: Iterable[Table], as_written: Collection[str]) -> Iterator[Table]:
    """Plain numbers become numbers, unless `as_written`. One batch is cast while the next is read."""
    spared = set(map(header_key, as_written))
    types: dict[str, pl.DataType] = {}
    pending: list[Future[Table]] = []
    with ThreadPoolExecutor(1) as pool:
        for batch in batches:
            pending.append(pool.submit(_compact, batch, spared, types))
            if len(pending) > 1:
                yield pending.pop(0).result()
        yield from (future.result() for future in pending)


def _compact(batch: Table, spared: set[str], types: dict[str, pl.DataType]) -> Table:
    """`types` holds what suited the batch before, and is tried first on all columns at once."""
    text = batch.frame
    if not batch.separator or batch.categories or text.height * text.width < FEW_CELLS:
        return batch
    frame = text.cast({name: types[name] for name in text.columns if name in types}, strict=False)
    columns = []
    for before, after in zip(text, frame, strict=True):
        if header_key(before.name) not in spared and (
            before.name not in types or after.null_count() > before.null_count()
        ):
            numbers = plain_numbers(before)
            after = before if numbers is None else numbers
        columns.append(after)
    whole = [cells.name for cells in columns if cells.dtype == pl.Int64]
    digits = pl.selectors.by_name(whole).as_expr()
    padded = text.select((digits.str.starts_with("0") & (digits.str.len_bytes() > 1)).any())
    codes = {flag.name for flag in padded if flag.item()}
    columns = [text[cells.name] if cells.name in codes else cells for cells in columns]
    types.clear()
    types.update({cells.name: cells.dtype for cells in columns if cells.dtype != pl.String})
    return replace(batch, frame=pl.DataFrame(columns))

"""JSON Lines and ARFF: text formats that name their own columns."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from classwright.errors import InputError
from classwright.table.frames import frame_table
from classwright.table.limits import check_width
from classwright.table.table import Table, distinct_names
from classwright.wording import counted

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"\s*({_QUOTED}|[^,]*)\s*,")


def is_json(start: bytes) -> bool:
    return re.match(rb'\s*(\[\s*)?\{\s*"', start) is not None


def is_arff(start: bytes) -> bool:
    return re.match(rb"(?:[ \t]*(?:%.*)?\n)*[ \t]*@relation\b", start, re.IGNORECASE) is not None


def read_json(text: str, name: str) -> Table:
    """An object on each line, or one list of objects."""
    listed = text.lstrip().startswith("[")
    rows, lines = [], []
    for number, line in [(1, text)] if listed else enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                value = json.loads(line)
            except (ValueError, RecursionError) as error:
                number += getattr(error, "lineno", 1) - 1
                cause = getattr(error, "msg", "too long or too deep")
                raise InputError(f"{name}, line {number}: not JSON ({cause}). Mend the line.") from None
            for row in value if listed else [value]:
                if not isinstance(row, dict):
                    raise InputError(
                        f'{name}, line {number}: each row must be an object, as in {{"age": 41}}.'
                    )
                rows.append(row)
                lines.append(number)
    table = replace(frame_table(rows), name=name)
    return table if listed else replace(table, row_numbers=np.array(lines), unit="line")


def read_arff(text: str, name: str) -> Table:
    content = (
        (number, stripped)
        for number, line in enumerate(text.split("\n"), 1)
        if (stripped := line.strip()) and not stripped.startswith("%")
    )
    header, kinds = [], []
    for _, line in content:
        if line.lower().startswith("@data"):
            break
        if match := _ATTRIBUTE.match(line):
            header.append(_unquoted(match[1]))
            kinds.append(match[2].strip())
    check_width(len(header), name)
    # A sparse row leaves out zeros, and of a nominal attribute its first level.
    zeros = [_cells(kind.strip("{}"))[0] if kind.startswith("{") else "0" for kind in kinds]
    rows, lines = [], []
    for number, line in content:
        row = _sparse(line, zeros) if line.startswith("{") else _cells(line)
        if len(row) != len(header):
            raise InputError(
                f"{name}, line {number}: {counted(len(row), 'cell')} where the file declares "
                f"{counted(len(header), 'attribute')}. Mend the row."
            )
        rows.append([None if cell == "?" else cell for cell in row])
        lines.append(number)
    names, notes = distinct_names(header)
    frame = pl.DataFrame(rows, schema=dict.fromkeys(names, pl.String), orient="row")
    nominal = frozenset(column for column, kind in zip(names, kinds, strict=True) if kind.startswith("{"))
    return Table(
        frame, name, np.array(lines), "line", tuple(notes), separator=",", typed=False, categories=nominal
    )


def _cells(line: str) -> list[str]:
    return [_unquoted(cell.strip()) for cell in _CELL.findall(line + ",")]


def _sparse(line: str, zeros: Iterable[str]) -> list[str]:
    row = dict(enumerate(zeros))
    for position, cell in re.findall(rf"([0-9]{{1,9}})\s+({_QUOTED}|[^,}}]*)", line):
        row[int(position)] = _unquoted(cell.strip())
    return list(row.values())


def _unquoted(cell: str) -> str:
    return re.sub(r"\\(.)", r"\1", cell[1:-1]) if cell[:1] in ("'", '"') and cell[-1] == cell[0] else cell

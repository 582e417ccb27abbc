"""The class column: its classes, each row's class, and the labels in their own type again."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from classwright.arrays import Integers
from classwright.errors import InputError
from classwright.table.cells import distinct, is_text
from classwright.table.limits import MAX_CLASSES
from classwright.table.numbers import parse_number
from classwright.table.schema import NEW_CLASS, Label, Target
from classwright.table.spelling import (
    MISSING,
    PADDED,
    SPREADSHEET_ERRORS,
    TRUTH,
    ClassFinder,
    find_class,
    key_value,
    level_key,
    name_key,
    tidy,
)
from classwright.table.table import Table
from classwright.wording import listed, quoted

NO_CLASS = -2
_POSITIVE = ("1", "true", "yes")
_ANSWERS = ("yes", "no", "y", "n")
# Among words, NA may be North America and null a result; these never name a class.
_NEVER_A_CLASS = frozenset(("", "?", *SPREADSHEET_ERRORS))


def learn_labels(table: Table, name: str, positive: Label | None) -> tuple[Target, Integers]:
    """The target, and each row's index into its classes or `NO_CLASS`."""
    cells = table.column(name, "--target")
    where = f"{table.name}: the target {quoted(cells.name)}"
    if cells.head(50 * MAX_CLASSES).n_unique() > 2 * MAX_CLASSES:
        raise _too_many(where, f"over {MAX_CLASSES:,}")
    texts, index = distinct(cells)
    missing = table.missing_codes(cells.name)
    labels, dtype = _labels(texts, cells, table.typed, missing)
    classes = sorted({label for label in labels if label is not None})
    position = {label: i for i, label in enumerate(classes)}
    indices = np.array([NO_CLASS if label is None else position[label] for label in labels], np.int64)[index]
    counts = np.bincount(indices[indices >= 0], minlength=len(classes))
    if len(classes) < 2:
        found = f"only the class {quoted(str(classes[0]))}" if classes else "no classes, only empty cells"
        raise InputError(f"{where} has {found}. Give a column with two or more classes.")
    if len(classes) > MAX_CLASSES or _is_continuous(classes, counts):
        raise _too_many(where, f"{len(classes):,}")
    return Target(
        cells.name, tuple(classes), dtype, choose_positive(classes, counts, positive), missing
    ), indices


def _too_many(where: str, count: str) -> InputError:
    return InputError(
        f"{where} has {count} different values, so it looks continuous or like an id. Give a column of "
        f"classes (at most {MAX_CLASSES:,}, most with several rows), or first cut its values into ranges."
    )


def _is_continuous(classes: Sequence[Label], counts: Integers) -> bool:
    rows = counts.sum()
    if any(isinstance(label, float) and not label.is_integer() for label in classes):
        return len(classes) > 20 or (len(classes) > 5 and 2 * len(classes) > rows)
    # Numbered classes begin near 0 and leave few gaps, unlike amounts.
    amounts = any(not isinstance(label, str) and abs(label) > 2 * len(classes) > 100 for label in classes)
    alone = np.count_nonzero(counts == 1) / len(classes)
    return bool(len(classes) > 10 and 4 * len(classes) > rows and alone > (0.2 if amounts else 0.5))


def _labels(texts: list[str], cells: pl.Series, typed: bool, missing: Sequence[str]) -> tuple[list[Any], str]:
    """The label of each distinct cell, None for no class, and the name of their type."""
    keys, codes = [level_key(text) for text in texts], set(map(level_key, missing))
    plain = all(key in MISSING or key in codes or key in _ANSWERS or not _is_word(key) for key in keys)
    blanks = (MISSING if plain else _NEVER_A_CLASS) | codes
    values = [None if key in blanks else key_value(key) for key in keys]
    real = [key for key in keys if key not in blanks]
    dtype = str(cells.dtype)
    if cells.dtype == pl.Boolean:
        return [None if value is None else bool(value) for value in values], dtype
    untyped_numbers = (
        not typed
        and is_text(cells)
        and all(key_value(key) is not None and key not in TRUTH and not re.match(PADDED, key) for key in real)
    )
    if cells.dtype.is_integer() or cells.dtype.is_float() or untyped_numbers:
        whole = all(value is None or (isinstance(value, int) and abs(value) < 2**63) for value in values)
        if cells.dtype.is_integer() or (whole and untyped_numbers):
            return values, "Int64" if untyped_numbers else dtype
        return [
            None if value is None else float(value) for value in values
        ], "Float64" if untyped_numbers else dtype
    # Text keeps its own spelling where a frame gave it, unless only spaces or accents set two labels apart.
    spelling: dict[str, str] = {}
    for text in sorted(texts, key=len):
        spelling.setdefault(tidy(text), text if typed else tidy(text))
    return [
        None if key in blanks else spelling[tidy(text)] for key, text in zip(keys, texts, strict=True)
    ], "String"


def _is_word(key: str) -> bool:
    return all(map(math.isnan, parse_number(key)))


def choose_positive(classes: Sequence[Label], counts: Integers, asked: Label | None = None) -> int | None:
    """The class asked for; else, of two, the one called 1, true or yes, or the rarer."""
    if asked is not None:
        index = find_class(classes, asked)
        if index is None:
            names = listed([str(label) for label in classes], 20)
            raise InputError(f"--positive must be one of the classes {names}; got {quoted(str(asked))}.")
        return index
    if len(classes) != 2:
        return None
    named = [i for i, label in enumerate(classes) if level_key(str(label)) in _POSITIVE]
    return named[0] if len(named) == 1 else int(counts[1] <= counts[0])


def lookalikes(classes: Sequence[Label]) -> tuple[tuple[str, ...], ...]:
    """Classes that may be one class typed in several ways."""
    alike = defaultdict(list)
    for label in classes:
        if isinstance(label, str):
            alike[re.sub(r"(?<=[^\W\d])[ _-](?=\w)|[.!]+$", "", name_key(label))].append(label)
    return tuple(tuple(spellings) for spellings in alike.values() if len(spellings) > 1)


def find_labels(target: Target, table: Table) -> tuple[Integers, dict[str, int]]:
    """Each row's class, `NEW_CLASS` or `NO_CLASS`, and how many rows each new class has."""
    cells = table.column(target.name)
    texts, index = distinct(cells)
    blanks = MISSING | set(map(level_key, target.missing + table.missing_codes(cells.name)))
    found = list(map(ClassFinder(target.classes), texts))
    new: dict[str, int] = defaultdict(int)
    for i, count in enumerate(np.bincount(index, minlength=len(texts))):
        if found[i] is None and level_key(texts[i]) not in blanks:
            found[i] = NEW_CLASS
            new[tidy(texts[i])] += int(count)
    return np.array([NO_CLASS if known is None else known for known in found], np.int64)[index], dict(new)


def label_series(target: Target, indices: Integers) -> pl.Series:
    """The classes at `indices`, in the type that they had in training."""
    dtype = getattr(pl, target.dtype, None) if re.fullmatch(r"(U?Int|Float)\d+", target.dtype) else None
    return pl.Series(target.name, target.classes, dtype).gather(indices)

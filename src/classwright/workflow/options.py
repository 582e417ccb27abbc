"""Every option, declared once for the command line, the Python calls and the estimator."""

import difflib
import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, TypeAlias, TypeVar

from classwright.design.options import CHOICES
from classwright.errors import InputError

Target = TypeVar("Target")


@dataclass(frozen=True)
class Kind:
    """The values that an option takes. `convert` reads typed text and Python values alike."""

    wanted: str
    convert: Callable[[Any], Any]
    allows: Callable[[Any], bool] = lambda value: True


def _whole(value: Any) -> int:
    if isinstance(value, bool) or (not isinstance(value, str) and int(value) != value):
        raise ValueError(value)
    return int(value)


def _name(value: Any) -> str:
    if isinstance(value, list | tuple | set | dict):
        raise TypeError(value)
    return str(value)


def _widths(value: Any) -> tuple[int, ...]:
    parts = value.split(",") if isinstance(value, str) else value if hasattr(value, "__len__") else [value]
    widths = tuple(_whole(part) for part in parts)
    return () if widths == (0,) else widths


ANYTHING = Kind("a value", lambda value: value)
NAME = Kind("a name", _name)
PATH = Kind("a file name", os.fspath)
SWITCH = Kind("True or False", lambda value: value, lambda value: value in (True, False))
COUNT = Kind("a whole number above 0", _whole, lambda value: value > 0)
WHOLE = Kind("a whole number from 0 to 2^32 - 1", _whole, lambda value: 0 <= value < 2**32)
CORES = Kind("a number of cores, or -1 for all", _whole, lambda value: value != 0)
SHARE = Kind("a share from 0 to below 1, such as 0.2", float, lambda value: 0 <= value < 1)
RATE = Kind("a number between 0 and 1, such as 0.05 or 0.9", float, lambda value: 0 < value < 1)
SECONDS = Kind("a number of seconds above 0", float, lambda value: 0 < value < math.inf)
WIDTHS = Kind("widths such as 64,32, or 0 for no hidden layer", _widths)


@dataclass(frozen=True)
class Option:
    name: str
    metavar: str  # empty for a switch
    kind: Kind
    help: str
    repeats: bool = False
    short: tuple[str, ...] = ()

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def accept(self, value: Any) -> Any:
        if not self.repeats:
            return self._one(value)
        many = isinstance(value, Iterable) and not isinstance(value, str)
        return tuple(map(self._one, value if many else [value]))

    def _one(self, value: Any) -> Any:
        complaint = InputError(f"{self.flag} takes {self.kind.wanted}; got {value!r}.")
        try:
            converted = self.kind.convert(value)
        except (ValueError, TypeError, OverflowError) as error:
            raise complaint from error
        if not self.kind.allows(converted):
            raise complaint
        return converted


def _choice(name: str, help: str) -> Option:
    return Option(name, "|".join(CHOICES[name]), ANYTHING, help)  # DesignOptions checks the value


READING = (
    Option("sheet", "NAME", NAME, "the workbook's sheet (default: the one that holds the table)"),
    Option("header", "ROW|none", NAME, "the row with the column names, counted from 1, or none"),
    Option("separator", "CHAR", NAME, "what stands between cells"),
    Option("decimal", "CHAR", NAME, "the decimal mark: . or ,"),
    Option("encoding", "NAME", NAME, "the text encoding, such as cp1252"),
    Option("date_format", "FORMAT", NAME, "how dates are written, such as %d/%m/%Y"),
    Option("missing", "[COL=]TOKEN", NAME, "a code that means missing, such as -999", repeats=True),
)
COLUMNS = (
    Option("target", "COL", NAME, "the column that holds the classes"),
    Option("ignore", "COL", NAME, "leave this column out", repeats=True),
    Option("id", "COL", NAME, "no input, but kept beside predictions", repeats=True),
    Option("category", "COL", NAME, "read this column as categories", repeats=True),
    Option("number", "COL", NAME, "read this column as numbers", repeats=True),
    Option("weight", "COL", NAME, "how much each row counts"),
    Option("positive", "CLASS", ANYTHING, "the class to find (default: 1, true or yes, else the rarer one)"),
)
SPLITTING = (
    Option("group", "COL|none", NAME, "rows with one value stay on one side (default: a repeating id)"),
    Option("time", "COL|@row|none", NAME, "split forward in time (default: a sorted date column)"),
    Option("gap", "ROWS", WHOLE, "rows left out at each cut in time"),
    Option("seed", "N", WHOLE, "the same seed gives the same result (0)"),
)
TEST = (Option("test", "SHARE", SHARE, "share of rows held back for the test (0.2; 0 trains on every row)"),)
TESTING = (
    Option("test_table", "FILE", ANYTHING, "test on this table, and train on all of the other"),
    Option("refit", "", SWITCH, "after the test, train again on every row"),
    Option("require", "GOAL", NAME, "such as 'accuracy>=0.95'; exit with 3 if it is not met", repeats=True),
)
WRITING = (
    Option("output", "MODEL", PATH, "the model file to write", short=("-o",)),
    Option("report", "FILE.html", PATH, "also write a report to hand to a reviewer"),
    Option("predictions", "FILE", PATH, "also write each row's part, class and held-back probabilities"),
)
DESIGN = (
    _choice("method", "how to arrive at a network (auto: search and ensemble)"),
    _choice("effort", "how hard to try (normal)"),
    _choice("coding", "how classes become outputs (auto)"),
    _choice("scaling", "how numbers become inputs (auto)"),
    Option("hidden", "64,32", WIDTHS, "widths of the hidden layers; 0 for none"),
    _choice("activation", "the hidden units' function"),
    _choice("optimizer", "the learning algorithm"),
    Option("epochs", "N", COUNT, "passes over the rows"),
    Option("batch_size", "N", COUNT, "rows per step"),
    Option("max_weights", "N", COUNT, "the most weights that the saved network may have"),
)
BUDGET = (
    Option("time_limit", "SECONDS", SECONDS, "for the whole command"),
    Option("jobs", "N", CORES, "cores to use (all)"),
    Option("cluster", "ADDRESS", NAME, "work on this Dask scheduler"),
)
RULE = (
    Option("threshold", "P", RATE, "decide for the positive class from this probability on"),
    Option("costs", "FILE", ANYTHING, "decide at least cost: a row per true class, a column per decided one"),
    Option("min_recall", "R", RATE, "find at least this share of the positive class"),
    Option("max_error", "E", RATE, "mark rows for review, so that the rest err at most this often"),
    Option("coverage", "C", RATE, "list plausible classes, which hold the true one this often"),
)
CALIBRATING = (
    Option("calibrate", "TABLE", ANYTHING, "rows of known class that the model has not seen, to certify on"),
    Option("reset", "", SWITCH, "drop the parts of the present rule that no option names"),
)
SUBGROUPS = (Option("by", "COL", NAME, "also score each value of this column apart"),)
PREDICTING = (
    Option("keep", "COL", NAME, "copy this column into the predictions", repeats=True),
    Option("reasons", "N", WHOLE, "name the N columns that weighed most for each row"),
    *BUDGET[1:],
)
VARIED = ("coding", "scaling", "method", "activation", "optimizer", "size")
VARYING = (
    Option("vary", "|".join(VARIED), Kind(" or ".join(VARIED), str, VARIED.__contains__), "what to compare"),
)

# The options of each command, under the headings of its help.
CHECK = {"columns": COLUMNS, "splitting": SPLITTING, "reading": READING}
TRAIN = {
    "writing": WRITING,
    **CHECK,
    "testing": TEST + TESTING,
    "network": DESIGN,
    "decision rule": RULE,
    "budget": BUDGET,
}
COMPARE = {"comparing": VARYING + TEST, **CHECK, "network": DESIGN, "budget": BUDGET}
EVALUATE = {"subgroups": SUBGROUPS, "reading": READING}
CHANGE_RULE = {"decision rule": RULE + CALIBRATING, "reading": READING}

Options: TypeAlias = tuple[Option, ...] | Mapping[str, tuple[Option, ...]]


def by_name(options: Options) -> dict[str, Option]:
    sections = options.values() if isinstance(options, Mapping) else [options]
    return {option.name: option for section in sections for option in section}


def accept(keywords: Mapping[str, Any], options: Options) -> dict[str, Any]:
    """The keywords, checked and converted. One that is None counts as not given."""
    known = by_name(options)
    for name in sorted(keywords.keys() - known.keys()):
        close = difflib.get_close_matches(name, known, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The options are: {', '.join(known)}."
        raise InputError(f"There is no option {name!r} here. {hint}")
    return {name: known[name].accept(value) for name, value in keywords.items() if value is not None}


def build(target: type[Target], accepted: Mapping[str, Any]) -> Target:
    """The dataclass `target`, filled with those accepted options that it has a field for."""
    names = {field.name for field in fields(target)}  # type: ignore[arg-type]
    return target(**{name: value for name, value in accepted.items() if name in names})

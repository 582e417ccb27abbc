"""Numbers and names as a reader meets them, in a message, on the page and in the terminal."""

import math
import re
import shlex
from collections.abc import Sequence
from datetime import date

SCORE_NAMES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "auc": "AUC",
    "gini": "Gini",
    "ks": "KS",
    "average_precision": "Average precision",
    "log_loss": "Log-loss",
    "brier": "Brier score",
    "calibration_error": "Calibration error",
}
_EPOCH = date(1970, 1, 1).toordinal()
_RATES = ("accuracy", "balanced_accuracy", "recall", "precision", "calibration_error")

# Control codes and changes of writing direction, with which a name could repaint a screen or reorder a
# sentence; and lone surrogates, which no encoding takes.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with such characters spelled out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def percent(share: float) -> str:
    """To one decimal, but never rounded to none or to all."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 - 1e-9 else f"{share:.1%}"


def score_text(name: str, value: float | None) -> str:
    if value is None or math.isnan(value):
        return "n/a"
    return percent(value) if name in _RATES else f"{value:z.3f}"


def interval_text(name: str, interval: tuple[float, float]) -> str:
    return " to ".join(score_text(name, end) for end in interval)


def amount(value: float) -> str:
    """A round number in few characters: 0.25, 2,500, 25k, 2.5M."""
    for least, unit, suffix in ((1e6, 1e6, "M"), (1e4, 1e3, "k")):
        if least <= abs(value) < 1e12 and value % (unit / 100) == 0:
            return f"{value / unit:,.10g}{suffix}"
    return f"{value:z,.13g}"


def day_text(days: float) -> str:
    """Days since 1970 as 2023-04-25."""
    return date.fromordinal(min(max(_EPOCH + math.floor(days), 1), date.max.toordinal())).isoformat()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def shortened(name: str, most: int = 60) -> str:
    """Cut in the middle, since long names tend to differ at their ends."""
    return name if len(name) <= most else f"{name[: most * 2 // 3]}…{name[1 - most // 3 :]}"


def listing(items: Sequence[object], limit: int = 5) -> str:
    """As in "a, b and c", or "a, b and 7 more"."""
    words = [str(item) for item in items[:limit]]
    if len(items) > limit:
        words.append(f"{len(items) - limit:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(name: str) -> str:
    """A name or a cell inside a sentence: short, and on one line."""
    return "'" + printable(shortened(name)).replace("\n", "\\n") + "'"


def listed(names: Sequence[str], limit: int = 5) -> str:
    return listing([quoted(name) for name in names], limit)


def shell_word(name: str) -> str:
    """A name as it must be typed after an option."""
    return name if re.fullmatch(r"[\w.-]+", name) else shlex.quote(name)

"""Numbers as people write them: 56169,7 and 56 169,7 and $1,200 and 12%."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from classwright.table.spelling import TRUTH

NAN = math.nan
TWO_WAYS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"  # 1,234 is a thousand and more, or little over one

_SPACES = "'\u2019 \u00a0\u202f\u2009"
# Typeset minus signs, an invisible space, and the full-width forms of East Asian keyboards.
_LOOKALIKES = {0x2212: "-", 0x2013: "-", 0x200B: ""} | {0xFEE0 + code: chr(code) for code in range(33, 127)}
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₽₩₺₪฿]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|PLN|SEK|NOK|DKK|kr\.?|zł|Kč)"
_DRESSED = re.compile(
    rf"(?P<open>\()?(?P<sign>[+-])?\s*(?:{_CURRENCY}\s*)?(?P<inner>[(+-])?"
    rf"(?P<digits>[0-9.,][0-9.,{_SPACES}]{{0,400}}?)(?P<power>[eE][+-]?[0-9]{{1,4}})?"
    rf"\s*(?:(?P<percent>%)|{_CURRENCY})?(?P<close>[)-])?"
)
_WITH_UNIT = re.compile(r"[+-]?[0-9][0-9., ]{0,30}(°?[^\W\d]{1,12}?(?:/[^\W\d]{1,4})?)(?:(?<=[a-z]{3})s)?")
_WORDS = {"inf": math.inf, "+inf": math.inf, "-inf": -math.inf, "infinity": math.inf, "-infinity": -math.inf}
_WORDS |= {"+infinity": math.inf} | TRUTH


def _digits(mark: str, grouping: str) -> re.Pattern[str]:
    gap = f"[{grouping}{_SPACES}]"
    # The second form of grouping is the Indian one, 12,34,567.
    whole = rf"[0-9]*|[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}"
    return re.compile(rf"({whole})(?:[{mark}]([0-9]*))?")


_POINT, _COMMA, _NOT_DIGIT = _digits(".", ","), _digits(",", "."), re.compile("[^0-9]")


def parse_number(text: str) -> tuple[float, float]:
    """A cell's value under a decimal point and under a decimal comma; NaN where it has none."""
    text = text.strip() if text.isascii() else text.translate(_LOOKALIKES).strip()
    match = _DRESSED.fullmatch(text)
    if match is None:
        value = _WORDS.get(text.lower(), NAN)
        return value, value
    bracketed = bool(match["open"]) or match["inner"] == "("
    if bracketed != (match["close"] == ")"):
        return NAN, NAN
    sign = "-" if bracketed or "-" in (match["sign"], match["inner"], match["close"]) else ""
    power = int(match["power"][1:] if match["power"] else 0) - (2 if match["percent"] else 0)

    def value_under(pattern: re.Pattern[str]) -> float:
        parts = pattern.fullmatch(match["digits"])
        if parts is None or not (parts[1] or parts[2]):
            return NAN
        if match["power"] and _NOT_DIGIT.search(parts[1]):
            return NAN
        return float(f"{sign}{_NOT_DIGIT.sub('', parts[1])}.{parts[2] or ''}e{power}")

    point = value_under(_POINT)
    if "," in text and text.lstrip("(+-").startswith(("$", "£")) and not math.isnan(point):
        return point, NAN  # $1,200 is never little over a dollar
    return point, value_under(_COMMA)


def common_unit(cells: Sequence[str]) -> str:
    """What follows the number in nearly all of these cells, if anything does; a word in the singular."""
    units = Counter(match[1] for match in map(_WITH_UNIT.fullmatch, cells) if match)
    return next((unit for unit, count in units.items() if count >= 0.9 * len(cells)), "")


def unit_pattern(unit: str) -> str:
    """What to cut from a cell to leave its number; for `re` and for Polars alike."""
    return rf"(?i)\s*{re.escape(unit)}{'s?' * (len(unit) > 2)}\s*$"


def code_values(codes: Iterable[str]) -> tuple[float, ...]:
    """The numbers among the codes for a missing cell, so that -999 also stands for -999.0."""
    values = (comma if math.isnan(point) else point for point, comma in map(parse_number, codes))
    return tuple(value for value in values if not math.isnan(value))

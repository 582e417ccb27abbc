"""Dates as people write them, as days since 1970."""

import math
import re
from datetime import UTC, date, datetime, timedelta

NAN = math.nan
DAY = 86_400
_EPOCH = date(1970, 1, 1).toordinal()
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:n]: i + 1 for i, name in enumerate(_MONTH_NAMES.split()) for n in (3, 4, len(name))}
_CLOCK = re.compile(
    r"(?:t|,? (?:at )?)([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}(?:[.,][0-9]+)?))? ?([ap]m)?"
    r" ?(?:z|utc|gmt)?(?:([+-])([0-9]{2}):?([0-9]{2})?)?$"
)
SERIALS = 25_569, 62_093  # 1970 to 2069, as a spreadsheet shows dates that have lost their format
_SERIAL = re.compile(r"[0-9]{5}([.,][0-9]+)?")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_FORMS = tuple(
    re.compile(form.replace("#", "[0-9]").replace("YEAR", "(?P<year>[0-9]{4}|[0-9]{2})"))
    for form in (
        r"(?P<year>#{4})([-/.])(?P<month>##?|[a-z]{3,9})\2(?P<day>##?)",
        r"(?P<year>(?:19|20)##)(?P<month>##)(?P<day>##)",
        r"(?P<year>(?:19|20)##)[-/](?P<month>##)",
        r"(?P<month>##?)/(?P<year>(?:19|20)##)",
        r"(?P<day>##?)\. ?(?P<month>##?)\. ?(?P<year>#{4})",
        r"(?P<day>##)\.(?P<month>##)\.(?P<year>##)",
        r"(?P<day>##?)([-/])(?P<either>##?)\2YEAR",
        r"(?P<day>##?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<month>[a-z]{3,9})\.?,?[-/ ]?YEAR",
        r"(?P<month>[a-z]{3,9})\.?[-/ ](?P<day>##?)(?:st|nd|rd|th)?,?[-/ ]YEAR",
        r"(?P<month>[a-z]{3,9})\.?[- ](?P<year>#{4})",
    )
)


def days_since_1970(moment: date) -> float:
    """A time with a zone counts in UTC."""
    if not isinstance(moment, datetime):
        return float(moment.toordinal() - _EPOCH)
    aware = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return (aware - datetime(1970, 1, 1, tzinfo=UTC)) / timedelta(days=1)


def formatted_date(text: str, date_format: str) -> float:
    try:
        return days_since_1970(datetime.strptime(text, date_format))
    except (ValueError, re.error):
        return NAN


def parse_date(text: str, date_format: str | None = None) -> tuple[float, float]:
    """A cell's value with the day first and with the month first; NaN where it has none."""
    text = " ".join(text.split())
    if date_format and not math.isnan(days := formatted_date(text, date_format)):
        return days, days
    if len(text) > 60:
        return NAN, NAN
    if _SERIAL.fullmatch(text) and SERIALS[0] <= (serial := float(text.replace(",", "."))) <= SERIALS[1]:
        return serial - SERIALS[0], serial - SERIALS[0]
    text, seconds = _WEEKDAY.sub("", text.lower()), 0.0
    if clock := _CLOCK.search(text):
        text, seconds = text[: clock.start()], _seconds(*clock.groups())
    for form in _FORMS:
        if match := form.fullmatch(text):
            parts = match.groupdict()
            year, day = parts["year"], parts.get("day", "1")
            if other := parts.get("either"):
                return _days(year, other, day, seconds), _days(year, day, other, seconds)
            days = _days(year, parts["month"], day, seconds)
            return days, days
    return NAN, NAN


def _seconds(*clock: str | None) -> float:
    hour, minute, second, half, sign, zone_hours, zone_minutes = (part or "0" for part in clock)
    if int(hour) > 24 or int(minute) > 59:
        return NAN
    hours = int(hour) if half == "0" else int(hour) % 12 + (12 if half == "pm" else 0)
    offset = (int(zone_hours) * 60 + int(zone_minutes)) * (-1 if sign == "-" else 1)
    return (hours * 60 + int(minute) - offset) * 60 + float(second.replace(",", "."))


def _days(year: str, month: str, day: str, seconds: float) -> float:
    # Two-digit years turn where spreadsheets turn them, after 2029.
    century = 0 if len(year) == 4 else 2000 if int(year) < 30 else 1900
    try:
        moment = date(century + int(year), _MONTHS.get(month) or int(month), int(day))
    except ValueError:
        return NAN
    return (days_since_1970(moment) * DAY + seconds) / DAY

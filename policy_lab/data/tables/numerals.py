"""Reads one number as people write it: with thousands marks, a currency, a percent sign, or as a duration."""

import re
import unicodedata
from typing import NamedTuple

# Letters before a number are part of a name ("item12"), unless they are one of these.
CURRENCY_WORDS = (
    "usd|eur|gbp|jpy|cny|rmb|inr|chf|cad|aud|nzd|sek|nok|dkk|pln|czk|huf|brl|mxn|zar|krw|rub|sgd|hkd|idr|aed|ils|thb"
    "|rs|rp|rm|kr|fr|zł|kč|ft|lei|руб|грн|円|元|원"  # noqa: RUF001
)
# "FR1" and "rs123" are names all the same; "RM12.50" is not.
_CURRENCY = re.compile(rf"[a-z]{{0,3}}¤|(?<![^\W\d])({CURRENCY_WORDS})(?![^\W\d]|\d+$)\.?")
_GROUPING = r" '`_\N{RIGHT SINGLE QUOTATION MARK}\N{MODIFIER LETTER APOSTROPHE}\N{ACUTE ACCENT}"
_CLOCK = re.compile(r"(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)?").fullmatch
_SPELT_OUT = re.compile(
    r"(?:pt)?(?:(\d+) ?(?:h|hrs?|hours?) ?)?(?:(\d+) ?(?:m|mins?|minutes?)? ?)?(?:(\d+) ?(?:s|secs?|seconds?))?"
).fullmatch


class Numeral(NamedTuple):
    value: float
    unit: str = ""  # none, "%", a currency, or one of the forms of a duration

    @property
    def is_money(self) -> bool:
        return self.unit not in ("", "%", HOURS_AND_MINUTES, WITH_SECONDS, SPELT_OUT)


HOURS_AND_MINUTES = "h:mm"
WITH_SECONDS = "h:mm:ss"
SPELT_OUT = "1h 30m"


def _pattern(decimal: str) -> re.Pattern[str]:
    marks = f"[{_GROUPING}{',' if decimal == '.' else '.'}]"
    # India groups by two above the thousands: 12,34,567.
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{marks}\d{{3}})+|[1-9]\d?(?:{marks}\d\d)+{marks}\d{{3}}"
    return re.compile(rf"(?=[{decimal}]?\d)({whole})?(?:[{decimal}](\d*))?(e[+-]?\d+)?")


_PATTERNS = {decimal: _pattern(decimal) for decimal in ".,"}


def _simplified(character: str) -> str:
    """One stand-in for all currency signs, one for all spaces and one for all dashes."""
    kind = unicodedata.category(character)
    if kind == "Sc":
        return "¤"
    if kind == "Zs":
        return " "
    if kind == "Pd" or character == "\N{MINUS SIGN}":
        return "-"
    if unicodedata.east_asian_width(character) == "F":
        return unicodedata.normalize("NFKC", character)
    return "" if kind == "Cf" else character


def _without_sign(text: str) -> tuple[int, str]:
    if text[:1] == "(" and text[-1:] == ")":
        return -1, text[1:-1].strip()
    if text[:1] in ("+", "-"):
        return (-1 if text[0] == "-" else 1), text[1:].strip()
    if text[-1:] == "-":
        return -1, text[:-1].strip()
    return 1, text


def _duration(text: str) -> Numeral | None:
    """In minutes. As in a spreadsheet, 1:30 is an hour and a half."""
    if clock := _CLOCK(text):
        days, hours, minutes, seconds, half = clock.groups("")
        hour = int(hours) % 12 + 12 * (half == "p") if half else int(hours)
        value = (int(days or 0) * 24 + hour) * 60 + int(minutes) + float(seconds.replace(",", ".") or 0) / 60
        return Numeral(value, WITH_SECONDS if seconds else HOURS_AND_MINUTES)
    spelt = _SPELT_OUT(text)
    # A lone "12m" or "12s" may be metres or a name.
    if spelt and (spelt[1] or "min" in text or text.startswith("pt") or (spelt[2] and spelt[3] and "m" in text)):
        hours, minutes, seconds = spelt.groups("0")
        return Numeral(int(hours) * 60 + int(minutes) + int(seconds) / 60, SPELT_OUT) if any(spelt.groups()) else None
    return None


def parse(cell: str, decimal: str) -> Numeral | None:
    """The number in a cell of lower-case text, or None if it holds anything else."""
    if len(cell) > 100:
        return None
    text = (cell.replace("$", "¤") if cell.isascii() else "".join(map(_simplified, cell))).strip()
    unit = ""
    if currency := _CURRENCY.search(text):
        signs = [character for character in cell if unicodedata.category(character) == "Sc"]
        unit = currency[0].rstrip(".").replace("¤", "".join(signs))
        text = (text[: currency.start()] + text[currency.end() :]).strip()
    elif "%" in text:
        unit = "%"
        text = re.sub(r"^%|%(?=\)?$)", "", text).strip()
    sign, text = _without_sign(text.removesuffix(f"{decimal}-") if text[:1] != decimal else text)
    if number := _PATTERNS[decimal].fullmatch(text):
        whole, fraction, exponent = number.groups("")
        digits = whole if whole.isdecimal() else re.sub(r"\D", "", whole)
        if unit == "%":
            exponent = f"e{int(exponent[1:] or 0) - 2}"
        return Numeral(sign * float(f"{digits}.{fraction}{exponent}"), unit)
    duration = None if unit else _duration(text)
    return duration and Numeral(sign * duration.value, duration.unit)

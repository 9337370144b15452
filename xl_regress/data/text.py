"""What the text in a cell means: a missing value, an error, a number, a date or just a name."""

import datetime as dt
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from xl_regress.data.grid import ERROR_NUMBERS, CellError

_MISSING = frozenset(["", "#n/a", "na", "n/a", "nan", "null", "-", ".", "–", "—"])
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\ufeff\0"))
_CURRENCY = "[$€£¥₹₩₽₺₦₱₫฿]|(?:US|AU|CA|NZ|R|A|C)[$]"
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?:(?:{_CURRENCY}) ?)?(?P<inner>[-+(]?)(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9.,])?)"
    rf"(?P<exponent>[eE][-+]?[0-9]{{1,3}})? ?(?:(?P<percent>%)|{_CURRENCY})?(?P<close>\)?)"
)
_DIGITS = {
    mark: re.compile(
        rf"(?=\D?\d)(?:\d*|[1-9]\d{{0,2}}(?P<gap>[{group}' ])\d{{3}}(?:(?P=gap)\d{{3}})*"
        rf"|[1-9]\d?(?:,\d\d)+,\d{{3}})(?:[{mark}]\d*)?"
    )
    for mark, group in ((".", ","), (",", "."))
}
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_DATE = re.compile(
    r"(?:(\w{1,9})([-/. ]) ?(\w{1,9})(?:\2|, |\. )(\d{1,4}))?"
    r"(?:(?:^|[ t])(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m|z)?)?"
)

POINT, COMMA, DAY_FIRST, MONTH_FIRST = ".", ",", "day first", "month first"
Moment = dt.datetime | dt.timedelta
# The value under each convention that can read the text.
Readings = dict[str, float | Moment]


def tidy(text: str) -> str:
    """Text with its accents composed, and its spaces and line breaks made single spaces."""
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def key(text: str) -> str:
    """Two headers or categories are the same when their keys are."""
    return tidy(text).casefold()


def shown(value: Any) -> str:
    """A cell's value as a name."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, dt.datetime) and value.time() == dt.time():
        value = value.date()
    return "" if value is None else tidy(str(value))


def is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, str | CellError) and key(str(value)) in _MISSING)


def error_code(value: Any) -> str | None:
    """The error that a cell holds or spells, other than the missing value #N/A."""
    code = str(value).strip().upper()
    is_error = isinstance(value, CellError) or code in ERROR_NUMBERS
    return code if is_error and code != "#N/A" else None


def readings(text: str) -> Readings:
    """Empty for text that is neither a number nor a date."""
    text = tidy(text)
    if not text.isascii():
        wide = "".join(unicodedata.normalize("NFKC", c) if "\uff00" < c < "\ufff0" else c for c in text)
        text = wide.replace("−", "-").replace("–", "-").replace("’", "'")
    if text.lower() in ("true", "false"):
        return dict.fromkeys((POINT, COMMA), float(text.lower() == "true"))
    return (_number_readings(text) or _date_readings(text.lower())) if len(text) < 60 else {}


def _number_readings(text: str) -> Readings:
    if re.fullmatch(rf"(?:{_CURRENCY}) ?-|- ?(?:{_CURRENCY})", text):  # the accounting format's zero
        return dict.fromkeys((POINT, COMMA), 0.0)
    bracketed = text.startswith("(")
    match = _NUMBER.fullmatch(text[bracketed:])
    if not match:
        return {}
    signs = "(" * bracketed + match["sign"] + match["inner"]
    if len(signs) > 1 or (signs == "(") != bool(match["close"]):
        return {}
    exponent = int((match["exponent"] or "e0")[1:]) - (2 if match["percent"] else 0)
    found: Readings = {}
    for mark, pattern in _DIGITS.items():
        if match["exponent"] and set(match["digits"]) - set(f"0123456789{mark}"):
            continue  # with an exponent there are no thousands
        if pattern.fullmatch(match["digits"]) and match["digits"].count(",") <= (1 if mark == COMMA else 9):
            digits = re.sub(rf"[^0-9{mark}]", "", match["digits"]).replace(",", ".")
            number = float(f"{digits}e{exponent}")
            if number < float("inf"):
                found[mark] = -number if signs in ("-", "(") else number
    if POINT in found and re.search(r"[$£].*,\d{3}\b", text):  # dollars and pounds do not take three decimal commas
        found.pop(COMMA, None)
    return found


def _month(word: str) -> int:
    if word.isdecimal():
        return int(word)
    return next((i for i, name in enumerate(_MONTHS, 1) if len(word) > 2 and name.startswith(word)), 0)


def _date_readings(text: str) -> Readings:
    text = re.sub(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?<=:\d\d)(?:\.\d+)? ?[-+]\d\d:?\d\d$", "", text)
    if re.fullmatch(r"(19|20)\d\d-(0\d|1[0-2])", text):
        text += "-01"
    elif named := re.fullmatch(r"[a-z]{3,9}(?:([- ])(?:19|20)|(-))\d\d", text):  # Excel saves months as Jan-24
        text = f"1{named[1] or named[2]}{text}"
    match = _DATE.fullmatch(text) if text else None
    if not match:
        return {}
    first, gap, second, last, hour, minute, seconds, half = match.groups()
    hours = int(hour or 0) % 12 + 12 * (half == "pm") if half in ("am", "pm") else int(hour or 0)
    clock = dt.timedelta(hours=hours, minutes=int(minute or 0), seconds=float(seconds or 0))
    if first is None:
        return dict.fromkeys((DAY_FIRST, MONTH_FIRST), clock)
    if len(first) == 4 and first.isdecimal():
        orders = [(first, second, last)] * 2
    elif len(last) not in (2, 4) or (len(last) == 2 and gap == "-" and (first + second).isdecimal()):
        return {}  # 10-10-10 is more likely a code than a date
    elif not first.isdecimal():
        orders = [(last, first, second)] * 2
    elif not second.isdecimal() or gap == ".":
        orders = [(last, second, first)] * 2
    else:
        orders = [(last, second, first), (last, first, second)]
    found: Readings = {}
    for convention, (year, month, day) in zip((DAY_FIRST, MONTH_FIRST), orders, strict=True):
        century = 0 if len(year) == 4 else 2000 if int(year) < 30 else 1900  # Excel's rule
        try:
            found[convention] = dt.datetime(century + int(year), _month(month), int(day)) + clock
        except (ValueError, OverflowError):
            continue
    return found


class Reading(NamedTuple):
    """How a column's texts are read together."""

    values: dict[str, float | Moment]  # the texts that are numbers or dates
    proven: set[str]  # conventions that this column alone shows to be in use
    doubt: tuple[str, str] | None = None  # a text that has no single meaning, and why


def read_together(texts: Iterable[str], hints: Iterable[str] = ()) -> Reading:
    """Read a column under one convention. `hints` are conventions that its neighbours use."""
    options = {text: found for text in texts if (found := readings(text))}
    witnesses = {next(iter(found)): text for text, found in reversed(options.items()) if len(found) == 1}
    values: dict[str, float | Moment] = {}
    doubt = None
    for pair in ((POINT, COMMA), (DAY_FIRST, MONTH_FIRST)):
        possible = [c for c in pair if c in witnesses] or [c for c in pair if c in hints] or pair
        if all(convention in witnesses for convention in pair):
            one, other = (witnesses[convention] for convention in pair)
            doubt = other, f'which is written another way than "{one}" in the same column'
            continue
        for text, found in options.items():
            meanings = list(dict.fromkeys(found[c] for c in possible if c in found))
            if len(meanings) == 1:
                values[text] = meanings[0]
            elif meanings and not doubt:
                doubt = text, f"which could mean {shown(meanings[0])} or {shown(meanings[1])}"
    return Reading(values, set(witnesses), doubt)


_NUMERAL = r"-?+(?:0|[1-9][0-9]{0,14}+)(?:[.,][0-9]++)?+(?:[eE][-+]?+[0-9]{1,2}+)?+"
_IS_BARE, _ALL_BARE = re.compile(_NUMERAL).fullmatch, re.compile(rf"(?:{_NUMERAL}\n)*+").fullmatch


class Bare(NamedTuple):
    """Bare numbers with one decimal mark, taken in bulk. They all read as their `witness` does."""

    at: np.ndarray
    lines: str
    witness: str | None

    def numbers(self, reading: Reading) -> np.ndarray | None:
        """None if the reading leaves them in doubt."""
        meaning = reading.values.get(self.witness) if self.witness else None
        if self.witness and meaning is None:
            return None
        decimal = not self.witness or meaning == float(self.witness.replace(",", "."))
        lines = self.lines.replace(",", ".")
        return np.array(list(map(float, (lines if decimal else lines.replace(".", "")).split())))


def split_bare(texts: Sequence[str]) -> tuple[Bare, np.ndarray]:
    """The bare numbers, and the positions of the other texts, which must be read one by one."""
    lines = "\n".join(texts) + "\n"
    bare = np.ones(len(texts), bool)
    if not _ALL_BARE(lines) or lines.count("\n") != len(texts):
        bare = np.fromiter(map(bool, map(_IS_BARE, texts)), bool, len(texts))
        lines = "\n".join(compress(texts, bare.tolist())) + "\n"
    if "." in lines and "," in lines:
        return Bare(np.arange(0), "", None), np.arange(len(texts))
    # Best is one that cannot be a number of thousands.
    witness = re.search(r"(?m)^-?(?:0[.,]|\d{4,}[.,]|\d+[.,](?!\d{3}$)).*", lines) or re.search(r"(?m)^.*[.,].*", lines)
    return Bare(np.flatnonzero(bare), lines, witness and witness[0]), np.flatnonzero(~bare)


def is_word(value: Any) -> bool:
    """Whether a cell holds text that is not a number, a date, an error or a missing value."""
    return isinstance(value, str) and not (is_missing(value) or error_code(value) or readings(value))


def is_spoilt_number(value: Any) -> bool:
    """Whether text such as "4a" or "approx 5" is more like a mistyped number than a label or a unit."""
    pattern = r"(?:[<>~≈≤≥]|(?:approx|about|around|ca?)\.?)? ?-?\d[\d.,]* ?[a-z*?+]{0,2}"
    return is_word(value) and bool(re.fullmatch(pattern, key(value)))


_UNIT_WORDS = (
    "[kmcµμn]?[gml]|t|s|h|d|hr|min|sec|ha|ac|bu|q|lb|oz|ft|in|mi|pp[mb]|k?wh?|k?pa|k?j|k?cal|mph|yr|usd|eur|gbp|cad"
    "|second|minute|hour|day|week|month|year|tonne|ton|met(?:re|er)|lit(?:re|er)|gram|acre|hectare|bushel|mile"
    "|inch(?:es)?|feet|pound|dollar|euro|cent|percent|point|unit|degree|thousand|million|billion|people|count"
)


def is_unit(text: str) -> bool:
    """Whether text is plainly a unit, and not some other remark."""
    signs = re.search(r"[/%$€£¥°℃²³]|\bper\b|[a-z]-1\b", text, re.I)
    return len(text) <= 24 and bool(signs or re.fullmatch(rf"(?:{_UNIT_WORDS})s?[23]?", text, re.I))

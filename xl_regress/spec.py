"""A model as the user asks for it. The command line, a formula and a `Models` row all become a Spec."""

import math
import re
from dataclasses import dataclass
from enum import Enum

from xl_regress.errors import UsageError

CURVE_NAMES = (
    "linear-plateau",
    "quadratic-plateau",
    "mitscherlich",
    "michaelis-menten",
    "logistic",
    "exponential",
    "power",
)
_POLYNOMIALS = ("linear", "quadratic", "cubic")
MAX_DEGREE = 20


class Family(Enum):
    POLYNOMIAL = "polynomial"
    QUANTILE = "quantile"
    CURVE = "curve"


@dataclass(frozen=True)
class Kind:
    """What is fitted. `str(kind)` is the user's word for it, and `Kind.parse` reads that word."""

    family: Family = Family.POLYNOMIAL
    degree: int = 1
    quantile: float = 0.5
    curve: str = ""

    @staticmethod
    def parse(text: object) -> "Kind":
        words = " ".join(str(text or "linear").lower().split()) or "linear"
        if words in _POLYNOMIALS:
            return Kind(degree=_POLYNOMIALS.index(words) + 1)
        if (curve := re.sub("[ _–]", "-", words)) in CURVE_NAMES:
            return Kind(Family.CURVE, curve=curve)
        if match := re.fullmatch(r"poly(?:nomial)? ?(\d{1,9})", words):
            if not 1 <= int(match[1]) <= MAX_DEGREE:
                raise UsageError(f'The degree in "{text}" must be from 1 to {MAX_DEGREE}.')
            return Kind(degree=int(match[1]))
        if match := re.fullmatch(r"quantile ?(\d*[.,]?\d+) ?(%?)", words):
            level = float(match[1].replace(",", ".")) / (100 if match[2] else 1)
            if not 0 < level < 1:
                raise UsageError(f'The level in "{text}" must lie between 0 and 1, as in "quantile 0.1".')
            return Kind(Family.QUANTILE, quantile=level)
        known = ", ".join((*_POLYNOMIALS, "poly N", "quantile Q", *CURVE_NAMES))
        raise UsageError(f'"{text}" is not a kind of model. Choose from: {known}.')

    def __str__(self) -> str:
        if self.family is Family.CURVE:
            return self.curve
        if self.family is Family.QUANTILE:
            return f"quantile {self.quantile:.15f}".rstrip("0")
        return _POLYNOMIALS[self.degree - 1] if self.degree <= 3 else f"poly {self.degree}"


def confidence_level(value: object) -> float:
    """A level written 95, "95%" or 0.95, as a fraction."""
    try:
        level = float(str(value).strip().rstrip("%").replace(",", "."))
    except ValueError:
        level = math.nan
    if not 0 < level < 100 or level == 1:
        raise UsageError(f'The confidence level "{value}" must lie between 0 and 100, as in 95 or 0.95.')
    return level if level < 1 else round(level / 100, 14)


def price_ratio(value: object) -> float:
    """A ratio written as a number, or as two prices such as "0.11/1.15"."""
    top, _, bottom = str(value).replace(",", ".").partition("/")
    try:
        ratio = float(top) / float(bottom or 1)
    except (ValueError, ZeroDivisionError):
        ratio = math.nan
    if not 0 <= ratio < math.inf:
        raise UsageError(f"The price ratio \"{value}\" must be the input's price over the crop's: 0 or more.")
    return ratio


def switch(value: object, name: str, default: bool) -> bool:
    """A yes-or-no option as typed in a cell; a blank gives the default."""
    if isinstance(value, int | float):
        return bool(value)
    word = "" if value is None else str(value).strip().lower()
    if word in ("true", "yes", "y", "1", "false", "no", "n", "0"):
        return word in ("true", "yes", "y", "1")
    if word:
        raise UsageError(f'{name} must be TRUE or FALSE, not "{value}".')
    return default


@dataclass(frozen=True)
class Spec:
    """Where the data is, y, the terms, the kind of model and its options.

    `y`, `weights`, `by` and each of `x` hold a header or a range, as typed.
    """

    y: str
    x: tuple[str, ...]
    sheet: str | None = None
    range: str | None = None
    kind: Kind = Kind()
    intercept: bool = True
    confidence: float = 0.95
    weights: str | None = None
    robust: bool = False
    price_ratio: float | None = None
    by: str | None = None
    predict: tuple[str, ...] = ()  # each is COLUMN=VALUE
    summary_only: bool = False

    def __post_init__(self) -> None:
        if not self.y.strip() or not self.x or not all(term.strip() for term in self.x):
            raise UsageError("A model needs a y column and at least one x column.")
        if self.robust and self.kind.family is Family.QUANTILE:
            raise UsageError("A quantile model's standard errors already allow unequal spread. Drop robust.")

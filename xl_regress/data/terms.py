"""Terms as users write them: `a`, `a^2`, `a*b`, `log(a)`, `sqrt(a)` and `category(a)`. Nothing is evaluated."""

import re
from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from xl_regress.errors import UsageError
from xl_regress.spec import MAX_DEGREE


class Transform(Enum):
    NONE = ""
    LOG = "log"
    SQRT = "sqrt"
    CATEGORY = "category"

    def around(self, name: str) -> str:
        return f"{self.value}({name})" if self in (Transform.LOG, Transform.SQRT) else name


class Factor(NamedTuple):
    column: str
    transform: Transform = Transform.NONE
    power: int = 1

    def label(self, name: str | None = None) -> str:
        return self.transform.around(name or self.column) + (f"^{self.power}" if self.power > 1 else "")


Term = tuple[Factor, ...]  # their product


def parse_term(text: str, is_column: Callable[[str], bool]) -> Term:
    """A column spelled exactly as the text, or as any part of it, wins over the syntax."""
    text = text.strip()
    if is_column(text):
        return (Factor(text),)
    pieces, factors = text.split("*"), []
    while pieces:
        # A header may hold a "*", so take the longest run of pieces that names a column.
        runs = [_factor("*".join(pieces[:n]), is_column) for n in range(1, min(len(pieces), 4) + 1)]
        count = max((n for n, run in enumerate(runs, 1) if is_column(run.column)), default=1)
        factors.append(runs[count - 1])
        pieces = pieces[count:]
    for factor in factors:
        if not 1 <= factor.power <= MAX_DEGREE:
            raise UsageError(f'The power in "{text}" must be a whole number from 1 to {MAX_DEGREE}.')
    return tuple(factors)


def _factor(text: str, is_column: Callable[[str], bool]) -> Factor:
    text, power = text.strip(), 1
    if not is_column(text) and (match := re.fullmatch(r"(.+?)\s*\^\s*([0-9]{1,9})", text, re.S)):
        text, power = match[1], int(match[2])
    if not is_column(text) and (match := re.fullmatch(r"(log|ln|sqrt|category)\s*\((.+)\)", text, re.I | re.S)):
        return Factor(match[2].strip(), Transform(match[1].lower().replace("ln", "log")), power)
    return Factor(text, power=power)

"""The cell functions as users see them, read from the signatures in `xl_regress.udfs`."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, get_type_hints

from xl_regress import udfs


class Argument(NamedTuple):
    name: str
    doc: str
    optional: bool
    cells: bool  # a range of data, as opposed to an option

    def __str__(self) -> str:
        return f"[{self.name}]" if self.optional else self.name


class Function(NamedTuple):
    name: str
    doc: str
    arguments: tuple[Argument, ...]
    call: Callable[..., Any]

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.arguments))})"


@cache
def functions() -> dict[str, Function]:
    return {function.__name__: _describe(function) for function in udfs.FUNCTIONS}


def _describe(function: Callable[..., Any]) -> Function:
    hints = get_type_hints(function, include_extras=True)
    arguments = []
    for name, parameter in inspect.signature(function).parameters.items():
        notes = hints[name].__metadata__[0]
        optional = parameter.default is not parameter.empty
        arguments.append(Argument(name, notes["doc"], optional, notes.get("cells", False)))
    summary = " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())
    return Function(function.__name__, summary, tuple(arguments), function)

"""How far a long job has got. The command line listens; elsewhere nothing does."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("listener", default=None)


def reached(step: str, done: int = 0, total: int = 0) -> None:
    """`done` of `total` rows, where those are known."""
    if tell := listener.get():
        tell(step, done, total)

"""Accurate, honest regression for people who live in Excel."""

from typing import TYPE_CHECKING, Any

from xl_regress.errors import RegressError

if TYPE_CHECKING:
    from xl_regress.api import Fit, GroupFits, fit

__all__ = ["Fit", "GroupFits", "RegressError", "fit"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    """Load the API, and numpy and pandas with it, only when it is used."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from xl_regress import api

    return getattr(api, name)

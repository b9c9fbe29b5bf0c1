"""Screens that are labelled as a whole: their summaries, and a small model of them."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from relgaze.models.screens.model import ScreenModel

__all__ = ["ScreenModel"]


def __getattr__(name: str) -> Any:
    # On first use, since the model stands on `Summaries`, which imports `features` from here.
    if name != "ScreenModel":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from relgaze.models.screens.model import ScreenModel

    return ScreenModel

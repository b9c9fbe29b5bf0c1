"""Screens that are labelled as a whole: their summaries, and a small model of them."""

from relgaze.models.screens.model import ScreenModel

__all__ = ["ScreenModel"]

"""Gaze that is too noisy for words, shared among sentences. See docs/methods/lines.md."""

from relgaze.analysis.sharing.sentences import shared_gaze

__all__ = ["shared_gaze"]

"""Recommending titles from gaze, other people's ratings and words. See docs/recommend.md."""

from relgaze.workflows.recommend.recommending import Recommendation, recommend

__all__ = ["Recommendation", "recommend"]

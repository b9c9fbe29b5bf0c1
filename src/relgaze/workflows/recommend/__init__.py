"""Recommending titles from gaze, other people's ratings and words.

See docs/guides/recommending.md.
"""

from relgaze.workflows.recommend.recommending import Recommendation, recommend

__all__ = ["Recommendation", "recommend"]

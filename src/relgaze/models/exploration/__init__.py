"""Which features tell the classes apart, and how they relate (thesis 5.3.1)."""

from relgaze.models.exploration.survey import Exploration, explore

__all__ = ["Exploration", "explore"]

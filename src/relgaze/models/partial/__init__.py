"""Relevance while a trial is still under way. See docs/methods/models.md."""

from relgaze.models.partial.model import PartialTrialModel
from relgaze.models.partial.visits import VisitsSoFar

__all__ = ["PartialTrialModel", "VisitsSoFar"]

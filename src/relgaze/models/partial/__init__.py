"""Relevance while a trial is still under way. See docs/models/partial.md."""

from relgaze.models.partial.model import PartialTrialModel
from relgaze.models.partial.visits import VisitsSoFar

__all__ = ["PartialTrialModel", "VisitsSoFar"]

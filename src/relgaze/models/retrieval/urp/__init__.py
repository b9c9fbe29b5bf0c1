"""The User Rating Profile model: what a user will make of an item, from other users' ratings."""

from relgaze.models.retrieval.urp.estimator import UserRatingProfile

__all__ = ["UserRatingProfile"]

"""One row of numbers for each sentence, for the classifiers that take no sequences."""

from relgaze.models.summaries.scaling import Summaries

__all__ = ["Summaries"]

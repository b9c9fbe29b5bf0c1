"""One row of numbers for each sentence, and the classifiers of such rows."""

from relgaze.models.summaries.scaling import Summaries

__all__ = ["Summaries"]

"""One judgement for each sentence, from all the readers of its item. See docs/methods/models.md."""

from relgaze.models.consensus.pool import Pool, fit_pool
from relgaze.models.consensus.readings import Readings

__all__ = ["Pool", "Readings", "fit_pool"]

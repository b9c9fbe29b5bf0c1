"""Training, applying and scoring models of relevance. See docs/methods/models.md."""

from relgaze.workflows.relevance.evaluating import evaluate
from relgaze.workflows.relevance.pooling import consensus
from relgaze.workflows.relevance.predicting import predict, probabilities
from relgaze.workflows.relevance.suitability import judges_whole_trials
from relgaze.workflows.relevance.training import adapt, train

__all__ = [
    "adapt",
    "consensus",
    "evaluate",
    "judges_whole_trials",
    "predict",
    "probabilities",
    "train",
]

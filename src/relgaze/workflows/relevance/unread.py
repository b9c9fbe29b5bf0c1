"""Probabilities for the sentences that were not looked at, of which no model has seen anything."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.models.features.trial_kinds import kinds_of
from relgaze.models.linear_correction import in_classes
from relgaze.models.wrappers import ByKind
from relgaze.workflows.model_file import TrainedModel, TrainingData

_TRIAL = ["participant", "trial"]
# With fewer in training, their labels say too little.
_FEWEST_UNREAD = 20


def unread_probabilities(
    unread: pd.DataFrame,
    trained: TrainedModel,
    classes: Sequence[str],
    batch: SequenceBatch,
    probabilities: Floats,
) -> Floats:
    """Give (unread, classes): the shares of the labels among the unread sentences of training.

    Where training does not tell, a sentence is as irrelevant as the least relevant that was read
    in its trial, or, without a class I, has the shares of all labels.

    Args:
        batch, probabilities: the sentences that were read, and their (sequences, classes).
    """
    data = trained.training_data
    counts = _unread_counts(data)
    is_known = np.full(len(unread), sum(counts.values()) >= _FEWEST_UNREAD)
    overall = np.array(list(data.class_counts.values())) / data.sentences
    # One sentence of the usual shares keeps every class possible.
    shares = overall + is_known.any() * np.array([counts.get(x, 0) for x in data.class_counts])
    learnt = in_classes(shares[None] / shares.sum(), data.class_counts, classes)
    result = np.tile(learnt, (len(unread), 1))
    if "I" not in classes or not len(batch):
        return result
    doubt = batch.index[_TRIAL].assign(p=probabilities[:, classes.index("I")])
    least = doubt.groupby(_TRIAL, dropna=False)["p"].idxmax()
    least = least.reindex(pd.MultiIndex.from_frame(unread[_TRIAL])).fillna(-1).to_numpy(np.int64)
    if isinstance(trained.model, ByKind):
        is_known &= kinds_of(batch)[least] == "list"
    return np.where((is_known | (least < 0))[:, None], result, probabilities[least])


def _unread_counts(data: TrainingData) -> dict[str, int]:
    """A table holds no unread sentence, but its quota tells how many of each class there were."""
    if data.unread_counts or not data.quota:
        return data.unread_counts
    return {
        name: data.trials * data.quota.get(name, 0) - n for name, n in data.class_counts.items()
    }

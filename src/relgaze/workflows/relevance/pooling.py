"""Pool a trained model's predictions over the readers of each item."""

from collections.abc import Sequence

import pandas as pd

from relgaze.errors import InputError, warn
from relgaze.models.consensus import Pool, Readings
from relgaze.workflows.model_file import TrainedModel
from relgaze.workflows.relevance import predicting
from relgaze.workflows.sources import Source


def consensus(source: Source, trained: TrainedModel) -> pd.DataFrame:
    """Return the consensus table: one judgement for each sentence of each known item."""
    is_unknown = source.batch.index["item"].isna()
    if is_unknown.all():
        raise InputError(
            f"No trial of {source.path} names its item, so its readers cannot be pooled. Import "
            "the recordings with a --trials table that has a column item."
        )
    if is_unknown.any():
        warn(
            f"The consensus leaves out {is_unknown.sum():,} of {len(is_unknown):,} "
            f"{source.batch.unit}s, whose item is unknown."
        )
    readings = Readings.of(source.batch, source.unread)
    if readings.most_readers < 2:
        warn(f"No sentence of {source.path} has two readers, so the consensus pools nothing.")
    classes, probabilities = predicting.probabilities(source, trained)
    return readings.table(classes, pool_for(trained, classes).apply(readings, probabilities))


def pool_for(trained: TrainedModel, classes: Sequence[str]) -> Pool:
    """Return the model's own pool if that is for these classes, and else the default."""
    own = trained.pool
    return own if own and list(own.classes) == list(classes) else Pool(classes)

"""Apply a trained model to a source."""

from dataclasses import replace

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.data.wording import counted
from relgaze.errors import InputError, warn
from relgaze.models.base import RelevanceModel, in_display_order
from relgaze.models.evaluation.predictions import predict_blind, predictions_table
from relgaze.models.explanation import explain as explained
from relgaze.models.features.dwell import own_columns
from relgaze.models.linear_correction import in_classes
from relgaze.models.quota import Quota, apply_quota, check_quota, rates_from_counts
from relgaze.workflows.model_file import TrainedModel
from relgaze.workflows.relevance.suitability import (
    doubts,
    hides_sentences,
)
from relgaze.workflows.relevance.unread import unread_probabilities
from relgaze.workflows.sources import Source, as_source


def predict(
    source: Source | SequenceBatch,
    trained: TrainedModel,
    quota: Quota | None = None,
    *,
    unread: bool = False,
    explain: bool = False,
) -> pd.DataFrame:
    """Return the predictions table for every sentence that was read, and warn of each doubt.

    A model that has credible intervals adds a `low_` and a `high_` column for each class.

    Args:
        source: the gaze, as from `load_source` or `sequence_batch`.
        trained: as from `train` or `load_model`.
        quota: the sentences of each class on every screen, if that is known.
        unread: add rows for the sentences that were not looked at, and a column `read`.
        explain: add how far each cue moved each prediction: see `models.explanation.explain`.

    Example:
        >>> from relgaze.workflows.builtin import load_builtin
        >>> from relgaze.workflows.sources import load_source
        >>> list(predict(load_source("my-study"), load_builtin()))[-3:]
        ['p_I', 'p_R', 'p_C']
    """
    source = as_source(source)
    if getattr(trained.model, "needs_visits", False):
        source = _visited(source, warns=not unread)
    batch = source.batch
    classes, chances = probabilities(source, trained, quota)
    table = predictions_table(batch.index, classes, chances)
    table = table.assign(**_intervals(batch, trained.model, quota))
    if explain:
        predicted = pd.Index(classes).get_indexer(table["predicted"])
        table = table.join(explained(lambda x: _blind(x, trained, quota)[1], batch, predicted))
    if hides_sentences(source):
        table["sentence"] = pd.array([None] * len(table), "Int64")
    if not unread:
        return table
    if any(
        part.path.is_file() and not len(part.batch.measures.columns)
        for part in source.parts or [source]
    ):
        warn(f"{source.path} is a table of visits, which does not tell of unread sentences.")
    chances = unread_probabilities(source.unread, trained, classes, batch, chances)
    others = predictions_table(source.unread, classes, chances).assign(read=False)
    if explain:
        others["explanation"] = "not looked at"
    table = pd.concat(
        [table.assign(read=True), others] if len(others) else [table.assign(read=True)]
    )
    trials = table.groupby(["participant", "trial"], sort=False, dropna=False).ngroup()
    return table.iloc[np.lexsort((table["sentence"].fillna(0), trials))].reset_index(drop=True)


def probabilities(
    source: Source, trained: TrainedModel, quota: Quota | None = None
) -> tuple[list[str], Floats]:
    """Give the classes and the (sequences, classes), and warn of each reason to doubt them."""
    if quota is not None and source.whole_trials:
        raise InputError(
            f"A quota counts the sentences on a screen, and {source.path} is judged in whole "
            "trials. Leave out --quota."
        )
    if lacking := set(trained.features) - set(own_columns(source.batch)):
        raise InputError(
            f"The model reads the column {min(lacking)!r} of the words table, and {source.path} "
            "was loaded without it. Name it in features=."
        )
    classes, chances = _blind(source.batch, trained, quota)
    for doubt in doubts(source, trained, classes):
        warn(doubt)
    return classes, chances


def _blind(
    batch: SequenceBatch, trained: TrainedModel, quota: Quota | None
) -> tuple[list[str], Floats]:
    chances = predict_blind(trained.model, batch)
    if quota is None:
        return trained.model.classes_.tolist(), chances
    return _under_quota(chances, batch, trained, quota)


def _visited(source: Source, warns: bool) -> Source:
    """Count as unread the sentences of noisy trials that got no visit."""
    if not len(others := source.batch.index[source.batch.lengths == 0]):
        return source
    if len(others) == len(source.batch):
        raise InputError(
            f"The model reads fixations on words, and the gaze in {source.path} is too noisy to "
            "have any. Use the built-in model, or train the default one."
        )
    if warns:
        warn(f"No prediction for {counted(len(others), 'sentence')} that got no fixation.")
    unread = pd.concat([each for each in (source.unread, others) if len(each)], ignore_index=True)
    return replace(source, batch=source.batch.visited(), unread=unread)


def _intervals(
    batch: SequenceBatch, model: RelevanceModel, quota: Quota | None
) -> dict[str, Floats]:
    if not hasattr(model, "predict_intervals"):
        return {}
    if quota is not None:
        warn("The model's credible intervals do not hold under a quota, so they are left out.")
        return {}
    classes, bounds = model.classes_.tolist(), model.predict_intervals(batch.without_labels())
    return {
        f"{side}_{name}": values[:, classes.index(name)]
        for name in in_display_order(classes)
        for side, values in zip(("low", "high"), bounds, strict=True)
    }


def _under_quota(
    probabilities: Floats, batch: SequenceBatch, trained: TrainedModel, quota: Quota
) -> tuple[list[str], Floats]:
    """The classes and their probabilities. Under a quota without C, C counts as R."""
    data, known = trained.training_data, trained.model.classes_.tolist()
    classes = [name for name in known if name != "C" or "C" in quota or "R" not in known]
    if quota == data.quota:
        prior, unread = rates_from_counts(data.class_counts, data.trials, classes, quota)
    else:
        # Another task's screens do not tell which of these go unread.
        counts = np.array([[data.class_counts[name] for name in known]])
        prior, unread = in_classes(counts / counts.sum(), known, classes)[0], None
    if classes != known:
        probabilities = in_classes(probabilities, known, classes)
    check_quota(batch, quota)
    trials = batch.trial_numbers
    return classes, apply_quota(probabilities, classes, trials, quota, prior=prior, unread=unread)

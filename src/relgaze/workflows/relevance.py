"""Train a named model on a source, and apply a trained one."""

import hashlib
import warnings
from collections.abc import Sequence

import joblib
import numpy as np
import pandas as pd

from relgaze.data.features import VISIT_FEATURE_NAMES
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputWarning
from relgaze.models.base import class_counts
from relgaze.models.evaluation.predictions import predict_blind, predictions_table
from relgaze.models.named import model_class
from relgaze.models.partial import PartialTrialModel
from relgaze.workflows.model_file import TrainedModel, TrainingData
from relgaze.workflows.sources import Source, require_classes

_WHOLE_TRIALS = "whole_trials"


def train(source: Source, name: str, seed: int = 0, n_threads: int | None = None) -> TrainedModel:
    """Fit the model called `name` to every labelled sentence, by default on all cores."""
    model = model_class(name)(random_state=seed, n_threads=n_threads or joblib.cpu_count())
    require_classes(source)
    labelled = source.batch.index["label"].notna().to_numpy()
    if not labelled.all():
        warnings.warn(
            f"No label on {np.sum(~labelled):,} of {len(labelled):,} sentences in {source.path}: "
            "they are not trained on.",
            InputWarning,
            stacklevel=2,
        )
    batch = source.batch.take(labelled)
    model.fit(batch)
    digests = _trial_digests(source.batch)
    trials = np.unique(source.batch.trial_numbers[labelled])
    training_data = TrainingData(
        source=source.name,
        sha256=source.sha256,
        trials=len(trials),
        sentences=len(batch),
        class_counts=class_counts(batch),
        trial_digests=sorted(digests[trial] for trial in trials),
    )
    summary = model.training_summary() | ({_WHOLE_TRIALS: True} if source.whole_trials else {})
    partial = None if source.whole_trials else PartialTrialModel(seed).fit(batch)
    return TrainedModel(name, model, training_data, summary, partial)


def judges_whole_trials(trained: TrainedModel) -> bool:
    """Whether it learnt from whole screens, and so must be given whole screens."""
    return trained.training_summary.get(_WHOLE_TRIALS) is True


def predict(source: Source, trained: TrainedModel) -> pd.DataFrame:
    """The predictions table for every sentence. Trials that were trained on raise a warning."""
    if source.whole_trials != judges_whole_trials(trained):
        units = ("sentences", "whole trials")
        warnings.warn(
            f"The model was trained on {units[not source.whole_trials]}, but {source.path} gives "
            f"it {units[source.whole_trials]}. Train one on data that are labelled alike.",
            InputWarning,
            stacklevel=2,
        )
    probabilities = predict_blind(trained.model, source.batch)
    digests = _trial_digests(source.batch)
    trained_on = set(trained.training_data.trial_digests)
    if seen := sum(digest in trained_on for digest in digests):
        warnings.warn(
            f"The model was trained on {seen:,} of the {len(digests):,} trials in {source.path}, "
            "so those are not held-out predictions, and their accuracy flatters it. "
            "For held-out predictions, use 'relgaze evaluate --out'.",
            InputWarning,
            stacklevel=2,
        )
    return predictions_table(source.batch.index, trained.model.classes_.tolist(), probabilities)


def _trial_digests(batch: SequenceBatch) -> Sequence[str]:
    """A short hash of each trial's gaze, whatever its labels, its name and the file's format."""
    # Two decimals survive a table's being saved again, and adding 0 turns -0 into 0.
    values = np.nan_to_num(batch.columns(VISIT_FEATURE_NAMES)).clip(-1e30, 1e30).round(2) + 0.0
    trials = np.repeat(batch.trial_numbers, batch.lengths)
    in_time_order = values[np.lexsort((batch.steps, trials))].astype("<f4")
    return [
        hashlib.sha256(rows.tobytes()).hexdigest()[:12]
        for rows in np.split(in_time_order, np.bincount(trials).cumsum()[:-1])
    ]

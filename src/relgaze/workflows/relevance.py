"""Train a named model on a source, adapt a trained one, and apply it."""

import joblib
import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError, warn
from relgaze.models.adaptation import AdaptedModel
from relgaze.models.base import RelevanceModel, class_counts, in_display_order
from relgaze.models.correction import in_classes
from relgaze.models.evaluation.predictions import predict_blind, predictions_table
from relgaze.models.evaluation.splits import with_their_trials
from relgaze.models.gaze_profile import gaze_profile
from relgaze.models.named import model_class
from relgaze.models.partial import PartialTrialModel
from relgaze.models.quota import Quota, apply_quota, check_quota, rates_from_counts
from relgaze.workflows.model_file import TrainedModel
from relgaze.workflows.provenance import count_trained_on, training_data
from relgaze.workflows.sources import Source, require_classes
from relgaze.workflows.suitability import WHOLE_TRIALS, doubts, judges_whole_trials, other_unit

__all__ = ["adapt", "judges_whole_trials", "predict", "train"]


def train(source: Source, name: str, seed: int = 0, n_threads: int | None = None) -> TrainedModel:
    """Fit the model called `name` to every labelled sentence, by default on all cores."""
    model = model_class(name)(random_state=seed, n_threads=n_threads or joblib.cpu_count())
    labelled = _labelled(source)
    takes_unlabelled = getattr(model, "takes_unlabelled", False)
    model.fit(_labelled_trials(source.batch) if takes_unlabelled else labelled)
    return _trained(name, model, source, seed)


def adapt(source: Source, base: TrainedModel, seed: int = 0) -> TrainedModel:
    """Correct a trained model with a source's labelled sentences, whose classes it takes on."""
    if base.adapted_from:
        raise InputError(
            f"The model is already adapted, to {base.training_data.source}. Adapt the one that it "
            f"came from, trained on {base.adapted_from.source}, to all your sessions at once."
        )
    if source.whole_trials != judges_whole_trials(base):
        raise InputError(other_unit(source, base))
    classes = in_display_order(base.model.classes_.tolist())
    if unknown := [name for name in class_counts(_labelled(source)) if name not in classes]:
        raise InputError(
            f"{source.path} has the label {unknown[0]!r}, and the model knows only "
            f"{', '.join(classes)}. Use those labels, or train a new model without --adapt."
        )
    seen, n_trials = count_trained_on(source.batch, base.origins)
    if seen:
        warn(
            f"The model was trained on {seen:,} of the {n_trials:,} trials in {source.path}, so "
            "adapting to them will make it too sure of itself. Adapt it to new sessions."
        )
    model = AdaptedModel(base.name, base.model, seed).fit(source.batch)
    return _trained(base.name, model, source, seed, base)


def predict(source: Source, trained: TrainedModel, quota: Quota | None = None) -> pd.DataFrame:
    """The predictions table for every sentence, with a warning for each reason to doubt it.

    A model that has credible intervals adds a `low_` and a `high_` column for each class.
    """
    batch, model = source.batch, trained.model
    classes = model.classes_.tolist()
    if quota is not None and source.whole_trials:
        raise InputError(
            f"A quota counts the sentences on a screen, and {source.path} is judged in whole "
            "trials. Leave out --quota."
        )
    probabilities = predict_blind(model, batch)
    if quota is not None:
        classes, probabilities = _under_quota(probabilities, batch, trained, quota)
    for doubt in doubts(source, trained, classes):
        warn(doubt)
    table = predictions_table(batch.index, classes, probabilities)
    if not hasattr(model, "predict_intervals"):
        return table
    if quota is not None:
        warn("The model's credible intervals do not hold under a quota, so they are left out.")
        return table
    low, high = model.predict_intervals(batch.without_labels())
    for name in in_display_order(classes):
        column = classes.index(name)
        table[f"low_{name}"], table[f"high_{name}"] = low[:, column], high[:, column]
    return table


def _labelled(source: Source) -> SequenceBatch:
    require_classes(source)
    labelled = source.batch.index["label"].notna().to_numpy()
    if not labelled.all():
        warn(
            f"No label on {np.sum(~labelled):,} of {len(labelled):,} {source.batch.unit}s in "
            f"{source.path}: they are not trained on."
        )
    return source.batch.take(labelled)


def _labelled_trials(batch: SequenceBatch) -> SequenceBatch:
    return batch.take(with_their_trials(batch, np.flatnonzero(batch.index["label"].notna())))


def _trained(
    name: str, model: RelevanceModel, source: Source, seed: int, base: TrainedModel | None = None
) -> TrainedModel:
    """A fitted model with all else that its file holds."""
    batch, partial = _labelled_trials(source.batch), None
    if not source.whole_trials:
        partial = PartialTrialModel(seed, base.partial if base else None).fit(batch)
    return TrainedModel(
        name,
        model,
        training_data(source),
        model.training_summary() | ({WHOLE_TRIALS: True} if source.whole_trials else {}),
        partial,
        gaze_profile(batch),
        base.training_data if base else None,
    )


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

"""Train a named model on a source, adapt a trained one, and apply it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import joblib
import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats
from relgaze.data.features import OWN_PREFIX
from relgaze.data.sequences import SequenceBatch
from relgaze.data.wording import counted
from relgaze.errors import InputError, warn
from relgaze.models.adaptation import AdaptedModel
from relgaze.models.base import RelevanceModel, class_counts, in_display_order
from relgaze.models.consensus import fit_pool
from relgaze.models.correction import in_classes
from relgaze.models.evaluation.predictions import predict_blind, predictions_table
from relgaze.models.evaluation.splits import with_their_trials
from relgaze.models.explanation import explain as explained
from relgaze.models.features.dwell import is_noisy, own_features
from relgaze.models.gaze_profile import gaze_profile
from relgaze.models.named import model_class, with_equal_classes
from relgaze.models.partial import PartialTrialModel
from relgaze.models.quota import Quota, apply_quota, check_quota, rates_from_counts
from relgaze.models.wrappers import Balanced
from relgaze.workflows.model_file import TrainedModel
from relgaze.workflows.provenance import count_trained_on, training_data
from relgaze.workflows.sources import Source, load_sources, require_classes
from relgaze.workflows.suitability import (
    WHOLE_TRIALS,
    doubts,
    hides_sentences,
    judges_whole_trials,
    other_unit,
    suits_unit,
)
from relgaze.workflows.unread import unread_probabilities

__all__ = ["adapt", "judges_whole_trials", "load_for", "predict", "probabilities", "train"]


def load_for(trained: TrainedModel, sources: Sequence[str | Path], **options: Any) -> Source:
    """Read sources as a trained model needs them. The options are those of `load_sources`."""
    features = list(dict.fromkeys([*trained.features, *(options.pop("features", None) or ())]))
    whole_trials = judges_whole_trials(trained)
    return load_sources(sources, whole_trials=whole_trials, features=features, **options)


def train(
    source: Source,
    name: str,
    seed: int = 0,
    n_threads: int | None = None,
    *,
    balanced: bool = False,
) -> TrainedModel:
    """Fit the model called `name` to every labelled sentence, by default on all cores.

    With `balanced`, its probabilities are those for classes that are equally common.
    """
    model = model_class(name)(random_state=seed, n_threads=n_threads or joblib.cpu_count())
    labelled = _labelled(source)
    takes_unlabelled = getattr(model, "takes_unlabelled", False)
    batch = _labelled_trials(source.batch) if takes_unlabelled else labelled
    trained = _trained(name, model.fit(batch), source, seed, balanced)
    kind = with_equal_classes(type(model)) if balanced else type(model)
    return replace(trained, pool=fit_pool(trained.model, kind, batch, source.unread))


def adapt(
    source: Source, base: TrainedModel, seed: int = 0, *, balanced: bool = False
) -> TrainedModel:
    """Correct a trained model with a source's labelled sentences, whose classes it takes on."""
    if base.adapted_from:
        raise InputError(
            f"The model is already adapted, to {base.training_data.source}. Adapt the one that it "
            f"came from, trained on {base.adapted_from.source}, to all your sessions at once."
        )
    if not suits_unit(source, base):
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
    return _trained(base.name, model, source, seed, balanced, base)


def predict(
    source: Source,
    trained: TrainedModel,
    quota: Quota | None = None,
    *,
    unread: bool = False,
    explain: bool = False,
) -> pd.DataFrame:
    """The predictions table for every sentence that was read, with a warning for each doubt.

    A model that has credible intervals adds a `low_` and a `high_` column for each class.

    Args:
        unread: add rows for the sentences that were not looked at, and a column `read`.
        explain: add how far each cue moved each prediction: see `models.explanation.explain`.
    """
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
    if not all(part.path.is_dir() for part in source.parts or [source]):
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
    if lacking := set(trained.features) - set(_own_columns(source.batch)):
        raise InputError(
            f"The model reads the column {min(lacking)!r} of the words table, and {source.path} "
            "was loaded without it. Load it with load_for(), or with features=."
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


def _own_columns(batch: SequenceBatch) -> list[str]:
    return [name.removeprefix(OWN_PREFIX) for name in own_features(batch)]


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
    name: str,
    model: RelevanceModel,
    source: Source,
    seed: int,
    balanced: bool,
    base: TrainedModel | None = None,
) -> TrainedModel:
    """A fitted model with all else that its file holds."""
    batch, partial = _labelled_trials(source.batch), None
    # Estimates during a trial need visits to words, of every class.
    has_visits = class_counts(batch.visited()).keys() == class_counts(batch).keys()
    if not source.whole_trials and has_visits:
        partial = PartialTrialModel(seed, base.partial if base else None).fit(batch)
    precise = batch.take(~is_noisy(batch))
    summary = model.training_summary() | ({WHOLE_TRIALS: True} if source.whole_trials else {})
    if balanced:
        model = cast(RelevanceModel, Balanced(model, class_counts(batch)))
        summary["class_priors"] = "equal"
    return TrainedModel(
        name,
        model,
        training_data(source),
        summary,
        partial,
        gaze_profile(precise) if len(precise) else {},
        base.training_data if base else None,
        base.other_data if base else (),
        _own_columns(batch),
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

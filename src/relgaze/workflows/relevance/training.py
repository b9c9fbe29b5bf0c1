"""Train a named model on a source, or adapt a trained one to it."""

from dataclasses import replace
from typing import cast

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError, warn
from relgaze.models.adaptation import AdaptedModel
from relgaze.models.base import RelevanceModel, class_counts, in_display_order
from relgaze.models.consensus import fit_pool
from relgaze.models.evaluation.splits import with_their_trials
from relgaze.models.features.dwell import is_noisy, own_columns
from relgaze.models.gaze_profile import gaze_profile
from relgaze.models.named import model_class, with_equal_classes
from relgaze.models.partial import PartialTrialModel
from relgaze.models.wrappers import Balanced
from relgaze.workflows.model_file import TrainedModel
from relgaze.workflows.relevance.provenance import count_trained_on, training_data
from relgaze.workflows.relevance.suitability import (
    WHOLE_TRIALS,
    other_unit,
    suits_unit,
)
from relgaze.workflows.sources import Source, require_classes


def train(
    source: Source,
    name: str,
    seed: int = 0,
    n_threads: int | None = None,
    *,
    balanced: bool = False,
) -> TrainedModel:
    """Fit the model called `name` to every labelled sentence, by default on all cores.

    Args:
        source: the gaze, as from `load_source`.
        name: one of the names in docs/reference/commands.md.
        seed: for whatever is random in the fit.
        n_threads: the cores to use.
        balanced: give every class equal weight, however rare it is.

    Example:
        >>> from relgaze.workflows.sources import load_source
        >>> train(load_source("my-study"), "dwell").training_data.trials
        14
    """
    model = model_class(name)(random_state=seed, n_threads=n_threads or joblib.cpu_count())
    labelled = _labelled(source)
    takes_unlabelled = getattr(model, "takes_unlabelled", False)
    batch = _labelled_trials(source.batch) if takes_unlabelled else labelled
    kind = with_equal_classes(type(model)) if balanced else type(model)
    # The matrices are small, and on a busy machine more threads make a fit far slower.
    with threadpool_limits(1, "blas"):
        trained = _trained(name, model.fit(batch), source, seed, balanced)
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
    with threadpool_limits(1, "blas"):
        model = AdaptedModel(base.name, base.model, seed).fit(source.batch)
        return _trained(base.name, model, source, seed, balanced, base)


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
        own_columns(batch),
        learnt_from={
            part.path.absolute(): part.batch.index["participant"].dropna().unique().tolist()
            for part in source.parts or [source]
        },
    )

"""Score models on a source, beside the baselines that say whether gaze added anything."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from relgaze.data.wording import counted, listed
from relgaze.errors import InputError, warn
from relgaze.jobs import Progress, no_progress
from relgaze.models.base import QUESTION_TASK_CLASSES, RelevanceModel, class_counts
from relgaze.models.evaluation.cross_validation import Evaluation, cross_validate, main_model
from relgaze.models.evaluation.fold_jobs import FoldResult
from relgaze.models.linear_correction import in_classes
from relgaze.models.named import (
    BASELINES,
    COMPARED,
    DEFAULT_MODEL,
    MODELS,
    baselines_for,
    model_class,
    with_equal_classes,
)
from relgaze.models.quota import Quota
from relgaze.workflows.builtin import BUILTIN, as_trained
from relgaze.workflows.model_file import TrainedModel
from relgaze.workflows.relevance import predicting
from relgaze.workflows.relevance.pooling import pool_for
from relgaze.workflows.relevance.provenance import was_trained_on
from relgaze.workflows.relevance.suitability import other_unit, suits_unit
from relgaze.workflows.sources import Source, require_classes


def evaluate(
    source: Source,
    models: Sequence[str] | None = None,
    *,
    using: TrainedModel | str | Path | None = None,
    baselines: bool = True,
    balanced: bool = False,
    consensus: bool = False,
    split: str | None = None,
    group: str | None = None,
    n_folds: int = 5,
    seed: int | None = None,
    quota: Quota | None = None,
    skip_unfit: bool | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Evaluation:
    """Cross-validate named models, or score a trained one, as `relgaze evaluate` does.

    Args:
        models: by default `COMPARED`, or none beside `using`.
        using: a trained model, its file, or "builtin". It is scored as it is, on the trials that
            it has not learnt from. Results call it after its file, or "saved".
        baselines: judge each model against those of `baselines_for`, which are cross-validated.
        balanced: give every class equal weight, in each model that is trained here.
        consensus: also pool each item's readers, for the main model.
        split: by default "items". With `using`, data of one item fall back to `widest_split`.
        group: the column that the source was loaded with, for results and messages to name.
        skip_unfit: leave out a model that cannot be fitted. By default, if none was named.
    """
    require_classes(source)
    if quota is not None and source.whole_trials:
        raise InputError(
            f"--quota counts a screen's sentences, and {source.path} labels whole screens. "
            "Leave it out."
        )
    if group and split == "participants":
        raise InputError(
            f"--group holds out each {group} in place of each item, and the split 'participants' "
            "holds out no items. Use --split items or both, or leave out --group."
        )
    saved = {}
    if using is not None:
        trained = as_trained(using)
        source = _in_its_terms(_new_to(source, trained), trained)
        saved = {_saved_name(using): _predicted(source, trained, quota, progress)}
        if split is None and group is None:
            source, split, group = _any_split(source)
    names = list(models or (() if saved else COMPARED))
    # If only baselines are named, the last is judged against the others.
    main = main_model([each for each in (*saved, *names) if each not in BASELINES] or names, saved)
    against = [each for each in baselines_for(source.batch) if baselines and each != main]
    # The default model of whole screens takes classes as equally common, and so must its rivals.
    like_main = balanced or (source.whole_trials and main in (DEFAULT_MODEL, "screen"))
    with progress("Fitting folds") as on_progress:
        evaluation = cross_validate(
            source.batch,
            _classes(names, balanced),
            split=split or "items",
            n_folds=n_folds,
            seed=seed,
            quota=quota,
            skip_unfit=not models if skip_unfit is None else skip_unfit,
            baselines=_classes(against, like_main),
            saved=saved,
            group=group,
            unread=source.unread,
            consensus=consensus,
            n_jobs=n_jobs,
            scheduler=scheduler,
            on_progress=on_progress,
        )
    return replace(evaluation, source=source.name, sha256=source.sha256, unit=source.batch.unit)


def _saved_name(using: TrainedModel | str | Path) -> str:
    """What results call a trained model, which is never the name of a named model."""
    name = "saved" if isinstance(using, TrainedModel) else Path(using).name
    return BUILTIN if using == BUILTIN else f"./{name}" if name in MODELS else name


def widest_split(source: Source) -> str:
    """Return "items", or "participants" if only those are several."""
    labelled = source.batch.index.dropna(subset="label")
    by_reader = labelled["item"].nunique() < 2 <= labelled["participant"].nunique()
    return "participants" if by_reader else "items"


def _classes(names: Sequence[str], balanced: bool) -> dict[str, type[RelevanceModel]]:
    plain = {name: model_class(name) for name in names}
    return {name: with_equal_classes(each) if balanced else each for name, each in plain.items()}


def _any_split(source: Source) -> tuple[Source, str, str | None]:
    """A trained model needs no held-out items, so single trials will do for the intervals."""
    batch, split = source.batch, widest_split(source)
    if split == "participants" or batch.index.dropna(subset="label")["item"].nunique() > 1:
        return source, split, None
    index = batch.index.assign(group=batch.trial_numbers.astype(str))
    return replace(source, batch=replace(batch, index=index)), split, "trial"


def _new_to(source: Source, trained: TrainedModel) -> Source:
    """The source without the trials that the model learnt from."""
    if not suits_unit(source, trained):
        raise InputError(other_unit(source, trained))
    is_known = was_trained_on(source.batch, trained.origins)
    if is_known.all():
        raise InputError(
            f"The model was trained on every trial in {source.path}, so its scores there would "
            "mean nothing. Give it new data, or leave out --using to train models in folds."
        )
    if is_known.any():
        warn(
            f"Left out {is_known.sum():,} of the {counted(len(is_known), 'trial')} in "
            f"{source.path}, since the model was trained on them."
        )
    return replace(source, batch=source.batch.take(~is_known[source.batch.trial_numbers]))


def _in_its_terms(source: Source, trained: TrainedModel) -> Source:
    """The source with labels that the model can be held to."""
    require_classes(source)
    known, labels = trained.model.classes_.tolist(), list(class_counts(source.batch))
    grades_relevance = "I" in known and {*known, *labels} <= set(QUESTION_TASK_CLASSES)
    if not grades_relevance and (unknown := [each for each in labels if each not in known]):
        raise InputError(
            f"{source.path} has the label {unknown[0]!r}, and the model knows only "
            f"{listed(known)}. Use those labels, or leave out --using to train models on yours."
        )
    if not {"R", "C"} <= set(labels) or {"R", "C"} <= set(known):
        return source
    kept, merged = ("R", "C") if "R" in known else ("C", "R")
    warn(f"The model does not tell R from C, so the label {merged} counts as {kept}.")

    def relabelled(index: pd.DataFrame) -> pd.DataFrame:
        return index.replace({"label": {merged: kept}})

    batch = replace(source.batch, index=relabelled(source.batch.index))
    return replace(source, batch=batch, unread=relabelled(source.unread))


def _predicted(
    source: Source, trained: TrainedModel, quota: Quota | None, progress: Progress
) -> FoldResult:
    """The model's probabilities in the source's classes, with its pool if that is for them."""
    with progress("Predicting"):
        known, probabilities = predicting.probabilities(source, trained, quota)
    classes = sorted(class_counts(source.batch))
    if classes == list(known):
        return FoldResult(classes, probabilities, {}, [], pool_for(trained, classes))
    return FoldResult(classes, in_classes(probabilities, known, classes), {}, [])

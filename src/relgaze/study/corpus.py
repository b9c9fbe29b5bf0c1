"""Gaze that models learn from and judge: one source, or several as one."""

from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import pandas as pd

from relgaze.errors import InputError
from relgaze.jobs import Progress, no_progress
from relgaze.models.evaluation.results import Evaluation
from relgaze.models.named import DEFAULT_MODEL, model_class
from relgaze.models.quota import Quota, parse_quota
from relgaze.workflows import relevance
from relgaze.workflows.builtin import BUILTIN, ModelOrPath, as_trained
from relgaze.workflows.model_file import TrainedModel
from relgaze.workflows.sources import Source, inputs_of, load_sources


class Corpus:
    """Studies and PASCAL tables, taken as one body of gaze. A `Study` is a corpus too.

    Args:
        sources: study folders, PASCAL challenge tables, or "pascal" for the public one.
        n_jobs: the cores to use. By default, all.
        scheduler: the address of a Dask scheduler, whose workers then do the work.
        progress: is told of long work, as the commands' progress bar is.

    Example:
        >>> relgaze.Corpus("pascal").train("dwell").training_data.source
        'pascal'
    """

    def __init__(
        self,
        *sources: str | PathLike[str],
        n_jobs: int | None = None,
        scheduler: str | None = None,
        progress: Progress = no_progress,
    ) -> None:
        # As paths, "pascal" and "./pascal" would be the same, so text stays text.
        self._sources = [each if isinstance(each, str) else Path(each) for each in sources]
        self._work: dict[str, Any] = {
            "n_jobs": n_jobs,
            "scheduler": scheduler,
            "progress": progress,
        }

    def __repr__(self) -> str:
        return f"Corpus({', '.join(repr(fspath(each)) for each in self._sources)})"

    @property
    def inputs(self) -> dict[str, Path]:
        """The files that no result may overwrite, by what a message calls them."""
        return inputs_of(self._sources)

    def train(
        self,
        model: str | None = None,
        *,
        adapt: ModelOrPath | None = None,
        features: Sequence[str] = (),
        balanced: bool = False,
        seed: int = 0,
        task: str | None = None,
        labels: str | None = None,
        threshold: str | float | None = None,
    ) -> TrainedModel:
        """Fit a model to the labelled sentences of the trials that are not excluded.

        Args:
            model: one of the names in docs/reference/commands.md. The default is "ensemble".
            adapt: a trained model, its file or "builtin", to correct in place of training anew.
            features: numeric columns of the words table that the model may read.
            balanced: give every class equal weight, however rare it is.
            seed: for whatever is random in the fit.
            task: which of a study's tasks, if it holds several.
            labels: "sheet" or "reader", to take only their labels. By default, the reader's win.
            threshold: this grade and those above it become R, and the others I.

        Example:
            >>> model = relgaze.Study("my-study").train("logistic")
            >>> model.save("lab.json")
            >>> relgaze.load_model("lab.json").classes
            ['I', 'R', 'C']
        """
        if adapt is not None and model is not None:
            raise InputError("--adapt keeps the kind of model that it is given. Leave out --model.")
        # A mistyped name should not wait for a download or an analysis.
        base = None if adapt is None else as_trained(adapt)
        name = base.name if base else DEFAULT_MODEL if model is None else model
        model_class(name)
        source = self._load(
            task=task, labels=labels, threshold=threshold, features=_features(features, base)
        )
        with self._work["progress"](f"{'Adapting' if base else 'Training'} {name}"):
            if base:
                return relevance.adapt(source, base, seed, balanced=balanced)
            return relevance.train(source, name, seed, self._work["n_jobs"], balanced=balanced)

    def predict(
        self,
        model: ModelOrPath = BUILTIN,
        *,
        quota: Quota | str | None = None,
        unread: bool = False,
        explain: bool = False,
        task: str | None = None,
        labels: str | None = None,
        threshold: str | float | None = None,
    ) -> pd.DataFrame:
        """Give each class's probability for every sentence that was read in a complete trial.

        Args:
            model: a trained model, its file, or "builtin".
            quota: the sentences of each class on every screen, as {"I": 5, "R": 4, "C": 1} or in
                the words that the command takes.
            unread: add rows for the sentences that were not looked at.
            explain: add columns that say what moved each prediction.
            task: which of a study's tasks, if it holds several.
            labels, threshold: as for `train`.

        Returns:
            The predictions table of docs/reference/output.md.
            `attrs["unit"]` says if a row is a "sentence" or a whole "trial".

        Example:
            >>> list(relgaze.Study("my-study").predict())[3:]
            ['sentence', 'label', 'predicted', 'p_I', 'p_R', 'p_C']
        """
        trained, counts = as_trained(model), _quota(quota)
        source = self._load_for(
            trained, task=task, labels=labels, threshold=threshold, to_learn=False
        )
        with self._work["progress"]("Predicting"):
            table = relevance.predict(source, trained, counts, unread=unread, explain=explain)
        table.attrs["unit"] = "trial" if source.whole_trials else "sentence"
        return table

    def consensus(
        self,
        model: ModelOrPath = BUILTIN,
        *,
        task: str | None = None,
        labels: str | None = None,
        threshold: str | float | None = None,
    ) -> pd.DataFrame:
        """Pool each item's readers into one judgement for each sentence.

        Excluded trials and replays have no say.

        Args:
            model: a trained model, its file, or "builtin".
            task: which of a study's tasks, if it holds several.
            labels, threshold: as for `train`.

        Example:
            >>> list(relgaze.Study("my-study").consensus())[:5]
            ['item', 'sentence', 'readers', 'label', 'predicted']
        """
        trained = as_trained(model)
        source = self._load_for(trained, task=task, labels=labels, threshold=threshold)
        with self._work["progress"]("Pooling readers"):
            return relevance.consensus(source, trained)

    def evaluate(
        self,
        models: Sequence[str] | str | None = None,
        *,
        using: ModelOrPath | None = None,
        baselines: bool = True,
        split: str | None = None,
        group: str | None = None,
        n_folds: int = 5,
        seed: int | None = None,
        features: Sequence[str] = (),
        balanced: bool = False,
        quota: Quota | str | None = None,
        consensus: bool = False,
        task: str | None = None,
        labels: str | None = None,
        threshold: str | float | None = None,
    ) -> Evaluation:
        """Score models on gaze that they were not trained on, beside the baselines.

        Args:
            models: names of models, each trained anew in every fold. By default, the usual six.
            using: a trained model, its file or "builtin", which is scored as it is.
            baselines: also score `dwell`, `no-gaze` and `text`, and judge the others by them.
            split: what is held out: "items" (the default), "participants" or "both".
            group: a column of the trials whose values are held out, in place of the item.
            n_folds: the folds of each thing that is held out.
            seed: deals the folds at random.
            features, balanced: as for `train`.
            quota: as for `predict`.
            consensus: also score each item's readers pooled.
            task: which of a study's tasks, if it holds several.
            labels, threshold: as for `train`.

        Example:
            >>> scores = relgaze.Study("my-study").evaluate(["general"], n_folds=2).scores
            >>> bool(scores.loc["general", "accuracy"] > scores.loc["no-gaze", "accuracy"])
            True
        """
        names = [models] if isinstance(models, str) else models
        for name in names or ():
            model_class(name)
        counts, trained = _quota(quota), None if using is None else as_trained(using)
        source = self._load(
            task=task,
            labels=labels,
            threshold=threshold,
            group=group,
            features=_features(features, trained),
        )
        return relevance.evaluate(
            source,
            names,
            using=using if using is None or isinstance(using, str | TrainedModel) else Path(using),
            baselines=baselines,
            balanced=balanced,
            consensus=consensus,
            split=split,
            group=group,
            n_folds=n_folds,
            seed=seed,
            quota=counts,
            **self._work,
        )

    def _load_for(self, trained: TrainedModel, **options: Any) -> Source:
        whole_trials = relevance.judges_whole_trials(trained)
        return self._load(whole_trials=whole_trials, features=trained.features, **options)

    def _load(self, **options: Any) -> Source:
        if not self._sources:
            raise InputError("A corpus needs a source. Name a study's folder, or 'pascal'.")
        return load_sources(self._sources, **options, **self._work)


def _features(named: Sequence[str], trained: TrainedModel | None) -> list[str]:
    own = [named] if isinstance(named, str) else named
    return list(dict.fromkeys([*(trained.features if trained else ()), *own]))


def _quota(quota: Quota | str | None) -> Quota | None:
    if isinstance(quota, Mapping):
        quota = ",".join(f"{name}={count}" for name, count in quota.items())
    return None if quota is None else parse_quota(quota)

"""Cross-validate models on the same folds, and gather all that a paper reports."""

import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError, InputWarning
from relgaze.jobs import OnProgress
from relgaze.models.base import RelevanceModel, class_counts
from relgaze.models.evaluation.calibration import expected_calibration_error, reliability_curves
from relgaze.models.evaluation.cautions import Overlap, cautions, overlap
from relgaze.models.evaluation.fold_jobs import FoldResult, run_folds
from relgaze.models.evaluation.metrics import SMALLEST_PROBABILITY, Outcomes
from relgaze.models.evaluation.predictions import predictions_table
from relgaze.models.evaluation.scoring import Comparison, Estimate, score_models
from relgaze.models.evaluation.splits import HELD_OUT, Fold, make_folds, with_their_trials
from relgaze.models.quota import Quota, apply_quota, check_quota, estimate_rates


@dataclass(frozen=True, eq=False)
class ModelResult:
    """One model's held-out results.

    Attributes:
        scores: `accuracy`, `balanced_accuracy`, `log_loss`, `perplexity`, and `auc` given R and I.
        confusion: sentences by label (rows) and prediction, in the order of the classes.
        calibration_error, reliability: see `expected_calibration_error` and `reliability_curves`.
        predictions: the predictions table of every tested sentence, with its `fold` from 1.
        training: each fold's training summary.
    """

    scores: dict[str, Estimate]
    confusion: list[list[int]]
    calibration_error: float
    reliability: pd.DataFrame
    predictions: pd.DataFrame
    training: list[dict[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        """All but the predictions, in a form that JSON can hold."""
        return {
            **{name: estimate.value for name, estimate in self.scores.items()},
            "intervals": {name: estimate.interval for name, estimate in self.scores.items()},
            "confusion": self.confusion,
            "expected_calibration_error": self.calibration_error,
            "reliability": self.reliability.to_dict("records"),
            "training": self.training,
        }


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The results of `cross_validate`.

    Attributes:
        quota: the one that was applied on top of every model, if any.
        classes: the scored sentences of each class.
        held_out: the number of groups, for each of "item" and "participant" that was held out.
        overlap: for both "item" and "participant", what test sentences share with training.
    """

    split: str
    n_folds: int
    seed: int | None
    quota: dict[str, int] | None
    classes: dict[str, int]
    held_out: dict[str, int]
    overlap: dict[str, Overlap]
    models: dict[str, ModelResult]
    comparisons: list[Comparison]

    @property
    def n_sentences(self) -> int:
        """How many sentences were scored."""
        return sum(self.classes.values())

    def predictions(self) -> pd.DataFrame:
        """The predictions of all models, one after another, with a column `model`."""
        tables = [result.predictions.assign(model=name) for name, result in self.models.items()]
        return pd.concat(tables, ignore_index=True)

    def to_dict(self) -> dict[str, Any]:
        """All but the predictions, in a form that JSON can hold."""
        return {
            "split": self.split,
            "folds": self.n_folds,
            "seed": self.seed,
            "quota": self.quota,
            "sentences": self.n_sentences,
            "classes": list(self.classes),
            "class_counts": self.classes,
            "held_out": self.held_out,
            "overlap": {column: asdict(counts) for column, counts in self.overlap.items()},
            "models": {name: result.to_dict() for name, result in self.models.items()},
            "comparisons": [asdict(comparison) for comparison in self.comparisons],
        }


def cross_validate(
    batch: SequenceBatch,
    models: Mapping[str, type[RelevanceModel]],
    *,
    split: str = "items",
    n_folds: int = 5,
    seed: int | None = None,
    quota: Quota | None = None,
    skip_unfit: bool = False,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    on_progress: OnProgress = lambda done, total: None,
) -> Evaluation:
    """Train each model anew in each fold of `make_folds`, and score its held-out predictions.

    `seed` chooses the partition and nothing else. `n_jobs` processes (by default, one a core), or
    the workers of a Dask `scheduler`, give the same result as one.
    A `quota` is applied to each model's predictions, with rates from the training fold alone.
    With `skip_unfit`, a model that cannot be fitted is left out, as long as another can be.
    Whatever limits the meaning of the scores raises an `InputWarning`.
    """
    folds = make_folds(batch, split, n_folds, seed)
    tested = np.concatenate([fold.test for fold in folds])
    fold_numbers = np.repeat(np.arange(len(folds)) + 1, [len(fold.test) for fold in folds])
    order = np.argsort(tested)
    held_out = batch.take(tested[order])
    counts = class_counts(held_out)
    classes = list(counts)
    if len(classes) < 2:
        raise InputError(
            f"Every {batch.unit} that the split {split!r} can test has the label {classes[0]!r}. "
            "Evaluation needs at least two classes."
        )
    if quota is not None:
        check_quota(held_out, quota)
        trained_on = (batch.take(with_their_trials(batch, fold.train)) for fold in folds)
        rates = [estimate_rates(training, classes, quota) for training in trained_on]
    for caution in cautions(batch.index, folds, split, batch.unit):
        warnings.warn(caution, InputWarning, stacklevel=2)

    results = run_folds(batch, folds, models, n_jobs, scheduler, on_progress, skip_unfit)
    probabilities, trials = {}, batch.trial_numbers
    for name, of_model in results.items():
        blocks = [_over_all_classes(*each, classes) for each in zip(of_model, folds, strict=True)]
        if quota is not None:
            blocks = [
                apply_quota(block, classes, trials[fold.test], quota, prior=prior, unread=unread)
                for block, fold, (prior, unread) in zip(blocks, folds, rates, strict=True)
            ]
        probabilities[name] = np.concatenate(blocks)[order]

    labelled = held_out.index["label"].notna().to_numpy()
    scored = held_out.index[labelled]
    labels = scored["label"].map(classes.index).to_numpy(np.int64)
    outcomes = {
        name: Outcomes.of(classes, labels, probabilities[name][labelled]) for name in results
    }
    _warn_of_impossible_labels(outcomes, batch.unit)
    groups = [pd.factorize(scored[column], sort=True)[0] for column in HELD_OUT[split]]
    scores, comparisons = score_models(outcomes, groups)

    def result_of(name: str) -> ModelResult:
        table = predictions_table(held_out.index, classes, probabilities[name])
        return ModelResult(
            scores=scores[name],
            confusion=outcomes[name].confusion().astype(np.int64).tolist(),
            calibration_error=expected_calibration_error(labels, probabilities[name][labelled]),
            reliability=reliability_curves(classes, labels, probabilities[name][labelled]),
            predictions=table.assign(fold=fold_numbers[order]),
            training=[result.training_summary for result in results[name]],
        )

    return Evaluation(
        split=split,
        n_folds=len(folds),
        seed=seed,
        quota=None if quota is None else dict(quota),
        classes=counts,
        held_out={column: int(scored[column].nunique()) for column in HELD_OUT[split]},
        overlap={column: overlap(batch.index, folds, column) for column in HELD_OUT["both"]},
        models={name: result_of(name) for name in results},
        comparisons=comparisons,
    )


def _over_all_classes(result: FoldResult, fold: Fold, classes: list[str]) -> Floats:
    """(the fold's test sequences, classes).

    A class that a fold never trained on gets what Laplace's rule gives an outcome not yet seen.
    """
    unseen = 1 / (len(fold.train) + len(classes))
    left_for_seen = 1 - unseen * (len(classes) - len(result.classes))
    block = np.full((len(fold.test), len(classes)), unseen)
    columns = [classes.index(name) for name in result.classes]
    block[:, columns] = left_for_seen * result.probabilities
    return block


def _warn_of_impossible_labels(outcomes: Mapping[str, Outcomes], unit: str) -> None:
    for name, of_model in outcomes.items():
        if count := np.sum(of_model.log_loss >= -np.log(SMALLEST_PROBABILITY)):
            warnings.warn(
                f"{name} gives the true class a probability under {SMALLEST_PROBABILITY:.1e} for "
                f"{count:,} of {len(of_model.labels):,} {unit}s. That is counted as "
                f"{SMALLEST_PROBABILITY:.1e}, so its perplexity is understated.",
                InputWarning,
                stacklevel=3,
            )

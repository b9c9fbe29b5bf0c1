"""From trials of MOVE_COLUMNS to their states: the checks, the folds and the final fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError, warn
from relgaze.jobs import OnProgress, run_all
from relgaze.models.evaluation.splits import Fold
from relgaze.models.states.chains import ConditionHMMs, Passages, shared_chains
from relgaze.models.states.description import progress_in_trial
from relgaze.models.states.emissions import column, directions, emissions, paces
from relgaze.models.states.folds import Partition, is_between_participants, partition
from relgaze.models.states.prediction import MODELS, Prediction, baselines
from relgaze.models.states.selection import close_rivals, parsimonious, selection_table

DEFAULT_NUMBERS, MOST_STATES = range(1, 7), 12
_LEAST_TRIALS, _LEAST_FIXATIONS = 5, 100


@dataclass(frozen=True, eq=False)
class StateFit:
    """The states of some trials, in the order in which they tend to come.

    Attributes:
        conditions: their names. There is none if the trials have no labels.
        condition_numbers: (trials,). Positions in `conditions`, or all 0.
        selection: as from `selection_table`.
        posteriors: (fixations, states).
        prediction: None with one condition.
    """

    trials: SequenceBatch
    conditions: list[str]
    condition_numbers: Ints
    partition: Partition
    selection: pd.DataFrame
    posteriors: Floats
    passages: Passages
    prediction: Prediction | None


class _HeldOut(NamedTuple):
    """A fold's (numbers, trials) log p(condition, trial), and its predictions of the condition."""

    log_joint: Floats
    probabilities: dict[str, Floats]
    n_states: int


def fit_states(
    trials: SequenceBatch,
    numbers: Sequence[int] = DEFAULT_NUMBERS,
    *,
    seed: int = 0,
    n_jobs: int | None = None,
    on_progress: OnProgress = lambda done, total: None,
) -> StateFit:
    """Choose among ascending `numbers` of states, and infer each fixation's.

    A sequence is a whole trial, and its label is its condition: all have one, or none has.
    """
    codes, names = pd.factorize(trials.index["label"], sort=True)
    conditions = codes.clip(0).astype(np.int64)
    _check(trials, conditions, list(names))
    split = partition(trials.index, conditions, seed)
    # Between participants, their pace may be just what the condition changes.
    evens_pace = not is_between_participants(trials.index, conditions)
    fitter = _Fitter(trials, conditions, numbers, seed, evens_pace)
    jobs: dict[int, Any] = {-1: fitter.shared}
    jobs |= {at: partial(fitter.held_out, fold) for at, fold in enumerate(split.folds)}
    results: dict[int, Any] = run_all(jobs, n_jobs, on_progress=on_progress)

    folds: list[_HeldOut] = [results[at] for at in range(len(split.folds))]
    in_order = np.argsort(np.concatenate([fold.test for fold in split.folds]))
    log_joint = np.hstack([fold.log_joint for fold in folds])[:, in_order]
    selection = selection_table(numbers, log_joint, trials.lengths, split.groups)
    chosen = int(selection["chosen"].argmax())
    if 0 < chosen == len(numbers) - 1:
        warn(f"{numbers[chosen]} states are the most that were tried. Try more, with --states.")
    if rivals := close_rivals(selection):
        warn(
            f"The number of states is not clear: {' or '.join(map(str, rivals))} would do nearly "
            f"as well as {numbers[chosen]}. Compare them, with --states."
        )
    prediction = None
    if conditions.any():
        probabilities = {
            name: np.vstack([fold.probabilities[name] for fold in folds])[in_order]
            for name in MODELS
        }
        n_states = [fold.n_states for fold in folds]
        prediction = Prediction.of(probabilities, conditions, split.groups, n_states)
    posteriors, passages = fitter.infer(results[-1][chosen])
    return StateFit(
        trials, list(names), conditions, split, selection, posteriors, passages, prediction
    )


@dataclass(frozen=True, eq=False)
class _Fitter:
    trials: SequenceBatch
    conditions: Ints
    numbers: Sequence[int]
    seed: int
    evens_pace: bool

    def shared(self, train: SequenceBatch | None = None) -> list[ConditionHMMs]:
        """Return the shared HMM for each of `numbers`, by default from all trials."""
        train = self.trials if train is None else train
        found = shared_chains(emissions(train, self._pace(train)), self.numbers[-1], self.seed)
        return [chains for chains in found if chains.n_states in self.numbers]

    def held_out(self, fold: Fold) -> _HeldOut:
        train, test = self.trials.take(fold.train), self.trials.take(fold.test)
        pace, known = self._pace(train), self.conditions[fold.train]
        seen, unseen = emissions(train, pace), emissions(test, pace)
        shared = self.shared(train)
        joint = [chains.by_condition(seen, known, "em") for chains in shared]
        log_joint = [_own(each.log_joint(unseen), self.conditions[fold.test]) for each in joint]
        # The number that all folds choose together has seen this fold's test trials.
        fitted = np.array([_own(each.log_joint(seen), known).sum() for each in joint])
        n_states = parsimonious(self.numbers, fitted / train.lengths.sum())
        probabilities = {}
        if known.any():
            chains = shared[self.numbers.index(n_states)].by_condition(seen, known, "dem")
            probabilities = baselines(train, known, test, pace)
            probabilities["dhmm"] = softmax(chains.log_joint(unseen), axis=1)
        return _HeldOut(np.array(log_joint), probabilities, n_states)

    def infer(self, shared: ConditionHMMs) -> tuple[Floats, Passages]:
        """Return posteriors and passages under the discriminative HMM, earliest state first."""
        observed = emissions(self.trials, self._pace(self.trials))
        chains = shared.by_condition(observed, self.conditions, "dem")
        posteriors = chains.posteriors(observed, self.conditions)
        starts, moves = chains.passages(observed, self.conditions)
        order = np.argsort(progress_in_trial(self.trials) @ posteriors / posteriors.sum(axis=0))
        return posteriors[:, order], Passages(starts[:, order], moves[:, order][..., [*order, -1]])

    def _pace(self, train: SequenceBatch) -> pd.Series:
        return paces(train) if self.evens_pace else pd.Series(dtype=float)


def _own(log_joint: Floats, conditions: Ints) -> Floats:
    return log_joint[np.arange(len(conditions)), conditions]


def _check(trials: SequenceBatch, conditions: Ints, names: Sequence[str]) -> None:
    if len(trials) < _LEAST_TRIALS or len(trials.values) < _LEAST_FIXATIONS:
        raise InputError(
            f"Too few trials to find states in: {len(trials):,}, with {len(trials.values):,} "
            f"fixations on text. Give at least {_LEAST_TRIALS} trials and {_LEAST_FIXATIONS} "
            "fixations."
        )
    counts = np.bincount(conditions)
    if counts[rarest := int(counts.argmin())] < _LEAST_TRIALS:
        raise InputError(
            f"Too few trials have the condition {names[rarest]!r}: {counts.min()}, and "
            f"each of the {len(names):,} conditions needs {_LEAST_TRIALS}. Add trials, name "
            "another column with --condition, or pool them with --condition none."
        )
    features = {
        "fixation duration": column(trials, "fixation_ms"),
        "saccade length": column(trials, "saccade_words"),
        "saccade direction": directions(trials),
        "whether the line was seen before": column(trials, "seen_before"),
    }
    constant = [
        name for name, values in features.items() if pd.Series(values).round(9).nunique() < 2
    ]
    if len(constant) == len(features):
        raise InputError(
            "Every feature is constant: all fixations and saccades are alike, so there are no "
            "states to find. Check the durations and the word boxes."
        )
    if constant:
        warn(f"Constant or missing throughout, and so of no use to states: {', '.join(constant)}.")

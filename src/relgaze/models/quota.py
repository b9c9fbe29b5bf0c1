"""Exact inference when every screen is known to hold so many sentences of each class.

Every arrangement of the quota on a screen is equally likely, and sentences are independent given
their classes. docs/methods/models.md derives the weights.
"""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.base import class_counts, in_display_order

Quota = Mapping[str, int]
"""The sentences of each class on a screen, read or not."""

USUAL_QUOTAS: dict[str, Quota] = {"question": {"I": 5, "R": 4, "C": 1}, "titles": {"I": 4, "R": 2}}

_FORM = "Write it like I=5,R=4,C=1, or name a task: question or titles."
_MOST_STATES = 100_000
_STATES_IN_MEMORY = 2_000_000
# What `infer_quota` takes as evidence: items, and a share of the trials, that show the whole quota.
_FEWEST_FULL_ITEMS = 3
_SMALLEST_FULL_SHARE = 0.1


class QuotaRates(NamedTuple):
    """The `prior` and `unread` of `apply_quota`, each (classes,)."""

    prior: Floats
    unread: Floats


def parse_quota(text: str) -> dict[str, int]:
    """Read "I=5,R=4,C=1", or the name of a task in `USUAL_QUOTAS`."""
    if usual := USUAL_QUOTAS.get(text.strip().lower()):
        return dict(usual)
    quota: dict[str, int] = {}
    for part in text.split(","):
        if not (match := re.fullmatch(r"\s*([^=\s][^=]*?)\s*=\s*([0-9]{1,6})\s*", part)):
            raise InputError(
                f"In the quota {text!r}, {part.strip()!r} is not a class with a whole number of "
                f"sentences. {_FORM}"
            )
        if match[1] in quota:
            raise InputError(f"The quota {text!r} gives the class {match[1]!r} twice. {_FORM}")
        quota[match[1]] = int(match[2])
    _counts(quota, list(quota))
    return quota


def format_quota(quota: Quota) -> str:
    """Write a quota as the text that `parse_quota` reads."""
    return ",".join(f"{name}={count}" for name, count in quota.items())


def apply_quota(
    probabilities: Floats,
    classes: Sequence[str],
    trial_numbers: Ints,
    quota: Quota,
    *,
    prior: Floats | None = None,
    unread: Floats | None = None,
) -> Floats:
    """Return exact (sentences, classes) probabilities, given that each screen meets the quota.

    The sentences that a trial lacks were not looked at, and are summed over. Certainties that the
    quota forbids, such as two sure C, are overruled in as few sentences as possible.

    Args:
        probabilities: (sentences, classes), from a model that judges each sentence.
        classes: the names of its columns.
        trial_numbers: (sentences,), shared by the sentences of a trial, in any order.
        quota: how many sentences of each class a screen has, read or not.
        prior: (classes,). The class shares already inside `probabilities`; by default the quota's.
        unread: (classes,). Each class's odds of not being looked at, up to a common factor; by
            default equal. `estimate_rates` gives both.

    Example:
        >>> from relgaze.models.quota import apply_quota
        >>> alone = np.array([[0.8, 0.2], [0.6, 0.4]])
        >>> apply_quota(alone, ["C", "I"], np.array([0, 0]), {"C": 1, "I": 1}).round(2).tolist()
        [[0.73, 0.27], [0.27, 0.73]]
    """
    counts = _counts(quota, classes)
    n_slots = int(counts.sum())
    _, trials, sizes = np.unique(trial_numbers, return_inverse=True, return_counts=True)
    if sizes.max(initial=0) > n_slots:
        raise InputError(_too_many_sentences("A trial", sizes.max(), quota))
    slots = pd.Series(trials).groupby(trials).cumcount().to_numpy()

    # A read sentence weighs p / prior, and an unread one `unread`. A factor for each class that
    # all sentences share cancels under a quota, so both are multiplied by the prior.
    log_weights = np.empty((n_slots, len(counts), len(sizes)))
    log_weights[:] = _log(counts / n_slots if prior is None else prior)[:, None]
    if unread is not None:
        log_weights += _log(unread)[:, None]
    log_weights[slots, :, trials] = _log(probabilities)

    lattice = _Lattice(counts)
    marginals = np.empty_like(log_weights)
    at_once = _STATES_IN_MEMORY // lattice.n_states
    for start in range(0, len(sizes), at_once):
        part = np.s_[:, :, start : start + at_once]
        marginals[part] = lattice.marginals(log_weights[part])
    return marginals[slots, :, trials]


def estimate_rates(batch: SequenceBatch, classes: Sequence[str], quota: Quota) -> QuotaRates:
    """Estimate the `prior` and `unread` that `apply_quota` needs for a model's probabilities.

    Args:
        batch: the one on whose labelled sentences the model was trained.
        classes: the model's classes, in the order of its columns.
        quota: how many sentences of each class a screen has, read or not.

    Example:
        >>> from relgaze.models.quota import estimate_rates
        >>> from relgaze.workflows.sources import load_source
        >>> batch = load_source("my-study").batch
        >>> prior, unread = estimate_rates(batch, ["C", "I", "R"], {"C": 1, "R": 2, "I": 2})
        >>> prior.round(1).tolist()
        [0.2, 0.4, 0.4]
    """
    check_quota(batch, quota)
    labelled = rates_from_counts(class_counts(batch), _n_trials(batch), classes, quota)
    # An unlabelled sentence was read, so its trial does not tell which classes were not.
    trials = batch.trial_numbers
    told = batch.take(~np.isin(trials, trials[batch.index["label"].isna().to_numpy()]))
    unread = rates_from_counts(class_counts(told), _n_trials(told), classes, quota).unread
    return QuotaRates(labelled.prior, unread)


def rates_from_counts(
    read: Mapping[str, int], n_trials: int, classes: Sequence[str], quota: Quota
) -> QuotaRates:
    """Estimate a quota's rates from the training sentences of each class, and their trials' number.

    Whatever the quota promises beyond `read` counts as unread. One screen that was wholly read and
    one that was not read at all are added, so that no class is held impossible either way.
    """
    counts = _counts(quota, classes)
    for name, count in read.items():
        if count > n_trials * quota.get(name, 0):
            raise InputError(
                f"The training data have {count:,} sentences labelled {name!r} in {n_trials:,} "
                f"trials, more than the quota {format_quota(quota)} allows. "
                "Give the quota of the task that the model was trained on, or none."
            )
    seen = np.array([read.get(name, 0) for name in classes]) + counts
    unseen = (n_trials + 2) * counts - seen
    return QuotaRates(seen / seen.sum(), unseen / np.maximum(seen, 1))


def check_quota(batch: SequenceBatch, quota: Quota) -> None:
    """Refuse a batch in which a trial has more sentences, or more of a label, than the quota."""
    if not set(labels := list(class_counts(batch))) <= set(quota):
        raise InputError(_other_classes(quota, labels))
    trials = batch.trial_numbers
    sizes = np.bincount(trials)
    if (too_long := sizes > sum(quota.values())).any():
        trial = int(too_long.argmax())
        raise InputError(_too_many_sentences(_trial_name(batch, trial), sizes[trial], quota))
    for name, of_trials in _label_counts(batch).items():
        if (over := of_trials > quota[name]).any():
            trial = int(over.argmax())
            raise InputError(
                f"{_trial_name(batch, trial)} has the label {name!r} on {of_trials[trial]} of its "
                f"sentences, and the quota {format_quota(quota)} allows {quota[name]}. "
                f"Trials with too many {name!r}: {over.sum():,} of {len(over):,}. "
                "Correct the quota or the labels, or use no quota."
            )


def infer_quota(batch: SequenceBatch) -> dict[str, int] | None:
    """Return the quota that a labelled batch's trials evidently follow, or None.

    The only candidate is each class's largest count in any trial. Without a quota, one trial
    seldom reaches all of those at once. With one, every wholly read trial does.

    Args:
        batch: sequences with labels, from trials of several items.

    Example:
        >>> from relgaze.models.quota import infer_quota
        >>> from relgaze.workflows.sources import load_source
        >>> batch = load_source("my-study").batch
        >>> infer_quota(batch)
        {'I': 2, 'R': 2, 'C': 1}
    """
    counts = _label_counts(batch)
    quota = {name: int(of_trials.max()) for name, of_trials in counts.items()}
    trials = batch.trial_numbers
    if len(quota) < 2 or np.bincount(trials).max() > sum(quota.values()):
        return None
    totals = np.sum(list(counts.values()), axis=0)
    full = totals == sum(quota.values())
    items = batch.index["item"].iloc[np.unique(trials, return_index=True)[1][full]]
    evident = (
        items.nunique() + items.isna().sum() >= _FEWEST_FULL_ITEMS
        and full.sum() >= _SMALLEST_FULL_SHARE * np.count_nonzero(totals)
    )
    return quota if evident and _n_states(quota) <= _MOST_STATES else None


class _Lattice:
    """The states of a pass down a screen: how many sentences of each class have gone by.

    A state's total says which slot comes next, so one number for each state serves the whole pass.
    """

    def __init__(self, counts: Ints) -> None:
        states = np.indices(tuple(counts + 1)).reshape(len(counts), -1).T
        self.n_states = len(states)
        strides = self.n_states // np.cumprod(counts + 1)
        totals = states.sum(axis=1)
        # For each slot and class that can fill it, the states before and after.
        self.moves = [
            (slot, of_class, before, before + strides[of_class])
            for slot in range(counts.sum())
            for at_slot in [np.flatnonzero(totals == slot)]
            for of_class, count in enumerate(counts)
            if len(before := at_slot[states[at_slot, of_class] < count])
        ]

    def marginals(self, log_weights: Floats) -> Floats:
        """Compute the marginals by forward-backward. Both arrays are (slots, classes, trials)."""
        forward, backward = np.full((2, self.n_states, log_weights.shape[2]), -np.inf)
        forward[0] = backward[-1] = 0
        for slot, of_class, before, after in self.moves:
            arriving = forward[before] + log_weights[slot, of_class]
            forward[after] = np.logaddexp(forward[after], arriving)
        joint = np.full_like(log_weights, -np.inf)
        for slot, of_class, before, after in reversed(self.moves):
            leaving = backward[after] + log_weights[slot, of_class]
            backward[before] = np.logaddexp(backward[before], leaving)
            joint[slot, of_class] = np.logaddexp.reduce(forward[before] + leaving)
        return softmax(joint, axis=1)


def _counts(quota: Quota, classes: Sequence[str]) -> Ints:
    """Return the quota in the order of `classes`, if it is one that can be applied to them.

    The shape is (classes,).
    """
    text = format_quota(quota)
    if set(quota) != set(classes):
        raise InputError(_other_classes(quota, classes))
    if min(quota.values()) < 0 or sum(quota.values()) < 2:
        raise InputError(
            f"The quota {text} needs at least two sentences, and no negative count. {_FORM}"
        )
    if _n_states(quota) > _MOST_STATES:
        raise InputError(
            f"The quota {text} is too large for exact inference: its counts, each plus 1, multiply "
            f"to more than {_MOST_STATES:,}. Give the counts on one screen, or use no quota."
        )
    return np.array([quota[name] for name in classes], dtype=np.int64)


def _n_states(quota: Quota) -> int:
    return math.prod(count + 1 for count in quota.values())


def _log(weights: Floats) -> Floats:
    """Take a log that is finite even at 0, so that some arrangement is always possible."""
    return np.log(np.maximum(weights, np.finfo(np.float64).tiny))


def _label_counts(batch: SequenceBatch) -> dict[str, Ints]:
    """Count, for each class, the sentences of each of the (trials,) that bear its label."""
    trials, labels = batch.trial_numbers, batch.index["label"]
    return {
        name: np.bincount(trials, labels.isin([name])).astype(np.int64)
        for name in class_counts(batch)
    }


def _n_trials(batch: SequenceBatch) -> int:
    return len(np.unique(batch.trial_numbers))


def _trial_name(batch: SequenceBatch, trial: int) -> str:
    first = batch.index.iloc[int(np.argmax(batch.trial_numbers == trial))]
    whose = "" if pd.isna(first["participant"]) else f" of participant {first['participant']}"
    return f"Trial {first['trial']}{whose}"


def _too_many_sentences(trial: str, count: int, quota: Quota) -> str:
    return (
        f"{trial} has gaze on {count} sentences, and the quota {format_quota(quota)} allows "
        f"{sum(quota.values())}. Count every sentence on a screen in the quota, or use none."
    )


def _other_classes(quota: Quota, classes: Sequence[str]) -> str:
    return (
        f"The quota {format_quota(quota)} does not fit the classes, which are "
        f"{', '.join(in_display_order(classes))}. Give a count for each of those, and for no other."
    )

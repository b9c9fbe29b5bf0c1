"""The few features that any gaze gives, on a sentence of any shape, with or without words.

Each is a natural logarithm, so that a weight means the same in every corpus.
"""

import numpy as np
import pandas as pd

from relgaze.data.arrays import Bools, Floats, Ints
from relgaze.data.features import ENDING_MS, OWN_PREFIX
from relgaze.data.sequences import SequenceBatch
from relgaze.models.features.centring import against_trial
from relgaze.models.features.visits import Visits

DWELL_BATCH_FEATURES = ("visit_ms", "sentence_length")

# Beside a share of 1 for an even spread. They keep a glance from seeming endlessly short.
_LEAST_DWELL, _LEAST_ENDING = 0.1, 0.05
_USUAL_VISIT_MS = 200.0


def dwell_features(batch: SequenceBatch) -> pd.DataFrame:
    """Describe each sequence by the time on it, beside the others of its trial.

    Returns:
        (sequences, 2). `dwell` is the log of its share of the trial's time over its share of the
        text, and `ending` is the same for the trial's last seconds. A whole screen has nothing
        beside it, so its `dwell` is the log of its time for each word, and it has no `ending`.
    """
    trials, sizes = batch.trial_numbers, np.exp(log_sizes(batch))
    time_ms, ending_ms = _times(batch)
    if batch.whole_trials:
        return pd.DataFrame({"dwell": np.log1p(time_ms / sizes), "ending": np.nan})
    # Noisy gaze was shared by where the boxes lie, so their width is what it is set against.
    even = _share(np.where(is_noisy(batch), np.fmax(batch.measure("width_px"), 1), sizes), trials)
    return pd.DataFrame(
        {
            name: against_trial(np.log(_share(ms, trials) / even + least), trials)
            for name, ms, least in (
                ("dwell", time_ms, _LEAST_DWELL),
                ("ending", ending_ms, _LEAST_ENDING),
            )
        }
    )


def layout_features(batch: SequenceBatch) -> pd.DataFrame:
    """Describe each sequence without its gaze.

    Returns:
        (sequences, 2). `length` is its log size beside its trial's others, if it has any, and
        `place` runs from -0.5 at the start of the text to 0.5 at its end.
    """
    trials, length, place = batch.trial_numbers, log_sizes(batch), batch.measure("place")
    last = pd.Series(batch.positions).groupby(trials).transform("max").to_numpy().clip(1)
    place = np.where(np.isnan(place), (batch.positions - 0.5) / last, place)
    if not batch.whole_trials:
        length = against_trial(length, trials)
    return pd.DataFrame({"length": length, "place": place.clip(0, 1) - 0.5})


def own_features(batch: SequenceBatch) -> pd.DataFrame:
    """Return the columns of the words table that the user gave to the models.

    The shape is (sequences, columns).
    """
    names = [name for name in batch.measures if name.startswith(OWN_PREFIX)]
    return pd.DataFrame({name: batch.measure(name) for name in names}, index=range(len(batch)))


def own_columns(batch: SequenceBatch) -> list[str]:
    """Name the columns of the words table that the user gave to the models."""
    return [name.removeprefix(OWN_PREFIX) for name in own_features(batch)]


def is_noisy(batch: SequenceBatch) -> Bools:
    """Tell which (sequences,) had their gaze shared among sentences, for lack of precision."""
    return ~np.isnan(batch.measure("shared_ms"))


def log_sizes(batch: SequenceBatch) -> Floats:
    """Return the log of each sentence's words, with shape (sequences,).

    A table of visits tells them too.
    """
    given = batch.measure("log_size")
    if not np.isnan(given).any():
        return given
    words = np.nan_to_num(batch.means(("sentence_length",))[:, 0]).clip(1, 1e6)
    return np.where(np.isnan(given), np.log(words), given)


def _times(batch: SequenceBatch) -> tuple[Floats, Floats]:
    """Sum each sequence's milliseconds, in all and toward the ending."""
    visits = Visits.of(batch, ("visit_ms",))
    ms = np.nan_to_num(visits.ms, nan=_USUAL_VISIT_MS).clip(1, 1e7)
    elapsed = pd.Series(ms).groupby(visits.trial).cumsum().to_numpy()
    after_ms = visits.most_in_trial(elapsed) - elapsed
    ending = ENDING_MS * np.exp(-after_ms / ENDING_MS) * -np.expm1(-ms / ENDING_MS)
    noisy = is_noisy(batch)
    return (
        np.where(noisy, batch.measure("shared_ms"), visits.total(ms)),
        np.where(noisy, batch.measure("shared_ending_ms"), visits.total(ending)),
    )


def _share(values: Floats, trials: Ints) -> Floats:
    return values / np.maximum(np.bincount(trials, values), 1e-9)[trials]

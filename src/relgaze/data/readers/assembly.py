"""Make recordings of a table of samples or fixations: one for each participant."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from relgaze.data.arrays import Ints
from relgaze.data.readers import checks
from relgaze.data.readers.timing import last_interval_ms
from relgaze.data.readers.trials import (
    TrialMessages,
    find_trials,
    label_trials,
    mark_trials,
    middles_ms,
)
from relgaze.data.recording import Recording


def of_fixations(format: str, fixations: pd.DataFrame) -> list[Recording]:
    return [
        Recording(
            format,
            fixations=rows,
            trials=_trials_of(rows, "start_ms", "end_ms"),
            participant=participant,
            name=participant,
        )
        for participant, rows in _by_participant(fixations)
    ]


def of_samples(format: str, samples: pd.DataFrame) -> list[Recording]:
    recordings = []
    for participant, rows in _by_participant(samples):
        # Grouping takes several times the memory of the rows, so only each run's ends take part.
        trials = _trials_of(rows.take(_ends_of_runs(rows)), "time_ms", "time_ms")
        trials["end_ms"] += last_interval_ms(rows["time_ms"].to_numpy())
        recording = Recording(format, samples=rows, blocks=blocks_of(rows), trials=trials)
        recordings.append(replace(recording, participant=participant, name=participant))
    return recordings


def _trials_of(rows: pd.DataFrame, start: str, end: str) -> pd.DataFrame:
    """Return a row for each trial, with what its rows agree on of participant, item and label."""
    groups = rows.groupby("trial", observed=True, sort=False)
    trials = pd.DataFrame({"start_ms": groups[start].min(), "end_ms": groups[end].max()})
    for name in checks.present(rows, "participant", "item", "label"):
        if (groups[name].nunique() <= 1).all():
            trials[name] = groups[name].first().astype(object).infer_objects()
    return trials.set_axis(trials.index.astype(str)).reset_index()


def blocks_of(samples: pd.DataFrame) -> pd.DataFrame:
    """List the blocks that the samples number, or else one for each start of the clock."""
    time = samples["time_ms"]
    if "block" in samples:
        spans = time.groupby(samples["block"], sort=False).agg(start_ms="min", end_ms="max")
        return spans.reset_index()
    time = time.to_numpy()
    starts = np.flatnonzero(np.append(True, time[1:] <= time[:-1]))
    ends = np.append(starts[1:], len(time)) - 1
    return pd.DataFrame(
        {"block": np.arange(len(starts)) + 1, "start_ms": time[starts], "end_ms": time[ends]}
    )


def with_marked_trials(recording: Recording, settings: TrialMessages) -> Recording | None:
    """Return the recording in the trials that its messages mark, or None if they mark none."""
    if settings.is_default("start") and not mark_trials(recording.messages, settings).starts:
        return None
    return with_trials(recording, find_trials(recording.messages, settings, _span(recording)))


def with_trials(recording: Recording, trials: pd.DataFrame) -> Recording:
    """Put a recording's samples and fixations in these trials, or in one if there are none."""
    if trials.empty:
        start_ms, end_ms = _span(recording)
        trials = pd.DataFrame({"trial": ["1"], "start_ms": start_ms, "end_ms": end_ms})
    if recording.participant and "participant" not in trials:
        trials = trials.assign(participant=recording.participant)
    samples = checks.in_order(recording.samples, ())
    samples["trial"] = label_trials(samples["time_ms"], trials)
    fixations = recording.fixations
    if len(fixations):
        labels = pd.Series(label_trials(middles_ms(fixations), trials))
        fixations = fixations.assign(trial=labels.astype(object).infer_objects())
    return replace(
        recording,
        samples=checks.in_order(samples, ("time_ms", "trial")),
        fixations=checks.in_order(fixations, ("trial",)),
        trials=trials,
    )


def _span(recording: Recording) -> tuple[float, float]:
    time = recording.samples["time_ms"].to_numpy()
    ends_ms = recording.fixations.get("end_ms", ())
    return time[0], max([time[-1] + last_interval_ms(time), *ends_ms])


def _ends_of_runs(samples: pd.DataFrame) -> Ints:
    """Return the first and last row of each run of samples with the same ids."""
    changes = np.zeros(len(samples) - 1, bool)
    for name in checks.present(samples, "trial", "participant", "item", "label"):
        changes |= np.diff(samples[name].cat.codes) != 0
    return np.flatnonzero(np.append(True, changes) | np.append(changes, True))


def _by_participant(rows: pd.DataFrame) -> Iterator[tuple[str | None, pd.DataFrame]]:
    if "participant" not in rows:
        yield None, rows
        return
    codes, names = pd.factorize(rows["participant"], use_na_sentinel=False)
    for code, name in enumerate(names):
        at = np.flatnonzero(codes == code)
        # A slice shares its memory with the whole.
        part = rows.iloc[at[0] : at[-1] + 1] if at[-1] - at[0] < len(at) else rows.take(at)
        part = checks.in_order(part, ())
        if isinstance(part["trial"].dtype, pd.CategoricalDtype) and len(names) > 1:
            part["trial"] = part["trial"].cat.remove_unused_categories()
        yield (None if pd.isna(name) else str(name)), part

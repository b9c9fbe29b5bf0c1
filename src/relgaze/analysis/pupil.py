"""Pupil size in windows of time, as an offset from each trial's baseline."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from relgaze.analysis.lines.layout import numeric_columns, trial_codes
from relgaze.analysis.measures.groups import Groups, look_up
from relgaze.data.arrays import Floats, Ints

_BASELINE_MS = 500
# The challenge's faulty recordings reach 17 mm. EyeLink's units are in the hundreds or more.
_PLAUSIBLE_MM = (1.0, 20.0)
_TYPICAL_MM = 4.0


@dataclass(frozen=True, eq=False)
class PupilTrace:
    """Valid samples, sorted by trial and time. `offset_mm` is from the trial's baseline."""

    trial: Ints
    time_ms: Floats
    offset_mm: Floats

    @classmethod
    def from_table(cls, pupil: pd.DataFrame, trial_names: list[str]) -> "PupilTrace":
        """Read a table of `trial, time_ms, pupil`. Trials are numbered as in `trial_names`.

        The baseline is the median of a trial's first half second of valid samples. A size that
        cannot be millimetres is scaled so that the baseline is a typical pupil.
        """
        codes, names = trial_codes(pupil, "pupil")
        trial = look_up(pd.Index(trial_names).get_indexer(names), codes, -1).astype(np.int64)
        time_ms, size = numeric_columns(pupil, ["time_ms", "pupil"], "pupil")
        valid = np.flatnonzero((trial >= 0) & (size > 0) & ~np.isnan(time_ms))
        valid = valid[np.lexsort((time_ms[valid], trial[valid]))]
        trial, time_ms, size = trial[valid], time_ms[valid], size[valid]

        early = time_ms < Groups(trial).min(time_ms)[trial] + _BASELINE_MS
        baseline = Groups(trial[early]).median(size[early])
        in_mm = (_PLAUSIBLE_MM[0] <= baseline) & (baseline <= _PLAUSIBLE_MM[1])
        scale = np.where(in_mm, 1.0, _TYPICAL_MM / baseline)
        return cls(trial, time_ms, (size - baseline[trial]) * scale[trial])

    def largest(self, trial: Ints, start_ms: Floats, end_ms: Floats) -> Floats:
        """The maximum in each half-open window, and NaN where it has no sample."""
        # Complex numbers sort by their real part first: here, by trial and then by time.
        keys = self.trial + 1j * self.time_ms
        bounds = np.searchsorted(keys, trial[:, None] + 1j * np.column_stack([start_ms, end_ms]))
        maxima = np.maximum.reduceat(np.append(self.offset_mm, np.nan), bounds.ravel())[::2]
        return np.where(bounds[:, 0] < bounds[:, 1], maxima, np.nan)

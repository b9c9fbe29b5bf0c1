"""A trial's gaze as the plots draw it: in time order, and in the pixels of the word boxes."""

import numpy as np
import pandas as pd

from relgaze.data.recording import durations_ms
from relgaze.data.scrolling import in_document
from relgaze.errors import InputError
from relgaze.study.trial import Trial

_MEASURED = ["start_ms", "end_ms", "duration_ms", "x", "y"]


def fixations_of(trial: Trial) -> pd.DataFrame:
    """Return the fixations that have a place, with `line`, `corrected_x` and `corrected_y`."""
    fixations = _numbers(trial.fixations, [*_MEASURED, "line", "corrected_y", "shift_x"])
    fixations["corrected_x"] = fixations["x"] + fixations["shift_x"].fillna(0)
    fixations["duration_ms"] = durations_ms(fixations)
    return fixations.dropna(subset=["duration_ms", "x", "y"]).sort_values("start_ms", kind="stable")


def require(trial: Trial, column: str, lack: str) -> None:
    """Refuse a trial whose fixations all lack a column, as those of a report may."""
    if len(trial.fixations) and trial.fixations[column].isna().all():
        raise InputError(
            f"The fixations of {trial.participant}, trial {trial.name} have no {lack}, which this "
            "plot needs. Import a report that has them, or draw another kind."
        )


def samples_of(trial: Trial) -> pd.DataFrame:
    """Return `time_ms`, `x` and `y` of the samples. A lost sample has no `x` or `y`."""
    return _numbers(trial.samples, ["time_ms", "x", "y"]).dropna(subset=["time_ms"])


def _numbers(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    values = in_document(table).reindex(columns=columns).to_numpy(float, na_value=np.nan)
    return pd.DataFrame(np.where(np.isfinite(values), values, np.nan), columns=columns)

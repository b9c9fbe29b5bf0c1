"""Each session's size and quality, in one row."""

import pandas as pd

from relgaze.analysis.exclusions import signal_quality

SESSION = ["participant", "session"]

_COUNTED = ["correct", "duration_ms", "fixation_count", "drift_check_deg"]
_OF_SIGNAL = ["validation_error_deg", "rms_s2s_deg", "data_loss"]


def summarize_sessions(trials: pd.DataFrame) -> pd.DataFrame:
    """Return each session's counts of trials and the quality of its complete ones, or NaN.

    The signal is summed up as for a participant's verdict, and the other figures are medians.
    """
    trials = trials.reindex(columns=[*SESSION, "task", "source", "status", *_COUNTED, *_OF_SIGNAL])
    complete = trials["status"] == "complete"
    by_session = trials.assign(
        **trials[_COUNTED].astype(float).where(complete, axis=0),
        complete=complete,
        unfinished=~complete & (trials["status"] != "practice"),
    ).groupby(SESSION, sort=False)
    summary = by_session.agg(
        task=("task", "first"),
        source=("source", "first"),
        complete=("complete", "sum"),
        unfinished=("unfinished", "sum"),
        answered=("correct", "count"),
        correct=("correct", "sum"),
        duration_ms=("duration_ms", "median"),
        fixations=("fixation_count", "median"),
        drift_check_deg=("drift_check_deg", "median"),
    )
    return summary.reset_index().join(signal_quality(trials, by_session.ngroup()))

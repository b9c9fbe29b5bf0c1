"""Each session's size and quality, in one row."""

import pandas as pd

SESSION = ["participant", "session"]

_MEASURED = ["correct", "duration_ms", "fixation_count", "data_loss", "rms_s2s_deg", "drift_deg"]


def summarize_sessions(trials: pd.DataFrame, validations: pd.DataFrame) -> pd.DataFrame:
    """Return each session's counts of trials and the quality of its complete ones, or NaN.

    `data_loss` is weighted by the trials' durations, `validation_deg` is a mean, and the other
    figures are medians.
    """
    trials = trials.reindex(columns=[*SESSION, "task", "source", "status", *_MEASURED])
    complete = trials["status"] == "complete"
    # An imported table may have columns of these names with any text in them.
    figures = trials[_MEASURED].apply(pd.to_numeric, errors="coerce").astype(float)
    figures = figures.where(complete, axis=0)
    figures["correct"] = figures["correct"].where(figures["correct"].isin([0, 1]))
    trials = trials.assign(
        **figures,
        complete=complete,
        unfinished=~complete & (trials["status"] != "practice"),
        lost_ms=figures["data_loss"] * figures["duration_ms"],
        judged_ms=figures["duration_ms"].where(figures["data_loss"].notna()),
    )
    by_session = trials.groupby(SESSION, sort=False)
    errors = validations.reindex(columns=[*SESSION, "mean_error_deg"]).groupby(SESSION)
    summary = by_session.agg(
        task=("task", "first"),
        source=("source", "first"),
        complete=("complete", "sum"),
        unfinished=("unfinished", "sum"),
        answered=("correct", "count"),
        correct=("correct", "sum"),
        duration_ms=("duration_ms", "median"),
        fixations=("fixation_count", "median"),
        rms_s2s_deg=("rms_s2s_deg", "median"),
        drift_deg=("drift_deg", "median"),
    )
    return summary.assign(
        data_loss=by_session["lost_ms"].sum() / by_session["judged_ms"].sum(min_count=1),
        validation_deg=summary.index.map(errors["mean_error_deg"].mean().to_dict().get).astype(
            float
        ),
    ).reset_index()

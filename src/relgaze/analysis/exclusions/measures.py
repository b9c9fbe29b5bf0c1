"""What the rules judge, for each trial of one session. What is unknown is NaN."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from relgaze.data.recording import Recording
from relgaze.data.scrolling import in_document
from relgaze.data.text.booleans import BOOLEAN_WORDS
from relgaze.data.text.numbers import MISSING

MEASURES = (
    *("validation_error_deg", "rms_s2s_deg", "data_loss"),
    *("drift_check_deg", "line_offset_deg", "correct"),
    *("duration_ms", "fixation_count", "first_reading"),
)

# With fewer or less certain lines, an offset may as well be one to the neighbouring line.
_FEWEST_PLACED = 10
_LEAST_CONFIDENCE = 0.9
_ANSWERS = (
    BOOLEAN_WORDS
    | dict.fromkeys(("correct", "hit", "y", "t"), True)
    | dict.fromkeys(("incorrect", "wrong", "error", "miss", "n", "f"), False)
)
# Experiment Builder has its own words for a variable that was not set.
_NO_ANSWER = (*MISSING, "undefined", "undefinednull")


def trial_measures(
    recording: Recording,
    tables: Mapping[str, pd.DataFrame],
    eye: str = "both",
    correct_column: str = "correct",
    others: Sequence[tuple[Recording, int]] = (),
) -> pd.DataFrame:
    """Return `trial` and MEASURES, in the order of the trials.

    Args:
        recording: its `calibrations`, `blocks` and `screen` are read.
        tables: the session's `trials`, `quality` and `fixations`, and perhaps its `sentences`.
        eye: the one that fixations were found in, or "both".
        others: further sessions on the same screen, each with the row of `trials` at which its
            own begin, if `tables` holds several.
    """
    trials = tables["trials"].set_index("trial")
    trials.index = trials.index.astype(object)
    scale = recording.screen.scale()
    of_eye = _of_eye(tables["quality"], eye)
    quality = of_eye.groupby(of_eye["trial"].astype(object))
    starts = [0, *(start for _, start in others), len(trials)]
    validations, drifts = [pd.Series(dtype=float)], [pd.Series(dtype=float)]
    for at, each in enumerate([recording, *(other for other, _ in others)]):
        if "mean_error_deg" in (events := _of_eye(each.calibrations, eye)):
            onsets_ms = _onsets_ms(trials.iloc[starts[at] : starts[at + 1]], each.blocks)
            validations.append(_validation_errors(events, onsets_ms))
            drifts.append(_drift_errors(events, onsets_ms))
    sessions = pd.Series(np.searchsorted(starts, np.arange(len(trials)), "right"), trials.index)
    measures = {
        "validation_error_deg": pd.concat(validations),
        "rms_s2s_deg": quality["rms_s2s_deg"].mean() if scale else np.nan,
        # While one eye is lost, fixations are found in the other.
        "data_loss": quality["data_loss"].min(),
        "drift_check_deg": pd.concat(drifts),
        "line_offset_deg": _line_offsets_px(tables["fixations"]) / (scale[1] if scale else np.nan),
        "correct": _answers(trials, correct_column, sessions).drop(
            _opinions(tables), errors="ignore"
        ),
        "duration_ms": trials.get("duration_ms", np.nan),
        "fixation_count": trials.get("fixation_count", np.nan),
        "first_reading": 1 - _answers(trials, "seen_before", sessions),
    }
    return pd.DataFrame(measures, trials.index, dtype=float).reset_index()


def _of_eye(table: pd.DataFrame, eye: str) -> pd.DataFrame:
    if eye == "both" or "eye" not in table:
        return table
    return table[~table["eye"].isin([{"left": "right", "right": "left"}[eye]])]


def _onsets_ms(trials: pd.DataFrame, blocks: pd.DataFrame) -> pd.Series:
    """When each trial's gaze begins. None is known if the clock starts again within the session."""
    starts = trials.reindex(columns=["start_ms"])["start_ms"]
    starts = pd.to_numeric(starts, errors="coerce").astype(float).dropna()
    if blocks.empty:
        return starts if starts.is_monotonic_increasing else starts[:0]
    # Blocks are the better witness, since a backdated message may put trials out of order.
    if not blocks["end_ms"].is_monotonic_increasing:
        return starts[:0]
    starts = starts.sort_values(kind="stable")
    # A trial's first message often comes before its drift check, and any recalibration.
    following = np.searchsorted(blocks["end_ms"].to_numpy(float), starts.to_numpy(), "right")
    return starts.clip(lower=np.append(blocks["start_ms"].to_numpy(float), -np.inf)[following])


def _validation_errors(events: pd.DataFrame, onsets_ms: pd.Series) -> pd.Series:
    """The eyes' mean in the last validation. A new calibration voids it, unless that failed."""
    has_failed = events.reindex(columns=["result"])["result"].isin(["failed", "aborted"])
    is_calibration = (events["kind"] == "calibration") & ~has_failed
    is_validation = (events["kind"] == "validation") & events["mean_error_deg"].notna()
    rounds = _rounds(events[is_calibration | is_validation])
    return _last_before(rounds, onsets_ms)["error_deg"]


def _drift_errors(events: pd.DataFrame, onsets_ms: pd.Series) -> pd.Series:
    """The last check since the trial before, unless the tracker was calibrated again after it."""
    last = _last_before(_rounds(events[events["kind"] != "validation"]), onsets_ms)
    return last["error_deg"].where(last["time_ms"] > onsets_ms.shift(fill_value=-np.inf))


def _rounds(events: pd.DataFrame) -> pd.DataFrame:
    """`time_ms, error_deg`, with the two eyes' rows of one event as one."""
    same_event_ms = 100
    events = events.sort_values("time_ms", kind="stable")
    time_ms, kinds = events["time_ms"].to_numpy(float), pd.factorize(events["kind"])[0]
    is_new = (np.diff(time_ms, prepend=np.nan) > same_event_ms) | (np.diff(kinds, prepend=-1) != 0)
    rounds = np.cumsum(is_new | (kinds < 0))
    errors = events["mean_error_deg"].astype(float).groupby(rounds).mean()
    return pd.DataFrame({"time_ms": time_ms[np.diff(rounds, prepend=0) > 0], "error_deg": errors})


def _last_before(rounds: pd.DataFrame, onsets_ms: pd.Series) -> pd.DataFrame:
    at = np.searchsorted(rounds["time_ms"].to_numpy(), onsets_ms.to_numpy(), "right") - 1
    return rounds.reset_index(drop=True).reindex(at).set_axis(onsets_ms.index)


def _line_offsets_px(fixations: pd.DataFrame) -> pd.Series:
    """How far below its lines the median fixation lay. Only a method with confidences knows."""
    if "line_confidence" not in fixations:
        return pd.Series(dtype=float)
    placed = in_document(fixations)[["trial", "y", "corrected_y", "line_confidence"]]
    placed = placed.dropna(subset=["corrected_y", "line_confidence"])
    names = placed["trial"].astype(object)
    trials = placed.assign(offset=placed["y"] - placed["corrected_y"]).groupby(names)
    is_sure = trials["line_confidence"].mean() >= _LEAST_CONFIDENCE
    return trials["offset"].median()[is_sure & (trials.size() >= _FEWEST_PLACED)]


def _opinions(tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """Name the trials whose response became a label. To differ from the sheet there is no fault."""
    labelled = (tables.get(name, pd.DataFrame()) for name in ("trials", "sentences"))
    return [
        trial
        for table in labelled
        if "reader_label" in table
        for trial in table["trial"][table["reader_label"].notna()].unique()
    ]


def _answers(trials: pd.DataFrame, column: str, sessions: pd.Series) -> pd.Series:
    """Read answers as 1 or 0, unless their session has another value, such as the right key."""
    names = {str(name).casefold(): name for name in trials} | {name: name for name in trials}
    if (name := names.get(column, names.get(column.casefold()))) is None:
        return pd.Series(dtype=float)
    given = trials[name].dropna().astype(str).str.strip().str.casefold()
    answers = given[~given.isin(_NO_ANSWER)].map(_ANSWERS).astype(float)
    return answers[~sessions[answers.index].isin(sessions[answers.index[answers.isna()]])]

"""results/corrections.csv: every correction that was ever made, and what became of it."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from relgaze.analysis.corrections import check_corrections
from relgaze.data.corrections import Correction
from relgaze.errors import InputWarning

if TYPE_CHECKING:
    from relgaze.workflows.analyzing.results import SessionResult

COLUMNS = (
    *("participant", "session", "trial", "id", "kind", "state", "problem"),
    *("fixation_count", "fixation_starts_ms", "line", "shift_x", "shift_y"),
    *("who", "when", "why", "undone_by", "undone_when", "undone_why"),
)


def corrections_table(results: Sequence["SessionResult"]) -> pd.DataFrame:
    """`COLUMNS`, oldest first. `state` is "applied", "stale" or "undone"."""
    rows = [_row(result, each) for result in results for each in checked_corrections(result)]
    return pd.DataFrame(rows, columns=list(COLUMNS)).sort_values("id", ignore_index=True)


def warn_of_stale(corrections: pd.DataFrame) -> None:
    """Issue one warning for all the stale rows of a table of corrections."""
    stale = corrections[corrections["state"] == "stale"]
    if len(stale):
        first = stale.iloc[0]
        count = "1 correction no longer fits, and was"
        if len(stale) > 1:
            count = f"{len(stale):,} corrections no longer fit, and were"
        warnings.warn(
            f"{count} not applied. In {first['participant']}, trial {first['trial']}, "
            f"{first['problem']}. See results/corrections.csv. Put the settings or word boxes "
            "back, or undo and correct again in 'relgaze review'.",
            InputWarning,
            stacklevel=2,
        )


def checked_corrections(result: "SessionResult") -> list[Correction]:
    """Return all the session's corrections, with `stale` set on those in force that do not fit."""
    session = result.session
    settled, unchecked, trials = [], [], set(session.trials)
    for each in session.corrections:
        if each.undone:
            settled.append(each)
        elif each.trial not in trials:
            settled.append(replace(each, stale="the trial is gone"))
        elif result.failure:
            settled.append(replace(each, stale="the session cannot be analysed"))
        else:
            unchecked.append(each)
    if not unchecked:
        return settled
    words = session.read(result.tables.files, ["words"]).words
    return settled + check_corrections(unchecked, result.tables.read("detected"), words)


def _row(result: "SessionResult", correction: Correction) -> dict[str, object]:
    row: dict[str, object] = {
        "participant": result.session.participant,
        "session": result.session.number,
        "trial": result.trial_names.get(correction.trial, correction.trial),
        "state": "stale" if correction.stale else "applied",
        "problem": correction.stale,
        **{name: getattr(correction, name) for name in ("id", "kind", "who", "when", "why")},
    }
    if correction.fixations:
        row["fixation_count"] = len(correction.fixations)
        row["fixation_starts_ms"] = " ".join(f"{start:.16g}" for start, _ in correction.fixations)
    if correction.line:
        row["line"] = correction.line.number
    if correction.kind == "shift":
        row |= {"shift_x": correction.dx, "shift_y": correction.dy}
    if undone := correction.undone:
        row["state"] = "undone"
        row |= {"undone_by": undone.who, "undone_when": undone.when, "undone_why": undone.why}
    return row

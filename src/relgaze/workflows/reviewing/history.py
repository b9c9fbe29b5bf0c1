"""A trial's corrections, and what can be undone or redone, as JSON for the page."""

from collections.abc import Sequence

import numpy as np

from relgaze.analysis.corrections import ReviewedTrial
from relgaze.data.corrections import Correction, Step
from relgaze.workflows.corrections import TrialTables, redoable
from relgaze.workflows.reviewing.drawing import Json, drawn_fixations

_TOLD = ("id", "kind", "description", "who", "when", "why", "stale")
_RUNS_NAMED = 3


def told_history(tables: TrialTables, history: Sequence[Step], who: str, onset_ms: float) -> Json:
    """Describe the corrections to `who`. Fixations go by their place, and times from `onset_ms`."""
    corrections = tables.corrections
    trial = ReviewedTrial(None, drawn_fixations(tables.fixations), None, [])
    deciders = trial.deciders(corrections)
    told = []
    for at, each in enumerate(corrections):
        places = np.flatnonzero(trial.touched(each) & (deciders >= at)).tolist()
        stretches = [[start - onset_ms, end - onset_ms] for start, end in each.stretches]
        told.append(
            {name: getattr(each, name) for name in _TOLD}
            | {
                "mine": each.who == who,
                "fixations": places,
                "stretches": stretches,
                "where": _where(places, stretches),
                "overridden": bool(places) and at not in deciders,
            }
        )
    return {
        "version": len(history),
        "corrections": told,
        "undo": _offer(corrections[-1] if corrections else None, who),
        "redo": _offer(redoable(history, who), who),
    }


def _offer(correction: Correction | None, who: str) -> Json | None:
    if correction is None:
        return None
    told = {name: getattr(correction, name) for name in ("id", "description", "who")}
    return told | {"mine": correction.who == who}


def _where(places: list[int], stretches: list[list[float]]) -> str | None:
    """Return words such as "fixations 12–14, 20 (2.31–4.05 s)"."""
    if not stretches:
        return None
    time = f"{stretches[0][0] / 1000:.2f}–{stretches[-1][1] / 1000:.2f} s"
    if not places:
        return time
    runs = np.split(np.add(places, 1), np.flatnonzero(np.diff(places) > 1) + 1)
    names = [f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    if len(names) > _RUNS_NAMED:
        names[_RUNS_NAMED - 1 : -1] = ["…"]
    return f"fixation{'s' * (len(places) > 1)} {', '.join(names)} ({time})"

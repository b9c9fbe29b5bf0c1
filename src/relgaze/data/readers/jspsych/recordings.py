"""Make a recording of each run of a jsPsych experiment."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats
from relgaze.data.readers import assembly
from relgaze.data.readers.bids.units import is_number
from relgaze.data.readers.jspsych.files import (
    GAZE,
    INDEX,
    OFFSETS,
    TARGETS,
    Trial,
    read_trials,
    runs_of,
)
from relgaze.data.readers.jspsych.targets import words_of
from relgaze.data.readers.refusal import NoRecordingError
from relgaze.data.readers.timing import last_interval_ms
from relgaze.data.readers.trials import distinct_names
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen, believable_screen
from relgaze.errors import warn

_NO_VARIABLES = (GAZE, TARGETS, "stimulus", "raw_gaze")
_OWN_COLUMNS = ("trial", "start_ms", "end_ms", "status", "screen")
_LONGEST_ITEM = 100
_Part = TypeVar("_Part")


def read_jspsych(path: Path, head: str, screen: Screen) -> list[Recording]:
    """Return a recording for each run that has gaze. `screen` turns errors into degrees."""
    runs = [(person, _recording(run, screen)) for person, run in runs_of(read_trials(path, head))]
    if not any(recording for _, recording in runs):
        raise NoRecordingError(
            f"{path} is jsPsych's data, but no trial has gaze in {GAZE}. Check that the trials "
            "list the WebGazer extension, and that the camera was allowed."
        )
    if len(runs) > 1 and not all(person for person, _ in runs):
        warn(
            f"{path} holds {len(runs)} runs of the experiment. Each that names no participant is "
            "taken for another person. To name them, add a column participant."
        )
        stem = path.name.partition(".")[0]
        runs = [(person or f"{stem}-{at}", each) for at, (person, each) in enumerate(runs, start=1)]
    if empty := [str(person) for person, recording in runs if not recording]:
        warn(f"{path}: a run without gaze was left out, of {', '.join(empty)}.")
    recordings = []
    for person, recording in runs:
        if recording:
            rows = recording.trials.drop(columns="participant", errors="ignore")
            rows = rows.assign(participant=person) if person else rows
            recordings.append(replace(recording, trials=rows, participant=person, name=person))
    return recordings


def _recording(run: list[Trial], screen: Screen) -> Recording | None:
    signals, rows, words, validations = [], [], [], []
    tracked = [trial for trial in run if GAZE in trial.cells]
    given = (trial.text(INDEX) or str(at) for at, trial in enumerate(tracked, start=1))
    names = iter(distinct_names(name.removesuffix(".0") for name in given))
    end_ms, accuracy = 0.0, {}
    for trial in run:
        if OFFSETS in trial.cells and (errors := _or_none(trial, OFFSETS, _offsets)):
            validations.append(_validation(end_ms, errors, screen))
            accuracy = {"validation_error_px": f"{validations[-1]['mean_error_px']:.1f}"}
        if GAZE not in trial.cells:
            continue
        name, gaze = next(names), _or_none(trial, GAZE, _gaze)
        if gaze is None:
            continue
        # jsPsych saves when a trial ended, and WebGazer counts from when it was shown.
        lead_ms, last_ms = (max(-gaze[0, 0], 0), max(gaze[-1, 0], 0)) if len(gaze) else (0, 0)
        start_ms = max(end_ms, (trial.number("time_elapsed") or 0) - last_ms - lead_ms)
        gaze[:, 0] += start_ms + lead_ms
        end_ms = start_ms + lead_ms + last_ms + math.ceil(last_interval_ms(gaze[:, 0]))
        signals.append(gaze)
        span = {"trial": name, "start_ms": start_ms, "end_ms": end_ms}
        rows.append(span | _variables(trial) | accuracy)
        words += [{"trial": name, **word} for word in _or_none(trial, TARGETS, words_of) or ()]
    if not sum(counts := [len(signal) for signal in signals]):
        return None
    trials = pd.DataFrame(rows)
    codes = np.repeat(np.arange(len(trials)), counts)
    samples = pd.DataFrame(np.concatenate(signals), columns=["time_ms", "x", "y"])
    samples.insert(1, "trial", pd.Categorical.from_codes(codes, trials["trial"]))
    samples.insert(2, "block", pd.factorize(codes)[0] + 1)
    return Recording(
        "jspsych-webgazer",
        samples,
        blocks=assembly.blocks_of(samples),
        trials=trials,
        words=pd.DataFrame(words),
        calibrations=pd.DataFrame(validations),
        screen=_window(run),
        facts={"model": "WebGazer"},
    )


def _or_none(trial: Trial, name: str, read: Callable[[Trial], _Part]) -> _Part | None:
    try:
        return read(trial)
    except (ValueError, RecursionError) as error:
        warn(
            f"{trial.place}: this trial's {name} is damaged ({error}), and was left out. "
            "A spreadsheet cuts long cells short, so use the file as jsPsych saved it."
        )
        return None


def _gaze(trial: Trial) -> Floats:
    """Return (samples, 3): t, x and y, with t rising."""
    points = trial.nested(GAZE)
    if not (isinstance(points, list) and all(isinstance(point, dict) for point in points)):
        raise ValueError("it is no list of samples")
    cells = [point.get(key) for point in points for key in "txy"]
    # Experiments round with toFixed, which gives text.
    cells = [float(cell) if isinstance(cell, str) else cell for cell in cells]
    if not all(cell is None or is_number(cell) for cell in cells):
        raise ValueError("a sample's t, x or y is no number")
    gaze = np.array(cells, dtype=float).reshape(-1, 3)
    gaze[np.isnan(gaze[:, 1:]).any(axis=1), 1:] = np.nan
    timed = gaze[~np.isnan(gaze[:, 0])]
    if len(timed) < len(gaze):
        warn(f"{trial.place}: {len(gaze) - len(timed):,} samples have no t, and were left out.")
    # A browser that lags delivers predictions out of order, and the same one twice.
    kept: Floats = timed[np.unique(timed[:, 0], return_index=True)[1]]
    if n_other := len(np.unique(np.nan_to_num(timed), axis=0)) - len(kept):
        warn(f"{trial.place}: {n_other:,} samples have the t of another, and were left out.")
    return kept


def _variables(trial: Trial) -> dict[str, Any]:
    cells = {
        f"given_{name}" if name in _OWN_COLUMNS else name: trial.text(name)
        for name in trial.cells
        if name not in _NO_VARIABLES
    }
    if stimulus := trial.text("stimulus"):
        # Whoever saw the same page must get the same item.
        words = " ".join(stimulus.split())
        digest = hashlib.sha256(words.encode()).hexdigest()[:8]
        is_name = len(words) <= _LONGEST_ITEM and "<" not in words
        cells["stimulus" if "item" in cells else "item"] = words if is_name else f"page-{digest}"
    return cells


def _offsets(trial: Trial) -> list[tuple[float, float]]:
    """Return the mean offset of gaze, in pixels, from each validation point that got gaze."""
    offsets = trial.nested(OFFSETS)
    if not (isinstance(offsets, list) and all(isinstance(each, dict) for each in offsets)):
        raise ValueError("it is no list of offsets")
    # A point without gaze has the offset 0, 0, and no radius.
    whole = [each for each in offsets if all(is_number(each.get(key)) for key in "xyr")]
    return [(each["x"], each["y"]) for each in whole]


def _validation(
    time_ms: float, offsets: list[tuple[float, float]], screen: Screen
) -> dict[str, Any]:
    row = {"time_ms": time_ms, "kind": "validation", "eye": "unknown"}
    row["mean_error_px"] = float(np.hypot(*np.transpose(offsets)).mean())
    if scale := screen.scale():
        errors = np.hypot(*(np.array(offsets, float) / scale).T)
        row |= {"mean_error_deg": float(errors.mean()), "max_error_deg": float(errors.max())}
    return row


def _window(run: list[Trial]) -> Screen:
    """Return the browser's window, in which gaze is measured, if the experiment checked it."""
    checks = [trial for trial in run if trial.text("trial_type") == "browser-check"]
    width, height = (checks[-1].number(side) if checks else None for side in ("width", "height"))
    return believable_screen(size_px=(round(width), round(height)) if width and height else None)

"""Write one session as a run: a physio file for each eye, its events and its words."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from relgaze.data.bids import events, tsv
from relgaze.data.bids.columns import PHYSIO, WORDS, described
from relgaze.data.bids.names import words_path
from relgaze.data.bids.notes import EYE_COLUMNS, KEY, ColumnNotes, Notes, Origin, shifted
from relgaze.data.readers.summary import rate_hz
from relgaze.data.recording import Recording, eye_prefixes
from relgaze.data.screen import Screen

_IN_PHYSIO = ("timestamp", *EYE_COLUMNS.values(), "cardiac", "respiratory", "trigger", KEY)
_OTHER_EYE = {"left": "right", "right": "left"}
_MAKERS = {"eyelink": "SR Research", "tobii": "Tobii"}


def write_run(
    root: Path,
    subject: str,
    task: str,
    recording: Recording,
    origin: Origin,
    screens: Mapping[str, str],
    unnamed_eye: str | None,
) -> Path:
    """Write a recording that has samples and a whole geometry. Return its first physio file.

    Args:
        subject, task: BIDS labels.
        screens: the `stim_file` for each value of the trials' `screen` that has one.
        unnamed_eye: the `RecordedEye` of samples that name none.
    """
    run = f"sub-{subject}_ses-{origin.session}_task-{task}"
    folder = root / f"sub-{subject}" / f"ses-{origin.session}" / "beh"
    clock = events.TimeAxis.of(recording.samples)
    eyes = _tracked_eyes(recording.samples, unnamed_eye)
    event_layouts = events.physioevent_layouts(recording)
    layouts = {"samples": _sample_layout(recording.samples, eyes, clock), **event_layouts}

    layouts["trials"], columns = events.write_events(
        folder / f"{run}_events.tsv", recording, clock, screens
    )
    presentation = {"StimulusPresentation": stimulus_presentation(recording.screen)}
    write_json(folder / f"{run}_events.json", {"TaskName": origin.task, **presentation, **columns})
    if len(recording.words):
        layouts["words"] = tsv.layout_of(recording.words)
        words = tsv.under_headings(recording.words, layouts["words"])
        tsv.write_tsv(words_path(root, run), words)
        write_json(words_path(root, run).with_suffix(".json"), described(words, WORDS))

    notes = Notes(
        origin=origin,
        format=recording.format,
        screen=recording.screen,
        facts=dict(recording.facts),
        tables=layouts,
    )
    for number, eye in enumerate(eyes, start=1):
        name = f"{run}_recording-eye{number}"
        own = {key: each for key, each in layouts["samples"].items() if each.eye in (None, eye)}
        found = tsv.under_headings(recording.samples, own) | {"timestamp": clock.stamps}
        samples = {key: found[key] for key in _IN_PHYSIO if key in found} | found
        tsv.write_tsv(folder / f"{name}_physio.tsv.gz", samples)
        write_json(folder / f"{name}_physio.json", _sidecar(recording, eye, list(samples), notes))
        other_eye = _OTHER_EYE[eye] if len(eyes) > 1 else ""
        path = folder / f"{name}_physioevents.tsv.gz"
        if sidecar := events.write_physioevents(path, recording, event_layouts, clock, other_eye):
            write_json(folder / f"{name}_physioevents.json", {"TaskName": origin.task, **sidecar})
    return folder / f"{run}_recording-eye1_physio.tsv.gz"


def stimulus_presentation(screen: Screen) -> dict[str, Any]:
    assert screen.size_px
    assert screen.size_cm
    assert screen.distance_cm
    return {
        "ScreenDistance": shifted(screen.distance_cm, -2),
        "ScreenOrigin": ["top", "left"],
        "ScreenResolution": list(screen.size_px),
        "ScreenSize": [shifted(side, -2) for side in screen.size_cm],
    }


def write_json(path: Path, contents: Mapping[str, Any]) -> None:
    text = json.dumps(contents, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8", newline="\n")


def _tracked_eyes(samples: pd.DataFrame, unnamed_eye: str | None) -> dict[str, str]:
    """Return the `RecordedEye` of each file to write, and its columns' prefix.

    An eye that has no value gets no file.
    """
    prefixes = eye_prefixes(samples)
    if "unknown" in prefixes:
        assert unnamed_eye
        return {unnamed_eye: ""}
    return {
        eye: prefix
        for eye, prefix in prefixes.items()
        if any(
            samples[prefix + name].notna().any() for name in EYE_COLUMNS if prefix + name in samples
        )
    } or prefixes


def _sample_layout(
    samples: pd.DataFrame, eyes: Mapping[str, str], clock: events.TimeAxis
) -> ColumnNotes:
    layout = tsv.layout_of(samples, _IN_PHYSIO)
    eye_of = {prefix: eye for eye, prefix in eyes.items()}
    places: dict[str, dict[str, str | None]] = {
        prefix + name: {"heading": heading if prefix in eye_of else None, "eye": eye_of.get(prefix)}
        for prefix in eye_prefixes(samples).values()
        for name, heading in EYE_COLUMNS.items()
    }
    if not clock.shifts:
        places["time_ms"] = {"heading": "timestamp"}
    return {name: each.model_copy(update=places.get(name, {})) for name, each in layout.items()}


def _sidecar(recording: Recording, eye: str, headings: list[str], notes: Notes) -> dict[str, Any]:
    facts, source = recording.facts, notes.origin.source
    maker = _MAKERS.get(source) or _MAKERS.get(recording.format.partition("-")[0])
    columns = described(headings, PHYSIO)
    if "pupil_size" in columns:
        columns["pupil_size"] = {**_pupil(recording, source), "Format": "number"}
    if "time_ms" in columns:
        columns["timestamp"]["Description"] = "The trials end to end. time_ms has their own times."
    entries = {
        "TaskName": notes.origin.task,
        "PhysioType": "eyetrack",
        "Columns": headings,
        "SamplingFrequency": rate_hz(recording),
        "StartTime": 0,
        "RecordedEye": eye,
        "RecordedEyeNote": "The recording names no eye." if eye == "cyclopean" else None,
        "SampleCoordinateSystem": "gaze-on-screen",
        "Manufacturer": maker,
        "ManufacturersModelName": facts.get("model") or facts.get("tracker"),
        **_calibration(recording.calibrations, eye),
        **columns,
        KEY: {"version": notes.version, **notes.model_dump(mode="json", exclude_defaults=True)},
    }
    return {key: value for key, value in entries.items() if value is not None}


def _pupil(recording: Recording, source: str) -> dict[str, str]:
    # Older sessions from a Tobii state no unit.
    is_tobii = source == "tobii" or recording.format.startswith("tobii")
    if is_tobii or recording.facts.get("pupil_unit") == "mm":
        return {"Description": "The pupil's diameter.", "Units": "mm"}
    if measure := recording.facts.get("pupil_measure"):
        return {"Description": f"The pupil's {measure}.", "Units": "arbitrary"}
    return {"Description": "The pupil's size. The recording does not say how it was measured."}


def _calibration(calibrations: pd.DataFrame, eye: str) -> dict[str, Any]:
    """Return the count of this eye's calibrations, and the errors of its last validation."""
    if calibrations.empty:
        return {}
    own = calibrations[~calibrations["eye"].isin([_OTHER_EYE.get(eye, "")])]
    entries: dict[str, Any] = {}
    if count := own["time_ms"][own["kind"] == "calibration"].nunique():
        entries["CalibrationCount"] = int(count)
    validations = own[own["kind"] == "validation"]
    if len(validations):
        last = validations[validations["time_ms"] == validations["time_ms"].max()]
        last = (last[last["eye"] == eye] if (last["eye"] == eye).any() else last).iloc[-1]
        errors = {
            "AverageCalibrationError": last.get("mean_error_deg"),
            "MaximalCalibrationError": last.get("max_error_deg"),
        }
        entries |= {key: float(error) for key, error in errors.items() if pd.notna(error)}
    return entries

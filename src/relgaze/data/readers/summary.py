"""What a file holds, in a few figures."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from relgaze.data.readers import bids, dataviewer, eyelink
from relgaze.data.readers.formats import ReaderSettings, read_recordings
from relgaze.data.readers.mapping import UnknownScreenError
from relgaze.data.readers.refusal import NoRecordingError
from relgaze.data.readers.timing import RATE_TOLERANCE, stated_rates_hz, typical_interval_ms
from relgaze.data.recording import EYES, Recording, eye_prefixes
from relgaze.data.screen import Screen
from relgaze.data.scrolling import SCROLL, scroll_of
from relgaze.data.text import read_head
from relgaze.data.text.stream import NotTextError
from relgaze.errors import warn

_COUNTED = ("samples", "blocks", "fixations", "saccades", "blinks", "messages", "trials", "words")
_RUNS_LOOKED_AT = 50
_STEPS_IN_RUN = 10_000


def summarise_file(path: Path, settings: ReaderSettings, screen: Screen) -> dict[str, Any]:
    """Figures for the whole file, and under `recordings` for each of its recordings, as JSON."""
    each, format = [], ""
    for recording in _recordings(path, settings, screen):
        each.append(summarise(recording))
        format = recording.format
    # The figures that are no counts are those of the longest recording.
    whole = dict(max(each, key=lambda one: one["samples"]))
    for key in ("name", "participant"):
        del whole[key]
    whole |= {key: sum(one[key] for one in each) for key in (*_COUNTED, "calibrations")}
    whole["duration_s"] = round(sum(one["duration_s"] for one in each), 3)
    scrolls = [one["scroll_px"] for one in each if one["scroll_px"] is not None]
    whole["scroll_px"] = max(scrolls, default=None)
    whole["eyes"] = _in_order(eye for one in each for eye in one["eyes"])
    whole["valid_samples"] = {
        eye: sum(one["valid_samples"].get(eye, 0) for one in each)
        for eye in dict.fromkeys(eye for one in each for eye in one["valid_samples"])
    }
    participants = [one["participant"] for one in each if one["participant"]]
    return {
        "file": str(path),
        "format": format,
        **whole,
        "participants": list(dict.fromkeys(participants)),
        "recordings": each,
    }


def summarise(recording: Recording) -> dict[str, Any]:
    samples = recording.samples
    is_valid = {eye: samples[f"{at}x"].notna() for eye, at in eye_prefixes(samples).items()}
    eyes = list(is_valid) or recording.fixations.get("eye", pd.Series()).dropna().unique()
    if len(is_valid) > 1:
        is_valid["either"] = is_valid["left"] | is_valid["right"]
    size = recording.screen.size_px
    gaze = samples if len(samples) else recording.fixations
    return {
        "name": recording.name,
        "participant": recording.participant,
        **{key: len(getattr(recording, key)) for key in (*_COUNTED, "calibrations")},
        "sampling_rate_hz": rate_hz(recording),
        "eyes": _in_order(eyes),
        "valid_samples": {eye: int(valid.sum()) for eye, valid in is_valid.items()},
        "duration_s": _duration_s(recording),
        "screen_px": list(size) if size else None,
        "scroll_px": float(scroll_of(gaze).max()) if SCROLL in gaze and len(gaze) else None,
        "facts": dict(recording.facts),
    }


def _recordings(path: Path, settings: ReaderSettings, screen: Screen) -> Iterable[Recording]:
    """Read a file's recordings, even of the two kinds that can be counted but not analysed."""
    if bids.is_physio(path) or (path.is_dir() and bids.is_bids_folder(path)):
        return _runs(path, settings, screen)
    if _is_area_report(path):
        words = dataviewer.read_area_report(path)
        warn(f"{path} holds words and no gaze. Give it with --words, beside a recording.")
        trials = words[["trial"]].drop_duplicates()
        return [Recording("dataviewer-interest-areas", words=words, trials=trials)]
    try:
        return read_recordings(path, settings, screen)
    except UnknownScreenError as error:
        warn(f"{error} Until then it can be counted, but not analysed.")
    # Any size gives the same counts, and no position leaves this module.
    counted = read_recordings(path, settings, Screen(size_px=(1000, 1000)))
    return [replace(recording, screen=Screen()) for recording in counted]


def _runs(path: Path, settings: ReaderSettings, screen: Screen) -> Iterator[Recording]:
    """Yield the recordings of a BIDS file or folder, with one in memory at a time."""
    found = False
    for file in bids.runs_in(path) if path.is_dir() else [path]:
        try:
            run = bids.read_run(file, settings.trials, screen)
        except NoRecordingError:
            continue
        found = True
        source = {"source": run.origin.source} if run.origin else {}
        yield replace(run.recording, format="bids", facts={**source, **run.recording.facts})
    if not found:
        raise NoRecordingError(f'{path} holds no physio file whose PhysioType is "eyetrack".')


def _is_area_report(path: Path) -> bool:
    try:
        return not eyelink.is_edf(path) and dataviewer.is_area_report(read_head(path))
    except NotTextError:
        return False


def _in_order(eyes: Iterable[str]) -> list[str]:
    found = set(eyes)
    return [eye for eye in (*EYES, "unknown") if eye in found]


def rate_hz(recording: Recording) -> float | None:
    """Return the rate that the file states, unless its samples show another."""
    stated, measured = stated_rates_hz(recording.blocks), None
    if len(recording.samples):
        time = recording.samples["time_ms"].to_numpy()
        # Runs of steps from all over the recording, since a stride would pick from uneven ones.
        firsts = range(0, len(time), max(len(time) // _RUNS_LOOKED_AT, _STEPS_IN_RUN))
        steps = np.concatenate([np.diff(time[at : at + _STEPS_IN_RUN + 1]) for at in firsts])
        interval = typical_interval_ms(steps)
        if interval and np.isfinite(1000 / interval):
            measured = round(1000 / interval, 1)
    if not len(stated):
        return measured
    if measured is None or np.isclose(stated, measured, rtol=RATE_TOLERANCE).any():
        return float(stated[0])
    return measured


def _duration_s(recording: Recording) -> float:
    """Return the time recorded, without the pauses between blocks."""
    for spans in (recording.blocks, recording.trials):
        if "end_ms" in spans:
            return round(float((spans["end_ms"] - spans["start_ms"]).sum()) / 1000, 3)
    return 0.0

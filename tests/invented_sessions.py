"""Invented readings, played to a recorder."""

import numpy as np
from PIL import Image

from relgaze.experiment.recorder import Recorder
from relgaze.experiment.trackers.base import SAMPLE
from relgaze.stimuli.trial import Page
from tests.invented_readings import SCREEN, reading, screen_words

PAGE = Page(Image.new("RGB", (8, 6), "white"), screen_words("", 0).drop(columns="trial"))
_READING = reading(0, ["1"]).samples
READING_MS = 4.0 * len(_READING)


def begin(store, participant="P1"):
    return Recorder.begin(store, participant, task="question", source="tobii", screen=SCREEN)


def gaze(start_ms, eyes=("left", "right")):
    """One reading of `PAGE`."""
    samples = np.full(len(_READING), np.nan, SAMPLE)
    samples["time_ms"] = start_ms + _READING["time_ms"]
    samples["device_time_ms"] = samples["time_ms"] + 1e9
    for eye in eyes:
        for name in ("x", "y", "pupil"):
            samples[f"{eye}_{name}"] = _READING[name]
    return samples


def begin_reading(recorder, name, start_ms, eyes=("left", "right")):
    recorder.begin_trial({"trial": name, "item": "a"}, PAGE)
    recorder.update_trial(start_ms=start_ms)
    recorder.add_samples(gaze(start_ms, eyes))


def record_trial(recorder, name, start_ms, eyes=("left", "right"), **cells):
    begin_reading(recorder, name, start_ms, eyes)
    recorder.finish_trial(end_ms=start_ms + READING_MS, **cells)


def sync(recorder):
    """Wait for the writer's next sync."""
    recorder._wait()


def stored_samples(recording):
    """As the tracker gave them."""
    samples = np.empty(len(recording.samples), SAMPLE)
    for name in SAMPLE.names if len(samples) else ():
        samples[name] = recording.samples[name]
    return samples

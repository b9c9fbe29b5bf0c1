"""What the tests of the two real trackers share."""

import math
from types import SimpleNamespace

import numpy as np

from relgaze.data.screen import Screen
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.headless import HeadlessDisplay

SCREEN = Screen(size_px=(1280, 720), size_cm=(52.8, 29.7), distance_cm=65)
POINTS = [(640, 360), (128, 72), (1152, 72), (128, 648), (1152, 648)]


def made(on_fake, monkeypatch, **settings):
    return on_fake(monkeypatch, Clock(math.inf), SCREEN, **settings)


def display_of(tracker):
    return HeadlessDisplay(tracker.clock, SCREEN.size_px)


def stage_of(tracker, settle_on=lambda point: None):
    return SimpleNamespace(display=display_of(tracker), points=POINTS, settle_on=settle_on)


def record(tracker, duration_ms, frame_ms=20, into=None):
    """Poll for a while. What was polled before an error is left in `into`."""
    polled = [] if into is None else into
    for _ in range(round(duration_ms / frame_ms)):
        tracker.clock.sleep(frame_ms)
        polled.append(tracker.poll())
    return np.concatenate(polled)


def notes(tracker, start=""):
    return [text for _, text in tracker.messages() if text.startswith(start)]


def spoil_next(device, *changes):
    """Deliver, for each of the next samples, the list that a function makes of it."""
    device.catch_up()
    waiting = list(changes)
    device.spoil = lambda sample: waiting.pop(0)(sample) if waiting else [sample]

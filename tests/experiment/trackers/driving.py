"""Invented trials, and the least that it takes to drive a tracker through one."""

import numpy as np
import pandas as pd
from PIL import Image

from relgaze.data.screen import Screen
from relgaze.experiment.trackers.base import View
from relgaze.stimuli.trial import Line, Page, PlannedTrial

SCREEN = Screen(size_px=(1280, 1024), size_cm=(37.6, 30.1), distance_cm=60)
WORDS = ["a", "river", "under", "old", "bridges", "carries", "copper", "boats", "to", "northern"]
LETTER_PX = 14


def invented_trial(number, labels="CRRRRIIIII", **fields):
    """A trial of eight-word lines in a shuffled order, and its page. A label "-" is none."""
    rng = np.random.default_rng(number)
    lines = tuple(
        Line(int(at) + 1, " ".join(rng.choice(WORDS, 8)), labels[at].strip("-") or None)
        for at in rng.permutation(len(labels))
    )
    rows = []
    for place, line in enumerate(lines, 1):
        left, top = 100, 20 + 80 * place
        for text in line.text.split():
            right = left + LETTER_PX * (len(text) + 1)
            box = {"left": left, "top": top, "right": right, "bottom": top + 80}
            names = {"line": place, "sentence": line.sentence, "label": line.label}
            rows.append({"word": len(rows) + 1, "text": text, **box, **names})
            left = right
    page = Page(Image.new("L", (8, 8), number % 256), pd.DataFrame(rows))
    return PlannedTrial(f"q{number}", "Which?", lines, **fields), page


def until_return(tracker, frame_ms):
    """The samples of each frame, and the keys, up to and with the next "return"."""
    samples, keys = [], []
    for _ in range(100_000):
        tracker.clock.sleep(frame_ms)
        samples.append(tracker.poll())
        keys += tracker.keys()
        if keys and keys[-1].name == "return":
            return samples, keys
    raise AssertionError("The reader never pressed return.")


def play(tracker, name, trial, page, frame_ms=200):
    """Run one trial. Returns its samples, its onset and end, and the lines that were chosen."""
    tracker.start(name)
    start_ms = tracker.show(View("reading", page, trial), tracker.clock.now())
    samples, (last,) = until_return(tracker, frame_ms)
    tracker.show(View("response", page, trial), tracker.clock.now())
    chosen = []
    for _ in range(trial.n_choices):
        later, keys = until_return(tracker, frame_ms)
        samples += later
        chosen.append(int("".join(key.name for key in keys[:-1])))
    tracker.stop({})
    return np.concatenate([*samples, tracker.poll()]), start_ms, last.time_ms, chosen

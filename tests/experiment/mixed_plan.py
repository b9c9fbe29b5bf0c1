"""One session with every layout and every response. Its texts are model-written."""

from dataclasses import replace

import pandas as pd

from relgaze.data.screen import Screen
from relgaze.data.store import Store
from relgaze.experiment.recorder import Recorder
from relgaze.experiment.steps import plan_to_json
from relgaze.stimuli.trial import Line, PlannedTrial
from relgaze.workflows.config import load_config
from tests.lab import SCREEN, make_study

SHORT = (
    Line(7, "Tides follow the moon.", "R"),
    Line(3, "Bread needs salt.", "I"),
    Line(5, "The sea rises twice a day.", "C"),
)
RESULTS = tuple(
    replace(line, heading=f"Result {line.sentence}", source="example.org/page") for line in SHORT
)
LONG = tuple(replace(line, text=" ".join([line.text] * 8)) for line in SHORT)
LINES = {"list": SHORT, "passage": LONG, "results": RESULTS}
PAGE = {"font_size_px": 22}


def trial(layout, response, **fields):
    scale = {"rate": ("no", "yes"), "rate_each": ("I", "R", "C")}.get(response, ())
    usual = {"scale": scale, "labelled_by_choice": response == "choose", "lines": LINES[layout]}
    fields = {"notes_label_source": True, **usual, **fields}
    return PlannedTrial(f"{layout}-{response}", "", layout=layout, response=response, **fields)


def plan_session(study, plan, source, participant="P1"):
    """Leave a session for `--resume`, since no one task has all of these trials."""
    style = load_config(make_study(study, page=PAGE)).page
    provenance = {"settings": {"page": style.model_dump(mode="json")}, "plan": plan_to_json(plan)}
    store, screen = Store(study, create=True), Screen(**SCREEN)
    Recorder.begin(
        store, participant, task="question", source=source, screen=screen, provenance=provenance
    ).close()


def assert_replayed(original, replay):
    """The two recordings hold the same trials, words and gaze of reading."""
    of_one_run = ["calibration", "dropped_frames"]
    shown = original.trials.dropna(subset="start_ms").dropna(axis=1, how="all")
    expected = shown.drop(columns=of_one_run, errors="ignore").reset_index(drop=True)
    found = replay.trials.dropna(axis=1, how="all").drop(columns=of_one_run, errors="ignore")
    # A killed trial has no end until it is replayed.
    found["end_ms"] = found["end_ms"].where(expected["end_ms"].notna())
    pd.testing.assert_frame_equal(found, expected, check_like=True, check_exact=True)
    pd.testing.assert_frame_equal(replay.words, original.words)
    gaze = [
        each.samples.dropna(subset="trial").astype({"trial": str}).reset_index(drop=True)
        for each in (replay, original)
    ]
    pd.testing.assert_frame_equal(*gaze, check_exact=True)

"""A small study, with a simulated reader in front of a display at which people follow cues."""

import math
from collections import deque

import pandas as pd
import yaml

from relgaze.data.store import Store
from relgaze.experiment import screens
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.base import Key
from relgaze.experiment.displays.headless import HeadlessDisplay
from relgaze.experiment.trackers.simulated import SimulatedTracker
from relgaze.workflows.session import running as session

PAUSE, RECALIBRATE, SKIP, QUIT = "f5", "f6", "f7", "f8"
SCREEN = {"size_px": [800, 600], "size_cm": [32, 24], "distance_cm": 60}
_THINGS = ["kettle", "ladder", "pencil", "anchor", "basket", "candle"]
_LONGEST_SESSION_MS = 3_600_000


def _items(names, labels, **cells):
    return [
        {
            "item": name,
            "prompt": f"Where is {name}?",
            "text": f"Shelf {name} holds {_THINGS[at % 6]} number {at + 1} today.",
            "label": label,
            "practice": "yes" if name == "warmup" else "",
            **cells,
        }
        for name in names
        for at, label in enumerate(labels)
    ]


def make_study(folder, trials=2, labels="CRII", practice=0, **sections):
    """Invented sheets for the three tasks, and a config.yaml with these further sections."""
    (folder / "stimuli").mkdir(parents=True, exist_ok=True)
    sheets = {
        "question": _items(["warmup", *(f"q{at}" for at in range(trials))], labels),
        "search": _items(["warmup", "w"], "CIII", condition="word")
        + _items(["q"], "CRII", condition="question")
        + _items(["i"], [""] * 4, condition="interest"),
        "titles": [
            {"text": f"A {thing} in {year}", "topic": thing, "practice": "yes" * (year == 1900)}
            for year in range(1900, 1901 + trials)
            for thing in _THINGS
        ],
    }
    for task, rows in sheets.items():
        pd.DataFrame(rows).to_csv(folder / "stimuli" / f"{task}.csv", index=False)
    tasks = {
        task: {
            "trials": None,
            "practice_trials": practice,
            "break_every": 2,
            "instructions": "Read.",
        }
        for task in sheets
    }
    settings = {"screen": SCREEN, "tasks": tasks, **sections}
    (folder / "config.yaml").write_text(yaml.safe_dump(settings), encoding="utf-8")
    return folder


class Desk(HeadlessDisplay):
    """Gives the keys in `typed`, one a frame, from the frame after a screen appears."""

    frame_ms = 100

    def __init__(self, clock, size_px):
        super().__init__(clock, size_px)
        self.clock, self.typed, self.is_closed = clock, deque(), False
        self.pages, self.prepared, self.is_fresh = [], [], False

    def prepare(self, page):
        self.prepared.append(page)

    def show(self, page, target=None):
        self.pages.append(page)

    def flip(self):
        assert self.clock.now() < _LONGEST_SESSION_MS, "the session waits for a key in vain"
        self.is_fresh = False
        return super().flip()

    def keys(self):
        if self.is_fresh or not self.typed:
            return []
        if callable(key := self.typed.popleft()):
            key()
            return []
        return [Key(key, self.clock.now())] if key else []

    def close(self):
        self.is_closed = True


class Lab:
    """Runs sessions in which each cue, `(screen, *actions)`, is acted on in turn.

    A screen is a view's kind, or some of its text. An action is a key, None to wait a frame, or a
    function. The simulated reader presses nothing on a screen that has actions.

    Attributes:
        shown: the kind and text of each view but the targets and blanks.
        is_off_target: tells, from the number of drift checks so far, whether gaze misses this one.
    """

    def __init__(self, study, monkeypatch):
        self.study, self.texts = study, {}
        self.is_off_target = lambda count: False
        draw_text = screens.draw_text

        def draw_and_note(text, *more):
            self.texts[page := draw_text(text, *more)] = text
            return page

        monkeypatch.setattr(screens, "draw_text", draw_and_note)
        monkeypatch.setattr(session, "Clock", lambda speed: Clock(math.inf))
        monkeypatch.setattr(session, "open_display", self._open_display)
        monkeypatch.setattr(session, "make_tracker", self._make_tracker)
        self.desk = self.tracker = None

    def run(self, *cues, participant="P1", task=None, tracker="simulated", **options):
        """With the name of a real tracker, there is an experimenter to ask."""
        self.cues, self.shown = deque(cues), []
        summary = session.run_session(self.study, participant, task, tracker=tracker, **options)
        assert not self.cues, f"never shown: {self.cues[0][0]}"
        return summary

    def session(self, at=-1):
        return Store(self.study).sessions()[at]

    def stored(self, at=-1):
        return self.session(at).read(Store(self.study).files)

    def rows(self, *columns, at=-1):
        table = self.stored(at).trials.reindex(columns=columns).astype(object)
        return list(table.where(table.notna(), None).itertuples(index=False, name=None))

    def count(self, screen):
        return sum(screen == kind or screen in text for kind, text in self.shown)

    def _open_display(self, settings, size_px, clock, background, headless):
        self.desk = Desk(clock, size_px)
        return self.desk

    def _make_tracker(self, name, clock, screen, config, participant, traits):
        self.tracker = _Watched(self, clock, screen, participant)
        return self.tracker


class _Watched(SimulatedTracker):
    def __init__(self, lab, *arguments):
        super().__init__(*arguments)
        self.lab, self.calls, self.is_idle, self.is_off = lab, [], False, False
        self.drift_checks, self.trial, self.delivered = 0, None, 0

    def start(self, trial):
        self.calls.append(("start", trial))
        self.trial = trial
        super().start(trial)

    def show(self, view, flip_ms):
        lab, text = self.lab, view.notice or self.lab.texts.get(view.page, "")
        if view.kind not in ("target", "blank"):
            lab.shown.append((view.kind, text))
        kind = "drift check" if view.kind == "target" and self.trial else view.kind
        self.drift_checks += kind == "drift check"
        self.is_off = kind == "drift check" and lab.is_off_target(self.drift_checks)
        self.is_idle, lab.desk.is_fresh = False, True
        if lab.cues and (lab.cues[0][0] == kind or lab.cues[0][0] in text):
            lab.desk.typed.extend(actions := lab.cues.popleft()[1:])
            self.is_idle = bool(actions)
        return super().show(view, flip_ms)

    def poll(self):
        samples = super().poll().copy()
        for name in ("left_x", "right_x"):
            samples[name] += 300 * self.is_off
        self.delivered += len(samples)
        return samples

    def keys(self):
        return [] if self.is_idle else super().keys()

    def stop(self, variables):
        self.calls.append(("stop", dict(variables)))
        self.trial = None
        super().stop(variables)

    def close(self):
        self.calls.append(("close", None))


def raising(error):
    def act(*arguments, **options):
        raise error

    return act

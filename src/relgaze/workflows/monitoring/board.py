"""All that the monitor's page shows, kept in the process that serves it.

One thread calls the methods that `link.py` names, one judges the trials, and the server's read.
"""

import io
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PIL import Image

from relgaze.errors import InputError
from relgaze.experiment.calibration.head import advice
from relgaze.experiment.loop import Command
from relgaze.experiment.texts import Texts
from relgaze.experiment.trackers.base import SAMPLE, Head
from relgaze.workflows.live.updates import Update, in_words
from relgaze.workflows.monitoring.messages import Heading, Moment, Press, Row
from relgaze.workflows.monitoring.results import results_of
from relgaze.workflows.monitoring.standing import Judge, Standing

LOST_S = 1.5
"""Gaze that is missing for this long during reading is no blink."""

_BUSY_S = 1.0
_TRAIL_S = 0.7
_PAGE_GONE_S = 2.0
_TEXTS = Texts()
_COMMANDS = {command.value: command.name.capitalize() for command in Command}


class Board:
    """The state of one session.

    Args:
        on_press: hands a button's key to the session.

    Attributes:
        results: what changes only between trials, with its `version`.
    """

    def __init__(self, on_press: Callable[[Press], None]) -> None:
        self.results: dict[str, Any] = {"version": 0}
        self._on_press = on_press
        self._lock = threading.Lock()
        self._moment: Moment | None = None
        self._framed_at = self._seen_at = self._asked_at = -math.inf
        self._trail = deque[tuple[float, dict[str, float]]](maxlen=200)
        self._strips: list[bytes] = []
        self._picture: tuple[int, Image.Image | None] = 0, None
        self._trials: list[Row] = []
        self._calibrations: list[Row] = []
        self._sentences: dict[str, Mapping[int, str]] = {}
        self._update: Update | None = None
        self._is_ending = self._has_ended = False
        self._has_news, self._is_end_shown = threading.Event(), threading.Event()

    def begin(self, heading: Heading) -> None:
        self._has_news.set()
        threading.Thread(target=self._keep_judging, args=[heading], daemon=True).start()

    def add_trials(self, rows: Sequence[Row]) -> None:
        self._trials += rows
        self._has_news.set()

    def add_calibrations(self, rows: Sequence[Row]) -> None:
        self._calibrations += rows
        self._has_news.set()

    def add_strip(self, pixels: bytes) -> None:
        self._strips.append(pixels)

    def end_picture(self, size_px: tuple[int, int] | None) -> None:
        """Put up the strips so far, or no picture."""
        pixels, self._strips = b"".join(self._strips), []
        self._picture = self._picture[0] + 1, size_px and Image.frombytes("RGB", size_px, pixels)

    def name_sentences(self, trial: str, texts: Mapping[int, str]) -> None:
        self._sentences[trial] = texts

    def estimate(self, update: Update) -> None:
        self._update = update

    def show(self, moment: Moment) -> None:
        now = time.monotonic()
        samples = [dict(zip(SAMPLE.names or (), each, strict=True)) for each in moment.gaze]
        is_seen = any(_point(each, eye) for each in samples for eye in ("left", "right"))
        with self._lock:
            if is_seen or not self._moment or self._moment.kind != "reading":
                self._seen_at = now
            self._moment, self._framed_at = moment, now
            self._trail.extend((now, each) for each in samples)

    def end(self, patience_s: float) -> None:
        """Say that the session is over, and wait a while for an open page to show how it ended."""
        self._is_ending = True
        self._has_news.set()
        if time.monotonic() - self._asked_at < _PAGE_GONE_S:
            self._is_end_shown.wait(patience_s)

    def state(self, known_version: int) -> dict[str, Any]:
        """Return the present moment as JSON, with the results unless the page has those."""
        now = self._asked_at = time.monotonic()
        phase, results = self._phase(), self.results
        state: dict[str, Any] = {"phase": phase}
        if results["version"] != known_version:
            state["results"] = results
        with self._lock:
            moment, trail = self._moment, [x for at, x in self._trail if now - at < _TRAIL_S]
        if moment:
            number, picture = self._picture
            lost_s = now - self._seen_at
            is_lost = phase == "running" and moment.kind == "reading" and lost_s > LOST_S
            state["now"] = {
                "turn": moment.turn,
                "n_late": moment.n_late,
                "kind": moment.kind,
                "trial": moment.trial,
                "picture": number if picture else None,
                "target": moment.target and [float(each) for each in moment.target],
                "gaze": {eye: [_point(each, eye) for each in trail] for eye in ("left", "right")},
                "lost_s": int(lost_s) if is_lost else None,
                "head": moment.head and _head(moment.head),
                "question": moment.question and moment.question.title,
                "buttons": list(_buttons(moment).items()),
                "dropped_frames": moment.dropped_frames,
                "relevance": self._relevance(),
            }
        if phase == "ended":
            self._is_end_shown.set()
        return state

    def picture(self) -> bytes | None:
        """Return the participant's screen as PNG, unless it is blank."""
        if (picture := self._picture[1]) is None:
            return None
        file = io.BytesIO()
        picture.save(file, "PNG", compress_level=1)
        return file.getvalue()

    def press(self, press: Press) -> None:
        """Hand a key to the session, or raise `InputError` if its button is not on offer now."""
        with self._lock:
            moment = self._moment
            if not moment or self._phase() != "running":
                raise InputError("The session takes no keys just now.")
            if press.key not in _buttons(moment):
                raise InputError("That key is not on offer now, so nothing was done.")
            self._on_press(press)

    def _phase(self) -> str:
        if self._is_ending:
            return "ended" if self._has_ended else "ending"
        if not self._moment:
            return "starting"
        return "busy" if time.monotonic() - self._framed_at > _BUSY_S else "running"

    def _relevance(self) -> dict[str, Any] | None:
        if (update := self._update) is None:
            return None
        # In the results, a later session's trials may have a suffix.
        trial = update.trial if update.trial in self._sentences else update.trial.split("@")[0]
        texts = self._sentences.get(trial, {})
        sentences = [
            {
                "text": texts.get(each.sentence, f"Line {each.line}"),
                "probabilities": list(each.probabilities.items()),
            }
            for each in update.sentences
        ]
        return {"trial": trial, "final": update.final, "sentences": sentences}

    def _keep_judging(self, heading: Heading) -> None:
        """Renew the results after each piece of news. Whatever comes meanwhile is one piece."""
        session = heading.session
        judge = Judge(heading.study, session.participant, session.number, heading.config)
        standing: Standing | None = None
        n_judged, failure = 0, None
        while self._has_news.wait():
            self._has_news.clear()
            is_last, trials = self._is_ending, list(self._trials)
            if len(trials) > n_judged:
                n_judged = len(trials)
                try:
                    standing, failure = judge.standing(trial_by_trial=True), None
                except Exception as error:
                    standing, failure = None, in_words(error)
            results = results_of(heading, trials, list(self._calibrations), standing, failure)
            self.results = results | {"version": self.results["version"] + 1}
            self._has_ended = is_last


def _buttons(moment: Moment) -> Mapping[str, str]:
    """Return what each key does now. A question changes what the experimenter's keys mean."""
    if moment.question:
        buttons = dict(moment.question.choices)
        buttons.setdefault(Command.QUIT.value, _COMMANDS[Command.QUIT.value])
        return buttons
    return _COMMANDS


def _head(head: Head) -> dict[str, Any]:
    """Add what the participant's guide would say, in the English of the page."""
    return head._asdict() | {"advice": advice(head, _TEXTS)}


def _point(sample: Mapping[str, float], eye: str) -> tuple[int, int] | None:
    x, y = sample[f"{eye}_x"], sample[f"{eye}_y"]
    return (round(x), round(y)) if math.isfinite(x + y) else None

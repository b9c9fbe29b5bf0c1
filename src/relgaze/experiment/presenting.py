"""A trial's text and its response screens, from the first flip to the last answer."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from relgaze.experiment.displays.base import Key
from relgaze.experiment.loop import FrameLoop
from relgaze.experiment.recorder import Recorder
from relgaze.experiment.responses import (
    Typing,
    answer_text,
    asked_sentences,
    is_correct,
    labels_by_choice,
)
from relgaze.experiment.screens import Screens
from relgaze.experiment.trackers.base import View
from relgaze.stimuli.trial import Page, PlannedTrial

# A window keeps eight textures. Later screens are loaded as the page is turned, before their flip.
_PREPARED_SCREENS = 4


@dataclass
class Outcome:
    """What is known so far of the row of the trial under way."""

    recorder: Recorder
    cells: dict[str, Any] = field(default_factory=lambda: {"status": "interrupted"})

    def note(self, **cells: object) -> None:
        """Journal these at once, so that they outlast a crash."""
        self.cells.update(cells)
        self.recorder.update_trial(**cells)


def with_label_sources(page: Page) -> Page:
    """Give a page's words the columns that keep the sheet's label beside the reader's."""
    labels = page.words["label"]
    sources = ["sheet" if is_labelled else None for is_labelled in labels.notna()]
    words = page.words.assign(label_source=sources, sheet_label=labels, reader_label=None)
    return replace(page, words=words)


class Presentation:
    """One showing of a trial. Making it draws and loads what the reading must not wait for."""

    def __init__(self, loop: FrameLoop, screens: Screens, trial: PlannedTrial, page: Page) -> None:
        self._loop, self._trial, self._page = loop, trial, page
        self._readings = [View("reading", page, trial, screen=at) for at in range(page.n_screens)]
        self._asked = asked_sentences(trial)
        ahead = [view.visible for view in self._readings[:_PREPARED_SCREENS]]
        if self._asked:
            self._asking = screens.asking(trial, page)
            self._first_question = self._question(self._asked[0])
            ahead.append(self._first_question.page)
        for screen in filter(None, ahead):
            loop.display.prepare(screen)

    def read(self, outcome: Outcome) -> None:
        """Show each screen of the text until Enter."""
        loop, height = self._loop, self._loop.display.size_px[1]
        onset_ms = loop.present(self._readings[0])
        outcome.note(start_ms=onset_ms)
        least_ms = self._trial.min_reading_ms
        dropped_before = loop.dropped_frames
        try:
            for view in self._readings:
                if view.screen:
                    onset_ms = loop.present(view)
                if len(self._readings) > 1:
                    outcome.recorder.add_scroll(onset_ms, view.screen * height)
                end_ms = self._wait_for_enter(onset_ms + least_ms if least_ms else -math.inf)
        except BaseException:
            end_ms = loop.clock.now()
            raise
        finally:
            outcome.note(end_ms=end_ms, dropped_frames=loop.dropped_frames - dropped_before)

    def respond(self, outcome: Outcome) -> None:
        """Take the response, journal each judgement as it is given, and leave the screen blank."""
        loop, trial = self._loop, self._trial
        chosen: list[int] = []
        onsets_ms = []
        for sentence in self._asked:
            view = self._question(sentence) if chosen else self._first_question
            onsets_ms.append(loop.present(view))
            places, time_ms = self._answer(sentence)
            chosen += places
            self._judge(sentence, places, outcome)
            if sentence == self._asked[-1]:
                outcome.note(
                    response=answer_text(trial, chosen),
                    response_ms=time_ms - onsets_ms[0],
                    correct=is_correct(trial, chosen),
                )
            loop.responded(view, answer_text(trial, places), time_ms)
        loop.present(View("blank", trial=None if self._asked else trial))

    def _wait_for_enter(self, earliest_ms: float) -> float:
        """Return the time of the first Enter that is not too early."""
        while True:
            for key in self._loop.frame().keys:
                if key.name == "return" and key.time_ms >= earliest_ms:
                    return key.time_ms

    def _question(self, sentence: int | None) -> View:
        screen = self._asking.screen_of(sentence)
        page = self._asking.draw(Typing.of(self._trial), sentence, screen)
        return View("response", page, self._trial, sentence=sentence)

    def _answer(self, sentence: int | None) -> tuple[list[int], float]:
        """Return the places that were chosen on one response screen, and when it was left."""
        loop, typing = self._loop, Typing.of(self._trial)
        screen = self._asking.screen_of(sentence)
        loop.display.show_pointer(bool(self._asking.buttons))
        try:
            while True:
                keys = loop.frame().keys
                for key in keys:
                    screen = self._apply(key, typing, screen)
                    if typing.is_complete:
                        return typing.chosen, key.time_ms
                if keys:
                    loop.redraw(self._asking.draw(typing, sentence, screen))
        finally:
            loop.display.show_pointer(False)

    def _apply(self, key: Key, typing: Typing, screen: int) -> int:
        """Apply a key or a click to the answer, and return which screen of the text is to be up."""
        meant = self._asking.at(*key.clicked, screen) if key.clicked else key.name
        if isinstance(meant, int):
            typing.click(meant)
        elif meant in ("left", "right"):
            return self._asking.turned(screen, meant)
        elif meant:
            typing.press(meant)
        return screen

    def _judge(self, sentence: int | None, places: list[int], outcome: Outcome) -> None:
        trial = self._trial
        if trial.response == "choose":
            if labels := labels_by_choice(trial, places):
                outcome.recorder.add_judgements(labels)
            return
        label = answer_text(trial, places)
        if sentence is not None:
            outcome.recorder.add_judgements({trial.lines[sentence].sentence: label})
        elif trial.notes_label_source:
            outcome.note(label=label, label_source="reader", reader_label=label)
        else:
            outcome.note(label=label)

"""One participant's session, as a lab's own script runs it."""

import math
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import Any, get_args

import pandas as pd
from PIL import Image

from relgaze.data.store import Store
from relgaze.errors import InputError, unknown_choice
from relgaze.experiment.calibration import Validation
from relgaze.experiment.calibration.attended import AttendedCalibration
from relgaze.experiment.calibration.calibrator import Calibrator
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.base import Display
from relgaze.experiment.displays.headless import HeadlessDisplay
from relgaze.experiment.hooks import Hook
from relgaze.experiment.loop import Command, FrameLoop, Interruption
from relgaze.experiment.screens import Screens
from relgaze.experiment.trackers.registry import find_tracker, tracker_names
from relgaze.kit.estimates import Estimates
from relgaze.kit.text import Sentences, Text, as_variables, checked_words, lines_in, lines_of
from relgaze.kit.trial import RunningTrial
from relgaze.kit.window import ScriptDisplay
from relgaze.stimuli.pages import draw_trial
from relgaze.stimuli.trial import LayoutName, Line, Page, PlannedTrial
from relgaze.workflows.config import CONFIG_NAME, Config, load_config
from relgaze.workflows.live.relevance import Model
from relgaze.workflows.session.participants import pseudonym
from relgaze.workflows.session.planning import script_sitting
from relgaze.workflows.session.running import UNWATCHED_FRAME_MS, live_feed
from relgaze.workflows.session.trackers import connected, make_tracker, with_window_options


class Experiment:
    """A session that a script runs on its own window. Use it in a `with` block, from one thread.

    Entering the block opens the tracker. Each trial is stored as it ends. The session is complete
    if the block ends without an exception, and can otherwise be resumed.

    Args:
        study: the study's folder.
        participant: their name in the study.
        task: the script's name in the results, which no task of config.yaml may have.
        window: the script's `psychopy.visual.Window`, in any units. It is left open and as it
            was. With None nothing is shown, which suits only the simulated tracker.
        tracker: by default the one in the settings.
        hook: is called with an `Event` at each onset flip and response.
        live: estimate relevance as gaze arrives, in another process.
        using: the model for that, or its file. By default the built-in one.
        resume: go on with the participant's interrupted session of this task.
        speed: times real time, for the simulated tracker. `math.inf` repeats exactly.
        config: by default the study's config.yaml.

    Attributes:
        window: the one given, or else a stand-in that has `flip`.
        validation: the latest, with `passed` and `summary()`, or None.

    Example:
        >>> fast = {"tracker": "simulated", "speed": float("inf")}
        >>> with Experiment("my-study", "S01", "notes", **fast) as experiment:
        ...     text = experiment.lay_out(["Bees dance.", "Wasps do not."], item="bees")
        ...     with experiment.trial(text, variables={"topic": "insects"}) as trial:
        ...         while "return" not in trial.pressed():
        ...             text.draw()
        ...             _ = experiment.window.flip()
        ...             _ = trial.flipped()
        >>> [(row["item"], row["topic"], row["status"]) for row in experiment.trials]
        [('bees', 'insects', 'complete')]
    """

    def __init__(
        self,
        study: Path | str,
        participant: str,
        task: str,
        *,
        window: Any = None,
        tracker: str | None = None,
        hook: Hook | None = None,
        live: bool = False,
        using: Model = None,
        resume: bool = False,
        speed: float = 1.0,
        config: Config | None = None,
    ) -> None:
        self.window = window
        self.validation: Validation | None = None
        config = config or load_config(study)
        source = _usable_tracker(tracker or config.tracker.name, window is not None, speed)
        self._config = config = with_window_options(config, source, headless=window is None)
        if using is not None and not live:
            raise InputError("A model is for live estimates. Add live=True, or leave out 'using'.")
        self._sitting = script_sitting(
            Path(study), pseudonym(participant), task, source, config, resume
        )
        self._style = config.page.in_study(Path(study))
        self._hook, self._using, self._speed = hook, using, speed
        self._estimates = Estimates() if live else None
        self._stack: ExitStack | None = None
        self._is_open = False
        self._n_begun = 0

    def __enter__(self) -> "Experiment":
        if self._stack is not None:
            raise InputError("An Experiment runs once. Make another, with resume=True to go on.")
        sitting, config, clock = self._sitting, self._config, Clock(self._speed)
        with ExitStack() as stack:
            display = stack.enter_context(closing(self._open_display(clock)))
            feed = None
            if self._estimates is not None:
                feed = stack.enter_context(live_feed(sitting, config, self._using, self._estimates))
            screen = sitting.screen_at(display.size_px)
            tracker = make_tracker(sitting.source, clock, screen, config, sitting.participant)
            store = Store(sitting.study, create=True)
            self._recorder = recorder = stack.enter_context(sitting.open_recorder(store, screen))
            if feed:
                feed.begin_session(recorder.session_id, ["1"])
                recorder.listener = feed
            self._loop = FrameLoop(display, tracker, clock, screen, recorder, self._hook)
            self._calibrator = Calibrator(
                self._loop, recorder, config.calibration, self._is_watched
            )
            stack.enter_context(connected(self._loop, recorder))
            self._stack, self._is_open = stack.pop_all(), True
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        cause: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        assert self._stack is not None
        self._is_open = False
        if cause is None and self._loop.trial is None:
            self._recorder.finish()
        self._stack.__exit__(kind, cause, traceback)

    @property
    def trials(self) -> list[dict[str, Any]]:
        """Once it has been opened, the row of each stored trial, earlier sittings' too."""
        return [dict(row) for row in self._recorder.trials] if self._stack else []

    def lay_out(
        self, sentences: Sentences, item: str, layout: LayoutName = "passage", prompt: str = ""
    ) -> Text:
        """Set sentences as `relgaze run` does, in the style under `page` in the settings.

        Args:
            sentences: texts, or rows with `text [, label, heading, source]` and any variables.
            item: names the text, alike for everyone who reads it.
            layout: "passage", "list" or "results".
            prompt: stays above the text, with boxes that models do not score.
        """
        if layout not in get_args(LayoutName):
            raise unknown_choice("layout", layout, get_args(LayoutName))
        planned = _planned(item, lines_of(sentences), layout)
        planned = replace(planned, prompt=prompt, keeps_prompt=bool(prompt))
        display = self._open_loop().display
        page = draw_trial(planned, display.size_px, self._style)
        return Text(planned, page, display.draw if isinstance(display, ScriptDisplay) else _nothing)

    def own_text(self, words: pd.DataFrame, item: str, image: Image.Image | None = None) -> Text:
        """Take the word boxes of a screen that the script draws itself. `draw` then does nothing.

        Args:
            words: in reading order, `text, left, top, right, bottom, line, sentence [, label]`, in
                pixels from the window's top left.
            item: names the text, alike for everyone who reads it.
            image: a picture of the screen at its own size, for the report and the review page.
        """
        size_px = self._open_loop().display.size_px
        if image is not None and image.size != size_px:
            raise InputError(
                f"The picture is {image.width}x{image.height} pixels, and the window "
                f"{size_px[0]}x{size_px[1]}. Give one of the window's size."
            )
        words = checked_words(words, size_px)
        picture = image or Image.new("RGB", size_px, self._style.background)
        page = Page(picture.convert("RGB"), words)
        return Text(_planned(item, lines_in(words), "passage"), page, _nothing)

    def calibrate(self, attended: bool = False) -> bool:
        """Calibrate and then validate, and say whether both went well. F5 to F9 give up.

        Args:
            attended: show the screens of `relgaze run`, from the head guide to the validation's
                map, and say whether the experimenter accepted a validation. With a simulated
                reader, only a rehearsal does so.
        """
        loop = self._between_trials()
        if not loop.tracker.needs_calibration:
            return True
        took_effect, self.validation = False, None
        if attended and self._is_watched:
            return self._calibrate_attended()
        with self._targets():
            took_effect = self._calibrator.calibrate()
        return took_effect and self.validate()

    def validate(self) -> bool:
        """Measure the error on eight targets, and say whether it is within the settings' limits."""
        loop = self._between_trials()
        if not loop.tracker.needs_calibration:
            return True
        self.validation = None
        with self._targets():
            self.validation = self._calibrator.validate()
        return self.validation is not None and self.validation.passed

    @contextmanager
    def trial(
        self,
        text: Text,
        *,
        condition: str | None = None,
        variables: Mapping[str, object] | None = None,
        practice: bool = False,
        drift_check: bool = True,
    ) -> Iterator[RunningTrial]:
        """Record while the block shows a text. An exception stores the trial as "interrupted".

        Args:
            text: what is read.
            condition: the trial's, if it has one.
            variables: further cells of the trial's row, which reach the results as text.
            practice: such a trial is stored, and neither measured nor judged.
            drift_check: first show a target until gaze rests on it. A failure stops nothing.
        """
        loop, rows = self._between_trials(), self._recorder.trials
        own = as_variables(variables or {})
        condition = None if condition is None else str(condition)
        planned = replace(text.planned, condition=condition, practice=practice, variables=own)
        number = 1 + sum(row["trial"].startswith("practice-") == practice for row in rows)
        name = f"practice-{number}" if practice else str(number)
        row = {
            "trial": name,
            "item": planned.item,
            "position": len(rows) + 1,
            "prompt": planned.prompt or None,
            "condition": condition,
            "seen_before": any(row["item"] == planned.item and "start_ms" in row for row in rows),
            "calibration": self._calibrator.in_force,
            **own,
        }
        text.screen = 1
        for page in text.screens[:2]:
            loop.display.prepare(page)
        estimates, index = self._estimates, self._n_begun
        trial = RunningTrial(name, text, planned, loop, self._recorder, estimates, index)
        self._n_begun += 1
        checks_drift = drift_check and loop.tracker.needs_calibration
        with trial.recording(row, self._calibrator if checks_drift else None):
            yield trial

    @property
    def _is_watched(self) -> bool:
        """Whether a person sits at the window."""
        is_self_driven = find_tracker(self._sitting.source).is_self_driven
        return self._config.calibration.rehearse or not is_self_driven

    def _calibrate_attended(self) -> bool:
        loop, config = self._loop, self._config
        screens = Screens(loop.display.size_px, self._style, config.texts)
        screens.require_drawable([])
        attended, again = AttendedCalibration(loop, screens, self._calibrator), True
        with self._targets():
            while again:
                try:
                    self.validation, again = attended.calibrate(), False
                except Interruption as interruption:
                    again = interruption.command in (Command.RECALIBRATE, Command.REPEAT)
        return self.validation is not None

    def _open_display(self, clock: Clock) -> Display:
        display: Display
        if self.window is None:
            self.window = display = HeadlessDisplay(clock, self._sitting.size_px)
        else:
            display = ScriptDisplay(self.window, self._sitting.size_px, clock)
        if math.isinf(clock.speed):
            display.frame_ms = UNWATCHED_FRAME_MS
        return display

    @contextmanager
    def _targets(self) -> Iterator[None]:
        """Let targets be shown until an experimenter's key at the latest, and then clear them."""
        display = self._loop.display
        lent = display.lent() if isinstance(display, ScriptDisplay) else nullcontext()
        with lent, suppress(Interruption):
            yield
        display.show(None)
        display.flip()

    def _open_loop(self) -> FrameLoop:
        if not self._is_open:
            raise InputError("The Experiment is not open. Do this inside its 'with' block.")
        return self._loop

    def _between_trials(self) -> FrameLoop:
        if (loop := self._open_loop()).trial is not None:
            raise InputError(
                f"Trial {loop.trial} is still under way. Leave its 'with' block first."
            )
        return loop


def _usable_tracker(name: str | None, has_window: bool, speed: float) -> str:
    if name is None or name == "replay":
        names = ", ".join(each for each in tracker_names() if each != "replay")
        raise InputError(
            f"A script needs a tracker. Give 'tracker', or set tracker.name in {CONFIG_NAME}, to "
            f"one of: {names}."
        )
    if not find_tracker(name).is_self_driven and (not has_window or speed != 1):
        raise InputError(
            f"The tracker {name} records a person, in real time. Give the script's window, and "
            "leave out 'speed'."
        )
    if not speed > 0:
        raise InputError(f"A speed of {speed:g} is out of range. Give more than 0, or math.inf.")
    return name


def _planned(item: str, lines: tuple[Line, ...], layout: LayoutName) -> PlannedTrial:
    if item is None or not str(item).strip():
        raise InputError("A text needs a name. Give 'item', alike for everyone who reads it.")
    return PlannedTrial(str(item), "", lines, n_choices=0, layout=layout, response="none")


def _nothing(page: Page) -> None:
    """Draw nothing, where there is no window or the script draws the text itself."""

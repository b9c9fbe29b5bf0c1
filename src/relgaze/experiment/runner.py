"""A session from its instructions to its end screen, and the experimenter's say in it."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from relgaze.errors import InputWarning
from relgaze.experiment.calibration import CalibrationSettings
from relgaze.experiment.calibration.attended import AttendedCalibration
from relgaze.experiment.calibration.calibrator import Calibrator
from relgaze.experiment.loop import Command, FrameLoop, Interruption
from relgaze.experiment.notices import ask, tell
from relgaze.experiment.presenting import Outcome, Presentation, with_label_sources
from relgaze.experiment.recorder import Recorder
from relgaze.experiment.responses import screen_label
from relgaze.experiment.screens import Screens
from relgaze.experiment.steps import CalibrationStep, MessageStep, Step, TrialStep
from relgaze.experiment.trackers.base import TrackerError, View
from relgaze.stimuli.trial import Page, PlannedTrial

UNATTENDED_TRIES = 3
"""With nobody to ask: how often a calibration, or a trial's drift check, is tried."""


class Runner:
    """Runs steps, and stores each trial as it ends.

    Args:
        attended: whether there is an experimenter to judge calibrations and failed drift checks.
            A rehearsal always has one.
        on_trial: called between trials, with the position of the one just finished or skipped.
    """

    def __init__(
        self,
        loop: FrameLoop,
        recorder: Recorder,
        screens: Screens,
        settings: CalibrationSettings,
        steps: Iterable[Step],
        *,
        attended: bool,
        on_trial: Callable[[int], None] = lambda position: None,
    ) -> None:
        self._loop, self._recorder, self._screens = loop, recorder, screens
        self._texts = screens.texts
        attended |= settings.rehearse
        self._on_trial = on_trial
        self._calibrator = Calibrator(loop, recorder, settings, attended)
        self._attended = AttendedCalibration(loop, screens, self._calibrator) if attended else None
        self._failed_drift_checks = 0
        self._steps = deque([*steps, MessageStep(self._texts.end)])

    @property
    def is_finished(self) -> bool:
        """Whether every trial has been run or skipped."""
        return not any(isinstance(step, TrialStep) for step in self._steps)

    def run(self) -> None:
        """Run the steps and then the end screen, unless the experimenter quits first."""
        while self._steps:
            try:
                self._take(self._steps[0])
            except Interruption as interruption:
                if not self._obey(interruption.command):
                    return
            else:
                self._advance()

    def _take(self, step: Step) -> None:
        if isinstance(step, TrialStep):
            self._trial(step)
        elif isinstance(step, MessageStep):
            tell(self._loop, self._screens, step.text)
        elif self._loop.tracker.needs_calibration:
            self._calibrate()

    def _advance(self) -> None:
        if isinstance(step := self._steps.popleft(), TrialStep):
            self._failed_drift_checks = 0
            self._on_trial(step.position)

    def _obey(self, command: Command) -> bool:
        """Act on the experimenter's key, and say whether the session goes on.

        REPEAT needs nothing, since a step that was interrupted is taken again.
        """
        while command in (Command.PAUSE, Command.QUIT):
            quitting = command is Command.QUIT
            self._loop.log(command.name.lower())
            command = self._ask_whether_to_go_on(quitting)
            if command is Command.PAUSE:
                self._loop.log("continue")
                return True
            if quitting and command is Command.QUIT:
                self._loop.log("quit confirmed")
                return False
        self._loop.log(command.name.lower())
        step = self._steps[0]
        if command is Command.SKIP:
            if isinstance(step, TrialStep):
                self._recorder.begin_trial(self._row(step), self._reading_page(step))
                self._recorder.finish_trial(status="skipped")
            self._advance()
        elif command is Command.RECALIBRATE and not isinstance(step, CalibrationStep):
            self._steps.appendleft(CalibrationStep())
        return True

    def _ask_whether_to_go_on(self, quitting: bool) -> Command:
        if quitting:
            text, title, choices = self._texts.confirm_quit, "Stop the session?", {"f8": "Stop"}
        else:
            text, title, choices = self._texts.paused, "Paused.", {}
        return ask(self._loop, self._screens, text, title, {"f5": "Continue", **choices})

    def _calibrate(self) -> None:
        if self._attended:
            self._attended.calibrate()
        elif not any(self._passes_calibration() for _ in range(UNATTENDED_TRIES)):
            warnings.warn(
                f"No calibration passed in {UNATTENDED_TRIES} tries, and the last one was used. "
                "Check the limits under 'calibration' in config.yaml.",
                InputWarning,
                stacklevel=2,
            )
        self._loop.log(f"calibration {self._calibrator.n_done} accepted")

    def _passes_calibration(self) -> bool:
        tell(self._loop, self._screens, self._texts.calibration)
        return self._calibrator.calibrate() and self._calibrator.validate().passed

    def _trial(self, showing: TrialStep) -> None:
        """Until its prompt is left, a trial has not begun, and there is nothing to store."""
        loop, trial = self._loop, showing.trial
        page = self._reading_page(showing)
        presentation = Presentation(loop, self._screens, trial, page)
        if trial.prompt:
            loop.present(View("prompt", self._screens.message(trial.prompt), trial))
            loop.wait_for("return")
        outcome = Outcome(self._recorder)
        self._recorder.begin_trial(self._row(showing), page)
        loop.trial = showing.name
        try:
            self._record(showing, presentation, outcome)
        except Interruption as interruption:
            if interruption.command is not Command.SKIP:
                self._steps[0] = self._again(showing, appeared="start_ms" in outcome.cells)
                raise
        finally:
            loop.trial = None
            self._recorder.finish_trial(**outcome.cells)
        # As a step of its own, it can be interrupted at no cost to the trial.
        if trial.gives_feedback and (is_right := outcome.cells.get("correct")) is not None:
            self._steps.insert(1, MessageStep(self._texts.right if is_right else self._texts.wrong))

    def _again(self, showing: TrialStep, appeared: bool) -> TrialStep:
        # A replay may have a later attempt of its own under the next name.
        taken = {step.name for step in self._steps if isinstance(step, TrialStep)}
        taken.update(row["trial"] for row in self._recorder.trials)
        while showing.name in taken:
            showing = showing.again(appeared)
        return showing

    def _record(self, showing: TrialStep, presentation: Presentation, outcome: Outcome) -> None:
        loop = self._loop
        loop.tracker.start(showing.name)
        try:
            if loop.tracker.needs_calibration:
                self._check_drift(outcome)
            presentation.read(outcome)
            presentation.respond(outcome)
        except Interruption as interruption:
            if interruption.command is Command.SKIP:
                outcome.cells["status"] = "skipped"
            loop.present(View("blank"))  # or the text would stay up while the trial is stored
            self._stop_tracker(showing, outcome)
            raise
        except BaseException:
            with suppress(TrackerError):  # which would hide the cause
                self._stop_tracker(showing, outcome)
            raise
        outcome.cells.update(showing.recorded, status=showing.status)
        self._stop_tracker(showing, outcome)

    def _check_drift(self, outcome: Outcome) -> None:
        while True:
            check = self._calibrator.check_drift()
            outcome.note(drift_deg=check.error_deg)
            if check.passed:
                return
            self._failed_drift_checks += 1
            if not self._attended and self._failed_drift_checks < UNATTENDED_TRIES:
                raise Interruption(Command.RECALIBRATE)
            if not (self._attended and self._attended.is_to_check_again(check)):
                self._loop.log("drift check overridden")
                return

    def _stop_tracker(self, showing: TrialStep, outcome: Outcome) -> None:
        self._loop.stop_tracker({**self._row(showing), **outcome.cells})

    def _reading_page(self, showing: TrialStep) -> Page:
        if showing.draw:
            return showing.draw()
        trial = showing.trial
        page = self._screens.reading(trial)
        if not trial.notes_label_source or trial.response == "rate":
            return page
        return with_label_sources(page)

    def _row(self, showing: TrialStep) -> dict[str, Any]:
        trial = showing.trial
        row = {
            "trial": showing.name,
            "item": trial.item or None,
            "position": showing.position,
            "prompt": trial.prompt or None,
            "condition": trial.condition,
            "seen_before": showing.seen_before,
            "calibration": self._calibrator.in_force,
        }
        if trial.block:
            row["block"] = trial.block
        if trial.response == "rate":
            row |= _screen_labels(trial)
        return row | {
            name: cell or None for name, cell in trial.variables.items() if name not in row
        }


def _screen_labels(trial: PlannedTrial) -> dict[str, str | None]:
    """Return the cells of a trial that is rated as a whole, as they are before its rating."""
    label = screen_label(trial)
    if not trial.notes_label_source:
        return {"label": label}
    source = "sheet" if label else None
    return {"label": label, "label_source": source, "sheet_label": label, "reader_label": None}

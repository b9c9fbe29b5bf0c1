"""A session from its instructions to its end screen, and the experimenter's say in it."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from relgaze.errors import InputWarning
from relgaze.experiment.calibration import CalibrationSettings
from relgaze.experiment.calibration.calibrator import Calibrator
from relgaze.experiment.loop import Command, FrameLoop, Interruption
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
        self._attended = attended
        self._on_trial = on_trial
        self._calibrator = Calibrator(loop, recorder, settings)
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
            self._tell(step.text)
        elif self._loop.tracker.needs_calibration:
            self._calibrate()

    def _advance(self) -> None:
        if isinstance(step := self._steps.popleft(), TrialStep):
            self._failed_drift_checks = 0
            self._on_trial(step.position)

    def _obey(self, command: Command) -> bool:
        """Act on the experimenter's key, and say whether the session goes on."""
        while command in (Command.PAUSE, Command.QUIT):
            quitting = command is Command.QUIT
            self._loop.log(command.name.lower())
            command = self._ask(self._texts.confirm_quit if quitting else self._texts.paused)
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

    def _tell(self, text: str) -> None:
        if text.strip():
            self._loop.present(View("message", self._screens.message(text)))
            self._loop.wait_for("return")

    def _ask(self, text: str) -> Command:
        """Show a screen that only the experimenter's keys can leave."""
        self._loop.present(View("message", self._screens.notice(text)))
        try:
            while True:
                self._loop.frame()
        except Interruption as interruption:
            return interruption.command

    def _confirm(self, *paragraphs: str) -> None:
        """Return if the experimenter chooses to go on. Any other choice is an interruption."""
        if (command := self._ask("\n\n".join(paragraphs))) is not Command.PAUSE:
            raise Interruption(command)

    def _calibrate(self) -> None:
        for _ in range(UNATTENDED_TRIES):
            passed, verdict = self._calibrate_once()
            if self._attended:
                self._confirm(verdict, self._texts.calibration_keys)
            if passed or self._attended:
                break
        else:
            warnings.warn(
                f"No calibration passed in {UNATTENDED_TRIES} tries, and the last one was used. "
                "Check the limits under 'calibration' in config.yaml.",
                InputWarning,
                stacklevel=2,
            )
        self._loop.log(f"calibration {self._calibrator.n_done} accepted")

    def _calibrate_once(self) -> tuple[bool, str]:
        """Return whether the check passed, and the words that say so."""
        self._tell(self._texts.calibration)
        if not self._calibrator.calibrate():
            return False, self._texts.calibration_failed
        validation = self._calibrator.validate()
        return validation.passed, f"{self._texts.validated}\n\n{validation.summary()}"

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
            if not (self._attended and self._is_to_check_again()):
                self._loop.log("drift check overridden")
                return

    def _is_to_check_again(self) -> bool:
        """Ask, since a reader who only looked away needs no new calibration."""
        question = f"{self._texts.drift_failed}\n\n{self._texts.drift_keys}"
        self._loop.present(View("message", self._screens.notice(question)))
        try:
            self._loop.wait_for("return")
        except Interruption as interruption:
            if interruption.command is Command.PAUSE:
                return False
            raise
        return True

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

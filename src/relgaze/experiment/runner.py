"""A session from its instructions to its end screen, and the experimenter's say in it."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from relgaze.errors import InputWarning
from relgaze.experiment.calibration import CalibrationSettings, calibrate, check_drift, validate
from relgaze.experiment.loop import Command, FrameLoop, Interruption
from relgaze.experiment.recorder import Recorder
from relgaze.experiment.responses import Typing, is_correct, labels_by_choice
from relgaze.experiment.screens import Screens
from relgaze.experiment.steps import CalibrationStep, MessageStep, Step, TrialStep
from relgaze.experiment.trackers.base import TrackerError, View
from relgaze.stimuli.trial import Page, PlannedTrial

UNATTENDED_TRIES = 3
"""With nobody to ask: how often a calibration, or a trial's drift check, is tried."""


@dataclass
class _Outcome:
    """What is known so far of the trial under way."""

    cells: dict[str, Any] = field(default_factory=lambda: {"status": "interrupted"})
    labels: dict[int, str] | None = None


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
        self._settings = settings
        self._attended = attended
        self._on_trial = on_trial
        self._calibrations_done = max(
            (int(row.get("calibration", 0)) for row in recorder.calibrations), default=0
        )
        self._calibration: int | None = None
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
        elif not isinstance(step, CalibrationStep):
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
        self._loop.log(f"calibration {self._calibrations_done} accepted")

    def _calibrate_once(self) -> tuple[bool, str]:
        """Return whether the check passed, and the words that say so."""
        loop, attempt = self._loop, self._calibrations_done
        self._tell(self._texts.calibration)
        took_effect = calibrate(loop, self._settings, attempt)
        self._calibrations_done += 1
        # A tracker keeps its last calibration when a new one fails.
        if took_effect:
            self._calibration = self._calibrations_done
        row = {
            "time_ms": loop.clock.now(),
            "kind": "calibration",
            "eye": "both",
            "result": "passed" if took_effect else "failed",
        }
        self._recorder.add_calibrations([{**row, "calibration": self._calibrations_done}])
        if not took_effect:
            return False, self._texts.calibration_failed
        validation = validate(loop, self._settings, attempt)
        self._add_calibration_rows(validation.rows())
        return validation.passed, f"{self._texts.validated}\n\n{validation.summary()}"

    def _add_calibration_rows(self, rows: Iterable[dict[str, object]]) -> None:
        self._recorder.add_calibrations([{**row, "calibration": self._calibration} for row in rows])

    def _trial(self, showing: TrialStep) -> None:
        """Until its prompt is left, a trial has not begun, and there is nothing to store."""
        loop, trial = self._loop, showing.trial
        page = self._reading_page(showing)
        asking = self._screens.response(trial, page, _typing(trial)) if trial.n_choices else None
        for ahead in filter(None, (page, asking)):
            loop.display.prepare(ahead)
        if trial.prompt:
            loop.present(View("prompt", self._screens.message(trial.prompt), trial))
            loop.wait_for("return")
        outcome = _Outcome()
        self._recorder.begin_trial(self._row(showing), page)
        try:
            self._record(showing, page, asking, outcome)
        except Interruption as interruption:
            if interruption.command is not Command.SKIP:
                self._steps[0] = self._again(showing, appeared="start_ms" in outcome.cells)
                raise
        finally:
            self._recorder.finish_trial(outcome.labels, **outcome.cells)

    def _again(self, showing: TrialStep, appeared: bool) -> TrialStep:
        # A replay may have a later attempt of its own under the next name.
        taken = {step.name for step in self._steps if isinstance(step, TrialStep)}
        taken.update(row["trial"] for row in self._recorder.trials)
        while showing.name in taken:
            showing = showing.again(appeared)
        return showing

    def _record(
        self, showing: TrialStep, page: Page, asking: Page | None, outcome: _Outcome
    ) -> None:
        loop = self._loop
        loop.tracker.start(showing.name)
        try:
            if loop.tracker.needs_calibration:
                self._check_drift(outcome)
            self._read(showing.trial, page, outcome)
            self._respond(showing.trial, page, asking, outcome)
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

    def _check_drift(self, outcome: _Outcome) -> None:
        while True:
            check = check_drift(self._loop, self._settings)
            self._add_calibration_rows(check.rows())
            self._note(outcome, drift_deg=check.error_deg)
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

    def _read(self, trial: PlannedTrial, page: Page, outcome: _Outcome) -> None:
        loop = self._loop
        self._note(outcome, start_ms=loop.present(View("reading", page, trial)))
        dropped_before = loop.dropped_frames
        try:
            end_ms = loop.wait_for("return").time_ms
        except BaseException:
            end_ms = loop.clock.now()
            raise
        finally:
            self._note(outcome, end_ms=end_ms, dropped_frames=loop.dropped_frames - dropped_before)

    def _respond(
        self, trial: PlannedTrial, page: Page, asking: Page | None, outcome: _Outcome
    ) -> None:
        loop, typing = self._loop, _typing(trial)
        onset_ms = loop.present(View("response" if asking else "blank", asking, trial))
        while not typing.is_complete:
            keys = loop.frame().keys
            for key in keys:
                typing.press(key.name)
                if typing.is_complete:
                    outcome.labels = labels_by_choice(trial, typing.chosen)
                    outcome.cells.update(
                        response=" ".join(map(str, typing.chosen)),
                        response_ms=key.time_ms - onset_ms,
                        correct=is_correct(trial, typing.chosen),
                    )
                    loop.present(View("blank"))
                    return
            if keys:
                loop.redraw(self._screens.response(trial, page, typing))

    def _stop_tracker(self, showing: TrialStep, outcome: _Outcome) -> None:
        cells = {**self._row(showing), **outcome.cells}
        self._loop.tracker.stop(
            {name: str(value) for name, value in cells.items() if value not in (None, "")}
        )
        self._loop.collect()

    def _note(self, outcome: _Outcome, **cells: object) -> None:
        """Journal these at once, so that they outlast a crash."""
        outcome.cells.update(cells)
        self._recorder.update_trial(**cells)

    def _reading_page(self, showing: TrialStep) -> Page:
        return showing.draw() if showing.draw else self._screens.reading(showing.trial)

    def _row(self, showing: TrialStep) -> dict[str, Any]:
        return {
            "trial": showing.name,
            "item": showing.trial.item or None,
            "position": showing.position,
            "prompt": showing.trial.prompt or None,
            "condition": showing.trial.condition,
            "seen_before": showing.seen_before,
            "calibration": self._calibration,
        }


def _typing(trial: PlannedTrial) -> Typing:
    return Typing(len(trial.lines), trial.n_choices)

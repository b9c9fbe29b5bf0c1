"""One trial, whose frames a script draws and flips itself."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from relgaze.errors import InputError, warn
from relgaze.experiment.calibration import DriftCheck
from relgaze.experiment.calibration.calibrator import Calibrator
from relgaze.experiment.displays.headless import HeadlessDisplay
from relgaze.experiment.loop import FrameLoop, Interruption
from relgaze.experiment.presenting import with_label_sources
from relgaze.experiment.recorder import Recorder
from relgaze.experiment.trackers.base import Samples, TrackerError, View
from relgaze.kit.estimates import Estimates
from relgaze.kit.text import Text, as_variables
from relgaze.stimuli.trial import PlannedTrial
from relgaze.workflows.live.updates import Update


class RunningTrial:
    """A trial as it is recorded. `Experiment.trial` makes one.

    Attributes:
        name: as in the results: "1", "2" and so on, or "practice-1".
        drift: the check before it, with `passed` and `error_deg`, or None if there was none.
    """

    def __init__(
        self,
        name: str,
        text: Text,
        planned: PlannedTrial,
        loop: FrameLoop,
        recorder: Recorder,
        estimates: Estimates | None,
        index: int,
    ) -> None:
        self.name = name
        self.drift: DriftCheck | None = None
        self._text, self._planned = text, planned
        self._loop, self._recorder = loop, recorder
        self._estimates, self._index = estimates, index
        self._view: View | None = None
        self._cells: dict[str, Any] = {}
        self._has_read_keys = self._is_over = False

    def flipped(self) -> Samples:
        """Take note of a flip, and return the gaze since the last. Call it straight after each.

        The first call marks the text's onset, and the first after `Text.turn` the next screen's.
        """
        self._require_under_way()
        loop, screen = self._loop, self._text.screen - 1
        if math.isinf(loop.clock.speed) and not isinstance(loop.display, HeadlessDisplay):
            loop.clock.sleep(loop.display.frame_ms)  # no real flip moves such a clock
        if "end_ms" not in self._cells and (self._view is None or self._view.screen != screen):
            self._view = View("reading", self._text.page, self._planned, screen=screen)
            onset_ms = loop.appeared(self._view, loop.clock.now())
            if "start_ms" not in self._cells:
                self._store(start_ms=onset_ms)
            if (page := self._text.page).n_screens > 1:
                self._recorder.add_scroll(onset_ms, screen * page.image.height / page.n_screens)
        samples = loop.collect()
        self._recorder.check()
        return samples

    def pressed(self) -> list[str]:
        """Return the names of the keys pressed since the last call, a simulated reader's too.

        A trial's first call drops what the participant pressed until then.
        """
        self._require_under_way()
        display = self._loop.display
        # Straight after a drift check, a display holds the newest presses back for one call.
        pressed = [*display.keys(), *display.keys()]
        keys = [*(pressed if self._has_read_keys else []), *self._loop.tracker.keys()]
        self._has_read_keys = True
        for key in keys:
            self._loop.log(f"key {key.name}", key.time_ms)
        return [key.name for key in keys]

    def end_reading(self) -> None:
        """Leave later gaze out of the measures. A response or the trial's end does so too."""
        self._require_under_way()
        if "start_ms" in self._cells and "end_ms" not in self._cells:
            self._store(end_ms=self._loop.clock.now())

    def respond(self, answer: object, labels: Mapping[int, object] | None = None) -> None:
        """Store the participant's answer as text, and tell the hook. Call it as they answer.

        Args:
            labels: the reader's, by sentence number. The text's own are kept in `sheet_label`.
        """
        self._require_under_way()
        if self._view is None:
            raise InputError(f"Trial {self.name} has shown nothing to answer. Call flipped first.")
        now_ms = self._loop.clock.now()
        self._loop.responded(self._view, str(answer), now_ms)
        self.end_reading()
        self._store(response=str(answer))
        if labels is not None:
            known = [line.sentence for line in self._planned.lines]
            if unknown := [number for number in labels if number not in known]:
                raise InputError(
                    f"Trial {self.name} has no sentence {unknown[0]!r} to label. Its sentences "
                    f"are {', '.join(map(str, known))}."
                )
            self._recorder.add_judgements({at: str(label) for at, label in labels.items()})

    def note(self, **variables: object) -> None:
        """Add variables to the trial's row, as text."""
        self._require_under_way()
        self._store(**as_variables(variables))

    def relevance(self) -> Update | None:
        """Return the latest estimate at once, or None if there is none yet."""
        return self._live().latest(self._index)

    def final_relevance(self) -> Update:
        """Wait for the estimate that `relgaze predict` would give. Call it after the block."""
        if not self._is_over:
            raise InputError(
                f"Trial {self.name} is still under way. Ask after its 'with' block, or call "
                "relevance for the estimate so far."
            )
        final = self._live().final(self._index)
        error = "The process that makes live estimates did not answer."
        return final or Update(trial=self.name, final=True, status="unknown", error=error)

    @contextmanager
    def recording(self, row: Mapping[str, Any], calibrator: Calibrator | None) -> Iterator[None]:
        """Keep the tracker and the journal going, and store the trial however it ends.

        `Experiment.trial` enters this. With a `calibrator`, a drift check comes first.
        """
        self._recorder.begin_trial(row, with_label_sources(self._text.page))
        self._loop.trial, status = self.name, "interrupted"
        try:
            self._loop.tracker.start(self.name)
            try:
                if calibrator:
                    with suppress(Interruption):
                        self.drift = calibrator.check_drift()
                        self._store(drift_deg=self.drift.error_deg)
                yield
            except BaseException:
                with suppress(TrackerError):  # which would hide the cause
                    self._stop(row, status)
                raise
            status = "practice" if self._planned.practice else "complete"
            status = status if self._view else "skipped"
            self._stop(row, status)
        finally:
            self._loop.trial, self._is_over = None, True
            self._recorder.finish_trial(status=status)
        if status == "skipped":
            warn(
                f"Trial {self.name} is stored as skipped, since its text had no onset. Call "
                "flipped after each flip."
            )

    def _stop(self, row: Mapping[str, Any], status: str) -> None:
        self.end_reading()
        self._loop.stop_tracker({**row, **self._cells, "status": status})

    def _store(self, **cells: Any) -> None:
        self._cells.update(cells)
        self._recorder.update_trial(**cells)

    def _live(self) -> Estimates:
        if self._estimates is None:
            raise InputError("No relevance is estimated. Give the Experiment live=True.")
        return self._estimates

    def _require_under_way(self) -> None:
        if self._is_over:
            raise InputError(f"Trial {self.name} has ended. Do this inside its 'with' block.")

"""A session's side of the monitor, whose page is served by another process.

    frame loop -> newest frame -> thread -> `Board`, in that process -> page

The frame loop only replaces one value. Nothing queues up, so a page or a process that stalls costs
neither time nor memory.
"""

import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import IO, TYPE_CHECKING

from relgaze.errors import InputError, unexpected, warn
from relgaze.experiment.displays.base import Key
from relgaze.experiment.loop import Command, FrameLoop, Question
from relgaze.experiment.recorder import Recorder
from relgaze.experiment.trackers.base import Head, Samples, View
from relgaze.stimuli.trial import Page
from relgaze.workflows import side_process
from relgaze.workflows.monitoring.messages import Heading, Moment, Press

if TYPE_CHECKING:
    from relgaze.workflows.live.feed import SessionFeed

LAST_WORD_S = 5.0
"""At the end, how long an open page is given to show the last trial."""

_TICK_S = 0.05
_LONGEST_START_S = 120.0
_MOST_FRAMES = 60
_OF_ONE_TRIAL = (Command.SKIP.value, Command.REPEAT.value)
# Copying a whole screen would keep the interpreter's lock for milliseconds.
_STRIP_ROWS = 16


class Monitor:
    """The frame loop's `Onlooker`. Entering it waits until the page is served.

    Args:
        server: the module whose `main` serves the page.
        on_serving: is told the page's address, which holds its token.
        port: 0 takes any free one.
    """

    def __init__(self, server: str, on_serving: Callable[[str], object], port: int = 0) -> None:
        self._server, self._on_serving, self._port = server, on_serving, port
        self._url = ""
        self._failure: str | None = None
        self._has_answered, self._has_ended = threading.Event(), threading.Event()
        self._sending: threading.Thread | None = None
        self._newest: tuple[Moment, View, Page | None] | None = None
        self._gaze = deque[tuple[float, ...]](maxlen=_MOST_FRAMES)
        self._presses = deque[Press]()
        self._turn = self._first_valid_turn = self._n_trials = self._n_late = 0
        self._head: Head | None = None
        self._head_due_at = 0.0
        self._question: Question | None = None

    def __enter__(self) -> "Monitor":
        self._process = side_process.start(self._server)
        assert self._process.stdin
        self._pipe = self._process.stdin
        try:
            threading.Thread(target=self._listen, args=[self._process.stdout], daemon=True).start()
            with suppress(OSError):
                side_process.send(self._pipe, self._port)
            deadline = time.monotonic() + _LONGEST_START_S
            # In short waits, since on Windows a long one ignores Ctrl-C.
            while not self._has_answered.wait(0.2) and time.monotonic() < deadline:
                pass
            if not self._url:
                raise InputError(
                    self._failure
                    or "The monitor did not start, so no session was begun. Leave out --monitor."
                )
            self._on_serving(self._url)
        except BaseException:
            self._stop()
            raise
        return self

    def follow(
        self, heading: Heading, loop: FrameLoop, recorder: Recorder, feed: "SessionFeed | None"
    ) -> None:
        """Begin to show a session, with the live estimates of `feed`."""
        self._recorder, self._feed = recorder, feed
        loop.onlooker = self
        self._sending = threading.Thread(target=self._send, args=[heading], daemon=True)
        self._sending.start()

    def after_frame(self, loop: FrameLoop, samples: Samples) -> list[Key]:
        if len(samples):
            self._gaze.append(samples[-1].item())
        keys = [Key(name, loop.clock.now()) for name in self._pressed(loop.question)]
        if (now := time.monotonic()) >= self._head_due_at:  # a tracker may have to ask its SDK
            self._head, self._head_due_at = loop.tracker.head(), now + _TICK_S
        view = loop.view
        moment = Moment(
            self._turn,
            self._n_late,
            view.kind,
            loop.trial,
            view.target,
            loop.question,
            self._head,
            loop.dropped_frames,
        )
        self._newest = moment, view, loop.page
        return keys

    def _pressed(self, question: Question | None) -> list[str]:
        """Return the next press's key, if it still means what its button said."""
        if (n_trials := len(self._recorder.trials)) != self._n_trials:
            self._n_trials, self._turn = n_trials, self._turn + 1
        if question != self._question:
            self._question = question
            self._turn = self._first_valid_turn = self._turn + 1
        if not self._presses:
            return []
        key, turn = self._presses.popleft()
        if turn < (self._turn if key in _OF_ONE_TRIAL else self._first_valid_turn):
            self._n_late += 1
            return []
        self._turn = self._first_valid_turn = self._turn + 1
        return [key]

    def __exit__(self, *exception: object) -> None:
        try:
            if self._process.poll() is not None or self._failure:
                why = f" {self._failure}" if self._failure else ""
                warn(f"The monitor stopped early. The recording is not affected.{why}")
            elif self._sending:
                self._has_ended.set()
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(LAST_WORD_S + 1)
        finally:
            self._stop()

    def _stop(self) -> None:
        self._has_ended.set()
        self._process.kill()
        self._process.wait()
        if not self._sending:  # which closes the pipe itself
            with suppress(OSError):
                self._pipe.close()

    def _listen(self, pipe: IO[bytes]) -> None:
        for answer in side_process.received(pipe):
            if isinstance(answer, Press):
                self._presses.append(answer)
            elif isinstance(answer, InputError):
                self._failure = str(answer)
            else:
                self._url = answer
            self._has_answered.set()
        self._has_answered.set()

    def _send(self, heading: Heading) -> None:
        try:
            with suppress(OSError), self._pipe:
                self._tell("begin", heading)
                self._tell_changes()
        except Exception as error:
            self._failure = unexpected(error)

    def _tell_changes(self) -> None:
        """Call the board's methods with whatever is new at each tick, until the session ends."""
        recorder, is_last = self._recorder, False
        n_trials = n_calibrations = 0
        frame = page = planned = update = None
        while not is_last:
            is_last = self._has_ended.wait(_TICK_S)
            if rows := recorder.calibrations[n_calibrations:]:
                n_calibrations += len(rows)
                self._tell("add_calibrations", rows)
            if rows := recorder.trials[n_trials:]:
                n_trials += len(rows)
                self._tell("add_trials", rows)
            if self._newest and self._newest is not frame:
                moment, view, shown = frame = self._newest
                if shown is not page:
                    self._tell_picture(page := shown)
                if view.kind == "reading" and view.trial and (moment.trial, view.trial) != planned:
                    planned = moment.trial, view.trial
                    texts = {line.sentence: line.text for line in view.trial.lines}
                    self._tell("name_sentences", moment.trial, texts)
                gaze = [self._gaze.popleft() for _ in range(len(self._gaze))]
                self._tell("show", moment._replace(gaze=gaze))
            if self._feed and self._feed.newest is not update:
                self._tell("estimate", update := self._feed.newest)

    def _tell_picture(self, page: Page | None) -> None:
        if page is None:
            self._tell("end_picture", None)
            return
        width, height = page.image.size
        for top in range(0, height, _STRIP_ROWS):
            strip = page.image.crop((0, top, width, min(top + _STRIP_ROWS, height)))
            self._tell("add_strip", strip.convert("RGB").tobytes())
        self._tell("end_picture", page.image.size)

    def _tell(self, method: str, *arguments: object) -> None:
        side_process.send(self._pipe, (method, *arguments))

"""Ten minutes of binocular 2000 Hz gaze through the real runner, frame loop and recorder.

A simulated reader does question trials on a headless full-HD display at 60 Hz. A frame's work is
the time from one flip's return to the next flip, less the time inside the simulated tracker. The
writer competes for the interpreter's lock, so its processor time is added in a second measure.

With --monitor, the experimenter's page is open in Chromium throughout.
"""

import argparse
import hashlib
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, nullcontext, suppress
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import ROOT, print_machine, print_table
from benchmarks.report import opened
from relgaze.data.screen import Screen
from relgaze.data.store import Store
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.headless import HeadlessDisplay
from relgaze.experiment.loop import FrameLoop
from relgaze.experiment.recorder import Recorder
from relgaze.experiment.runner import Runner
from relgaze.experiment.screens import Screens
from relgaze.experiment.steps import CalibrationStep, TrialStep
from relgaze.experiment.trackers.base import SAMPLE, Samples, View
from relgaze.experiment.trackers.simulated import SimulatedTracker
from relgaze.stimuli.lists import plan_trials
from relgaze.workflows.config import Config
from relgaze.workflows.monitoring.link import Monitor
from relgaze.workflows.monitoring.messages import Heading

RATE_HZ = 2000
SCREEN = Screen(size_px=(1920, 1080), size_cm=(53, 30), distance_cm=65)
FRAME = np.dtype([("is_reading", bool), ("elapsed_ms", float), ("processor_ms", float)])


class EnoughGaze(Exception):
    pass


class WatchedTracker(SimulatedTracker):
    """Counts and hashes what it delivers, and adds up the time that making it takes."""

    def __init__(self, clock: Clock) -> None:
        super().__init__(clock, SCREEN, "benchmark", rate_hz=RATE_HZ)
        self.n_delivered, self.digest = 0, hashlib.sha256()
        self.elapsed_s = self.processor_s = 0.0
        self.kind = "blank"

    def show(self, view: View, flip_ms: float) -> float:
        self.kind = view.kind
        return self._timed(super().show, view, flip_ms)

    def poll(self) -> Samples:
        return self._timed(self._poll)

    def _poll(self) -> Samples:
        samples = super().poll()
        self.n_delivered += len(samples)
        self.digest.update(samples.tobytes())
        return samples

    def _timed(self, method: Callable[..., Any], *arguments: Any) -> Any:
        began, began_processor = time.perf_counter(), time.thread_time()
        result = method(*arguments)
        self.processor_s += time.thread_time() - began_processor
        self.elapsed_s += time.perf_counter() - began
        return result


class WatchedDisplay(HeadlessDisplay):
    """Notes each frame's work, in memory that is taken beforehand."""

    def __init__(self, clock: Clock, tracker: WatchedTracker, most_frames: int) -> None:
        super().__init__(clock, SCREEN.size_px)
        self.frames, self.n_frames = np.ones(most_frames, FRAME), 0
        self._tracker = tracker
        self._flipped, self._processor = time.perf_counter(), time.process_time()

    def flip(self) -> float:
        now, processor, tracker = time.perf_counter(), time.process_time(), self._tracker
        self.frames[self.n_frames] = (
            tracker.kind == "reading",
            1000 * (now - self._flipped - tracker.elapsed_s),
            # Of every thread, and from before the last flip: the writer also works during one.
            1000 * (processor - self._processor - tracker.processor_s),
        )
        self.n_frames += 1
        self._processor, tracker.elapsed_s, tracker.processor_s = processor, 0, 0
        flip_ms = super().flip()
        self._flipped = time.perf_counter()
        return flip_ms


def resident_mb() -> float:
    pages = int(Path("/proc/self/statm").read_text(encoding="ascii").split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def record(
    store: Store, minutes: float, speed: float, monitor: Monitor | None
) -> tuple[WatchedTracker, WatchedDisplay, list[float]]:
    """Run trials until there is that much gaze. The list is the memory after each trial."""
    config, clock = Config(), Clock(speed)
    plan = plan_trials(ROOT, "question", config.tasks, "benchmark")
    positions = range(1, int(60 * minutes) + 2)
    showings = [TrialStep(str(n), n, trial, "complete") for n, trial in zip(positions, cycle(plan))]
    tracker = WatchedTracker(clock)
    display = WatchedDisplay(clock, tracker, most_frames=int(3 * 3600 * (minutes + 1)))
    memory_mb = []

    def on_trial(position: int) -> None:
        memory_mb.append(resident_mb())
        if tracker.n_delivered >= minutes * 60 * RATE_HZ:
            raise EnoughGaze

    recorder = Recorder.begin(store, "P1", task="question", source="simulated", screen=SCREEN)
    with recorder, suppress(EnoughGaze):
        recorder.add_facts(tracker.open(display, recorder.folder))
        loop = FrameLoop(display, tracker, clock, SCREEN, recorder)
        if monitor:
            session = store.session(recorder.session_id)
            heading = Heading(store.study, session, len(showings), SCREEN.size_px, config)
            monitor.follow(heading, loop, recorder, None)
        Runner(
            loop,
            recorder,
            Screens(display.size_px, config.page, config.texts),
            config.calibration,
            [CalibrationStep(), *showings],
            attended=False,
            on_trial=on_trial,
        ).run()
    return tracker, display, memory_mb


def stored_gaze(store: Store) -> tuple[int, str]:
    (session,) = store.sessions()
    count, digest = 0, hashlib.sha256()
    for part in session.parts:
        if len(samples := store.files.read([part], tables=["samples"]).samples):
            count += len(samples)
            digest.update(samples[list(SAMPLE.names)].to_numpy().tobytes())
    return count, digest.hexdigest()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="of gaze")
    parser.add_argument("--speed", type=float, default=1, help="times real time, or inf")
    parser.add_argument("--monitor", action="store_true", help="with its page open")
    options = parser.parse_args()
    print_machine()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as browser:
        store = Store(Path(folder), create=True)
        pages = []

        def open_page(url: str) -> None:
            pages.append(browser.enter_context(opened(url, 1600)))

        serving = Monitor("relgaze.web.monitor", open_page) if options.monitor else nullcontext()
        with serving as monitor:
            tracker, display, memory_mb = record(store, options.minutes, options.speed, monitor)
        for page in pages:
            page.wait_for_selector("[data-phase=ended]")
            print(f"Trials that the monitor's page drew: {page.locator('#loss rect').count()}")
        n_stored, digest = stored_gaze(store)
    is_identical = digest == tracker.digest.hexdigest()
    print(f"Speed {options.speed:g}. Load average at the end: {os.getloadavg()[1]:.1f}")
    print_table(
        "Samples",
        ["Trials", "Delivered", "Stored", "Identical"],
        [[len(memory_mb), f"{tracker.n_delivered:,}", f"{n_stored:,}", is_identical]],
    )
    fifths = np.array_split(memory_mb, min(5, len(memory_mb)))
    print_table(
        "Resident memory after a trial: the most in each fifth of the session",
        [str(number + 1) for number in range(len(fifths))],
        [[f"{fifth.max():.0f} MB" for fifth in fifths]],
    )
    frames = display.frames[1 : display.n_frames]
    print_table(
        "Work a frame, in ms",
        ["Frames", "Count", "Measure", "Median", "99%", "99.9%", "Most"],
        (
            [name, f"{len(some):,}", measure]
            + [f"{ms:.2f}" for ms in np.percentile(some[field], [50, 99, 99.9, 100])]
            for name, some in [("Reading", frames[frames["is_reading"]]), ("All", frames)]
            for measure, field in [("Elapsed", "elapsed_ms"), ("Processor", "processor_ms")]
        ),
    )
    if not is_identical:
        raise SystemExit("The stored gaze is not what was delivered.")


if __name__ == "__main__":
    main()

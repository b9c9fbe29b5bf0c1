"""How long live estimates take, and what they add to the frame loop. The gaze is simulated.

An update's time is that of the `LiveRelevance.push` that returns it: a frame's samples of two eyes
in, probabilities out. A long trial is the readings of one screen, end to end, for two minutes.
"""

import argparse
import math
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, nullcontext
from itertools import cycle, islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.harness import ROOT, print_machine, print_table
from benchmarks.recording import SCREEN, WatchedDisplay, WatchedTracker
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.headless import HeadlessDisplay
from relgaze.experiment.screens import Screens
from relgaze.experiment.trackers.base import Samples, View
from relgaze.experiment.trackers.simulated import SimulatedTracker
from relgaze.stimuli.lists import plan_trials
from relgaze.stimuli.trial import PlannedTrial
from relgaze.workflows.config import Config, load_config
from relgaze.workflows.init import init_study
from relgaze.workflows.live import InOwnProcess, JsonLines, LiveRelevance, Update
from relgaze.workflows.session import running as session

FRAME_MS = 1000 / 60
LONG_TRIAL_MS = 120_000
TARGET_MS = 5.0


def readings(rate_hz: float, trials: list[PlannedTrial], least_ms: float = 0) -> Iterator[Any]:
    """Each trial's words, and its samples frame by frame."""
    config, clock = Config(), Clock(math.inf)
    screens = Screens(SCREEN.size_px, config.page, config.texts)
    tracker = SimulatedTracker(clock, SCREEN, "benchmark", rate_hz=rate_hz)
    tracker.open(HeadlessDisplay(clock, SCREEN.size_px), Path())
    tracker.start("trial")
    for trial in trials:
        page, frames = screens.reading(trial), []
        while len(frames) * FRAME_MS <= least_ms:
            tracker.show(View("reading", page, trial), clock.now())
            while not tracker.keys():
                clock.sleep(FRAME_MS)
                frames.append(tracker.poll())
        yield page.words, frames


def timed(call: Callable[..., Update | None], *arguments: Any) -> list[list[float]]:
    """Elapsed and processor milliseconds, if the call gives an update."""
    began, began_processor = time.perf_counter(), time.thread_time()
    update = call(*arguments)
    spent = [time.perf_counter() - began, time.thread_time() - began_processor]
    if update and not update.sentences:
        raise SystemExit(f"An update has no probabilities: {update}")
    return [[1000 * seconds for seconds in spent]] if update else []


def follow(trials: Iterator[tuple[pd.DataFrame, list[Samples]]]) -> tuple[Any, Any]:
    """The times of the partial updates, and of the final ones."""
    live, partial, final = LiveRelevance(screen=SCREEN), [], []
    for words, frames in trials:
        live.begin_trial(words)
        for samples in frames:
            partial += timed(live.push, samples)
        final += timed(live.end_trial)
    return np.array(partial), np.array(final)


def spin(update: Update) -> None:
    """A callback that never stops computing while there are updates."""
    until = time.perf_counter() + 0.2
    while time.perf_counter() < until:
        pass


def frame_work(n_trials: int, consumer: Callable[[Path], Any]) -> list[str]:
    """A session at 2000 Hz in real time, measured as in `benchmarks.recording`."""
    made: dict[str, Any] = {}

    def open_display(settings: Any, size: Any, clock: Clock, *more: Any) -> WatchedDisplay:
        made["tracker"] = WatchedTracker(clock)
        made["tracker"].needs_calibration = False
        made["display"] = WatchedDisplay(clock, made["tracker"], most_frames=3600 * n_trials)
        return made["display"]

    with (
        tempfile.TemporaryDirectory() as folder,
        patch.object(session, "open_display", open_display),
        patch.object(session, "make_tracker", lambda *given: made["tracker"]),
        ExitStack() as stack,
    ):
        init_study(study := Path(folder, "study"))
        settings = load_config(study).model_dump() | {"screen": SCREEN}
        settings["tasks"]["question"] |= {"trials": n_trials, "practice_trials": 0}
        summary = session.run_session(
            study,
            "benchmark",
            tracker="simulated",
            headless=True,
            config=Config.model_validate(settings),
            on_update=stack.enter_context(consumer(study)),
        )
    frames = made["display"].frames[1 : made["display"].n_frames]
    frames = frames[frames["is_reading"]]
    cells = [percentiles(frames[field], 50, 99) for field in ("elapsed_ms", "processor_ms")]
    return [f"{len(frames):,}", *cells, str(summary.dropped_frames)]


def percentiles(times_ms: Any, *levels: float) -> str:
    return ", ".join(f"{ms:.2f}" for ms in np.percentile(times_ms, levels))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=50, help="at each sampling rate")
    parser.add_argument(
        "--real-trials", type=int, default=3, help="in real time, for each consumer"
    )
    options = parser.parse_args()
    print_machine()
    plan = plan_trials(ROOT, "question", Config().tasks, "benchmark")
    usual = list(islice(cycle(plan), options.trials))
    cases = {f"{rate} Hz": readings(rate, usual) for rate in (60, 120, 500, 2000)}
    cases |= {f"{rate} Hz, long": readings(rate, plan[:1], LONG_TRIAL_MS) for rate in (60, 2000)}
    times = {name: follow(trials) for name, trials in cases.items()}
    for at, kind in enumerate(("Partial", "Final")):
        print_table(
            f"{kind} updates: the median, 99th percentile and most, in ms",
            ["Gaze", "Updates", "Elapsed", "Processor"],
            (
                [name, f"{len(both[at]):,}", *(percentiles(ms, 50, 99, 100) for ms in both[at].T)]
                for name, both in times.items()
            ),
        )
    if options.real_trials:
        consumers = {
            "Not live": lambda study: nullcontext(),
            "JSON lines": lambda study: JsonLines(study / "live.jsonl"),
            "A callback that spins": lambda study: nullcontext(spin),
            "The same, in its own process": lambda study: InOwnProcess(spin),
        }
        print_table(
            "A frame's work while reading: the median and 99th percentile, in ms",
            ["Consumer", "Frames", "Elapsed", "Processor, all threads", "Dropped frames"],
            ([name, *frame_work(options.real_trials, make)] for name, make in consumers.items()),
        )
    if max(np.percentile(partial[:, 0], 99) for partial, _ in times.values()) >= TARGET_MS:
        raise SystemExit(f"An update's 99th percentile is not under {TARGET_MS:g} ms.")


if __name__ == "__main__":
    main()

"""Real `relgaze run` processes that come to a bad end, with a witness of what they did.

`python -m tests.killed_runs [STUDY]` reads a pickled list of `Run` from standard input, forks each
from itself, and pickles how it ended to standard output. Windows starts each anew. The witness
listens to the tracker and to the progress display, and knows nothing of the recorder or the store.
"""

import gc
import math
import os
import pickle
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from typing import NamedTuple

import relgaze.cli.app
import relgaze.cli.commands.run
from relgaze.cli import main
from relgaze.experiment.trackers.simulated import SimulatedTracker
from relgaze.workflows import side_process
from relgaze.workflows.session import running

COMMAND = "run --participant P1 --headless --tracker simulated --speed max"
_PATIENCE_S = 300
_FORKS = sys.platform != "win32"


class Run(NamedTuple):
    """`kill` is (an event, its number from 1, seconds later). `real_time` begins at it."""

    study: str
    options: str = ""
    kill: tuple[str, int, float] | None = None
    real_time: bool = False
    largest_file: int | None = None


def witness(run, send, assign=setattr):
    """Have each event of the next session sent. Return the progress display to give it."""
    counts = Counter()

    class WitnessedTracker(SimulatedTracker):
        def tell(self, kind, value):
            send((kind, value))
            counts[kind] += 1
            if run.real_time and (kind, counts[kind]) == run.kill[:2]:
                self.clock.set(self.clock.now())
                self.clock.speed = 1

        def start(self, trial):
            self.tell("start", trial)
            super().start(trial)

        def show(self, view, flip_ms):
            if view.kind == "reading":
                self.tell("reading", " ".join(view.page.words["text"]))
            return super().show(view, flip_ms)

        def poll(self):
            if len(samples := super().poll()):
                send(("gaze", samples.tobytes()))
            return samples

        def keys(self):
            # In real time, a screen stays up until the kill.
            return [] if self.clock.speed == 1 else super().keys()

        def stop(self, variables):
            if variables:
                send(("stop", dict(variables)))
            super().stop(variables)

        def close(self):
            # However late the kill is, it finds the session still open.
            if run.kill:
                time.sleep(_PATIENCE_S)
            super().close()

    @contextmanager
    def progress(task):
        yield lambda done, total: send(("finished", done))

    def make_tracker(name, clock, screen, config, participant, traits):
        return WitnessedTracker(clock, screen, participant)

    assign(running, "make_tracker", make_tracker)
    return progress


def resume(study, monkeypatch):
    """Finish a session in this process, and return its events."""
    events, fast = [], {"tracker": "simulated", "headless": True, "speed": math.inf}
    progress = witness(Run(study), events.append, monkeypatch.setattr)
    running.run_session(study, "P1", resume=True, progress=progress, **fast)
    return events


def witnessed(run, pipe):
    relgaze.cli.commands.run.progress = witness(run, pipe.send)
    relgaze.cli.app.print_message = lambda kind, text: pipe.send(("error", text))
    if run.largest_file:
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (run.largest_file, run.largest_file))
    main([*COMMAND.split(), "--study", run.study, *run.options.split()])


def watch(run):
    """The run's exit status, and its events."""
    context = get_context("fork" if _FORKS else "spawn")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=witnessed, args=(Run(*run), theirs))
    process.start()
    theirs.close()
    event, number, delay_s = Run(*run).kill or (None, 0, 0)
    events, counts, deadline = [], Counter(), time.monotonic() + _PATIENCE_S
    with suppress(EOFError, BrokenPipeError):
        while (left_s := deadline - time.monotonic()) > 0:
            if ours.poll(left_s):
                events.append(ours.recv())
                counts[kind := events[-1][0]] += 1
                if (kind, counts[kind]) == (event, number):
                    deadline = time.monotonic() + delay_s
        process.kill()
        while True:
            events.append(ours.recv())
    process.join()
    return process.exitcode, events


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    runs = pickle.load(sys.stdin.buffer)
    for first_study in sys.argv[1:]:
        # What a first run imports and caches, the forks then have.
        with suppress(SystemExit):
            main([*COMMAND.split(), "--study", first_study])
        gc.freeze()
    for run in runs:
        side_process.send(answers, watch(run))

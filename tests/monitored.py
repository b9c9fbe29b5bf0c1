"""A simulated session that waits to be steered from its monitor."""

import math
import queue
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from relgaze.experiment.trackers.simulated import SimulatedTracker
from relgaze.workflows.monitoring.link import Monitor
from relgaze.workflows.session import run_session
from tests.forks import fork_side_processes

# Time runs as usual only where the reader waits for the experimenter.
_SPEEDS = {"target": math.inf, "blank": math.inf, "reading": 1}
_SPEED = 20


@contextmanager
def monitored(study, monkeypatch):
    """Yield the monitor's address, and the future of the session's summary."""
    show, keys = SimulatedTracker.show, SimulatedTracker.keys
    urls, now = queue.SimpleQueue(), {"is_over": False}

    def keys_but_in_reading(tracker):
        """The reader never leaves a text, so that each press meets a trial under way."""
        assert not now["is_over"]
        return [] if now.get("kind") == "reading" else keys(tracker)

    def show_at_its_speed(tracker, view, flip_ms):
        now["kind"], clock = view.kind, tracker.clock
        clock.set(clock.now())
        clock.speed = _SPEEDS.get(view.kind, _SPEED)
        return show(tracker, view, flip_ms)

    monkeypatch.setattr(SimulatedTracker, "keys", keys_but_in_reading)
    monkeypatch.setattr(SimulatedTracker, "show", show_at_its_speed)
    fork_side_processes(monkeypatch.setattr)
    options = {"tracker": "simulated", "headless": True, "speed": _SPEED}
    with ThreadPoolExecutor(1) as pool:
        monitor = Monitor("relgaze.web.monitor", urls.put)
        session = pool.submit(run_session, study, "P1", monitor=monitor, **options)
        try:
            yield urls.get(timeout=120), session
        finally:
            now["is_over"] = True

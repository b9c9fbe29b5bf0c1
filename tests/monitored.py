"""A simulated session that waits to be steered from its monitor."""

import queue
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from relgaze.experiment.trackers.simulated import SimulatedTracker
from relgaze.workflows.monitoring.link import Monitor
from relgaze.workflows.session import run_session


@contextmanager
def monitored(study, monkeypatch, speed):
    """Yield the monitor's address, and the future of the session's summary."""
    show, keys = SimulatedTracker.show, SimulatedTracker.keys
    urls, now = queue.SimpleQueue(), {"is_over": False}

    def keys_but_in_reading(tracker):
        """The reader never leaves a text, so that each press meets a trial under way."""
        assert not now["is_over"]
        return [] if now.get("kind") == "reading" else keys(tracker)

    monkeypatch.setattr(SimulatedTracker, "keys", keys_but_in_reading)
    monkeypatch.setattr(
        SimulatedTracker, "show", lambda x, v, ms: now.update(kind=v.kind) or show(x, v, ms)
    )
    options = {"tracker": "simulated", "headless": True, "speed": speed}
    with ThreadPoolExecutor(1) as pool:
        monitor = Monitor("relgaze.web.monitor", urls.put)
        session = pool.submit(run_session, study, "P1", monitor=monitor, **options)
        try:
            yield urls.get(timeout=120), session
        finally:
            now["is_over"] = True

"""A session that is steered from its monitor in Chromium."""

import queue
from concurrent.futures import ThreadPoolExecutor

from relgaze.data.store import Store
from relgaze.experiment.trackers.simulated import SimulatedTracker
from relgaze.workflows.monitoring.link import Monitor
from relgaze.workflows.session import run_session
from tests.browser import chromium, open_page  # noqa: F401
from tests.lab import make_study

# ruff: noqa: F811


def test_each_button_does_what_its_key_does(tmp_path, open_page, monkeypatch):
    show, keys = SimulatedTracker.show, SimulatedTracker.keys
    now = {"is_over": False}

    def keys_but_in_reading(tracker):
        """The reader never leaves a text, so that each press meets a trial under way."""
        assert not now["is_over"]
        return [] if now.get("kind") == "reading" else keys(tracker)

    monkeypatch.setattr(SimulatedTracker, "keys", keys_but_in_reading)
    monkeypatch.setattr(
        SimulatedTracker, "show", lambda x, v, ms: now.update(kind=v.kind) or show(x, v, ms)
    )
    study, urls = make_study(tmp_path, trials=3), queue.SimpleQueue()
    options = {"tracker": "simulated", "headless": True, "speed": 8}

    def press_in(trial, key, **how):
        page.wait_for_selector(f"#status:has-text('Trial {trial}: the text')")
        page.click(f"[data-key={key}]", **how)

    with ThreadPoolExecutor(1) as pool:
        monitor = Monitor("relgaze.web.monitor", urls.put)
        session = pool.submit(run_session, study, "P1", monitor=monitor, **options)
        try:
            page = open_page(urls.get(timeout=120))
            page.set_default_timeout(60_000)
            press_in("1", "f7", click_count=2)
            press_in("2", "f9")
            press_in("2-2", "f6")
            press_in("2-3", "f5")
            page.wait_for_selector(".asking")
            page.keyboard.press("F5")
            page.wait_for_selector("#picture[href]")
            press_in("2-4", "f8")
            page.click(".asking [data-key=f8]")
            page.wait_for_selector("[data-phase=ended]")
            assert session.result(60).trials == {"skipped": 1, "interrupted": 4}
        finally:
            now["is_over"] = True
    assert page.inner_text("#count") == "1 of 3 trials"
    assert page.locator("#validation td:has-text('passed')").count() == 2
    store = Store(study)
    kinds = store.sessions()[0].read(store.files).calibrations["kind"]
    assert (kinds == "calibration").sum() == 2

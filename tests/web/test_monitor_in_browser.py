"""A session that is steered from its monitor in Chromium."""

from relgaze.data.store import Store
from tests.browser import chromium, open_page  # noqa: F401
from tests.lab import make_study
from tests.monitored import monitored

# ruff: noqa: F811


def test_each_button_does_what_its_key_does(tmp_path, open_page, monkeypatch):
    study = make_study(tmp_path, trials=3)

    def press_in(trial, key, **how):
        page.wait_for_selector(f"#status:has-text('Trial {trial}: the text')")
        page.click(f"[data-key={key}]", **how)

    with monitored(study, monkeypatch) as (url, session):
        page = open_page(url)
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
    assert page.inner_text("#count") == "1 of 3 trials"
    assert page.locator("#validation td:has-text('passed')").count() == 2
    store = Store(study)
    kinds = store.sessions()[0].read(store.files).calibrations["kind"]
    assert (kinds == "calibration").sum() == 2

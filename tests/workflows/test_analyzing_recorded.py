"""`analyze` on sessions that the recorder made."""

import shutil

import pytest

from relgaze.data.store import Store
from relgaze.errors import InputError
from relgaze.workflows.analyzing import analyzed
from tests.invented_readings import WORDS, result
from tests.invented_sessions import (
    PAGE,
    READING_MS,
    begin,
    begin_reading,
    gaze,
    record_trial,
    sync,
)

pytestmark = pytest.mark.filterwarnings("error")


def analyze(study):
    with analyzed(study, n_jobs=1) as analysis:
        assert [each.failure for each in analysis.sessions if each.failure] == []
    return result(study, "trials")


def test_each_status_is_kept_and_an_eye_that_was_not_tracked_is_no_loss(tmp_path):
    with begin(Store(tmp_path, create=True)) as recorder:
        recorder.add_samples(gaze(0, ["right"]))
        record_trial(recorder, "practice-1", 10_000, ["right"], status="practice")
        recorder.begin_trial({"trial": "1", "item": "b"}, PAGE)
        recorder.finish_trial(status="skipped")
        record_trial(recorder, "2", 20_000, ["right"], correct=True, calibration=1)
        begin_reading(recorder, "3", 30_000, ["right"])
    trials = analyze(tmp_path)
    assert trials["status"].tolist() == ["practice", "skipped", "complete", "interrupted"]
    assert trials["item"].tolist() == ["a", "b", "a", "a"]
    assert trials["fixations_on_words"].tolist() == [WORDS, 0, WORDS, WORDS]
    assert trials["data_loss"].dropna().tolist() == [0] * 3
    assert trials["duration_ms"].dropna().tolist() == [READING_MS] * 3
    assert set(result(tmp_path, "quality")["eye"]) == {"right"}
    assert set(result(tmp_path, "words")["trial"]) == {"practice-1", "2", "3"}


def test_a_live_session_gives_its_finished_trials_and_a_dead_one_all_it_holds(tmp_path):
    live, dead = tmp_path / "live", tmp_path / "dead"
    with begin(Store(live, create=True)) as recorder:
        record_trial(recorder, "1", 0)
        begin_reading(recorder, "2", 10_000)
        sync(recorder)
        (journal,) = live.glob("data/journals/*/*.journal")
        before = journal.read_bytes()
        assert analyze(live)["status"].tolist() == ["complete"]
        assert journal.read_bytes() == before
        shutil.copytree(live, dead)
    assert analyze(dead)["status"].tolist() == ["complete", "interrupted"]
    assert Store(dead).sessions()[0].status == "interrupted"


def test_sessions_that_ended_before_any_reading_are_no_failures(tmp_path):
    store = Store(tmp_path, create=True)
    with begin(store, "in-validation") as recorder:
        recorder.add_samples(gaze(0))
    with pytest.raises(InputError, match="has no recordings"):
        analyze(tmp_path)
    with begin(store, "in-drift-check") as recorder:
        recorder.begin_trial({"trial": "1", "item": "a"}, PAGE)
        recorder.add_samples(gaze(0))
    with begin(store, "no-gaze") as recorder:
        recorder.begin_trial({"trial": "1", "item": "a"}, PAGE)
    with begin(store, "no-gaze-in-reading") as recorder:
        recorder.begin_trial({"trial": "1", "item": "a"}, PAGE)
        recorder.update_trial(start_ms=0)
    with begin(store, "no-eyes") as recorder:
        begin_reading(recorder, "1", 0, eyes=[])
    trials = analyze(tmp_path).set_index("participant")
    assert trials["status"].tolist() == ["interrupted"] * 4
    assert trials["data_loss"].dropna().to_dict() == {"no-eyes": 1}


def test_the_fixation_on_the_drift_target_is_kept_but_gets_no_word(tmp_path):
    with begin(Store(tmp_path, create=True)) as recorder:
        record_trial(recorder, "1", 0, drift_deg=0.3)
        record_trial(recorder, "2", 10_000)
    trials = analyze(tmp_path)
    assert trials["fixation_count"].tolist() == [WORDS, WORDS]
    assert trials["fixations_on_words"].tolist() == [WORDS - 1, WORDS]
    assert result(tmp_path, "fixations")["word"].isna().tolist()[:2] == [True, False]

"""Sessions that are analysed in one pass, and cached in one file, stay each what it is alone."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from relgaze.data.screen import Screen
from relgaze.data.store import Store
from relgaze.workflows.analyzing import analysis_in_memory, analyzed, cache, making
from relgaze.workflows.analyzing.results import RESULTS
from relgaze.workflows.analyzing.selection import select_trials
from relgaze.workflows.config import Config
from tests.invented_readings import WORDS, add_session, reading

pytestmark = pytest.mark.filterwarnings("ignore::relgaze.errors.InputWarning")


def checked(recording, error_deg):
    rows = {"time_ms": [-1.0], "kind": "validation", "eye": "left", "mean_error_deg": error_deg}
    trials = recording.trials.assign(start_ms=0.0)
    return replace(recording, calibrations=pd.DataFrame(rows), trials=trials)


def test_pooled_sessions_get_the_tables_warnings_and_failures_that_they_get_alone(monkeypatch):
    noisy, mixed, broken = (reading(seed, "a", correct="1") for seed in (2, 3, 4))
    jitter = np.random.default_rng(0).normal(0, 80, len(noisy.samples))
    recordings = {
        "checked well": checked(reading(0, "a", correct="no"), 0.3),
        "checked badly": checked(reading(1, "a", correct="left key"), 4.0),
        "far": replace(reading(5, "a", correct="1"), screen=Screen(px_per_degree=(90, 90))),
        "two labels": replace(mixed, words=mixed.words.assign(label=["R", "I"] * (WORDS // 2))),
        "noisy": replace(noisy, samples=noisy.samples.assign(y=noisy.samples["y"] + jitter)),
        "plain": reading(6, "ab", correct="1"),
        "word twice": replace(broken, words=broken.words.assign(word=1)),
    }
    sessions = [(name, "question", recording) for name, recording in recordings.items()]
    passes, pooled = [], making.pooled
    monkeypatch.setattr(making, "pooled", lambda each: passes.append(len(each)) or pooled(each))
    together = analysis_in_memory(sessions, Config())
    assert passes[:4] == [2, 1, 4, 2]
    monkeypatch.setattr(making, "_SESSIONS_IN_A_JOB", 1)
    alone = analysis_in_memory(sessions, Config())

    assert together.record == alone.record
    for name in (*RESULTS, "participants", "exclusions"):
        assert together.table(name).to_csv() == alone.table(name).to_csv()
    entries = together.record["sessions"]
    assert [each["participant"] for each in entries if each["warnings"]] == ["noisy", "two labels"]
    assert [each["participant"] for each in entries if each["failure"]] == ["word twice"]
    judged = together.judged.set_index("participant")
    assert judged["validation_error_deg"].dropna().tolist() == [4.0, 0.3]
    assert judged["correct"].iloc[:2].tolist() == pytest.approx([np.nan, 0], nan_ok=True)


def test_the_cache_drops_the_rows_of_a_session_that_is_gone_and_is_not_needed_later(tmp_path):
    for seed in range(2):
        add_session(tmp_path, f"P{seed}", reading(seed, "a"))
    with analyzed(tmp_path, n_jobs=1) as before:
        words = before.table("words")
    with Store(tmp_path).writing() as writer:
        writer.set_status(before.sessions[0].session.id, "superseded")
    with analyzed(str(tmp_path), n_jobs=1) as after:
        assert after.record["digest"] != before.record["digest"]
        assert not after.sessions[0].redone
    (rows,) = cache.kept_in(tmp_path / "results" / ".cache", "words").values()
    assert rows.table.read()["total_time_ms"].tolist() == words["total_time_ms"][WORDS:].tolist()
    shutil.rmtree(tmp_path / "results")
    cache._remembered.cache_clear()
    assert before.table("words").to_csv() == words.to_csv()


def test_a_selection_says_why_each_trial_is_left_out(tmp_path):
    status = ["complete", "complete", "practice", "interrupted"]
    trials = pd.DataFrame({"trial": list("abcd"), "status": status, "exclusion": "data loss"})
    selection = select_trials(trials.assign(excluded=[False, True, False, False]))
    assert selection.why.tolist() == ["", "excluded", "practice", "interrupted"]
    excluded, unfinished = selection.account(tmp_path)
    assert excluded.startswith("Left out 1 of 2 trials as excluded: 1 singly.")
    assert unfinished == "Left out trials that are not complete: 1 interrupted."

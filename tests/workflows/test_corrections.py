"""Corrections, from the request to the tables. The invented reader fixates each word in turn."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from relgaze.data.store import Store
from relgaze.errors import InputError, InputWarning
from relgaze.workflows.analyzing import analyze_recording, analyzed, making
from relgaze.workflows.analyzing.corrections import corrections_table, warn_of_stale
from relgaze.workflows.corrections import Corrections, OutdatedError
from relgaze.workflows.sources.study_batch import study_batch
from tests.invented_readings import WORDS, add_session, reading, result
from tests.invented_sessions import begin, record_trial

pytestmark = pytest.mark.filterwarnings("error")

TRIAL = ("007", "1")
MEASURES = {"regions", "sharing", "fixations", "words", "sentences", "screens", "visits", "trials"}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    study = tmp_path_factory.mktemp("study")
    for seed in range(2):
        add_session(study, "007", reading(seed))
    analyze(study)
    return study


@pytest.fixture
def study(original, tmp_path):
    return shutil.copytree(original, tmp_path / "study")


@pytest.fixture
def corrections(study):
    return Corrections(study)


@pytest.fixture(scope="module")
def starts(original):
    return rows(original, "fixations")["start_ms"].tolist()


def analyze(study):
    with analyzed(study, n_jobs=1) as analysis:
        assert not any(each.failure for each in analysis.sessions)
        return analysis


def listed(analysis):
    return corrections_table(analysis.sessions)


def rows(study, name, trial="1"):
    table = result(study, name)
    return table[table["trial"] == trial].reset_index(drop=True)


def words_of(fixations):
    return fixations["word"].fillna(0).tolist()


def test_a_move_and_a_discard_reach_every_table_and_keep_the_original(study, corrections, starts):
    before, raw = rows(study, "fixations"), sorted((study / "data").rglob("*.parquet"))
    corrections.move(*TRIAL, starts[1:3], 3, who="Ada", why="Drift")
    corrections.discard(*TRIAL, [starts[5]], who="Ada")
    analysis = analyze(study)
    assert [set(each.redone) for each in analysis.sessions] == [MEASURES, set()]
    fixations = rows(study, "fixations")
    assert words_of(fixations) == [1, 10, 11, 4, 5, 0, 7, 8, 9, 10, 11, 12]
    assert fixations["correction"].dropna().to_dict() == {1: "moved", 2: "moved", 5: "discarded"}
    assert fixations["corrected_y"][1] == 350
    kept = ["start_ms", "end_ms", "x", "y", "uncorrected_line", "uncorrected_word"]
    pd.testing.assert_frame_equal(fixations[kept], before[kept])
    assert rows(study, "words")["fixation_count"].tolist() == [1, 0, 0, 1, 1, 0, 1, 1, 1, 2, 2, 1]
    assert rows(study, "sentences")["fixation_count"].tolist() == [2, 3, 6]
    assert rows(study, "visits")["sentence"].value_counts().to_dict() == {1: 2, 2: 3, 3: 6}
    batch, *_ = study_batch(study, analysis.sessions)
    assert batch.lengths[:3].tolist() == [2, 3, 6]
    entry = listed(analysis).loc[0, ["participant", "kind", "state", "who", "why"]]
    assert entry.tolist() == ["007", "move", "applied", "Ada", "Drift"]
    assert sorted((study / "data").rglob("*.parquet")) == raw


def test_a_shift_gives_the_tables_of_gaze_that_was_recorded_in_the_right_place(tmp_path):
    right = reading(trials=["1"])
    off = right.samples.assign(x=right.samples["x"] - 128, y=right.samples["y"] + 64)
    add_session(tmp_path, "007", replace(right, samples=off))
    corrections = Corrections(tmp_path)
    assert words_of(corrections.preview(*TRIAL).fixations) != list(range(1, WORDS + 1))
    corrections.shift(*TRIAL, 128, 0, who="Ada")
    corrections.shift(*TRIAL, 0, -64, who="Ada")
    (session,), expected = analyze(tmp_path).sessions, analyze_recording(right)
    for name in ("words", "sentences", "screens", "visits"):
        pd.testing.assert_frame_equal(session.tables.read(name), expected[name], atol=1e-6)
    fixations = rows(tmp_path, "fixations")
    assert fixations["x"].tolist() == pytest.approx((expected["fixations"]["x"] - 128).tolist())
    assert set(fixations["correction"]) == {"shifted"}


def test_a_shift_moves_the_shared_gaze_of_a_noisy_trial(tmp_path):
    precise = reading(trials=["1"])
    # The quiet end leaves some fixations to shift.
    noise = np.random.default_rng(0).normal(0, 150, (len(precise.samples), 2)).round()
    noise[-200:] = 0
    right, off = (
        replace(precise, samples=precise.samples.assign(**precise.samples[["x", "y"]] + noise + by))
        for by in ([0, 0], [-200, 300])
    )
    add_session(tmp_path, "007", off)
    Corrections(tmp_path).shift(*TRIAL, 200, -300, who="Ada")
    with pytest.warns(InputWarning, match="too noisy"):
        (session,), expected = analyze(tmp_path).sessions, analyze_recording(right)["sharing"]
    assert expected["noisy"].all()
    pd.testing.assert_frame_equal(session.tables.read("sharing"), expected, atol=0.01)


def test_an_exclusion_redoes_only_the_trials_and_finds_a_renamed_trial(study, corrections):
    corrections.exclude("007", "1@2", who="Ada", why="Sneezed")
    analysis = analyze(study)
    assert [list(each.redone) for each in analysis.sessions] == [[], ["trials"]]
    trials = result(study, "trials").set_index("trial")
    assert trials["excluded_by_reviewer"].dropna().to_dict() == {"1@2": "Sneezed"}
    assert listed(analysis)["trial"].tolist() == ["1@2"]
    batch, *_, (left_out,) = study_batch(study, analysis.sessions, to_learn=True)
    assert left_out.startswith("Left out 1 of 4 trials")
    assert set(batch.index["trial"]) == {"1", "2", "2@2"}


def test_undo_goes_back_step_by_step_and_stays_on_record(study, corrections, starts):
    before = (study / "results/fixations.csv").read_bytes()
    moved = corrections.move(*TRIAL, starts[:1], 2, who="Ada")
    corrections.discard(*TRIAL, starts[:1], who="Ada")
    assert words_of(corrections.preview(*TRIAL).fixations)[0] == 0
    assert corrections.undo(*TRIAL, who="Bo").kind == "discard"
    assert words_of(corrections.preview(*TRIAL).fixations)[0] == 5
    corrections.revoke(moved.id, who="Cy")
    with pytest.raises(InputError, match="undone already, by Cy"):
        corrections.revoke(moved.id)
    analysis = analyze(study)
    assert not any(each.redone for each in analysis.sessions)
    assert (study / "results/fixations.csv").read_bytes() == before
    entries = listed(analysis)[["state", "undone_by"]]
    assert entries.to_numpy().tolist() == [["undone", "Cy"], ["undone", "Bo"]]


def test_the_preview_is_what_analyze_gives_for_a_recorded_session(tmp_path):
    with begin(Store(tmp_path, create=True), "007") as recorder:
        record_trial(recorder, "0", 0)
        record_trial(recorder, "1", 10_000, drift_deg=0.1)
    corrections = Corrections(tmp_path)
    starts = corrections.preview(*TRIAL).fixations["start_ms"]
    corrections.shift(*TRIAL, 100, 10, who="Ada")
    corrections.move(*TRIAL, starts[2:4], 2, who="Ada")
    corrections.discard(*TRIAL, starts[7:8], who="Ada")
    preview, (session,) = corrections.preview(*TRIAL), analyze(tmp_path).sessions
    assert words_of(preview.fixations)[0] == 0  # it was on the drift target
    for name in ("fixations", "words", "sentences"):
        table = session.tables.read(name).query("trial == '1'").reset_index(drop=True)
        # The mark of noisy gaze comes from the samples, which a preview does not read.
        pd.testing.assert_frame_equal(
            getattr(preview, name).drop(columns="trial"),
            table.drop(columns=["trial", "unreliable"], errors="ignore"),
        )


def test_one_that_no_longer_fits_is_flagged_and_comes_back(study, corrections, starts):
    corrections.move(*TRIAL, starts[5:7], 3, who="Ada")
    corrections.discard(*TRIAL, [starts[1]], who="Ada")
    (study / "config.yaml").write_text("fixations: {min_duration_ms: 250}")
    with pytest.warns(InputWarning, match="1 correction no longer fits.*no fixation is left"):
        warn_of_stale(entries := listed(analyze(study)))
    assert entries["state"].tolist() == ["stale", "applied"]
    assert rows(study, "fixations")["correction"].dropna().tolist() == ["discarded"]
    (study / "config.yaml").unlink()
    assert words_of(corrections.preview(*TRIAL).fixations)[:7] == [1, 0, 3, 4, 5, 10, 11]


def test_a_moved_run_stays_on_its_line_when_more_or_fewer_fixations_are_found(tmp_path):
    def found_from(shortest_ms):
        (tmp_path / "config.yaml").write_text(f"fixations: {{min_duration_ms: {shortest_ms}}}")
        return corrections.preview(*TRIAL)

    recording = reading(trials=["1"])
    # Looks of 200, 100, 200, 140 and 200 ms, along the first line.
    looks = np.repeat([150, 270, 390, 510, 630], [50, 25, 50, 35, 50])
    samples = recording.samples[: len(looks)]
    samples = samples.assign(x=looks + (samples["x"] - 175 + 75) % 150 - 75)
    add_session(tmp_path, "007", replace(recording, samples=samples))
    corrections = Corrections(tmp_path)
    starts = found_from(120).fixations["start_ms"]
    assert len(starts) == 4
    corrections.move(*TRIAL, starts[1:2], 3, who="Ada")
    corrections.move(*TRIAL, starts, 2, who="Ada")
    for shortest_ms, count in (170, 3), (60, 5):
        tables = found_from(shortest_ms)
        assert tables.fixations["line"].tolist() == [2] * count
        assert [each.stale for each in tables.corrections] == [None, None]


def test_of_those_who_mend_one_view_at_once_only_the_first_is_stored(study):
    def mend(who):
        try:
            return Corrections(study).shift(*TRIAL, 0, -20, who=who, version=0).who
        except OutdatedError as error:
            return str(error)

    with ThreadPoolExecutor(3) as pool:
        first, *refusals = sorted(pool.map(mend, "ABC"), key=len)
    assert [f"{first} saved “shift by 0, -20 px”" in each for each in refusals] == [True, True]
    assert set(Corrections(study).preview(*TRIAL).fixations["shift_y"]) == {-20}


def test_redo_retraces_one_s_own_undos_until_something_else_is_done(corrections, starts):
    made = [
        corrections.move(*TRIAL, starts[:2], 2, who="Ada", why="Drift"),
        corrections.discard(*TRIAL, starts[:1], who="Ada"),
    ]
    for _ in made:
        corrections.undo(*TRIAL, who="Ada")
    with pytest.raises(InputError, match="Bo has nothing to redo"):
        corrections.redo(*TRIAL, who="Bo")
    again = [corrections.redo(*TRIAL, who="Ada") for _ in made]
    assert [(x.change, x.why) for x in again] == [(x.change, x.why) for x in made]
    # Made again, the move would come after the discard, and override it.
    corrections.revoke(again[0].id, who="Ada")
    with pytest.raises(InputError, match="nothing to redo"):
        corrections.redo(*TRIAL, who="Ada")
    corrections.undo(*TRIAL, who="Ada")
    corrections.exclude(*TRIAL, who="Bo")
    with pytest.raises(InputError, match="nothing to redo"):
        corrections.redo(*TRIAL, who="Ada")


def test_writers_at_once_lose_nothing_and_undo_nothing_twice(study, starts):
    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(lambda at: Corrections(study).discard(*TRIAL, [at], who="A"), starts))
        shared = Corrections(study)
        undone = list(pool.map(lambda _: shared.undo(*TRIAL), starts))
    assert len({each.id for each in made}) == WORDS
    assert {each.id for each in undone} == {each.id for each in made}


def test_one_made_during_an_analysis_waits_for_the_next(study, corrections, starts, monkeypatch):
    corrections.discard(*TRIAL, starts[:1], who="Ada")
    make = making.make

    def correct_first(group, folder):
        corrections.discard(*TRIAL, starts[1:2], who="Bo")
        return make(group, folder)

    with monkeypatch.context() as patch:
        patch.setattr(making, "make", correct_first)
        during = analyze(study)
    assert len(listed(during)) == result(study, "fixations")["correction"].count() == 1
    assert len(listed(analyze(study))) == result(study, "fixations")["correction"].count() == 2


def test_a_store_without_the_table_gets_it(study, corrections):
    with closing(sqlite3.connect(study / "data/study.sqlite")) as database:
        database.execute("DROP TABLE corrections")
    assert corrections.of_trial(*TRIAL) == []
    corrections.exclude(*TRIAL, who="Ada")
    assert corrections.preview(*TRIAL).excluded_by_reviewer == "no reason given"


def test_bad_requests_are_refused_and_store_nothing(study, corrections):
    requests = [
        ("exclude", ("7", "1"), "participant"),
        ("exclude", ("007", "9"), "no trial '9'"),
        ("exclude", ("007", 1), "as text"),
        ("move", (*TRIAL, [0], 4), "Choose from 1, 2, 3"),
        ("move", (*TRIAL, [0], True), "no line True"),
        ("move", (*TRIAL, [0, 1], 2), "no fixation that starts at 1 ms"),
        *(("discard", (*TRIAL, bad), "start_ms") for bad in ([], "0", 0, None, [None], [10**400])),
        *(("shift", (*TRIAL, bad, 1), "two numbers") for bad in ("1", float("nan"), 1e9, None)),
        ("shift", (*TRIAL, 0, 0), "changes nothing"),
        ("undo", TRIAL, "no correction to undo"),
        *(("revoke", (bad,), "no correction") for bad in (1, "1", [1])),
    ]
    for name, arguments, message in requests:
        with pytest.raises(InputError, match=message):
            getattr(corrections, name)(*arguments, who="Ada")
    for who, why in [(" ", ""), (None, ""), ("Ada", None), ("Ada", "\ud800"), ("Ada", "x" * 1001)]:
        with pytest.raises(InputError, match="characters"):
            corrections.exclude(*TRIAL, who=who, why=why)
    assert not any(each.corrections for each in Store(study).sessions())

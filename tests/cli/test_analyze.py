"""`relgaze analyze`, and the model commands on a study."""

import json
import shutil
import threading
import time
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from relgaze.data.files import holding_lock
from relgaze.workflows.analyzing import analyze_recording, analyzed, cache, making, results, stages
from relgaze.workflows.sources import load_source
from tests.invented_readings import FIXATION_MS, WORDS, add_session, reading, result

HERE = Path()
AFTER_DETECTION = {
    "regions",
    "sharing",
    "fixations",
    "words",
    "sentences",
    "screens",
    "visits",
    "trials",
}
pytestmark = pytest.mark.filterwarnings("ignore::relgaze.errors.InputWarning")


@pytest.fixture(scope="module")
def analysed_study(tmp_path_factory):
    study = tmp_path_factory.mktemp("study")
    for seed in range(2):
        add_session(study, f"P{seed}", reading(seed, "abc"))
    with analyzed(study, n_jobs=1):
        return study


@pytest.fixture
def study(relgaze, analysed_study):
    """Two participants' sessions, analysed in another folder and copied here."""
    shutil.copytree(analysed_study, HERE, dirs_exist_ok=True)


def configure(text):
    Path("config.yaml").write_text(text, encoding="utf-8")


def redone(relgaze):
    return [set(each["redone"]) for each in relgaze("analyze --jobs 1 --json").json()["sessions"]]


def test_the_tables_hold_the_fixations_that_were_made(relgaze, study, monkeypatch):
    monkeypatch.setattr(results, "_ROWS_AT_ONCE", 1)
    Path("results/analysis.json").unlink()
    assert relgaze("analyze --jobs 1").status == 0
    words, trials = result(HERE, "words"), result(HERE, "trials")
    assert (len(words), set(words["fixation_count"])) == (6 * WORDS, {1})
    assert (words["total_time_ms"] - words["label"].map(FIXATION_MS)).abs().max() < 30
    assert result(HERE, "fixations")["word"].tolist() == words["word"].tolist()
    assert trials[
        ["status", "data_loss", "fixations_on_words"]
    ].drop_duplicates().to_numpy().tolist() == [["complete", 0, WORDS]]
    for name in ("fixations", "words", "sentences", "screens", "trials", "visits", "quality"):
        ids = result(HERE, name)[["participant", "item", "trial"]].drop_duplicates()
        assert ids.to_numpy().tolist() == trials[list(ids)].to_numpy().tolist()
    assert trials.groupby("item")["trial"].agg("".join).sort_values().tolist() == ["aa", "bb", "cc"]


def test_the_function_on_a_recording_gives_the_tables_of_the_study(study):
    with analyzed(HERE) as analysis:
        for name, table in analyze_recording(reading(0, "abc")).items():
            stored = analysis.sessions[0].tables.read(name)
            pd.testing.assert_frame_equal(stored, table.reset_index(drop=True), check_exact=True)


def test_a_screen_is_the_same_item_with_its_lines_shuffled():
    recording = reading(trials="ab")
    texts = recording.words["text"][:WORDS].tolist()
    shuffled = replace(recording, words=recording.words.assign(text=texts + texts[4:] + texts[:4]))
    assert analyze_recording(shuffled)["trials"]["item"].nunique() == 1


def test_only_what_a_change_affects_is_redone(relgaze, study, monkeypatch):
    assert redone(relgaze) == [set(), set()]
    configure("screen:\n  distance_cm: 50\n")  # the recordings state their own
    assert redone(relgaze) == [set(), set()]

    configure("lines:\n  method: nearest\n")
    with monkeypatch.context() as patch:
        patch.delattr(stages, "find_fixations")
        assert redone(relgaze) == [AFTER_DETECTION] * 2
    record = json.loads(Path("results/analysis.json").read_bytes())
    assert record["settings"]["lines"]["method"] == "nearest"
    assert result(HERE, "fixations")["line_confidence"].isna().all()

    add_session(HERE, "P2", reading(2))
    assert redone(relgaze) == [set(), set(), set(stages.STAGES)]
    kinds = len(stages.STAGES) + 1  # and the measures that exclusion rules judge
    assert len(list(Path("results/.cache").glob("*.parquet"))) == kinds
    assert len(cache.kept_in(Path("results/.cache"))) == 3 * kinds


def test_results_that_were_edited_or_damaged_are_made_again(relgaze, study):
    before = Path("results/words.csv").read_bytes()
    Path("results/words.csv").write_bytes(before[:200])
    for path in Path("results/.cache").glob("words-*"):
        path.write_bytes(b"damaged")
    assert redone(relgaze) == [{"words"}] * 2
    assert Path("results/words.csv").read_bytes() == before


def test_an_interrupted_analysis_keeps_the_old_tables_and_goes_on(relgaze, study, monkeypatch):
    before = Path("results/fixations.csv").read_bytes()
    configure("fixations:\n  detector: idt\n")
    monkeypatch.setattr(making, "_SESSIONS_IN_A_JOB", 1)
    write_table, written = cache.write_table, []

    def stop_in_the_second_session(table, path, notes):
        written.append(path.name.partition("-")[0])
        if written.count("fixations") == 2:
            raise KeyboardInterrupt
        write_table(table, path, notes)

    with monkeypatch.context() as patch:
        patch.setattr(cache, "write_table", stop_in_the_second_session)
        assert relgaze("analyze --jobs 1").status == 130
    assert Path("results/fixations.csv").read_bytes() == before
    assert redone(relgaze) == [set(), AFTER_DETECTION]


def test_a_bad_session_is_reported_and_its_old_results_are_withdrawn(relgaze, study):
    part = add_session(Path("elsewhere"), "P0", reading(0, "abc"))
    Path(f"data/samples/{part.tables['samples']}.parquet").write_bytes(b"damaged")
    ran = relgaze("analyze --jobs 1 --json")
    assert (ran.status, json.loads(ran.out)["failed"]) == (2, 1)
    assert ran.err.startswith("Error: P0, session 1: ")
    assert set(result(HERE, "words")["participant"]) == {"P1"}
    assert result(HERE, "trials")["status"].tolist() == ["failed"] * 3 + ["complete"] * 3
    assert "Left out P0, session 1" in relgaze("train . --model majority --out m.json").err


def test_a_session_that_fails_in_a_stage_does_not_stop_the_next(relgaze):
    add_session(HERE, "P0", replace(reading(0), words=reading(0).words.drop(columns="left")))
    add_session(HERE, "P1", replace(reading(1), words=pd.DataFrame()))
    ran = relgaze("analyze --jobs 1")
    assert (ran.status, "1 analysed, 0 up to date, 1 failed" in ran.out) == (2, True)
    assert "P1, session 1: There are no word boxes" in ran.err
    assert (len(result(HERE, "fixations")), len(result(HERE, "quality"))) == (2 * WORDS, 2)
    assert result(HERE, "words").empty


def test_a_second_analysis_waits_for_the_first(study, monkeypatch):
    has_waited, ended = threading.Event(), threading.Event()
    monkeypatch.setattr(time, "sleep", lambda seconds: has_waited.set() or ended.wait(seconds))

    def analyse():
        with analyzed(HERE, n_jobs=1):
            ended.set()

    second = threading.Thread(target=analyse)
    with holding_lock(Path("results/.cache/lock")):
        second.start()
        assert has_waited.wait(60)
        assert not ended.is_set()
    second.join()
    assert ended.is_set()


def test_sessions_that_share_trial_names_stay_apart(study):
    add_session(HERE, "P0", reading(5, "a", session=["morning"]))
    batch = load_source(HERE, n_jobs=1).batch
    assert (len(batch), set(batch.lengths), batch.trial_numbers.max()) == (21, {4}, 6)
    trials = result(HERE, "trials").query("participant == 'P0'")
    assert trials["trial"].tolist() == ["a", "b", "c", "a@2"]
    assert trials[["session", "given_session"]].iloc[-1].tolist() == [2, "morning"]


def test_a_study_is_trained_on_evaluated_and_predicted(relgaze, study):
    report = relgaze("evaluate . --model lda --jobs 1 --json").json()
    assert (report["held_out"], report["class_counts"]) == ({"item": 3}, {"I": 12, "R": 6})
    assert "overwrite the study store" in relgaze("train . --out data/study.sqlite").err
    assert relgaze("train . --model lda --out model.json").status == 0
    add_session(Path("new"), "P9", reading(9, "abc"))
    assert relgaze("predict new --using model.json --out p.csv").status == 0
    predictions = pd.read_csv("p.csv")
    assert predictions["predicted"].tolist() == list("RIIIRIIIR")


def test_a_label_of_the_screen_makes_the_trial_one_sequence(relgaze):
    add_session(HERE, "P0", reading(0, "abc", label=["yes", "no", "yes"]))
    batch = load_source(HERE).batch
    assert (batch.index["label"].tolist(), set(batch.lengths)) == (["yes", "no", "yes"], {WORDS})
    assert batch.whole_trials
    by_trial = batch.columns(["ms_per_line"])[batch.offsets[:-1], 0]
    assert by_trial == pytest.approx(result(HERE, "screens")["ms_per_line"].to_numpy())
    relgaze("train . --model majority --out model.json")
    add_session(Path("new"), "P9", reading(9))
    assert relgaze("predict new --using model.json --out p.csv --json").json()["sentences"] == 2


def test_models_get_real_complete_trials_and_pilots_only_in_their_absence(relgaze):
    def trials(**options):
        index = load_source(HERE, n_jobs=1, **options).batch.index
        return set(index["participant"] + ":" + index["trial"])

    add_session(HERE, "replay", reading(0, "a"), source="replay")
    assert "no session to learn from, only: 1 replay" in relgaze("evaluate .").err
    add_session(HERE, "simulated", reading(0, "a"), source="simulated")
    add_session(HERE, "mouse", reading(0, "a"), source="mouse")
    assert trials() == {"simulated:a", "mouse:a"}
    add_session(HERE, "real", reading(1, "abc", status=["practice", "interrupted", "complete"]))
    assert trials() == {"real:c"}
    assert trials(to_learn=False) == {"replay:a", "simulated:a", "mouse:a", "real:c"}
    assert result(HERE, "trials")["participant"].nunique() == 4


def test_one_of_several_tasks_must_be_picked(relgaze, study):
    add_session(HERE, "P0", reading(3, "z"), task="titles")
    train = "train . --model majority --out m.json --json"
    assert "several tasks: question, titles. Pick one with --task" in relgaze(train).err
    assert "Did you mean 'titles'" in relgaze(f"{train} --task title").err
    assert relgaze(f"{train} --task titles").json()["training_data"]["trials"] == 1


def test_a_folder_that_is_no_study_is_left_alone(relgaze):
    ran = relgaze("analyze")
    assert (ran.status, "relgaze import" in ran.err, list(HERE.iterdir())) == (2, True, [])


def test_real_reading_recordings_go_from_file_to_word_table(relgaze, shared_data):
    folders = sorted((shared_data / "eyelink").glob("reading_*"))
    assert relgaze("import --json", *folders).json()["imported"] == 3
    assert relgaze("analyze --jobs 1").status == 0
    words, fixations = result(HERE, "words"), result(HERE, "fixations")
    for participant in ("test", "001", "1950138"):
        own, found = (table[table["participant"] == participant] for table in (words, fixations))
        on_words = found.dropna(subset="word")
        assert len(on_words) > len(found) / 2
        assert own["total_time_ms"].sum() == pytest.approx(on_words["duration_ms"].sum())
    regions = pd.read_csv(folders[2] / "story01.region.csv")
    story = words.query("participant == '1950138' and trial == '0'")
    assert story["text"].tolist() == regions["Word"].str.strip().tolist()

    # Away from the files that hold its words, a copy is still the same recording.
    shutil.copy(folders[1] / "001.asc", "copy.asc")
    assert relgaze("import copy.asc --json").json()["unchanged"] == 1


def test_sessions_that_the_exclusion_counts_leave_out_are_named(relgaze, study):
    assert "no exclusion rule" not in relgaze("analyze --jobs 1").out
    add_session(HERE, "pilot", reading(3, "a"), source="simulated")
    assert "no exclusion rule applies to: 1 simulated." in relgaze("analyze --jobs 1").out

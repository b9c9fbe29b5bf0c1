"""`relgaze import`, as a user runs it."""

import gzip
import json
from pathlib import Path

import pandas as pd
import pytest

from relgaze.data.store import Store, Writer
from tests.invented_readings import reading


def write_gaze(name, seed=0, trials=("1", "2")):
    recording = reading(seed, trials)
    Path(name).parent.mkdir(exist_ok=True)
    recording.samples.to_csv(name, index=False)
    return recording


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


def stored():
    """Each session's recording, by its participant and number."""
    store = Store(Path())
    return {(each.participant, each.number): each.read(store.files) for each in store.sessions()}


def gaze_files():
    return {path: path.stat().st_mtime_ns for path in Path("data/samples").iterdir()}


@pytest.fixture
def gaze(relgaze):
    recording = write_gaze("007.csv")
    recording.words.to_csv("words.csv", index=False)
    return recording


def test_a_copy_adds_nothing_under_any_name_gzipped_or_saved_again(relgaze, gaze):
    assert (
        "imported as 007, session 1, with 2 trials"
        in relgaze("import 007.csv --words words.csv").out
    )
    before = gaze_files()
    Path("copy.gz").write_bytes(gzip.compress(Path("007.csv").read_bytes()))
    gaze.samples.to_csv("saved.txt", sep=";", decimal=",", index=False, encoding="utf-16")
    ran = relgaze("import 007.csv copy.gz saved.txt")
    assert (ran.status, ran.out.count("Nothing was added")) == (0, 3)
    assert relgaze("import 007.csv --words words.csv --json").json()["unchanged"] == 1
    assert (len(Store(Path()).sessions(superseded=True)), gaze_files()) == (1, before)
    assert len(stored()["007", 1].words) == len(gaze.words)


def test_other_options_update_the_session_and_keep_what_they_do_not_mention(relgaze, gaze):
    relgaze("import 007.csv")
    before = gaze_files()
    write("trials.csv", "trial,participant,item\n1,Ann,a\n2,Ann,b\n")
    gaze.words.query("trial == '2'").assign(text="new").to_csv("second.csv", index=False)
    for options, changes in [
        ("--words words.csv", ["words"]),
        ("--screen-px 1280x1024", ["screen"]),
        ("--trials trials.csv --distance-cm 60", ["trials", "screen", "participant"]),
        ("--words second.csv --task titles", ["words", "task"]),
        ("", []),
    ]:
        assert relgaze(f"import 007.csv --json {options}").json()["files"][0]["changes"] == changes
    ((key, recording),) = stored().items()
    assert (key, gaze_files()) == (("Ann", 1), before)
    assert (recording.screen.size_px, recording.screen.distance_cm) == ((1280, 1024), 60)
    assert recording.words["text"].tolist() == [*gaze.words["text"][:12], *["new"] * 12]
    assert recording.trials["item"].tolist() == ["a", "b"]


def test_a_trials_table_divides_a_file_among_its_participants_even_afterwards(relgaze):
    whole = write_gaze("all.csv", trials=("a1", "b1", "a2")).samples
    relgaze("import all.csv")
    before = gaze_files()
    write("trials.csv", "trial,participant,item\na1,A,x\na2,A,y\nb1,B,x\nc1,C,x\n")
    ran = relgaze("import all.csv --trials trials.csv")
    assert "1 row(s) that match no imported trial: 'c1'" in ran.err
    assert (list(stored()), gaze_files()) == ([("A", 1), ("B", 1)], before)
    assert stored()["A", 1].samples["x"].tolist() == whole.query("trial != 'b1'")["x"].tolist()
    assert "Nothing was added" in relgaze("import all.csv").out


def test_participants_who_share_trial_names_each_get_their_own_rows(relgaze):
    for seed, name in enumerate(["A.csv", "B.csv", "unknown.csv"]):
        write_gaze(name, seed, ["1"])
    write("trials.csv", "trial,participant,item\n1,A,x\n1,B,y\n")
    ran = relgaze("import A.csv unknown.csv B.csv --trials trials.csv")
    assert (ran.status, "unknown.csv: --trials gives trial '1' to several" in ran.err) == (2, True)
    items = {key: recording.trials["item"].tolist() for key, recording in stored().items()}
    assert items == {("A", 1): ["x"], ("B", 1): ["y"]}


def test_the_option_outranks_the_table_which_outranks_the_file(relgaze, gaze):
    gaze.samples.assign(participant="in file").to_csv("named.csv", index=False)
    write("trials.csv", "trial,participant,item\n1,in table,a\n2,in table,b\n")
    for options, participant in [
        ("", "in file"),
        ("--trials trials.csv", "in table"),
        ("--trials trials.csv --participant [bold]x", "[bold]x"),
        ("", "[bold]x"),
    ]:
        assert f" {participant}, session 1" in relgaze(f"import named.csv {options}").out
        assert list(stored()) == [(participant, 1)]


def test_words_that_match_no_trial_are_reported(relgaze, gaze):
    gaze.words.replace({"trial": {"2": "02"}}).to_csv("words.csv", index=False)
    (warning,) = relgaze("import 007.csv --words words.csv --json").json()["warnings"]
    assert "1 trial(s) that no imported recording has: '02'" in warning


def test_words_may_be_given_once_for_each_item(relgaze, gaze):
    write("trials.csv", "trial,participant,item\n1,A,b.png\n2,A,a\n")
    gaze.words.replace({"trial": {"1": "a", "2": "b"}}).to_csv("words.csv", index=False)
    assert relgaze("import 007.csv --words words.csv --trials trials.csv").err == ""
    firsts = stored()["A", 1].words.groupby("trial")["text"].first()
    assert firsts.to_dict() == {"1": "item1w0", "2": "item0w0"}


def test_a_folder_means_its_recordings_and_a_bad_one_does_not_stop_the_rest(relgaze):
    write_gaze("lab/a.csv", 1).words.to_csv("lab/words.csv", index=False)
    write_gaze("lab/deeper/c.csv", 2)
    write("lab/b.csv", "time_ms,x,y\n0,1,1\n4,what,1\n8,1,1\n")
    write("lab/notes.txt", "The room was dark.\n")
    Path("lab/screen.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(100))
    ran = relgaze("import lab --json")
    assert (ran.status, ran.err.count("Error"), "b.csv" in ran.err) == (2, 1, True)
    assert {Path(file["file"]).name: file["status"] for file in json.loads(ran.out)["files"]} == {
        **dict.fromkeys(["a.csv", "c.csv"], "imported"),
        **dict.fromkeys(["notes.txt", "screen.png", "words.csv"], "skipped"),
        "b.csv": "failed",
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv --study new", "There is no file"),
        ("words.csv --study new", "is no recording"),
        ("empty --study new", "holds no recording"),
        ("007.csv --study words.csv", "is a file"),
        ("007.csv --study new --words words.csv --words words.csv", "both have words"),
        ("007.csv --study new --participant=", "is blank"),
    ],
)
def test_a_mistake_makes_no_study(relgaze, gaze, arguments, message):
    Path("empty").mkdir()
    ran = relgaze(f"import {arguments}")
    assert (ran.status, ran.err.count("\n"), Path("new").exists()) == (2, 1, False)
    assert message in ran.err


def test_the_study_folder_is_made(relgaze, gaze):
    assert relgaze("import 007.csv --study", "new/é 100%").status == 0
    assert [session.participant for session in Store(Path("new/é 100%")).sessions()] == ["007"]


def test_an_import_that_is_stopped_leaves_none_of_its_sessions(relgaze, monkeypatch):
    samples = reading().samples
    samples.assign(participant=samples["trial"]).to_csv("two.csv", index=False)
    append = Writer.append

    def stop_at_the_second(writer, session_id, part):
        if session_id == 2:
            raise KeyboardInterrupt
        append(writer, session_id, part)

    with monkeypatch.context() as patch:
        patch.setattr(Writer, "append", stop_at_the_second)
        assert (relgaze("import two.csv").status, stored()) == (130, {})
    relgaze("import two.csv")
    assert list(stored()) == [("1", 1), ("2", 1)]


def test_a_copy_that_was_cut_short_is_pointed_out(relgaze, gaze):
    gaze.samples[:500].to_csv("short.csv", index=False)
    assert "begins with the same gaze as 007, session 1" in relgaze("import 007.csv short.csv").err


def test_new_reader_settings_replace_the_session(relgaze):
    rows = [f"{time}\t100.0\t100.0\t900.0\t..." for time in range(1000, 1400, 2)]
    head = ["MSG\t999 TRIALID first", "START\t1000 \tLEFT\tSAMPLES\tEVENTS"]
    write(
        "p.asc",
        "\n".join([*head, *rows[:100], "MSG\t1200 PAGE second", *rows[100:], "END\t1400\n"]),
    )
    relgaze("import p.asc")
    write("config.yaml", "readers:\n  trials:\n    start: PAGE\n")
    assert "updated its recording" in relgaze("import p.asc").out
    assert pd.concat(each.trials for each in stored().values())["trial"].tolist() == ["second"]

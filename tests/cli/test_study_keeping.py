"""Removing, renaming and repairing, checked by searching every byte of the study's folder."""

import shutil
import sqlite3
import warnings
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from relgaze.data.corrections import Change
from relgaze.data.store import Store
from relgaze.errors import InputError, InputWarning
from relgaze.workflows.config import load_config
from relgaze.workflows.importing import import_files
from relgaze.workflows.keeping.mentions import Rewording
from relgaze.workflows.keeping.named_settings import save_settings, settings_without
from relgaze.workflows.keeping.removing import remove, rename
from relgaze.workflows.keeping.verifying import verify
from tests.invented_readings import add_session, reading, result
from tests.invented_sessions import PAGE, begin, gaze, record_trial
from tests.old_studies import stored, unpacked

NAME, HER_PUPIL = "Zelda", 4321.8765
SETTINGS = """\
# Zelda came late.
exclusions:
  by_hand:
    Zelda: withdrew consent  # by letter
    Bo: fell asleep  # twice
"""


def write_table(people, folder):
    """Write the gaze of several people in one file, with the tables of its words and trials."""
    whole = reading(1, [f"{name}_{at}" for name in (NAME, "Bo") for at in (1, 2)])
    samples = whole.samples.astype({"trial": str})
    samples.loc[samples["trial"].str.startswith(NAME), "pupil"] = HER_PUPIL
    trials = pd.DataFrame({"trial": samples["trial"].unique(), "item": ["a", "b"] * 2})
    trials["participant"] = trials["trial"].str[:-2]
    for name, table in {"gaze": samples, "words": whole.words, "trials": trials}.items():
        table[table["trial"].str[:-2].isin(people)].to_csv(folder / f"{name}.csv", index=False)


def import_table(study, **options):
    tables = {"words": [study.parent / "words.csv"], "trials": study.parent / "trials.csv"}
    (outcome,) = import_files([study.parent / "gaze.csv"], study, **tables | options)
    return outcome


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Zelda has a recorded session, a share of an imported table, corrections and ratings."""
    study = tmp_path_factory.mktemp("keeping") / "study"
    write_table([NAME, "Bo"], study.parent)
    import_table(study)
    store = Store(study)
    for session in store.sessions():
        store.corrections.add(
            session.id, session.trials[0], Change("exclude"), "Ed", "as with Zelda"
        )
    import_table(study, task="again")
    with begin(store, NAME) as recorder:
        (recorder.folder / "zelda.edf").write_bytes(b"gaze")
        recorder.begin_trial({"trial": "1"}, replace(PAGE, image=Image.new("RGB", (8, 6), "red")))
        recorder.update_trial(start_ms=0)
        samples = gaze(0)
        samples["left_pupil"] = HER_PUPIL
        recorder.add_samples(samples)
        recorder.add_message(5.0, "SUBJECT zelda")
        recorder.finish_trial(end_ms=float(samples["time_ms"][-1]))
        recorder.finish()
    store.form.add_rater(NAME, [["a", "b"]], 1)
    with store.rating_imports.writing() as writer:
        ratings = pd.DataFrame({"user": [NAME, "Bo"], "item": "a", "rating": 1.0})
        writer.add("zelda and others.csv", "0", 1, ratings)
    (study / "config.yaml").write_text(SETTINGS, encoding="utf-8")
    return study


@pytest.fixture
def study(original, tmp_path):
    shutil.copytree(original.parent, tmp_path, dirs_exist_ok=True)
    return tmp_path / "study"


def holding(study, text):
    """List the files that have the text in their name, their bytes or their decoded tables."""
    found = []
    for path in filter(Path.is_file, study.rglob("*")):
        held = str(path.relative_to(study)).encode() + path.read_bytes()
        if path.suffix == ".parquet":
            table = pd.read_parquet(path)
            held += "".join(str(list(column.unique())) for _, column in table.items()).encode()
        if text.lower().encode() in held.lower():
            found.append(path.relative_to(study).as_posix())
    return found


def test_a_removal_leaves_no_trace_and_the_others_as_they_were(relgaze, study, monkeypatch):
    relgaze("export tables --study study --out tables --jobs 1 --json").json()
    before = result(study, "words").query("participant == 'Bo'").reset_index(drop=True)
    assert holding(study, "4321.87")
    (study / "report/figures").mkdir(parents=True)
    for made in ("results/explore.html", "report/index.html", "report/figures/conditions.svg"):
        (study / made).write_text(NAME, encoding="utf-8")
    (study / "report/draft.txt").write_text("My own.", encoding="utf-8")

    monkeypatch.setattr("sys.stdin.readline", lambda: "\n")
    declined = relgaze("study remove --study study --participant Zelda")
    assert declined.status == 2
    assert "Zelda, session 2: question, tobii, 1 trial" in declined.err
    assert len(Store(study).sessions()) == 3

    # While another connection is open, SQLite keeps its log.
    with closing(sqlite3.connect(study / "data/study.sqlite")) as other:
        other.execute("SELECT * FROM sessions").fetchall()
        done = relgaze("study remove --study study --participant Zelda --yes --json").json()
        assert holding(study, NAME) == holding(study, "4321.87") == []
    assert [Path(each["path"]).name for each in done["copies"]] == ["tables"]
    assert [path.name for path in (study / "report").iterdir()] == ["draft.txt"]
    assert not [*study.glob("data/trackers/*"), *study.glob("data/screens/*")]
    assert (study / "config.yaml").read_text(encoding="utf-8") == (
        "# removed came late.\nexclusions:\n  by_hand:\n    Bo: fell asleep  # twice\n"
    )
    relgaze("analyze --study study --jobs 1 --json").json()
    pd.testing.assert_frame_equal(result(study, "words"), before)
    assert result(study, "corrections")["trial"].tolist() == ["Bo_1"]
    assert stored(study)["ratings"] == [["Bo", "a", 1.0]]

    assert "has since been removed" in import_table(study).reason
    assert holding(study, NAME) == holding(study, "4321.87") == []
    write_table(["Bo"], study.parent)
    import_table(study)
    (session,) = Store(study).sessions()
    assert (session.trials, len(session.corrections_in_force)) == (("Bo_1", "Bo_2"), 1)


def test_a_renaming_leaves_no_trace_and_loses_nothing(relgaze, study):
    before = stored(study)
    assert "--join" in relgaze("study rename Zelda Bo --study study").err
    (study / "notes.txt").write_text("Ask Zelda.", encoding="utf-8")
    done = relgaze("study rename Zelda P7 --study study --json").json()
    assert holding(study, NAME) == [Path(each).name for each in done["mentions"]] == ["notes.txt"]
    assert repr(stored(study)) == repr(before).replace(NAME, "P7")
    assert list(load_config(study).exclusions.by_hand) == ["P7", "Bo"]
    with pytest.raises(InputError, match="would both be called 'Bo_1'"):
        rename(study, "P7", "Bo", join=True)
    add_session(study, "P8", reading())
    rename(study, "P7", "P8", join=True)
    assert [x.number for x in Store(study).sessions() if x.participant == "P8"] == [1, 2, 3]


def test_one_session_goes_alone_and_none_while_another_is_recorded(study):
    with begin(Store(study), "Cy"), pytest.raises(InputError, match="being recorded"):
        remove(study, NAME, 2)
    remove(study, NAME, 2)
    assert [x.participant for x in Store(study).sessions()] == ["Bo", "Cy", NAME]
    assert [each.name for each in Store(study).form.raters()] == [NAME]


@pytest.mark.parametrize(
    "change", [lambda x: remove(x, NAME), lambda x: rename(x, NAME, "P7")], ids=["remove", "rename"]
)
@pytest.mark.long
def test_a_kill_on_the_way_is_harmless_or_is_finished(study, change, monkeypatch):
    before, kills = stored(study), []

    def copying(step):
        def copy_first(path, *arguments, **options):
            # The folder as a kill would leave it, with the log of any open transaction.
            kills.append(shutil.copytree(study, study.with_name(f"kill-{len(kills)}")))
            return step(path, *arguments, **options)

        return copy_first

    with monkeypatch.context() as patched:
        for step in ("replace", "unlink", "rename"):
            patched.setattr(Path, step, copying(getattr(Path, step)))
        patched.setattr("relgaze.data.files.discard", lambda draft: None)
        change(study)
    monkeypatch.setattr("psutil.pid_exists", lambda process: False)
    after = stored(study)
    assert len(kills) > 20
    # Most steps only delete one more table.
    for at, killed in enumerate(kills[:: len(kills) // 4]):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            assert stored(killed) in ((before, after) if caught else (before,))
        if caught and at % 2:
            assert not verify(killed, repair=True).faults
        else:
            change(killed)
        assert stored(killed) == after
        assert holding(killed, NAME) == []


@pytest.mark.parametrize("damage", ["older", "overwritten", "deleted"])
def test_repair_brings_back_what_the_database_lost(relgaze, study, damage):
    database, store = study / "data/study.sqlite", Store(study)
    older = database.read_bytes()
    with begin(store, "Cy") as recorder:
        record_trial(recorder, "1", 0)
    bo = store.sessions()[0]
    store.corrections.add(bo.id, "Bo_2", Change("exclude"), "Ed", "later")
    store.corrections.undo(bo.id, "Bo_1", "Ed", "after all")
    whole = store.sessions(superseded=True)
    database.unlink()
    if damage != "deleted":
        database.write_bytes(older if damage == "older" else b"x" * 5000)

    assert "relgaze study verify" in relgaze("study list --study study").err
    assert relgaze("study verify --study study").status == 2
    assert relgaze("study verify --study study --repair --json").json()["faults"] == []
    assert Store(study).sessions(superseded=True) == whole


def test_what_was_stored_before_the_repair_is_kept_too(tmp_path):
    study = unpacked(1, tmp_path / "study")
    older = (study / "data/study.sqlite").read_bytes()
    write_table([NAME, "Bo"], tmp_path)
    bo = import_table(study).sessions[0]
    store = Store(study)
    store.corrections.add(bo.id, "Bo_2", Change("exclude"), "Ed", "lost")
    with begin(store, "Cy") as recorder:
        record_trial(recorder, "1", 0)
    (study / "data/study.sqlite").write_bytes(older)
    with pytest.warns(InputWarning, match="lacks all or part of 3 sessions"):
        import_table(study)
    with begin(store, "Cy") as recorder:
        record_trial(recorder, "2", 0)
    store.corrections.add(recorder.session_id, "2", Change("exclude"), "Ed", "meanwhile")

    assert not verify(study, repair=True).faults
    assert [
        (x.participant, x.number, x.trials[0], [each.why for each in x.corrections])
        for x in Store(study).sessions()[1:-1]
    ] == [
        ("Bo", 1, "Bo_1", ["lost"]),
        ("Cy", 1, "1", []),
        ("Cy", 2, "2", ["meanwhile"]),
        (NAME, 1, "Zelda_1", []),
    ]


def test_an_older_database_does_not_bring_back_someone_removed(study):
    older = (study / "data/study.sqlite").read_bytes()
    remove(study, NAME)
    after = Store(study).sessions(superseded=True)
    (study / "data/study.sqlite").write_bytes(older)
    with pytest.warns(InputWarning, match="still lists 4 removed sessions"):
        Store(study)
    # No table is reported missing, with the advice to import the removed person again.
    assert {fault.kind for fault in verify(study).faults} == {"removed", "lost"}
    assert not verify(study, repair=True).faults
    assert Store(study).sessions(superseded=True) == after
    assert holding(study, NAME) == []


def test_gaze_that_a_study_without_manifests_has_lost_is_written_out(tmp_path):
    study = unpacked(1, tmp_path)
    with closing(sqlite3.connect(study / "data/study.sqlite")) as database, database:
        (lost,) = database.execute("SELECT id FROM sessions WHERE participant = 'sim01'").fetchone()
        database.execute("DELETE FROM parts WHERE session_id = ?", [lost])
        database.execute("DELETE FROM sessions WHERE id = ?", [lost])
    with pytest.warns(InputWarning, match="knows nothing of . gaze tables"):
        Store(study)
    with pytest.raises(InputError, match="--repair"):
        remove(study, "007")
    assert not verify(study, repair=True).faults
    rows = sum(len(pd.read_csv(path)) for path in study.glob("recovered/*-samples-*"))
    assert rows == stored(unpacked(1, tmp_path / "whole"))["sessions"][1]["rows"]["samples"]


def test_a_corrected_name_goes_and_a_removed_recording_is_recognised(tmp_path):
    study = tmp_path / "study"
    write_table(["Bo"], tmp_path)
    import_table(study, participant=NAME, trials=None)
    import_table(study, participant="P1", trials=None)
    with pytest.warns(InputWarning, match="now stands under P1"):
        rename(study, NAME, "P1")
    rename(study, "P1", "P2")
    assert import_table(study, trials=None).status == "unchanged"
    assert holding(study, NAME) == []
    remove(study, session=Store(study).sessions()[0].id)
    with pytest.warns(InputWarning, match="was removed from the study, and is now back"):
        import_table(study, trials=None)


def test_importing_a_file_again_does_not_store_the_old_name_in_it(tmp_path):
    write_table(["Bo"], tmp_path)
    pd.read_csv(tmp_path / "gaze.csv").assign(note=NAME).to_csv(tmp_path / "gaze.csv", index=False)
    import_table(study := tmp_path / "study", participant=NAME, trials=None)
    assert any(path.endswith(".parquet") for path in holding(study, NAME))
    rename(study, NAME, "P1")
    assert import_table(study, trials=None).status == "unchanged"
    assert holding(study, NAME) == []
    assert not verify(study).faults


def test_an_import_under_way_is_no_damage(study):
    Store(study).files.write(reading(9))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        Store(study)
    assert not verify(study).faults


@pytest.mark.parametrize("table", ["words", "trials"])
def test_importing_again_mends_a_damaged_table(study, table):
    store, whole = Store(study), stored(study)
    store.files.path(table, store.sessions()[0].additions.tables[table]).write_bytes(b"spoilt")
    assert f"again with --{table}" in verify(study).faults[0].remedy
    assert f"as --{table}" in import_table(study, words=[], trials=None).reason
    assert import_table(study).status == "unchanged"
    assert stored(study) == whole


@pytest.mark.parametrize(
    ("typed", "left"),
    [
        ('{P1: "ill", P10: late}  # both', "{P10: late}  # both"),
        ("{P10: late, 'P1': ill}", "{P10: late, }"),
        ("\r\n    P1: >\r\n      very\r\n      ill\r\n    P10: läte", "\r\n    P10: läte"),
        ("\n    P1: ill", ""),
    ],
)
def test_only_their_entry_leaves_the_settings(tmp_path, typed, left):
    end = "\r\n" if "\r" in typed else "\n"
    start = f"exclusions:{end}  by_hand: "
    (tmp_path / "config.yaml").write_bytes(f"{start}{typed}{end}".encode())
    settings = settings_without(tmp_path, Rewording("P1", "removed"), is_removed=True)
    assert settings.decode("utf-8-sig").split() == f"{start}{left}".split()
    save_settings(tmp_path, settings)
    assert set(load_config(tmp_path).exclusions.by_hand) == ({"P10"} if left else set())

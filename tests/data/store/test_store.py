import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import NullPool, create_engine

from relgaze.data.recording import Recording
from relgaze.data.store import FORMAT_VERSION, Store, migrations, parquet, schema
from relgaze.data.store.digests import table_digest
from relgaze.data.store.parts import TABLES
from relgaze.errors import InputError
from tests import forks
from tests.invented_readings import add_session, reading


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path, create=True)


def awkward_recording():
    recording = reading(trials=("007", "NA", "=1+1"))
    samples = recording.samples.assign(block=np.int32(1), pupil=np.float32(3.1))
    samples["trial"] = samples["trial"].cat.set_categories(["unused", "NA", "=1+1", "007"])
    samples.loc[:70, ["trial", "x"]] = np.nan
    return replace(
        recording,
        samples=samples,
        words=recording.words.assign(line=pd.array([None, *range(35)], "Int64"), shown=True),
        messages=pd.DataFrame({"time_ms": [1.5, 2], "text": pd.Series(["é\n", ""], dtype=object)}),
        blinks=pd.DataFrame({"trial": pd.Categorical([], ["007"]), "start_ms": np.empty(0)}),
        participant="Zoë",
        name="first",
        facts={"tracker": "made up"},
    )


def test_one_participant_s_sessions_are_read_alone(store):
    for seed, participant in enumerate(["P1", "P2", "P1"]):
        add_session(store.study, participant, reading(seed))
    assert store.sessions(participant="P1") == store.sessions()[:2]
    assert store.sessions(participant="p1") == store.sessions(participant="\udc80") == []


def test_a_recording_comes_back_unchanged_from_a_folder_that_has_moved(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_ROWS_IN_A_GROUP", 64)
    recording, participant = awkward_recording(), "../'; DROP TABLE sessions; --"
    odd = "é 100%41" if sys.platform == "win32" else "é 100%41?mode=ro#"
    add_session(tmp_path / odd, participant, recording)
    moved = (tmp_path / odd).rename(tmp_path / f"moved {odd}")
    store = Store(moved)
    (session,) = store.sessions()
    assert (session.participant, session.number, session.status) == (participant, 1, "complete")
    read = session.read_raw(store.files)
    for name in TABLES:
        pd.testing.assert_frame_equal(
            getattr(read, name), getattr(recording, name), check_exact=True
        )
    for name in ("format", "screen", "participant", "name", "facts"):
        assert getattr(read, name) == getattr(recording, name)
    assert [path.name for path in tmp_path.iterdir()] == [moved.name]


def test_the_migrations_give_the_declared_schema_and_the_format_version(store, tmp_path):
    engine = create_engine(f"sqlite:///{tmp_path}/data/study.sqlite", poolclass=NullPool)
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
        assert connection.exec_driver_sql("PRAGMA user_version").scalar() == FORMAT_VERSION
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
    scripts = ScriptDirectory(str(Path(migrations.__file__).parent))
    assert scripts.get_heads() == [str(FORMAT_VERSION)]


def test_a_newer_store_is_refused_and_left_as_it_is(store, tmp_path):
    path = tmp_path / "data" / "study.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 2")
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"format version 2.*Upgrade relgaze"):
        Store(tmp_path, create=True)
    assert path.read_bytes() == before


@pytest.mark.parametrize("contents", [b"", b"not a database" * 100])
def test_a_damaged_database_is_not_taken_for_a_new_study(tmp_path, contents):
    add_session(tmp_path, "P1", reading())
    (tmp_path / "data" / "study.sqlite").write_bytes(contents)
    with pytest.raises(InputError, match="Restore it from a copy"):
        Store(tmp_path, create=True)


def test_trials_appended_one_by_one_across_a_resumption_read_as_one_recording(store):
    first = reading(1, ["practice"], status=["practice"])
    second = reading(2, ["1"], status=["complete"], response=["7"])
    second = replace(second, calibrations=pd.DataFrame({"time_ms": [0.0], "kind": "validation"}))
    with store.writing() as writer:
        session_id = writer.begin("P1", source="eyelink", task="question", provenance={"seed": 3})
        writer.append(session_id, store.files.write(first))
        writer.set_status(session_id, "interrupted")
    part = store.files.write(second)
    with pytest.raises(InputError, match="is interrupted"), store.writing() as writer:
        writer.append(session_id, part)
    with store.writing() as writer:
        writer.set_status(session_id, "recording")
        writer.append(session_id, part)
    with pytest.raises(InputError, match="has a trial '1' already"), store.writing() as writer:
        writer.append(session_id, part)

    (session,) = store.sessions()
    read = session.read(store.files)
    assert (session.trials, session.provenance) == (("practice", "1"), {"seed": 3})
    assert read.samples["x"].tolist() == [*first.samples["x"], *second.samples["x"]]
    assert list(read.samples["trial"].cat.categories) == ["practice", "1"]
    assert read.trials["response"].fillna("none").tolist() == ["none", "7"]
    assert read.calibrations.equals(second.calibrations)


def test_small_tables_read_in_runs_as_they_do_one_by_one(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_ROWS_IN_A_GROUP", 4)
    paths = []
    for number, rows in enumerate([2, 1, 2, 2, 9, 1, 0, 1, 1]):
        table = pd.DataFrame(
            {
                "trial": pd.Categorical([str(number)] * rows, [f"unused{number}", str(number)]),
                "count": pd.array([number] * rows, "Int64"),
                "note": np.nan if number in (2, 7) else f"note {number}",
            }
        )
        paths.append(tmp_path / str(number))
        parquet.write_table(table, paths[-1])
    in_runs = parquet.read_tables(paths)
    monkeypatch.setattr(
        parquet, "_read_in_runs", lambda paths: [parquet._read_columns(p, None) for p in paths]
    )
    pd.testing.assert_frame_equal(in_runs, parquet.read_tables(paths))
    assert "".join(in_runs["trial"]) == "0012233444444444578"


def test_a_block_that_fails_changes_nothing(store):
    def begin_and_fail():
        with store.writing() as writer:
            writer.append(
                writer.begin("P1", source="tobii", task="t"), store.files.write(reading())
            )
            writer.begin("P2", source="Tobii Pro", task="t")

    with pytest.raises(InputError, match="lower-case tracker name"):
        begin_and_fail()
    assert store.sessions() == []


def test_a_selection_gives_only_its_trials(store, monkeypatch):
    monkeypatch.setattr(parquet, "_ROWS_IN_A_GROUP", 100)
    recording = reading(trials=("a", "b", "c"))
    read = store.files.read([store.files.write(recording)], ["b"])
    assert read.samples["x"].tolist() == recording.samples.query("trial == 'b'")["x"].tolist()
    assert set(read.words["trial"]) == set(read.samples["trial"].cat.categories) == {"b"}


def test_one_changed_byte_is_noticed_and_writing_again_mends_it(store):
    recording = reading()
    part = store.files.write(recording)
    (path,) = (store.files.folder / "samples").iterdir()
    damaged = bytearray(path.read_bytes())
    damaged[1000] ^= 1
    path.write_bytes(damaged)
    with pytest.raises(InputError, match="is damaged"):
        store.files.read([part])
    store.files.write(recording)
    assert store.files.read([part]).samples.equals(recording.samples)


def test_a_digest_tells_values_apart_but_not_ways_of_holding_text():
    columns = (
        [0.0, 1.0],
        [np.nan, 1.0],
        [1.0, 0.0],
        [0, 1],
        ["0", "1"],
        [None, "1"],
        ["None", "1"],
    )
    assert len({table_digest(pd.DataFrame({"a": column})) for column in columns}) == len(columns)
    text = pd.DataFrame({"a": ["x", None]})
    assert table_digest(text.astype(object)) == table_digest(text.astype("string"))


def test_writers_that_make_the_store_at_once_each_get_a_number(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: add_session(tmp_path, "P1", Recording("none")), range(4)))
    assert [session.number for session in Store(tmp_path).sessions()] == [1, 2, 3, 4]


RECORDER = """
import sys
from pathlib import Path
from relgaze.data.store import Store
from tests.invented_readings import reading

store = Store(Path(sys.argv[1]))
with store.writing() as writer:
    session = writer.begin("P1", source="tobii", task="question")
for trial in "123":
    part = store.files.write(reading(int(trial), [trial]))
    with store.writing() as writer:
        writer.append(session, part)
        print(trial, flush=True)
        input()
"""


def test_a_study_is_analysed_while_another_process_records_and_after_that_is_killed(store):
    from relgaze.workflows.analyzing import analyzed

    def analysed_trials():
        with analyzed(store.study, n_jobs=1) as analysis:
            return analysis.sessions[0].read("words")["trial"].unique().tolist()

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with forks.popen(["-c", RECORDER, store.study], **pipes) as recorder:
        try:
            assert recorder.stdout.readline() == "1\n"
            # Each time, it is in the middle of the next trial's transaction.
            for being_written, finished in [("2", ["1"]), ("3", ["1", "2"])]:
                print(file=recorder.stdin, flush=True)
                assert recorder.stdout.readline().strip() == being_written
                assert analysed_trials() == finished
        finally:
            recorder.kill()
    (session,) = store.sessions()
    assert (session.trials, session.status) == (("1", "2"), "recording")
    with store.writing() as writer:
        writer.append(session.id, store.files.write(reading(3, ["3"])))
    assert analysed_trials() == ["1", "2", "3"]

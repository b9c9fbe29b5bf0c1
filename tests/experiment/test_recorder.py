import errno
import os
import shutil
import stat
import threading
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from relgaze.data.store import Store
from relgaze.data.store.journal import writing
from relgaze.data.store.journal.entries import SAMPLE_COLUMNS
from relgaze.data.store.journal.frames import JournalFile
from relgaze.data.store.screens import read_screen
from relgaze.errors import InputError, InputWarning
from relgaze.experiment.recorder import Recorder, RecordingError, recover
from relgaze.experiment.trackers.base import SAMPLE
from tests.invented_readings import SCREEN
from tests.invented_sessions import (
    PAGE,
    READING_MS,
    begin,
    begin_reading,
    gaze,
    record_trial,
    stored_samples,
    sync,
)

pytestmark = pytest.mark.filterwarnings("error::relgaze.errors.InputWarning")


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "study", create=True)


def stored(store):
    (session,) = store.sessions()
    return session, session.read(store.files)


def as_if_killed(store, copy):
    """A copy of the study holds what a kill would leave now, and no lock."""
    shutil.copytree(store.study, copy)
    return Store(copy)


def journals(store):
    return sorted(store.files.folder.glob("journals/*/*.journal"))


def test_the_journal_holds_the_columns_that_trackers_give():
    assert SAMPLE.names == SAMPLE_COLUMNS


def test_everything_that_was_added_is_read_back(store):
    with begin(store) as recorder:
        recorder.add_facts({"model": "Ö-1"})
        recorder.add_samples(gaze(0))
        recorder.add_calibrations([{"time_ms": 5, "kind": "validation", "calibration": 1}])
        recorder.add_message(7, "line one\nläuft \udcff")
        begin_reading(recorder, "007", 10_000)
        recorder.update_trial(start_ms=10_008, correct=np.True_, dropped_frames=np.int64(0))
        recorder.finish_trial({1: "I", 2: "R", 3: "I"}, end_ms=10_020, response="2")
        record_trial(recorder, "8", 20_000, correct=None)
        recorder.finish()
        recorder.add_message(30_000, "file fetched")
    session, recording = stored(store)
    assert (session.status, session.trials) == ("complete", ("007", "8"))
    assert (recording.screen, recording.facts) == (SCREEN, {"model": "Ö-1"})
    given = np.concatenate([gaze(0), gaze(10_000), gaze(20_000)])
    assert stored_samples(recording).tobytes() == given.tobytes()
    samples, trials, words = recording.samples, recording.trials, recording.words
    assert samples["time_ms"][samples["trial"] == "007"].tolist() == [10_008, 10_012, 10_016]
    assert (samples["trial"] == "8").sum() == len(gaze(0))
    assert recording.messages["text"].tolist() == ["line one\nläuft ?", "file fetched"]
    assert recording.calibrations.to_numpy().tolist() == [[5.0, "validation", 1]]
    shown = trials[["status", "correct", "dropped_frames", "response"]].to_csv(index=False)
    assert shown.split()[1:] == ["complete,True,0,2", "complete,,,"]
    assert "".join(words["label"]) == "IIIIRRRRIIII" + "RRRRIIIIIIII"
    second = words[words["trial"] == "8"].drop(columns="trial").reset_index(drop=True)
    pd.testing.assert_frame_equal(second, PAGE.words)
    assert read_screen(store.files, trials["screen"][0]).tobytes() == PAGE.image.tobytes()
    assert [path.name for path in (store.files.folder / "journals").iterdir()] == ["lock"]


def test_a_tracker_may_reuse_its_buffer(store):
    buffer = gaze(0)
    with begin(store) as recorder:
        recorder.add_samples(buffer[::2])
        buffer["left_x"] = 0
    assert stored_samples(stored(store)[1]).tobytes() == gaze(0)[::2].tobytes()


def test_the_callers_thread_writes_nothing(store, monkeypatch):
    threads, real_open = set(), Path.open

    def noted(*arguments, **options):
        threads.add(threading.current_thread().name)
        return real_open(*arguments, **options)

    with begin(store) as recorder, monkeypatch.context() as patch:
        patch.setattr(Path, "open", noted)
        recorder.add_message(0, "onset")
        record_trial(recorder, "1", 0)
    assert threads == {"relgaze-journal"}


def test_a_stalled_disk_holds_up_the_caller_once_the_queue_is_full(store, monkeypatch):
    may_write, append = threading.Event(), JournalFile.append
    monkeypatch.setattr(JournalFile, "append", lambda *given: may_write.wait() and append(*given))
    monkeypatch.setattr(writing, "_MOST_WAITING_BYTES", 3 * gaze(0).nbytes)
    pieces, was_held = [gaze(10_000 * n) for n in range(9)], []
    with begin(store) as recorder:
        wait = recorder._writer.wait
        monkeypatch.setattr(recorder._writer, "wait", lambda: (may_write.set(), wait()))
        for piece in pieces:
            was_held.append(may_write.is_set())
            recorder.add_samples(piece)
        may_write.set()
    assert was_held.index(True) == 4
    assert stored_samples(stored(store)[1]).tobytes() == np.concatenate(pieces).tobytes()


def test_a_fault_in_the_caller_keeps_the_trial_under_way_and_a_resume_knows_it(store):
    with suppress(ConnectionError), begin(store) as recorder:
        recorder.add_calibrations([{"time_ms": 0, "kind": "calibration", "calibration": 1}])
        record_trial(recorder, "1", 0, correct=False, position=1)
        begin_reading(recorder, "2", 10_000)
        raise ConnectionError
    session, recording = stored(store)
    assert session.status == "interrupted"
    assert (recording.samples["trial"] == "2").sum() == len(gaze(0))
    with Recorder.resume(store, session) as resumed:
        assert resumed.trials[0] == recorder.trials[0]
        assert resumed.trials[1].items() > {"status": "interrupted", "start_ms": 10_000}.items()
        assert (resumed.calibrations, resumed.screen) == (recorder.calibrations, SCREEN)
        assert resumed.last_time_ms == recorder.last_time_ms == 10_000 + READING_MS - 4
        with pytest.raises(RuntimeError, match="a trial '2' already"):
            begin_reading(resumed, "2", 20_000)
        resumed.finish()
    with pytest.raises(InputError, match="is complete"):
        Recorder.resume(store, session)


def test_a_text_that_never_appeared_has_neither_words_nor_gaze_of_its_own(store, tmp_path):
    with begin(store) as recorder:
        recorder.begin_trial({"trial": "1", "status": "practice"}, PAGE)
        recorder.add_samples(gaze(0))
        sync(recorder)
        dead = as_if_killed(store, tmp_path / "dead")
    assert [session.status for session in recover(dead)] == ["interrupted"]
    _, recording = stored(dead)
    assert recording.trials["status"].tolist() == ["interrupted"]
    assert recording.trials["start_ms"].isna().all()
    assert recording.words.empty
    assert recording.samples["trial"].isna().sum() == len(gaze(0))
    assert recover(dead) == []


def test_a_live_session_is_neither_resumed_nor_recovered(store):
    with begin(store) as recorder:
        begin_reading(recorder, "1", 0)
        sync(recorder)
        (journal,) = journals(store)
        before = journal.read_bytes()
        with pytest.raises(InputError, match="being recorded by another"):
            Recorder.resume(Store(store.study), store.sessions()[0])
        assert recover(store) == []
        with begin(store, "P2"):
            assert [each.status for each in store.sessions()] == ["recording"] * 2
        assert journal.read_bytes() == before
        recorder.finish_trial()
    assert store.sessions()[0].trials == ("1",)


def test_a_kill_at_any_step_of_a_compaction_loses_and_doubles_nothing(store, tmp_path, monkeypatch):
    copies = []

    def copying_first(step):
        def copy_and_step(path, *arguments, **options):
            if path.suffix == ".journal" or arguments:
                copies.append(as_if_killed(store, tmp_path / str(len(copies))))
            return step(path, *arguments, **options)

        return copy_and_step

    with begin(store) as recorder, monkeypatch.context() as patch:
        begin_reading(recorder, "1", 0)
        sync(recorder)
        for name in ("replace", "unlink"):
            patch.setattr(Path, name, copying_first(getattr(Path, name)))
        recorder.finish_trial(end_ms=READING_MS)
    # Three tables, the manifest and the journal.
    assert [len(copy.sessions()[0].parts) for copy in copies] == [0, 0, 0, 1, 1]
    for copy in copies:
        assert journals(copy)
        recover(copy)
        assert copy.sessions()[0].parts == store.sessions()[0].parts
        assert stored(copy)[1].trials["status"].tolist() == ["complete"]
        assert not journals(copy)


def test_a_journal_damaged_in_its_middle_is_reported_and_kept(store, tmp_path):
    with begin(store) as recorder:
        for start_ms in (0, 10_000, 20_000):
            recorder.add_samples(gaze(start_ms))
            sync(recorder)
        dead = as_if_killed(store, tmp_path / "dead")
    (journal,) = journals(dead)
    data = bytearray(journal.read_bytes())
    data[len(data) // 2] ^= 1
    journal.write_bytes(data)
    with pytest.warns(InputWarning, match="damaged on disk"):
        recover(dead)
    assert stored_samples(stored(dead)[1]).tobytes() == gaze(0).tobytes()
    assert journal.with_suffix(".damaged").read_bytes() == data


def test_a_database_from_an_older_copy_gives_nobody_anothers_journal(store, tmp_path):
    older = as_if_killed(store, tmp_path / "older")
    with begin(store) as recorder:
        recorder.add_samples(gaze(0))
        sync(recorder)
        shutil.copytree(store.files.folder / "journals", older.files.folder / "journals")
    with pytest.warns(InputWarning, match="lacks that session"), begin(older, "P2"):
        pass
    with pytest.warns(InputWarning, match="lacks that session"):
        recover(older)
    assert (older.sessions()[0].parts, len(journals(older))) == ((), 1)


class FillingDisk:
    """Has room for so many syncs of a file, and for as many writes to the database."""

    def __init__(self, patch, room):
        self.room, self.has_refused = room, False
        store_writing = Store.writing

        @contextmanager
        def writing_if_room(store):
            with store_writing(store) as writer:
                yield writer
                if self._is_full():
                    raise InputError("The database or disk is full. Free some space.")

        patch.setattr(os, "fsync", self._fsync)
        patch.setattr(Store, "writing", writing_if_room)

    def _is_full(self):
        self.room -= 1
        self.has_refused |= self.room < 0
        return self.room < 0

    def _fsync(self, descriptor):
        if not stat.S_ISDIR(os.fstat(descriptor).st_mode) and self._is_full():
            os.ftruncate(descriptor, max(os.fstat(descriptor).st_size - 5, 0))
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize("room_at_close", [False, True])
def test_a_disk_that_fills_at_any_write_loses_no_finished_trial(
    store, tmp_path, monkeypatch, room_at_close
):
    with begin(store) as recorder:
        record_trial(recorder, "1", 0)
    both = np.concatenate([gaze(0), gaze(10_000)]).tobytes()
    for room in count():
        copy = as_if_killed(store, tmp_path / str(room))
        recorder = Recorder.resume(copy, copy.sessions()[0])
        with monkeypatch.context() as patch:
            disk = FillingDisk(patch, room)
            with suppress(RecordingError):
                record_trial(recorder, "2", 10_000)
            if not disk.has_refused:
                patch.undo()
                recorder.close()
                break
            if copy.sessions()[0].trials == ("1", "2"):
                # Only the manifest was refused, and the next change writes it.
                patch.undo()
                recorder.close()
                ((key, revision),) = copy.database.manifests.listed().revisions.items()
                assert len(copy.database.manifests.read(key, revision)["parts"]) == 2
                continue
            with pytest.raises(RecordingError, match=r"P1, session 1 has stopped.*Free some space"):
                recorder.check()
            if room_at_close:
                patch.undo()
                recorder.close()
            else:
                with pytest.raises(RecordingError, match="Free some space"):
                    recorder.close()
        recover(copy)
        session, recording = stored(copy)
        assert (session.status, session.parts[0]) == ("interrupted", store.sessions()[0].parts[0])
        assert both.startswith(stored_samples(recording).tobytes())
        if room_at_close or recording.trials["status"].tolist() == ["complete"] * 2:
            assert recording.trials["status"].tolist() == ["complete"] * 2
            assert stored_samples(recording).tobytes() == both
    # The journal, three tables and the database.
    assert room >= 5


def test_a_recovery_that_finds_the_disk_full_warns_and_keeps_the_journal(
    store, tmp_path, monkeypatch
):
    with begin(store) as recorder:
        begin_reading(recorder, "1", 0)
        sync(recorder)
        dead = as_if_killed(store, tmp_path / "dead")
    with monkeypatch.context() as patch:
        FillingDisk(patch, 0)
        with pytest.warns(InputWarning, match="not recovered yet.*Free some space"):
            assert recover(dead) == []
    with begin(dead, "P2"):
        assert dead.sessions()[0].trials == ("1",)

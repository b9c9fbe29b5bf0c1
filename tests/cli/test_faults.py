"""Commands that are stopped, that fill the disk, or that share a study.

scripts/fault_campaign.py tries every command. These try each mechanism.
"""

import os
import shutil
import signal
import time
from pathlib import Path

import pytest

from relgaze.data.drafts import draft_beside, remove_dead_drafts
from relgaze.data.files import LockHeldError, holding_lock, replacing, replacing_together
from relgaze.data.store import Store
from relgaze.errors import InputError
from relgaze.workflows.analyzing import analyzed
from tests.cli.conftest import succeeding
from tests.faults import STATUS_AFTER, Forked, contents, drafts, fault_at
from tests.invented_readings import add_session, reading

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")

# Four files and the note are written, and then the note and the four are renamed.
MEASURES = "measures fixations.csv --words words.csv --lines none --out out"
SECOND_WRITE, SECOND_FILES_RENAME = 1, 7


@pytest.fixture(scope="module")
def _measured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("measured")
    reading().words.query("trial == '1'").to_csv(folder / "words.csv", index=False)
    header = "trial,start_ms,end_ms,x,y\n"
    (folder / "fixations.csv").write_text(f"{header}1,0,200,150,150\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        succeeding(MEASURES)
    (folder / "fixations.csv").write_text(f"{header}1,0,300,150,150\n1,310,500,300,150\n")
    return folder


@pytest.fixture
def measured(_measured, tmp_path):
    """The folder of an earlier `measures`, whose input has since changed."""
    return shutil.copytree(_measured, tmp_path, dirs_exist_ok=True) / "out"


@pytest.mark.parametrize("fault", STATUS_AFTER)
def test_a_fault_among_the_writes_leaves_the_earlier_output(measured, fault):
    before = contents(measured)
    ended = Forked(MEASURES, measured.parent, fault_at(SECOND_WRITE, fault)).wait()
    assert (ended.status, contents(measured)) == (STATUS_AFTER[fault], before)
    assert bool(drafts(measured)) == (fault == "SIGKILL")
    message = "Error: Cannot write out/words.csv: No space left on device. Free some space"
    assert ended.err.startswith(message) if fault == "ENOSPC" else not ended.err


@pytest.mark.parametrize("fault", STATUS_AFTER)
def test_a_fault_among_the_renames_is_put_off_or_leaves_a_note(measured, fault):
    before = contents(measured)
    ended = Forked(MEASURES, measured.parent, fault_at(SECOND_FILES_RENAME, fault)).wait()
    left = contents(measured)
    assert ended.status == STATUS_AFTER[fault]
    if fault in ("SIGINT", "SIGTERM"):
        assert left.keys() == before.keys()
        assert all(left[name] != before[name] for name in before)
        return
    (note,) = left.keys() - before.keys()
    assert b"words.csv" in left[note]
    assert Forked(MEASURES, measured.parent).wait().status == 0
    assert (contents(measured).keys(), drafts(measured)) == (before.keys(), [])


def test_an_export_that_was_killed_between_its_renames_is_put_back(tmp_path):
    from relgaze.data.bids.dataset import new_dataset

    def export(text):
        with new_dataset(tmp_path / "out") as root:
            (root / "table").write_text(text)

    export("old")
    # Its steps: a write, moving the old folder aside, and moving the new one in.
    Forked(lambda: export("new"), tmp_path, fault_at(2, "SIGKILL")).wait()
    assert not (tmp_path / "out").exists()
    remove_dead_drafts(tmp_path)
    assert (contents(tmp_path), drafts(tmp_path)) == ({"out/table": b"old"}, [])


def test_a_draft_that_may_be_in_use_stays(tmp_path):
    own, remote = draft_beside(tmp_path / "a"), tmp_path / ".relgaze-elsewhere-99999999-a.tmp"
    old = tmp_path / ".relgaze-elsewhere-1-b.tmp"
    for draft in (own, remote, old):
        draft.touch()
    os.utime(old, (0, 0))
    remove_dead_drafts(tmp_path)
    assert set(drafts(tmp_path)) == {own, remote}


def test_files_that_belong_together_wait_for_each_other(tmp_path):
    def write_both():
        with replacing_together(tmp_path / "a"):
            for name in ("a", "missing/b"):
                with replacing(tmp_path / name) as draft:
                    draft.write_text("new")

    with pytest.raises(InputError, match="Create its folder"):
        write_both()
    assert not list(tmp_path.iterdir())


def test_a_full_disk_takes_no_session_out_of_the_results(tmp_path):
    add_session(tmp_path, "P1", reading())
    with analyzed(tmp_path, n_jobs=1) as outer, analyzed(tmp_path) as inner:
        assert inner is outer
    before = contents(tmp_path / "results")
    add_session(tmp_path, "P2", reading(1))
    ended = Forked("analyze --jobs 1", tmp_path, fault_at(0, "ENOSPC")).wait()
    assert (ended.status, contents(tmp_path / "results")) == (2, before)


def test_no_thread_waits_for_its_own_lock(tmp_path):
    with holding_lock(tmp_path / "lock"):
        for _ in range(2):
            with pytest.raises(LockHeldError), holding_lock(tmp_path / "lock"):
                pass


def test_a_command_that_waits_says_so_and_can_be_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr("relgaze.data.files._SILENT_WAIT_S", 0)
    add_session(tmp_path, "P1", reading())
    (cache := tmp_path / "results" / ".cache").mkdir(parents=True)

    def hold():
        with holding_lock(cache / "lock"):
            os.kill(os.getpid(), signal.SIGSTOP)

    def stop_at_first_sleep():
        time.sleep = lambda _: signal.raise_signal(signal.SIGINT)

    holder = Forked(hold, tmp_path)
    os.waitpid(holder.pid, os.WUNTRACED)
    try:
        ended = Forked("analyze", tmp_path, stop_at_first_sleep).wait()
    finally:
        os.kill(holder.pid, signal.SIGKILL)
        holder.wait()
    assert (ended.status, ended.err.count("Waiting for another command")) == (130, 1)


def test_imports_at_once_into_a_new_study_store_each_file_once(tmp_path):
    for seed, name in enumerate("ab"):
        reading(seed).samples.to_csv(tmp_path / f"{name}.csv", index=False)
    running = [Forked(f"import {name}.csv --study new", tmp_path) for name in "aba"]
    assert [each.wait().status for each in running] == [0, 0, 0]
    assert [each.participant for each in Store(tmp_path / "new").sessions()] == ["a", "b"]


@pytest.mark.parametrize("command", ["--help", "init new", "init new --json"])
def test_a_closed_pipe_ends_a_command_quietly(tmp_path, command):
    def close_pipe():
        reader, writer = os.pipe()
        os.close(reader)
        os.dup2(writer, 1)

    assert Forked(command, tmp_path, close_pipe).wait() == (1, "", "")


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_console_need_not_have_every_letter(tmp_path, encoding):
    ended = Forked("init 日本", tmp_path, encoding=encoding).wait()
    assert (ended.status, "\\u65e5" in ended.out) == (0, True)


@pytest.mark.parametrize("path", ["missing", "picture.png", "loop", "damaged", "x" * 300], ids=len)
@pytest.mark.parametrize(
    "command",
    [
        "analyze --study",
        "report --study",
        "export bids --out out --study",
        "ratings export --out out.csv --study",
        "train --out model.json",
        "inspect",
        "ratings import",
    ],
)
def test_a_wrong_path_is_one_message(relgaze, command, path):
    Path("picture.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    Path("loop").symlink_to("loop")
    Path("damaged/data").mkdir(parents=True)
    Path("damaged/data/study.sqlite").write_text("text " * 200)
    ran = relgaze(command, path)
    assert (ran.status, ran.err.count("\n"), path in ran.err) == (2, 1, True), ran.err

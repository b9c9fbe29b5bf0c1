import errno
import os
import subprocess
import sys

import pytest

from relgaze.data.drafts import draft_beside, remove_dead_drafts
from relgaze.data.files import LockHeldError, check_writable, holding_lock, replacing
from relgaze.errors import InputError


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "result.csv"
    path.write_bytes(b"old")
    return path


def write(path, failure=None):
    with replacing(path) as draft:
        draft.write_bytes(b"new")
        if failure:
            raise failure


def test_the_old_file_stays_until_the_new_one_is_whole(old):
    with replacing(old) as draft:
        draft.write_bytes(b"new")
        assert old.read_bytes() == b"old"
    assert old.read_bytes() == b"new"
    assert list(old.parent.iterdir()) == [old]


@pytest.mark.parametrize(
    ("failure", "raised", "message"),
    [
        (OSError(errno.ENOSPC, "No space left"), InputError, "result.csv: No space left. Free"),
        (KeyboardInterrupt("stop"), KeyboardInterrupt, "stop"),
    ],
)
def test_a_failure_leaves_the_old_file_and_no_litter(old, failure, raised, message):
    with pytest.raises(raised, match=message):
        write(old, failure)
    assert old.read_bytes() == b"old"
    assert list(old.parent.iterdir()) == [old]


@pytest.mark.parametrize("attempt", [write, check_writable])
@pytest.mark.parametrize(
    ("name", "message"),
    [("absent/a.csv", "Create its folder"), (".", "is a folder"), ("result.csv/a", "Cannot write")],
)
def test_a_bad_place_is_explained(old, attempt, name, message):
    with pytest.raises(InputError, match=message):
        attempt(old.parent / name)


def test_checking_writes_nothing(tmp_path):
    check_writable(tmp_path / "a.csv")
    assert not list(tmp_path.iterdir())


@pytest.mark.posix
def test_permissions_are_ordinary_or_those_of_the_old_file(old):
    write(old.with_name("other"))
    assert old.with_name("other").stat().st_mode == old.stat().st_mode
    old.chmod(0o600)
    write(old)
    assert old.stat().st_mode & 0o777 == 0o600


@pytest.mark.posix
def test_a_link_is_followed_and_a_pipe_is_left_alone(old):
    link, pipe = old.with_name("link"), old.with_name("pipe")
    link.symlink_to(old)
    write(link)
    assert link.is_symlink()
    assert old.read_bytes() == b"new"
    os.mkfifo(pipe)
    with pytest.raises(InputError, match="pipe"):
        write(pipe)


HOLDER = """
import sys
from pathlib import Path
from relgaze.data.files import holding_lock
with holding_lock(Path(sys.argv[1])):
    print("held", flush=True)
    sys.stdin.read()
"""


def test_a_lock_tells_a_live_process_from_a_killed_one(tmp_path):
    command = [sys.executable, "-c", HOLDER, tmp_path / "lock"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline().strip() == b"held"
        with pytest.raises(LockHeldError), holding_lock(tmp_path / "lock", wait=False):
            pass
        holder.kill()
        holder.wait()
        with holding_lock(tmp_path / "lock", wait=False):
            pass


def test_an_ended_process_s_draft_is_removed_and_a_running_one_s_stays(tmp_path):
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    own = draft_beside(tmp_path / "a")
    own.touch()
    own.with_name(own.name.replace(f"-{os.getpid()}-", f"-{ended.pid}-")).touch()
    assert len(list(tmp_path.iterdir())) == 2
    remove_dead_drafts(tmp_path)
    assert list(tmp_path.iterdir()) == [own]

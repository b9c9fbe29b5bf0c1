"""Commands in forked processes, which meet a fault at one of their writes, renames or commits."""

import errno
import gc
import itertools
import logging
import os
import shutil
import signal
import stat
import sys
import tempfile
import traceback
import warnings
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from relgaze.cli import main
from relgaze.data.store.database import Database

STATUS_AFTER = {"SIGINT": 130, "SIGTERM": 143, "SIGKILL": -9, "ENOSPC": 2}


class Ended(NamedTuple):
    status: int
    out: str
    err: str


class Forked:
    """A command line or a function, run in `folder` after `prepare`. Python is not started anew."""

    def __init__(self, command, folder, prepare=lambda: None, encoding="utf-8"):
        self._files = [tempfile.TemporaryFile() for _ in range(2)]  # noqa: SIM115
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # of the libraries' idle threads
            self.pid = os.fork()
        if not self.pid:
            self._run(command, folder, prepare, encoding)

    def _run(self, command, folder, prepare, encoding):
        status = 0
        try:
            gc.freeze()  # or collecting would copy every page of the parent
            os.chdir(folder)
            # A test run in the background inherits an ignored SIGINT.
            signal.signal(signal.SIGINT, signal.default_int_handler)
            for number, file in enumerate(self._files, start=1):
                os.dup2(file.fileno(), number)
            prepare()
            logging.root.handlers.clear()  # pytest's, which would keep the messages
            sys.stdout = os.fdopen(1, "w", encoding=encoding)
            sys.stderr = os.fdopen(2, "w", 1, encoding=encoding, errors="backslashreplace")
            try:
                command() if callable(command) else main(command.split())
            except SystemExit as ended:
                status = ended.code or 0
            sys.stdout.flush()
        except BaseException:
            traceback.print_exc()
            status = 99
        finally:
            os._exit(status)

    def wait(self):
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        printed = []
        for file in self._files:
            with file:
                file.seek(0)
                printed.append(file.read().decode(errors="replace"))
        return Ended(status, *printed)


def at_each_step(act):
    """Call `act` with the kind of each step that makes a change last, just before it."""
    fsync, writing = os.fsync, Database.writing

    def syncing(descriptor):
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            act("write")
        fsync(descriptor)

    @contextmanager
    def committing(database):
        with writing(database) as connection:
            yield connection
            act("commit")

    def audit(event, arguments):
        if event == "os.rename" and "__pycache__" not in str(arguments[0]):
            act("rename")

    os.fsync, Database.writing = syncing, committing
    sys.addaudithook(audit)


def fault_at(step, fault):
    """A `prepare` that brings one of `STATUS_AFTER` about at that step, counted from 0."""
    steps = itertools.count()

    def act(_kind):
        if next(steps) == step:
            if fault == "ENOSPC":
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            signal.raise_signal(signal.Signals[fault])

    return lambda: at_each_step(act)


def steps_of(command, folder):
    """Run it, and return the kinds of its steps."""
    mark = "\nstep:"
    ended = Forked(
        command, folder, lambda: at_each_step(lambda kind: os.write(2, f"{mark}{kind}\n".encode()))
    ).wait()
    assert ended.status == 0, ended.err
    return [text.split()[0] for text in ended.err.split(mark)[1:]]


def contents(folder):
    """The bytes of each file that is not hidden, by its path from `folder`."""
    names = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    return {
        name.as_posix(): (folder / name).read_bytes()
        for name in names
        if not any(part.startswith(".") for part in name.parts)
    }


def drafts(folder):
    return [*folder.rglob(".relgaze-*.tmp"), *folder.rglob(".relgaze-*.export")]


def copied(folder, to):
    shutil.rmtree(to, ignore_errors=True)
    return Path(shutil.copytree(folder, to))

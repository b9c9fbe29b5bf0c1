"""A virus scanner that seizes each file just before relgaze renames, deletes or writes it.

`python -m tests.scanner COMMAND...` runs the commands under it, in the current folder, and lists
its seizures in `seized.json`. On Windows a second handle really holds the file. Elsewhere no handle
can, so the step is refused once, with the error that Windows gives.
"""

import errno
import json
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from relgaze.cli import main
from relgaze.data import held_files

HOLD_S = 0.1
_STEPS = ("open", "os.rename", "os.remove", "os.truncate", "shutil.rmtree")


def hold(path, seconds):
    """Open a file as a reader on Windows does, and return the timer that will close it."""
    import _winapi

    share_reading = 1
    handle = _winapi.CreateFile(
        str(path), _winapi.GENERIC_READ, share_reading, 0, _winapi.OPEN_EXISTING, 0, 0
    )
    timer = threading.Timer(seconds, _winapi.CloseHandle, [handle])
    timer.start()
    return timer


def _seize(file):
    """Whether it is now held. A file that relgaze has open for writing cannot be seized."""
    if os.name == "nt":
        with suppress(OSError):
            return bool(hold(file, HOLD_S))
        return False
    return str(file) not in {each.path for each in psutil.Process().open_files()}


def _scan(folder, seized):
    def audit(step, arguments):
        if step not in _STEPS or not isinstance(arguments[0], str | Path):
            return
        if step == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
            return
        path = Path(arguments[0]).absolute()
        if not path.is_relative_to(folder) or (step, str(path)) in seized:
            return
        file = next((each for each in (path, *path.rglob("*")) if each.is_file()), None)
        if file and _seize(file):
            seized.append((step, str(path)))
            if os.name != "nt":
                raise PermissionError(errno.EACCES, "Used by another process", str(file))

    sys.addaudithook(audit)


if __name__ == "__main__":
    # Each of hundreds of files is waited for.
    held_files._PAUSE_S = 0.001
    seized = []
    _scan(Path.cwd(), seized)
    for command in sys.argv[1:]:
        try:
            main(command.split())
        except SystemExit as ended:
            if ended.code:
                raise
    Path("seized.json").write_text(json.dumps(seized), encoding="utf-8")

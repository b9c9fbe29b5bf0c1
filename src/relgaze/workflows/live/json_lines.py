"""Updates as lines of JSON, in a file, a pipe or on standard output."""

import json
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from relgaze.data.files import cannot_write, check_writable
from relgaze.data.held_files import patiently
from relgaze.errors import InputError
from relgaze.workflows.live.updates import Update

_LINE_BEGINS = b'{"participant":'
_LAST_LINE_S = 2.0


class JsonLines:
    """A consumer that adds a line for each update to `path`, or else to standard output.

    Use it in a `with` block. It writes without Python's buffers, whose lock a blocked thread would
    keep at exit.

    Attributes:
        last_line: written as the block ends, unless the reader is blocked or gone.
    """

    def __init__(self, path: Path | str | None = None) -> None:
        self.path = None if path is None else Path(path)
        self.last_line: Mapping[str, Any] | None = None
        self._stdout = sys.stdout
        self._file: BinaryIO | None = None
        self._writing = threading.Lock()
        self._unfinished = b""
        if self.path is not None:
            self._unfinished = _check_earlier_lines(self.path)
        else:
            with suppress(OSError, AttributeError):  # in a notebook, it is no file
                self._file = os.fdopen(os.dup(sys.stdout.fileno()), "wb", buffering=0)

    def __call__(self, update: Update) -> None:
        with self._writing:
            self._write(update.to_dict())

    def __enter__(self) -> "JsonLines":
        return self

    def __exit__(self, *exception: object) -> None:
        def finish() -> None:
            with self._writing, suppress(OSError):
                if self.last_line is not None:
                    self._write(self.last_line)
                if self._file:
                    self._file.close()

        thread = threading.Thread(target=finish, daemon=True)
        thread.start()
        thread.join(_LAST_LINE_S)

    @contextmanager
    def alone_on_stdout(self) -> Iterator[None]:
        """Send to standard error whatever else is printed meanwhile, even by a vendor's C code."""
        if self.path is not None or self._file is None:
            yield
            return
        self._stdout.flush()
        kept = os.dup(1)
        os.dup2(2, 1)
        try:
            yield
        finally:
            os.dup2(kept, 1)
            os.close(kept)

    def shares_stderr(self) -> bool:
        """Whether messages would land among its lines, and so wait for the same reader."""
        return self._file is not None and os.path.sameopenfile(self._file.fileno(), 2)

    def _write(self, entry: Mapping[str, Any]) -> None:
        line = json.dumps(entry, allow_nan=False) + "\n"
        if self._file is None and self.path is not None:
            # Not before now, since opening a named pipe waits for its reader.
            self._file = patiently(self.path.open, "ab", buffering=0)
        if self._file is None:
            self._stdout.write(line)
            self._stdout.flush()
            return
        left = self._unfinished + line.encode()
        while left:
            left = left[os.write(self._file.fileno(), left) :]
            self._unfinished = b"\n" if left else b""


def _check_earlier_lines(path: Path) -> bytes:
    """Refuse a file that is something else. Returns what ends a line that a crash cut short."""
    if path.exists() and not (path.is_file() or path.is_dir()):
        return b""
    check_writable(path)
    if not path.exists():
        return b""
    try:
        with patiently(path.open, "r+b") as file:
            if not _LINE_BEGINS.startswith(head := file.read(len(_LINE_BEGINS))):
                raise InputError(
                    f"{path} holds something other than live updates, and lines would be added to "
                    "it. Choose another name."
                )
            file.seek(-bool(head), os.SEEK_END)
            return b"" if file.read() in (b"", b"\n") else b"\n"
    except OSError as error:
        raise cannot_write(path, error) from error

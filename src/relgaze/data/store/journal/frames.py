"""A journal's bytes: checksummed frames, only ever appended.

A frame is the marker, a CRC-32 of all that follows it, the payload's length, a kind, the payload.
"""

import os
import struct
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple

from relgaze.data.files import cannot_write, sync_folder
from relgaze.data.held_files import patiently

_MARKER = b"RGJ1"
_SEAL = struct.Struct("<4sI")
_HEAD = struct.Struct("<IB")


class Frame(NamedTuple):
    kind: int
    payload: bytes


@dataclass
class JournalFile:
    """A journal that is being written. `length` is the bytes that are known to be on disk.

    It stays open until `close`, since a virus scanner seizes a file each time that it is closed.
    """

    path: Path
    length: int = 0
    _file: BinaryIO | None = field(default=None, init=False)

    def append(self, frames: Sequence[Frame]) -> None:
        """Return once the frames are on disk. After a failure, the same call can be made again."""
        data = b"".join(map(_packed, frames))
        try:
            file = self._file = self._file or patiently(self._open)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        except OSError as error:
            self.close()
            raise cannot_write(self.path, error) from error
        if not self.length:
            sync_folder(self.path.parent)
        self.length += len(data)

    def close(self) -> None:
        """Let go of the file. A later `append` opens it again."""
        file, self._file = self._file, None
        if file:
            # Only the bytes of an append that has already failed can be left to write.
            with suppress(OSError):
                file.close()

    def _open(self) -> BinaryIO:
        if not self.length:
            return self.path.open("wb")
        # A failed attempt may have left some of its bytes.
        os.truncate(self.path, self.length)
        return self.path.open("ab")


def unpack_frames(data: bytes) -> tuple[list[Frame], bool]:
    """The frames before the first bad one, and whether a good one lies beyond that.

    A torn tail has none beyond it, so one that does was damaged after it was written.
    """
    frames, at = [], 0
    while frame := _frame_at(data, at):
        frames.append(frame)
        at += _SEAL.size + _HEAD.size + len(frame.payload)
    while (at := data.find(_MARKER, at + 1)) >= 0:
        if _frame_at(data, at):
            return frames, True
    return frames, False


def _packed(frame: Frame) -> bytes:
    body = _HEAD.pack(len(frame.payload), frame.kind) + frame.payload
    return _SEAL.pack(_MARKER, zlib.crc32(body)) + body


def _frame_at(data: bytes, at: int) -> Frame | None:
    body = at + _SEAL.size
    start = body + _HEAD.size
    if start > len(data):
        return None
    marker, checksum = _SEAL.unpack_from(data, at)
    length, kind = _HEAD.unpack_from(data, body)
    end = start + length
    if marker != _MARKER or end > len(data) or zlib.crc32(memoryview(data)[body:end]) != checksum:
        return None
    return Frame(kind, data[start:end])

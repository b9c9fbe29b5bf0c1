"""A journal's bytes: checksummed frames, only ever appended.

A frame is the marker, a CRC-32 of all that follows it, the payload's length, a kind, the payload.
"""

import os
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from relgaze.data.files import cannot_write, sync_folder

_MARKER = b"RGJ1"
_SEAL = struct.Struct("<4sI")
_HEAD = struct.Struct("<IB")


class Frame(NamedTuple):
    kind: int
    payload: bytes


@dataclass
class JournalFile:
    """A journal that is being written. `length` is the bytes that are known to be on disk."""

    path: Path
    length: int = 0

    def append(self, frames: Sequence[Frame]) -> None:
        """Return once the frames are on disk. After a failure, the same call can be made again."""
        data = b"".join(map(_packed, frames))
        try:
            with self.path.open("r+b" if self.length else "wb") as file:
                # A failed attempt may have left some of its bytes.
                if file.seek(0, os.SEEK_END) != self.length:
                    file.truncate(self.length)
                    file.seek(self.length)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise cannot_write(self.path, error) from error
        if not self.length:
            sync_folder(self.path.parent)
        self.length += len(data)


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

"""The images of the screens that participants saw, each stored once under a digest."""

import hashlib
import re
import struct
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngImageFile

from relgaze.data.files import make_folder, replacing
from relgaze.data.held_files import patiently
from relgaze.data.limits import MAX_SCREEN_PIXELS
from relgaze.data.store.parts import PartFiles
from relgaze.errors import InputError

_DAMAGE = (OSError, ValueError, SyntaxError)
_PNG_COLOUR_TYPES = {"L": 0, "RGB": 2, "RGBA": 6}


def write_screen(files: PartFiles, image: Image.Image) -> str:
    """Store an image as PNG, unless it is there and sound, and return the digest of its pixels."""
    if image.mode not in _PNG_COLOUR_TYPES:
        image = image.convert("RGBA")
    pixels = image.tobytes()
    hashed = hashlib.sha256(f"{image.mode} {image.width} {image.height}".encode())
    hashed.update(pixels)
    digest = hashed.hexdigest()[:32]
    if not _is_sound(path := screen_path(files, digest)):
        make_folder(path.parent)
        with replacing(path) as draft:
            draft.write_bytes(_png(image, pixels))
    return digest


def read_screen(files: PartFiles, digest: str) -> Image.Image:
    """The image that a trial's `screen` names."""
    return read_png(screen_path(files, digest))


def read_png(path: Path) -> Image.Image:
    """The picture of a screen. One that is larger than a screen can be counts as damaged."""
    with suppress(*_DAMAGE):
        if _is_sound(path):
            with patiently(Image.open, path, formats=["PNG"]) as image:
                return image.copy()
    raise InputError(f"The screen {path} is missing or damaged. Restore it from a copy.")


def screen_path(files: PartFiles, digest: str) -> Path:
    """Where that image is."""
    # An imported trials table may have a column "screen" of its own, with any text in it.
    if not re.fullmatch("[0-9a-f]{32}", str(digest)):
        raise InputError(f"{digest!r} names no stored screen. Only 'relgaze run' stores screens.")
    return files.folder / "screens" / f"{digest}.png"


def _png(image: Image.Image, pixels: bytes) -> bytes:
    """Pillow tries every filter on every row, which is slow and gains a text nothing."""
    rows = np.frombuffer(pixels, np.uint8).reshape(image.height, -1)
    unfiltered = np.pad(rows, ((0, 0), (1, 0)))
    header = struct.pack(">II5B", *image.size, 8, _PNG_COLOUR_TYPES[image.mode], 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(unfiltered.data, 1), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def _is_sound(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        # Image.open would warn of a huge picture, in words of its own.
        with patiently(PngImageFile, path) as image:
            image.verify()
    except _DAMAGE:
        return False
    return image.width * image.height <= MAX_SCREEN_PIXELS

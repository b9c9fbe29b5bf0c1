"""The images of the screens that participants saw, each stored once under a digest."""

import hashlib
import re
from pathlib import Path

from PIL import Image

from relgaze.data.files import make_folder, replacing
from relgaze.data.store.parts import PartFiles
from relgaze.errors import InputError

_DAMAGE = (OSError, ValueError, SyntaxError)


def write_screen(files: PartFiles, image: Image.Image) -> str:
    """Store an image as PNG, unless it is there and sound, and return the digest of its pixels."""
    if image.mode not in ("L", "RGB", "RGBA"):
        image = image.convert("RGBA")
    pixels = hashlib.sha256(f"{image.mode} {image.width} {image.height}".encode())
    pixels.update(image.tobytes())
    digest = pixels.hexdigest()[:32]
    if not _is_sound(path := screen_path(files, digest)):
        make_folder(path.parent)
        with replacing(path) as draft:
            image.save(draft, "PNG", compress_level=1)
    return digest


def read_screen(files: PartFiles, digest: str) -> Image.Image:
    """The image that a trial's `screen` names."""
    path = screen_path(files, digest)
    if not _is_sound(path):
        raise InputError(f"The screen {path} is missing or damaged. Restore it from a copy.")
    with Image.open(path, formats=["PNG"]) as image:
        return image.copy()


def screen_path(files: PartFiles, digest: str) -> Path:
    """Where that image is."""
    # An imported trials table may have a column "screen" of its own, with any text in it.
    if not re.fullmatch("[0-9a-f]{32}", str(digest)):
        raise InputError(f"{digest!r} names no stored screen. Only 'relgaze run' stores screens.")
    return files.folder / "screens" / f"{digest}.png"


def _is_sound(path: Path) -> bool:
    try:
        with Image.open(path, formats=["PNG"]) as image:
            image.verify()
    except _DAMAGE:
        return False
    return True

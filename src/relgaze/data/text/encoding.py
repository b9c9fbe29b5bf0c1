"""The code page of text files that are not Unicode. It is named or assumed, never guessed."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from relgaze.errors import InputError

AS_WINDOWS_1252 = "relgaze.windows-1252"
"""An `errors` for `bytes.decode`, since a tracker's file may have such bytes amid UTF-8."""

# Windows reads the five bytes that its code page leaves out as control characters.
_WINDOWS_1252 = [bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256)]
# With the escapes by which ISO 2022 and UTF-7 leave ASCII.
_ASCII = "Aa1,;\t\r\n+-\x1b(B"


@dataclass(frozen=True)
class Decoding:
    """The code page that is named, if any, and the files that have had their warning."""

    code_page: str | None = None
    warned_of: set[Path] = field(default_factory=set)


_decoding: ContextVar[Decoding] = ContextVar("decoding")


def current_decoding() -> Decoding:
    """Return the state of the innermost block of `using_encoding`, or a new one outside any."""
    return _decoding.get(Decoding())


@contextmanager
def using_encoding(name: str | None) -> Iterator[None]:
    """Within the block, read each text file that is not Unicode in the code page `name`.

    Args:
        name: such as "cp1250". With None, Windows-1252 is assumed, and each file gets a warning.

    Raises:
        InputError: there is no such code page.
    """
    outer = _decoding.set(Decoding(None if name is None else checked_code_page(name)))
    try:
        yield
    finally:
        _decoding.reset(outer)


def checked_code_page(name: str) -> str:
    """Return `name` if Python has a code page of that name that extends ASCII, or else raise."""
    with suppress(LookupError, ValueError):
        if _ASCII.encode().decode(name) == _ASCII:
            return name
    raise InputError(
        "The encoding, which Unicode files do not need, must be a code page such as cp1250 "
        "(Central European), cp1251 (Cyrillic), cp1252 (Western) or cp932 (Japanese)."
    )


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return _WINDOWS_1252[error.object[error.start]], error.start + 1


codecs.register_error(AS_WINDOWS_1252, _as_windows_1252)

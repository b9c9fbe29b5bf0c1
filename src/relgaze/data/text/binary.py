"""Tell text from other files, and say what those are."""

import re

_UNPACK = "Unpack it first: only gzip is read as it is."
_PICTURE = "a picture, not text. Check the name."
_SIGNATURES = {
    b"PK\x03\x04": "a workbook or a zip archive, not text. Save the sheet as CSV, or unpack it.",
    b"\xd0\xcf\x11\xe0": "an Excel or Word file, not text. Save it as CSV.",
    b"%PDF-": "a PDF document, not text. Give the file that it was made from.",
    b"\x89PNG": _PICTURE,
    b"\xff\xd8\xff": _PICTURE,
    b"GIF8": _PICTURE,
    b"\x89HDF": "an HDF5 file, not text. Export its table as CSV.",
    b"MATLAB 5.0 MAT": "a MATLAB file, not text. Export its table as CSV.",
    b"SQLite format 3\0": "a database, not text. Export its table as CSV.",
    b"PAR1\x15": "a Parquet file, not text. Export it as CSV.",
    b"\x1f\x8b": "compressed twice. Unpack it once.",
    b"BZh91AY": f"compressed with bzip2. {_UNPACK}",
    b"\xfd7zXZ": f"compressed with xz. {_UNPACK}",
    b"\x28\xb5\x2f\xfd": f"compressed with Zstandard. {_UNPACK}",
}
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f\ufffd]")
# Random bytes have 10%. Trackers' messages may hold a stray one.
_MAX_CONTROL_SHARE = 0.02


def describe_binary(head: bytes, encoding: str) -> str | None:
    """Say what kind of file starts with these bytes, with a remedy, or None if it is text."""
    for signature, description in _SIGNATURES.items():
        if head.startswith(signature):
            return description
    text = head.decode(encoding, "replace").rstrip("\0\ufffd")
    if (head and not text) or len(_CONTROL.findall(text)) > _MAX_CONTROL_SHARE * len(text):
        return "a binary file, not text. Check the name, or export the data as text."
    return None

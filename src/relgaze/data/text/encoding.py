"""Tell text from other files, and one encoding from another."""

import codecs
import re

# UTF-32's little-endian mark begins with UTF-16's, so it must be tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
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

_NOT_UTF8 = re.compile("[\udc80-\udcff]+")
_WINDOWS_1252 = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)
}
# Western languages have few accented letters in a row. In other scripts, whole words are.
_FOREIGN_RUN = re.compile("[\udc80-\udcff][^\x00-\x7f]{3}")
# Excel also saves CSV in the code pages of the Mac and of DOS. Their accented letters are unused
# in Windows-1252, or are signs and capitals, which do not stand within a word.
_OTHER_CODE_PAGE = re.compile(
    "[\udc81\udc8d\udc8f\udc90\udc9d]|[a-z][\udc82-\udc84\udc87-\udc8a\udc8e\udc9f]"
    "|[A-Za-z][\udc82\udc84\udc8e\udc94\udc9f\udca7][a-z\udce1]|[\udc80-\udcff]\udca7[a-z]"
)


def detect_encoding(head: bytes) -> str:
    """The Unicode encoding of a file that starts so. Every 8-bit encoding counts as UTF-8."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    # Digits, separators and line ends are ASCII, whose high bytes are zero in wide encodings.
    head = head.rstrip(b"\0")
    zeros = [head[at::4].count(0) / max(len(head[at::4]), 1) for at in range(4)]
    if min(zeros[2:]) > 0.9 and zeros[0] < 0.5:
        return "utf-32-le"
    if min(zeros[:2]) > 0.9 and zeros[3] < 0.5:
        return "utf-32-be"
    even, odd = zeros[0] + zeros[2], zeros[1] + zeros[3]
    if odd > 0.2 + 2 * even:
        return "utf-16-le"
    if even > 0.2 + 2 * odd:
        return "utf-16-be"
    return "utf-8"


def describe_binary(head: bytes, encoding: str) -> str | None:
    """What a file that starts so is, with a remedy, or None if it is text."""
    for signature, description in _SIGNATURES.items():
        if head.startswith(signature):
            return description
    text = head.decode("latin-1" if encoding == "utf-8" else encoding, "replace").rstrip("\0\ufffd")
    if (head and not text) or len(_CONTROL.findall(text)) > _MAX_CONTROL_SHARE * len(text):
        return "a binary file, not text. Check the name, or export the data as text."
    return None


def mend_utf8(lines: bytes) -> tuple[bytes, bool]:
    """Valid UTF-8, with any other byte taken as Windows-1252, and whether that looks wrong."""
    try:
        lines.decode("utf-8")
    except UnicodeDecodeError:
        text = lines.decode("utf-8", "surrogateescape")
        mended = _NOT_UTF8.sub(lambda run: run[0].translate(_WINDOWS_1252), text)
        is_garbled = _FOREIGN_RUN.search(text) or _OTHER_CODE_PAGE.search(text)
        return mended.encode("utf-8"), bool(is_garbled)
    return lines, False

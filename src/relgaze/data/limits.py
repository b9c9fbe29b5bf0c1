"""How large and how deep input may be: far above real use. docs/limits.md lists them all."""

import stat
from pathlib import Path

from relgaze.errors import InputError

KB, MB, GB = 2**10, 2**20, 2**30

MAX_TEXT_BYTES = 16 * GB
MAX_EDF_BYTES = 4 * GB  # The format's offsets have 32 bits.
MAX_PASCAL_BYTES = GB  # The training set has under 2 MB.
MAX_MODEL_BYTES = 256 * MB
MAX_WORKBOOK_BYTES = 256 * MB  # A full worksheet of ratings has about half.
MAX_STREAMED_WORKBOOK_BYTES = 4 * GB  # A million of Pro Lab's rows, read one at a time.
MAX_JSON_BYTES = 512 * MB  # About 160 hours of WebGazer's gaze.
MAX_FONT_BYTES = 256 * MB
MAX_DOWNLOAD_BYTES = 32 * MB
MAX_BOX_FILE_BYTES = 16 * MB
MAX_SIDECAR_BYTES = 16 * MB
MAX_NAMES_BYTES = MB
MAX_SETTINGS_BYTES = 256 * KB

MAX_EXPANSION = 200
"""Recordings shrink 5 to 20 times under gzip, and a bomb a thousand times."""
GZIP_CHECKED_FROM_BYTES = 16 * MB
WORKBOOK_CHECKED_FROM_BYTES = MB
"""Lower, since a workbook takes a hundred times as long as text to read."""

MAX_LINE_BYTES = MB
MAX_COLUMNS = 10_000
MAX_PREAMBLE_LINES = 500
MAX_CELL_CHARACTERS = 2**17
"""How far a quoted cell may run on over further lines."""
MAX_IMPLIED_CELLS = 1_000_000
"""The empty cells that a file leaves out, beyond `USUALLY_OMITTED_CELLS` a row."""
USUALLY_OMITTED_CELLS = 100
MAX_MERGED_CELLS = 200_000
MAX_EMPTY_ROWS = 50_000
"""Above the last filled row of a worksheet."""
MAX_XML_DEPTH = 100

MAX_SETTINGS_VALUES = 20_000
"""Counted after aliases are expanded."""
MAX_SETTINGS_DEPTH = 20
MAX_TRIALS = 10_000
"""In one session."""
MAX_TITLES_A_SCREEN = 1000
MAX_CALIBRATION_WAIT_MS = 600_000

MAX_NUMBER = 1e19
"""Nanoseconds since 1970 stay below it, and its square fits float32."""
TOO_LARGE = f"is beyond ±{MAX_NUMBER:g}, and so no measurement. Correct it, or mark it as missing."
MAX_COUNT = 10**9

MAX_SCREEN_SIDE_PX = 16_384
MAX_SCREEN_PIXELS = 2**26
"""Twice those of an 8K screen."""
MAX_SCREEN_CHARACTERS = 10_000
LEAST_GEOMETRY, MAX_GEOMETRY = 0.001, 100_000
"""For centimetres, and for pixels in a degree."""


def check_file(path: Path, max_bytes: int) -> None:
    """Refuse, without opening it, what is no ordinary file or is too large. May raise `OSError`."""
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        raise InputError(f"{path} is a folder. Name a file in it.")
    # Opening a pipe may wait for ever, a device may never end, and neither can be read twice.
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path} is a pipe or a device. Save its text to a file first.")
    check_size(path, status.st_size, status.st_size, max_bytes)


def check_size(
    path: Path, size: int, stored: int, max_bytes: int, checked_from: int = GZIP_CHECKED_FROM_BYTES
) -> None:
    """Refuse a file of which `stored` bytes have unpacked to `size`, if that is beyond a limit."""
    if size > max_bytes:
        raise InputError(
            f"{path} holds more than {in_units(max_bytes)}, the limit for a file of its kind. "
            "Check that it is the right file, or split it."
        )
    if size > max(checked_from, MAX_EXPANSION * stored):
        raise InputError(
            f"{path} unpacks to over {MAX_EXPANSION} times its size, which real data does not. "
            "If you trust it, save it uncompressed, as text."
        )


def in_units(n_bytes: int) -> str:
    """Return a number of bytes in words, such as "256 KB"."""
    unit, name = (GB, "GB") if n_bytes >= GB else (MB, "MB") if n_bytes >= MB else (KB, "KB")
    return f"{n_bytes / unit:.4g} {name}"

"""How large and how deep input may be: far above real use.

docs/reference/limits.md is made from these constants and their docstrings.
"""

import stat
from pathlib import Path

from relgaze.errors import InputError

KB, MB, GB = 2**10, 2**20, 2**30

MAX_TEXT_BYTES = 16 * GB
"""A recording, table or stimulus sheet, as text."""
MAX_EDF_BYTES = 4 * GB
"""An EDF file, whose offsets have 32 bits."""
MAX_PASCAL_BYTES = GB
"""A PASCAL table. The training set has under 2 MB."""
MAX_DOWNLOAD_BYTES = 32 * MB
"""A PASCAL table that is downloaded."""
MAX_MODEL_BYTES = 256 * MB
"""A model file."""
MAX_STREAMED_WORKBOOK_BYTES = 4 * GB
"""A workbook of a recording, words or trials. That is a million of Pro Lab's rows."""
MAX_WORKBOOK_BYTES = 256 * MB  # A full worksheet of ratings has about half.
"""What such a workbook holds outside its worksheets, and any other workbook."""
MAX_JSON_BYTES = 512 * MB
"""JSON from jsPsych. That is about 160 hours of WebGazer's gaze."""
MAX_FONT_BYTES = 256 * MB
"""A font."""
MAX_BOX_FILE_BYTES = 16 * MB
"""A file of word boxes."""
MAX_SIDECAR_BYTES = 16 * MB
"""A BIDS sidecar."""
MAX_NAMES_BYTES = MB
"""A list of raters, one on each line."""
MAX_SETTINGS_BYTES = 256 * KB
"""The file config.yaml."""

MAX_EXPANSION = 200
"""How many times its size a file unpacks to. Recordings shrink 5 to 20 times, and a bomb 1,000."""
GZIP_CHECKED_FROM_BYTES = 16 * MB
"""What a gzipped file unpacks to before that is checked."""
WORKBOOK_CHECKED_FROM_BYTES = MB
"""The same for a workbook, which takes a hundred times as long as text to read."""

MAX_LINE_BYTES = MB
"""A line of text."""
MAX_COLUMNS = 10_000
"""The columns of a table."""
MAX_PREAMBLE_LINES = 500
"""The line on which a table's header stands."""
MAX_CELL_CHARACTERS = 2**17
"""The characters of a quoted cell that runs on over further lines."""
USUALLY_OMITTED_CELLS = 100
"""The empty cells that any row may leave out."""
MAX_IMPLIED_CELLS = 1_000_000
"""The empty cells that a file leaves out beyond those."""
MAX_MERGED_CELLS = 200_000
"""A workbook's merged, linked or commented cells."""
MAX_EMPTY_ROWS = 50_000
"""The empty rows above the last filled row of a worksheet."""
MAX_XML_DEPTH = 100
"""The levels of a workbook's XML, which may have no entities."""

MAX_SETTINGS_VALUES = 20_000
"""The values of config.yaml, once aliases are expanded. Merge keys (`<<`) are refused."""
MAX_SETTINGS_DEPTH = 20
"""The levels of config.yaml."""
MAX_TRIALS = 10_000
"""The trials of one session."""
MAX_TITLES_A_SCREEN = 1000
"""The titles on a screen."""
MAX_CALIBRATION_WAIT_MS = 600_000
"""A wait in calibration or the drift check, in milliseconds."""

# Nanoseconds since 1970 stay below it, and its square fits float32.
MAX_NUMBER = 1e19
"""The size of a number. A larger code for lost data goes under `readers.columns.missing`."""
TOO_LARGE = f"is beyond ±{MAX_NUMBER:g}, and so no measurement. Correct it, or mark it as missing."
MAX_COUNT = 10**9
"""The number of a word, line or sentence."""

MAX_SCREEN_SIDE_PX = 16_384
"""A side of the screen, in pixels. An impossible one in a recording is ignored, with a warning."""
MAX_SCREEN_PIXELS = 2**26
"""All the pixels of a screen or its picture. That is twice those of an 8K screen."""
MAX_SCREEN_CHARACTERS = 10_000
"""The characters of one text on a screen."""
LEAST_GEOMETRY = 0.001
"""The least size or distance in centimetres, and the fewest pixels in a degree."""
MAX_GEOMETRY = 100_000
"""The greatest of those."""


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

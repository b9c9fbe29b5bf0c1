"""EyeLink's binary EDF files, which only SR Research's closed library can decode.

The library prints, and may crash or hang on a damaged file, so it runs in a process of its own.
That writes the ASC form, which is then read like any other.
"""

import gzip
import importlib.util
import subprocess
import sys
import zlib
from dataclasses import replace
from io import BufferedIOBase
from pathlib import Path

from relgaze.data.held_files import temporary_folder
from relgaze.data.limits import MAX_EDF_BYTES, check_size
from relgaze.data.readers.eyelink import edf_to_asc
from relgaze.data.readers.eyelink.asc import parse_file, read_transcript
from relgaze.data.readers.trials import TrialMessages
from relgaze.data.recording import Recording
from relgaze.errors import InputError

_SIGNATURE = b"SR_RESEARCH"
# About twenty times what a sound file takes.
_SECONDS_TO_START = 30
_SECONDS_A_MEGABYTE = 5


def is_edf(path: Path | str) -> bool:
    """Tell whether a file is an EyeLink EDF file, gzipped or not.

    EEG's files of that name are not.
    """
    try:
        if not Path(path).is_file():
            return False
        with _open(Path(path)) as file:
            return file.read(len(_SIGNATURE)) == _SIGNATURE
    except (OSError, EOFError, zlib.error):
        return False


def read_edf(path: Path | str, settings: TrialMessages | None = None) -> Recording:
    """Read an EDF file, with the same result as from its ASC form.

    Raises:
        InputError: it is no EDF file or is damaged, or the `edf` extra is not installed.
    """
    path = Path(path)
    if not is_edf(path):
        raise InputError(f"{path} is no EyeLink EDF file, or cannot be opened. Check its name.")
    if not importlib.util.find_spec("eyelinkio"):
        raise InputError(
            f"{path} is an EDF file, and reading those needs the `edf` extra. Run "
            '`pip install "relgaze[edf]"`, or convert it with SR Research\'s edf2asc.'
        )
    try:
        with temporary_folder() as folder:
            transcript = parse_file(_convert(path, folder))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}). Copy it again.") from error
    except OSError as error:
        raise InputError(
            f"Cannot convert {path}: {error.strerror or error}. Free some space in the folder for "
            "temporary files."
        ) from error
    transcript.is_cut_off = edf_to_asc.CUT_OFF_NOTE in transcript.preamble
    recording = read_transcript(transcript, path, settings, has_lines=False)
    return replace(recording, format="eyelink-edf")


def _open(path: Path) -> BufferedIOBase:
    with path.open("rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if is_packed else path.open("rb")


def _convert(path: Path, folder: Path) -> Path:
    # The library takes neither gzip nor a name beyond ASCII.
    with _open(path) as source, (folder / "recording.edf").open("wb") as copy:
        while block := source.read(2**20):
            copy.write(block)
            check_size(path, copy.tell(), path.stat().st_size, MAX_EDF_BYTES)
        seconds = _SECONDS_TO_START + _SECONDS_A_MEGABYTE * copy.tell() / 2**20
    damaged = InputError(
        f"{path} is damaged: SR Research's library cannot read it. Copy it from the tracker "
        "again, or try edf2asc with its -failsafe option."
    )
    try:
        with (folder / "log").open("wb") as log:
            # Run by its path, so that the process need not import pandas.
            status = subprocess.run(
                [sys.executable, edf_to_asc.__file__, "recording.edf", "recording.asc"],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                timeout=seconds,
                check=False,
            ).returncode
    except subprocess.TimeoutExpired:
        raise damaged from None
    if status == edf_to_asc.NO_LIBRARY:
        raise InputError(
            f"Cannot read {path}: the `edf` extra's library does not load on this computer. "
            "On Windows it needs Microsoft's Visual C++ 2008 Redistributable (x64). Install that, "
            "or convert the file with SR Research's edf2asc."
        )
    if status == edf_to_asc.CANNOT_WRITE:
        raise OSError("its text form cannot be written")
    if status:
        raise damaged
    return folder / "recording.asc"

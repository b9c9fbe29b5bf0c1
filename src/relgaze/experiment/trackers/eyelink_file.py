"""The EDF file that the host writes: its name, and its way to the study."""

import os
import secrets
import string
from itertools import count
from pathlib import Path
from typing import Any

from relgaze.data.held_files import patiently, temporary_folder
from relgaze.data.readers.eyelink.edf import is_edf
from relgaze.experiment.trackers.sdk import printing_to_stderr

_TRIES = 3


def fresh_name() -> str:
    """Return a legal name of 8 characters for the host's EDF file.

    The host overwrites without asking, so it is random.
    """
    letters = string.ascii_uppercase + string.digits
    return f"R{''.join(secrets.choice(letters) for _ in range(7))}.EDF"


def fetch(host: Any, name: str, folder: Path) -> Path:
    """Copy a closed file from the host into `folder`, where nothing is overwritten.

    Raises:
        OSError, RuntimeError: no whole copy arrived in three tries. No part of one is kept.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for _ in range(_TRIES - 1):
        try:
            return _fetch_once(host, name, folder)
        except (OSError, RuntimeError):
            continue
    return _fetch_once(host, name, folder)


def _fetch_once(host: Any, name: str, folder: Path) -> Path:
    # In an empty folder, pylink has no reason to pick another name.
    with temporary_folder("incoming-", folder) as incoming:
        copy = Path(incoming, name).absolute()
        with printing_to_stderr():
            size = host.receiveDataFile(name, str(copy))
        arrived = copy.stat().st_size if copy.is_file() else 0
        if size <= 0 or not arrived:
            raise RuntimeError("nothing arrived")
        if arrived != size:
            raise RuntimeError(f"{arrived} of its {size} bytes arrived")
        if not is_edf(copy):
            raise RuntimeError("what arrived is no EDF file")
        # Some hosts send companion files.
        return {path.name: _keep(path, folder) for path in list(copy.parent.iterdir())}[name]


def _keep(path: Path, folder: Path) -> Path:
    with patiently(path.open, "rb+") as file:
        os.fsync(file.fileno())
    names = (f"{path.stem}-{n}{path.suffix}" if n > 1 else path.name for n in count(1))
    return patiently(
        path.rename, next(folder / name for name in names if not (folder / name).exists())
    )

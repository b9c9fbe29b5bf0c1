"""Fetch the challenge's training set from OpenML, once."""

import hashlib
import json
import os
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urljoin, urlsplit
from urllib.request import urlopen

from platformdirs import user_cache_path

from relgaze.data.files import replacing
from relgaze.data.limits import MAX_DOWNLOAD_BYTES
from relgaze.data.pascal.reader import read_pascal
from relgaze.errors import InputError

OPENML_URL = "https://www.openml.org"
DATA_SET = 1044
TIMEOUT_S = 30.0


def fetch_pascal() -> Path:
    """Return the path of the cached OpenML data set 1044, and download it if need be.

    The cache is the folder `RELGAZE_CACHE`, or else the user's cache folder.
    `RELGAZE_OPENML_URL` names another server.

    Example:
        >>> fetch_pascal().name
        'openml-1044.arff'
    """
    folder = os.environ.get("RELGAZE_CACHE") or user_cache_path("relgaze", appauthor=False)
    path = Path(folder).expanduser() / f"openml-{DATA_SET}.arff"
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises if the folder is closed to us)
        return path
    server = os.environ.get("RELGAZE_OPENML_URL") or OPENML_URL
    try:
        content = _download_table(server)
    except (OSError, HTTPException, ValueError) as error:
        raise _not_fetched(server, path, getattr(error, "reason", error)) from error
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot keep the PASCAL table in {path.parent}: {error.strerror or error}. "
            "Set RELGAZE_CACHE to a folder that you can write to."
        ) from error
    with replacing(path) as draft:
        draft.write_bytes(content)
        _check_is_table(draft, server, path)
    return path


def _download_table(server: str) -> bytes:
    address = f"{server.rstrip('/')}/api/v1/json/data/{DATA_SET}"
    answer = _download(address)
    try:
        description = json.loads(answer)["data_set_description"]
        location, checksum = str(description["url"]), str(description["md5_checksum"])
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise ValueError("the answer is not OpenML's description of a data set") from error
    content = _download(urljoin(address, location))
    if hashlib.md5(content, usedforsecurity=False).hexdigest() != checksum.lower():
        raise ValueError("the download does not match its checksum")
    return content


def _download(address: str) -> bytes:
    if urlsplit(address).scheme not in ("http", "https"):
        raise ValueError(f"{address!r} is not an http or https address")
    with urlopen(address, timeout=TIMEOUT_S) as response:
        content = response.read(MAX_DOWNLOAD_BYTES + 1)
    if len(content) > MAX_DOWNLOAD_BYTES:
        raise ValueError("the download is far larger than the table")
    return content


def _check_is_table(download: Path, server: str, path: Path) -> None:
    try:
        read_pascal(download)
    except InputError as error:
        raise _not_fetched(server, path, "the download is not a PASCAL table") from error


def _not_fetched(server: str, path: Path, cause: object) -> InputError:
    return InputError(
        f"Cannot fetch the PASCAL table from {server}: {cause}. Try again, or download the ARFF "
        f"file of the data set eye_movements from {OPENML_URL}/d/{DATA_SET} and give its path "
        f"in place of 'pascal', or save it as {path}."
    )

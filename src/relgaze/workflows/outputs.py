"""Checking where a result is to go."""

from pathlib import Path

from relgaze.data.files import check_writable
from relgaze.errors import InputError


def check_output(out: Path, **inputs: Path) -> None:
    """Refuse, before long work, an `out` that cannot be written or is one of the named inputs."""
    check_writable(out)
    for role, path in inputs.items():
        if out.exists() and path.exists() and out.samefile(path):
            raise InputError(
                f"Writing to {out} would overwrite the {role}. Choose another name for the result."
            )

"""Checking where a result is to go."""

from collections.abc import Iterable, Mapping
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


def check_outputs(outs: Iterable[Path | None], inputs: Mapping[str, Path]) -> list[Path]:
    """Return those of `outs` that are given, after `check_output`. No two may be one file."""
    given = [out for out in outs if out is not None]
    for at, out in enumerate(given):
        check_output(out, **inputs)
        if out.resolve() in [earlier.resolve() for earlier in given[:at]]:
            raise InputError(f"{out} is named for two results. Give each a name of its own.")
    return given

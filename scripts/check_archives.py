"""Check that a source archive and its wheel hold the files that they should, and no others.

python scripts/check_archives.py dist
"""

import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
TEMPLATE = ("config.yaml", "data/README.md", "stimuli/")
LEFT_OUT = (".ci/", ".github/", ".gitattributes", ".gitignore")


def tracked_files() -> set[str]:
    listed = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, encoding="utf-8")
    return set(listed.split("\0")[:-1])


def source_files(path: Path) -> set[str]:
    with tarfile.open(path) as archive:
        return {member.name.partition("/")[2] for member in archive if not member.isdir()}


def wheel_files(path: Path) -> set[str]:
    """All but the metadata. A compiled module is named without its platform's suffix."""
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
    return {
        name.partition(".")[0] if name.endswith((".so", ".pyd")) else name
        for name in names
        if ".dist-info/" not in name
    }


def due_in_source(tracked: set[str]) -> set[str]:
    return {name for name in tracked if not name.startswith(LEFT_OUT)} | {"PKG-INFO"}


def due_in_wheel(tracked: set[str]) -> set[str]:
    package = {name.removeprefix("src/") for name in tracked if name.startswith("src/")}
    stubs = {name for name in package if name.startswith("relgaze/_core/") and name[-4:] == ".pyi"}
    template = {f"relgaze/template/{name}" for name in tracked if name.startswith(TEMPLATE)}
    return package | template | {name.removesuffix(".pyi") for name in stubs}


def differences(archive: Path, held: set[str], due: set[str]) -> list[str]:
    lacking = [f"{archive.name} lacks {name}" for name in sorted(due - held)]
    return lacking + [f"{archive.name} should not hold {name}" for name in sorted(held - due)]


def main(folder: Path) -> None:
    (source,), (wheel,) = folder.glob("*.tar.gz"), folder.glob("*.whl")
    tracked = tracked_files()
    faults = differences(source, source_files(source), due_in_source(tracked))
    faults += differences(wheel, wheel_files(wheel), due_in_wheel(tracked))
    if faults:
        sys.exit("\n".join([*faults, "Both are compared with the files that git tracks."]))
    print(f"{source.name} and {wheel.name} hold what they should.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

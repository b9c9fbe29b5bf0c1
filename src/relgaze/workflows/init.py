"""Start a study folder from the settings and stimuli that come with relgaze."""

from dataclasses import dataclass
from pathlib import Path

import relgaze
from relgaze.data.files import make_folder, replacing
from relgaze.errors import InputError
from relgaze.workflows.config import CONFIG_NAME


@dataclass(frozen=True)
class NewStudy:
    """The files, from the study folder, that were written, and those that were there already."""

    created: list[Path]
    kept: list[Path]


def template_folder() -> Path:
    """Where config.yaml, stimuli/ and data/README.md lie: in a checkout, or in the package."""
    package = Path(relgaze.__file__).parent
    # First, since an editable install also has the copy that was made when it was built.
    checkout = [package.parent.parent] if package.parent.name == "src" else []
    for folder in (*checkout, package / "template"):
        if (folder / CONFIG_NAME).is_file():
            return folder
    raise InputError(f"{package} lacks the files of a new study. Install relgaze again.")


def init_study(folder: Path | str) -> NewStudy:
    """Copy the template's files into `folder`, leaving any that exists as it is."""
    template = template_folder()
    # A spreadsheet keeps a lock file beside a sheet that is open.
    sheets = [path for path in (template / "stimuli").iterdir() if path.name[0] not in ".~"]
    sources = [template / CONFIG_NAME, *sorted(sheets), template / "data" / "README.md"]
    study = NewStudy([], [])
    for source in filter(Path.is_file, sources):
        name = source.relative_to(template)
        target = Path(folder, name)
        make_folder(target.parent)
        if target.exists() or target.is_symlink():
            study.kept.append(name)
            continue
        content = source.read_bytes()
        with replacing(target) as draft:
            draft.write_bytes(content)
        study.created.append(name)
    return study

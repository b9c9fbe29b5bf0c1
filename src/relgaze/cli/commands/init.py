"""`relgaze init`."""

from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli.options import JsonOption
from relgaze.cli.terminal import console, print_json


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The study folder to make.")],
    as_json: JsonOption = False,
) -> None:
    """Start a study, with config.yaml and the stimulus sheets. No file is ever overwritten.

    \b
    Example:
      relgaze init my-study
    """
    from relgaze.workflows.init import init_study

    study = init_study(folder)
    if as_json:
        created, kept = ([name.as_posix() for name in each] for each in (study.created, study.kept))
        print_json({"study": str(folder), "created": created, "kept": kept})
        return
    lines = [f"Created {folder / name}" for name in study.created]
    lines += [f"Kept {folder / name}, which exists already" for name in study.kept]
    quoted = f'"{folder}"' if " " in str(folder) else folder
    lines.append(f"Next, edit config.yaml, and run: relgaze check --study {quoted}")
    console().print("\n".join(lines), soft_wrap=True)

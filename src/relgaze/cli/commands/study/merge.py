"""`relgaze study merge`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from relgaze.cli.options import JsonOption, StudyOption
from relgaze.cli.terminal import console, print_json, progress
from relgaze.data.wording import counted, first_few

if TYPE_CHECKING:
    from relgaze.data.store import Session

_NAMES_SHOWN = 20


def merge(
    other: Annotated[
        Path, typer.Argument(metavar="OTHER", help="The study to bring in. It is only read.")
    ],
    study: StudyOption = Path(),
    prefix: Annotated[
        str,
        typer.Option(
            metavar="TEXT", show_default=False, help="Goes before the names of its people."
        ),
    ] = "",
    restore: Annotated[
        bool, typer.Option("--restore", help="Bring back what was merged and then removed here.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Bring in another study's sessions, with their corrections, exclusions and ratings.

    If both studies have a P01, it asks for --prefix. Merging again brings only what is new.

    \b
    Example:
      relgaze study merge other-lab --study my-study --prefix lab2-
    """
    from relgaze.workflows.keeping.merging import merge_study

    with progress("Merging") as on_progress:
        merged = merge_study(study, other, prefix=prefix, restore=restore, on_progress=on_progress)
    groups = {"added": merged.added, "updated": merged.updated, "unchanged": merged.unchanged}
    if as_json:
        print_json(
            {
                "study": str(study),
                **{name: list(map(_as_json, own)) for name, own in groups.items()},
                "left_out": [{**_as_json(x), "reason": why} for x, why in merged.left_out],
                "names": merged.names,
                "corrections": merged.corrections,
                "ratings": merged.ratings,
                "excluded": merged.excluded,
            }
        )
        return
    news = {
        "session": len(merged.added),
        "correction": merged.corrections,
        "rating": merged.ratings,
    }
    brought = ", ".join(counted(count, noun) for noun, count in news.items() if count)
    nothing = "no new session" if merged.updated or merged.excluded else "nothing new"
    lines = [f"Merged {other}: {brought or nothing}."]
    for verb, own in zip(("Added", "Updated", "Already here"), groups.values(), strict=True):
        if people := list(dict.fromkeys(each.participant for each in own)):
            whose = first_few(people, _NAMES_SHOWN)
            lines.append(f"  {verb}: {counted(len(own), 'session')} of {whose}")
    lines += [
        f"  {name} is now excluded by hand in config.yaml: {why}"
        for name, why in merged.excluded.items()
    ]
    console().print("\n".join(lines), soft_wrap=True)


def _as_json(session: "Session") -> dict[str, Any]:
    return {"participant": session.participant, "session": session.number}

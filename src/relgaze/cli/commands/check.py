"""`relgaze check`."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from relgaze.cli.options import JsonOption, StudyOption
from relgaze.cli.terminal import console, print_json, print_message, progress
from relgaze.errors import InputWarning

if TYPE_CHECKING:
    from relgaze.stimuli.findings import Finding
    from relgaze.workflows.session.checks import StudyCheck


def check(
    study: StudyOption = Path(),
    task: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Check only this task's sheet."),
    ] = None,
    tracker: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Test this tracker, not the one in config.yaml."),
    ] = None,
    headless: Annotated[bool, typer.Option("--headless", help="Open no window.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Check the stimulus sheets, display, tracker and disk, and draw a preview of each screen.

    Only a tracker that is named is contacted. Faults give the exit status 2, and warnings 0.

    \b
    Example:
      relgaze check --study my-study --tracker simulated
    """
    from relgaze.workflows.session.checks import PREVIEWS, check_study

    # PsychoPy and pylink print to standard output.
    with progress("Checking") as on_progress, redirect_stdout(sys.stderr):
        result = check_study(
            study, task=task, tracker=tracker, headless=headless, on_progress=on_progress
        )
    for finding in result.findings:
        if finding.is_fault:
            print_message("Error", str(finding))
        else:
            warnings.warn(str(finding), InputWarning, stacklevel=1)
    if as_json:
        parts = ("size_px", "sheets", "display", "tracker", "disk")
        print_json(
            {
                "study": str(study),
                "ok": not result.faults,
                **{name: getattr(result, name) for name in parts},
                "previews": str(study / PREVIEWS),
                "faults": list(map(_as_json, result.faults)),
            }
        )
    else:
        console().print("\n".join(_summary(result, study / PREVIEWS)), soft_wrap=True)
    if result.faults:
        raise typer.Exit(2)


def _as_json(fault: "Finding") -> dict[str, Any]:
    file = str(fault.path) if fault.path else None
    found = {"kind": fault.kind, "file": file, "row": fault.row, "message": fault.message}
    return found | ({"other_rows": fault.other_rows} if fault.other_rows else {})


def _balance_in_words(balance: list[dict[str, Any]]) -> Iterator[str]:
    for each in balance:
        items = ", ".join(f"{n:,} {x or 'without a condition'}" for x, n in each["items"].items())
        given = each["participants"]
        people = ", ".join(f"{n:,} {group}".strip() for group, n in given.items())
        name = f"list {each['list']}: " if each["list"] else ""
        yield f"{'':<9} {name}items: {items or 'any'}; participants: {people}"


def _summary(result: "StudyCheck", previews: Path) -> Iterator[str]:
    for task, sheet in result.sheets.items():
        yield f"{task:<9} {sheet['rows']:,} rows in {sheet['path']}"
        yield from _balance_in_words(sheet.get("balance", []))
    n_previews = sum(sheet["previews"] for sheet in result.sheets.values())
    yield "previews  {:,} screens of {}x{} in {}".format(n_previews, *result.size_px, previews)
    if display := result.display:
        yield "display   {}x{} at {:g} Hz".format(*display["size_px"], display["rate_hz"])
    else:
        yield "display   not tested"
    if "rate_hz" in (tracker := result.tracker):
        yield (
            f"tracker   {tracker['name']} at {tracker['rate_hz']:g} Hz, with gaze in "
            f"{tracker['share_with_gaze']:.0%} of {tracker['samples']:,} samples"
        )
    else:
        yield f"tracker   {tracker['name']} gave no samples" if tracker else "tracker   not tested"
    yield f"disk      {result.disk['free_bytes'] / 1e9:,.1f} GB free"
    n_faults = len(result.faults)
    yield f"{n_faults or 'No'} fault{'s' * (n_faults != 1)}."

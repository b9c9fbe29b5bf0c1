"""`relgaze plot`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from relgaze.cli.options import JobsOption, JsonOption, StudyOption
from relgaze.cli.terminal import console, print_json, progress
from relgaze.errors import InputError, unknown_choice

_KINDS = ("scanpath", "heatmap", "timeline", "relevance")
_KIND_OF_OPTION = {
    "--item": "heatmap",
    "--measure": "heatmap",
    "--positions": "scanpath",
    "--using": "relevance",
}
_PRINT_DPI = 300


def plot(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .svg, .pdf or .png to write.")],
    study: StudyOption = Path(),
    participant: Annotated[str | None, typer.Option(metavar="ID", help="Whose trial.")] = None,
    trial: Annotated[str | None, typer.Option(metavar="NAME", help="Which trial.")] = None,
    item: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Instead of a trial, the heat map of an item's readers."),
    ] = None,
    kind: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            show_default="scanpath, or the kind that another option is for",
            help=f"One of: {', '.join(_KINDS)}.",
        ),
    ] = None,
    positions: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            show_default="recorded",
            help="A scanpath's fixations: recorded, corrected (on their lines) or both.",
        ),
    ] = None,
    measure: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", show_default="total_time_ms", help="A heat map's word measure."
        ),
    ] = None,
    using: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL.json", show_default="builtin", help="The model that judges relevance."
        ),
    ] = None,
    jobs: JobsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Draw a trial's scanpath, heat map, timeline or relevance, for a paper.

    \b
    Example:
      relgaze plot --study my-study --participant P01 --trial 7 --out scanpath.pdf
      relgaze plot --study my-study --item q07 --measure first_pass_ms --out heatmap.svg
    """
    import relgaze
    from relgaze.report.figures import figure_format, save_figure
    from relgaze.workflows.outputs import check_output

    given = {"--item": item, "--measure": measure, "--positions": positions, "--using": using}
    kind = _kind(kind, [option for option, value in given.items() if value is not None])
    if [participant is not None, trial is not None] != [item is None] * 2:
        raise InputError("Give both --participant and --trial, or else --item alone.")
    file_format = figure_format(out)
    check_output(out)
    opened = relgaze.Study(study, n_jobs=jobs, progress=progress)
    trials = [opened.trial(str(participant), str(trial))] if item is None else opened.readings(item)
    if not trials:
        raise InputError(
            f"The item {item!r} has no complete trial that is included. Draw one of its trials "
            "with --participant and --trial."
        )
    options: dict[str, Any] = {"positions": positions, "measure": measure, "model": using}
    figure = getattr(relgaze.plot, kind)(
        trials[0] if item is None else trials,
        **{name: value for name, value in options.items() if value is not None},
    )
    save_figure(figure, out, dpi=_PRINT_DPI)
    if as_json:
        drawn = [{"participant": each.participant, "trial": each.name} for each in trials]
        print_json({"out": str(out), "kind": kind, "format": file_format, "trials": drawn})
    else:
        console().print(f"Wrote {out}", soft_wrap=True)


def _kind(named: str | None, options: list[str]) -> str:
    """Return the kind of plot that was named or that the options imply. All must suit it."""
    kind = named or (_KIND_OF_OPTION[options[0]] if options else _KINDS[0])
    if kind not in _KINDS:
        raise unknown_choice("--kind", kind, _KINDS)
    for option in options:
        if _KIND_OF_OPTION[option] != kind:
            raise InputError(
                f"{option} is for --kind {_KIND_OF_OPTION[option]}, not {kind}. Leave it out."
            )
    return kind

"""`relgaze fixations`."""

import warnings
from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli.options import JsonOption, StudyOption
from relgaze.cli.screen_options import (
    DistanceCmOption,
    ScreenCmOption,
    ScreenPxOption,
    screen_from_options,
)
from relgaze.cli.terminal import console, counts_in_words, print_json, progress
from relgaze.errors import InputError, InputWarning, unknown_choice


def fixations(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A recording, gzipped or not.")],
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="The fixations table to write.")],
    screen_px: ScreenPxOption = None,
    screen_cm: ScreenCmOption = None,
    distance_cm: DistanceCmOption = None,
    detector: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="adaptive (the default), ivt, idt or tracker."),
    ] = None,
    with_rejected: Annotated[
        bool, typer.Option("--all", help="Also write the rejected fixations, marked.")
    ] = False,
    saccades: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Also write the saccades.")
    ] = None,
    quality: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Also write each trial's data quality.")
    ] = None,
    study: StudyOption = Path(),
    as_json: JsonOption = False,
) -> None:
    """Find the fixations in a recording.

    \b
    Example:
      relgaze fixations p01.asc --screen-cm 53x30 --distance-cm 65 --out fixations.csv
    """
    from relgaze.analysis.fixations import DETECTORS
    from relgaze.data.csv_output import write_csv
    from relgaze.data.files import replacing_together
    from relgaze.workflows.config import load_config
    from relgaze.workflows.fixations import events_in_file
    from relgaze.workflows.outputs import check_output

    screen = screen_from_options(screen_px, screen_cm, distance_cm)
    config = load_config(study)
    if detector is not None:
        name = detector.lower().replace("-", "")
        if name not in DETECTORS:
            raise unknown_choice("detector", detector, DETECTORS)
        settings = config.fixations.model_copy(update={"detector": name})
        config = config.model_copy(update={"fixations": settings})
    outputs = [path for path in (out, saccades, quality) if path]
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError("Two results would go to the same file. Give each its own name.")
    for path in outputs:
        check_output(path, recording=file)

    with progress("Finding fixations"), replacing_together(out):
        events = events_in_file(file, screen, config, bool(saccades), bool(quality))
        found = events.fixations
        accepted = found[found["accepted"]].drop(columns=["accepted", "reason"])
        write_csv(found if with_rejected else accepted, out)
        for optional, table in ((saccades, events.saccades), (quality, events.quality)):
            if optional:
                write_csv(table, optional)
    if accepted.empty:
        warnings.warn(
            f"{file}: no fixation was accepted. Check that its trials hold valid gaze in pixels, "
            "with times in milliseconds: 'relgaze inspect' shows what was read.",
            InputWarning,
            stacklevel=1,
        )

    rejected = {str(why): int(count) for why, count in found["reason"].value_counts().items()}
    n_trials = accepted["trial"].nunique()
    median_ms = float(accepted["duration_ms"].median()) if len(accepted) else None
    if as_json:
        print_json(
            {
                "out": str(out),
                "detector": events.detector,
                "fixations": len(accepted),
                "rejected": rejected,
                "trials": n_trials,
                "median_duration_ms": median_ms,
            }
        )
        return
    lines = [f"Fixations ({events.detector}): {len(accepted):,}. Trials with any: {n_trials:,}."]
    if median_ms is not None:
        lines.append(f"Median duration: {median_ms:.0f} ms.")
    if rejected:
        lines.append(f"Rejected: {counts_in_words(rejected)}.")
    console().print(*lines, *(f"Wrote {path}" for path in outputs), sep="\n", soft_wrap=True)

"""`relgaze measures`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar, get_args

import typer

from relgaze.cli.options import JsonOption, StudyOption
from relgaze.cli.terminal import console, counts_in_words, print_json, progress
from relgaze.errors import unknown_choice

if TYPE_CHECKING:
    from relgaze.data.settings import Settings

_Section = TypeVar("_Section", bound="Settings")


def measures(
    fixations: Annotated[
        Path,
        typer.Argument(
            metavar="FIXATIONS",
            help="A fixations table, Data Viewer's fixation report, or an EyeLink ASC or EDF file.",
        ),
    ],
    out: Annotated[
        Path,
        typer.Option(
            metavar="DIR", help="The folder for fixations.csv, words.csv and sentences.csv."
        ),
    ],
    words: Annotated[
        Path | None,
        typer.Option(
            "--words",
            metavar="WORDS",
            help="A words table, or Data Viewer's interest-area report. An EyeLink file with word "
            "boxes needs none.",
        ),
    ] = None,
    lines: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="How fixations get their line: hmm (the default) corrects drift, nearest does "
            "not, and none takes the box that a fixation is in, as Data Viewer does.",
        ),
    ] = None,
    layout: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="passage, list (of independent sentences), or auto (the default).",
        ),
    ] = None,
    study: StudyOption = Path(),
    as_json: JsonOption = False,
) -> None:
    """Give fixations their lines and words, and compute reading measures.

    \b
    Example:
      relgaze measures fixations.csv --words words.csv --out results
    """
    from relgaze.workflows.config import load_config
    from relgaze.workflows.measuring import measure_files

    config = load_config(study)
    chosen = {
        "lines": _choose(config.lines, "method", lines, "way to assign lines"),
        "measures": _choose(config.measures, "layout", layout, "layout"),
    }
    with progress("Measuring") as advance:
        summary = measure_files(fixations, words, out, config.model_copy(update=chosen), advance)
    if as_json:
        print_json({"out": str(out), **summary})
        return
    layouts = {f"as a {name}": count for name, count in summary["layouts"].items() if count}
    placing = f"lines: {summary['settings']['lines']['method']}"
    if by_area := summary.get("fixations_on_reported_areas"):
        placing = f"{by_area:,} by the report's interest areas"
    has_regions = bool(summary["regions"])
    console().print(
        f"Trials: {counts_in_words(layouts)}",
        f"Fixations: {summary['fixations']:,}, of which {summary['fixations_on_words']:,} on words "
        f"({placing})",
        f"Words: {summary['words']:,}, of which {summary['words_fixated']:,} fixated",
        f"Sentences: {summary['sentences']:,}",
        *[f"Regions: {summary['regions']:,}"] * has_regions,
        f"Wrote fixations.csv, words.csv, sentences.csv{', regions.csv' * has_regions} and "
        f"measures.json in {out}",
        sep="\n",
        soft_wrap=True,
    )


def _choose(section: _Section, field: str, given: str | None, what: str) -> _Section:
    """The settings with an option's value in place of config.yaml's."""
    if given is None:
        return section
    choices = get_args(type(section).model_fields[field].annotation)
    if given.lower() not in choices:
        raise unknown_choice(what, given, choices)
    return section.model_copy(update={field: given.lower()})

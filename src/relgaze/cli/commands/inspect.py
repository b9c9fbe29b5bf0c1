"""`relgaze inspect`."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table

from relgaze.cli.options import JsonOption, StudyOption
from relgaze.cli.terminal import console, print_json, progress
from relgaze.errors import InputError

_FORMATS = {
    "bids": "BIDS eye tracking",
    "eyelink-asc": "EyeLink ASC",
    "eyelink-edf": "EyeLink EDF",
    "dataviewer-fixations": "Data Viewer fixation report",
    "dataviewer-samples": "Data Viewer sample report",
    "dataviewer-interest-areas": "Data Viewer interest-area report",
    "tobii-pro-lab": "Tobii Pro Lab export",
    "tobii-studio": "Tobii Studio export",
    "tobii-sdk": "Tobii SDK samples",
    "jspsych-webgazer": "jsPsych data with WebGazer's gaze",
    "plain-samples": "Plain table of samples",
    "plain-fixations": "Plain table of fixations",
    "mapped-samples": "Table of samples, by readers.columns",
    "mapped-fixations": "Table of fixations, by readers.columns",
}
_SHOWN_RECORDINGS = 20


def inspect(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A recording, or a BIDS folder.")],
    mapping: Annotated[
        bool,
        typer.Option(
            "--mapping", help="Print the mapping that recognises the file, or a guess at one."
        ),
    ] = False,
    study: StudyOption = Path(),
    as_json: JsonOption = False,
) -> None:
    """Say what a recording holds: its format, samples, eyes, trials and words.

    For a table that it does not know, it prints a mapping for config.yaml to start from.

    \b
    Example:
      relgaze inspect p01.asc
      relgaze inspect p01_samples.txt --mapping
    """
    from relgaze.data.readers.refusal import UnknownTableError
    from relgaze.data.readers.summary import summarise_file
    from relgaze.workflows.config import load_config

    config = load_config(study)
    with config.decoding():
        if mapping:
            _print_mapping(file, as_json)
            return
        try:
            with progress("Reading"):
                summary = summarise_file(file, config.readers, config.screen)
        except UnknownTableError:
            if not as_json:
                with suppress(InputError):
                    _print_mapping(file, as_json)
            raise
    if as_json:
        print_json(summary)
        return
    facts = Table.grid(padding=(0, 2))
    facts.add_column(style="bold")
    facts.add_column(overflow="fold")
    for row in _facts(summary):
        facts.add_row(*row)
    out = console()
    out.print(summary["file"], soft_wrap=True)
    out.print(facts)
    if len(summary["recordings"]) > 1:
        out.print("", _recordings(summary["recordings"]))


def _print_mapping(file: Path, as_json: bool) -> None:
    from relgaze.data.readers.mappings.proposal import proposed_mapping
    from relgaze.data.readers.mappings.shipped import recognise, shipped_mappings
    from relgaze.data.text import read_head

    head = read_head(file)
    format, _ = recognise(head) or (None, None)
    text = shipped_mappings()[format].text if format else proposed_mapping(head)
    if text is None:
        raise InputError(
            f"{file} is no table with columns that could be time, x and y. Check the name, or "
            "write the mapping by hand under readers.columns in config.yaml."
        )
    if as_json:
        print_json({"file": str(file), "format": format, "mapping": text})
    else:
        print(text, end="", flush=True)


def _facts(summary: dict[str, Any]) -> Iterator[tuple[str, str]]:
    from relgaze.data.readers.mappings.shipped import shipped_mappings

    titles = _FORMATS | {format: each.title for format, each in shipped_mappings().items()}
    yield "Format", titles.get(summary["format"], summary["format"])
    if len(summary["recordings"]) > 1:
        yield "Recordings", f"{len(summary['recordings']):,}"
    elif summary["participants"]:
        yield "Participant", summary["participants"][0]
    samples, rate = summary["samples"], summary["sampling_rate_hz"]
    yield "Samples", f"{samples:,}" + (f" at {rate:g} Hz" if rate and samples else "")
    if summary["duration_s"]:
        yield "Duration", _duration(summary["duration_s"])
    if summary["eyes"]:
        yield "Eyes", " and ".join(summary["eyes"]).replace("unknown", "not named")
    if samples:
        shares = [
            f"{count / samples:.1%} {eye}".removesuffix(" unknown")
            for eye, count in summary["valid_samples"].items()
        ]
        yield "Valid samples", ", ".join(shares)
    for key in ("blocks", "trials", "words", "fixations"):
        yield key.capitalize(), f"{summary[key]:,}"
    for key in ("saccades", "blinks", "messages", "calibrations"):
        if summary[key]:
            yield key.capitalize(), f"{summary[key]:,}"
    size = summary["screen_px"]
    yield "Screen", f"{size[0]} x {size[1]} pixels" if size else "not stated"
    if summary["scroll_px"] is not None:
        yield "Scrolling", f"down to {summary['scroll_px']:,.0f} pixels"
    if len(summary["recordings"]) == 1:
        for name, value in summary["facts"].items():
            yield name[:1].upper() + name[1:].replace("_", " "), value


def _recordings(recordings: list[dict[str, Any]]) -> Table:
    table = Table(box=None, pad_edge=False)
    for heading in ("Recording", "Participant"):
        table.add_column(heading, overflow="fold")
    counted = ("samples", "trials", "fixations")
    for heading in (*counted, "duration"):
        table.add_column(heading.capitalize(), justify="right")
    for number, one in enumerate(recordings[:_SHOWN_RECORDINGS], start=1):
        counts = (f"{one[key]:,}" for key in counted)
        names = (one["name"] or str(number), one["participant"])
        table.add_row(*names, *counts, _duration(one["duration_s"]))
    if len(recordings) > _SHOWN_RECORDINGS:
        table.caption = f"and {len(recordings) - _SHOWN_RECORDINGS:,} more, which --json lists"
    return table


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{seconds:.1f} s"

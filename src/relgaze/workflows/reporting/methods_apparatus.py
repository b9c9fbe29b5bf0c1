"""The methods paragraph's sentences on the tracker, the screen and the calibration."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from relgaze.data.readers.trials import TrialMessages
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from relgaze.data.wording import counted, listed
from relgaze.report.methods import Gap, Parts, of_sessions, spanned
from relgaze.workflows.analyzing.sessions import SessionTables
from relgaze.workflows.session.planning import ASSUMED_SCREEN

_EYES = {("left",): "the left eye", ("right",): "the right eye", ("left", "right"): "both eyes"}
_MARKS = {
    "start": "trials began",
    "end": "trials ended",
    "onset": "the text appeared",
    "offset": "the text disappeared",
}
_MOST_LISTED = 3
_EYELINK_HOST = re.compile(r"EYELINK\b.*?\bv\s*(\d[\d.]*)")


def apparatus(sessions: Sequence[SessionTables]) -> Iterator[Parts]:
    """Sentences on these sessions, which have their tables."""
    recordings = [_recording(each) for each in sessions]
    qualities = [each.read("quality") for each in sessions]
    eyes = list(map(_eyes, sessions, qualities))
    rates = [quality["sampling_rate_hz"].dropna().median() for quality in qualities]
    yield [
        "The tracker was ",
        *of_sessions(_trackers(recordings), "the tracker's make and model"),
        ". It followed ",
        *of_sessions(eyes, "which eyes"),
        f", at a {'measured ' * any(map(pd.notna, rates))}rate of ",
        *_amounts(rates, "Hz", "the sampling rate"),
        ".",
    ]
    yield from _geometry(sessions, [each.screen for each in recordings])
    yield from _calibration(sessions, recordings)
    yield from _trial_marks(sessions)


def _recording(tables: SessionTables) -> Recording:
    """With the screen as the session itself has it, less what was assumed."""
    recording = tables.session.read(tables.files, ["calibrations"])
    if ASSUMED_SCREEN in tables.session.provenance:
        return replace(recording, screen=Screen(size_px=recording.screen.size_px))
    return recording


def _eyes(tables: SessionTables, quality: pd.DataFrame) -> str | None:
    """Name the eyes that have samples, or without samples those that have fixations."""
    events = quality if len(quality) else tables.session.read(tables.files, ["fixations"]).fixations
    return _EYES.get(tuple(sorted(set(events.reindex(columns=["eye"])["eye"].dropna()))))


def _trackers(recordings: Sequence[Recording]) -> list[str | None]:
    names = [each.facts.get("model") or each.facts.get("tracker") for each in recordings]
    said = {"simulated reader": "relgaze's simulator", "mouse": "a mouse"}
    # An EyeLink's file names its host's software and the day that it was built, not the model.
    hosts = {name: hit[1] for name in names if name and (hit := _EYELINK_HOST.match(name))}
    if hosts:
        versions = listed(sorted(set(hosts.values())), "or")
        said |= dict.fromkeys(hosts, f"an SR Research EyeLink with host software {versions}")
    return [said.get(name, f"the model {name}") if name else None for name in names]


def _amounts(values: Sequence[float | None], unit: str, what: str) -> Parts:
    """A few distinct values with their counts, or else their range."""
    known = [value for value in values if value is not None and pd.notna(value)]
    form = "{:.0f}" if unit == "Hz" else "{:g}"
    names = {value: f"{form.format(value)} {unit}" for value in known}
    if len(set(names.values())) > _MOST_LISTED:
        names = dict.fromkeys(known, f"{spanned(known, form)} {unit}")
    return of_sessions([names.get(value or 0) for value in values], what)


def _geometry(sessions: Sequence[SessionTables], own: Sequence[Screen]) -> Iterator[Parts]:
    # config.yaml's screen may be another room's, or an example that nobody changed.
    is_assumed = [ASSUMED_SCREEN in each.session.provenance for each in sessions]
    used = [
        s if assumed else t.screen for t, s, assumed in zip(sessions, own, is_assumed, strict=True)
    ]

    def sizes(name: str, unit: str) -> list[str | None]:
        pairs = (getattr(screen, name) for screen in used)
        return [
            f"{pair[0]:g} \N{MULTIPLICATION SIGN} {pair[1]:g} {unit}" if pair else None
            for pair in pairs
        ]

    resolution = ["The screen had ", *of_sessions(sizes("size_px", "pixels"), "its resolution")]
    if all(is_assumed) and {each.session.source for each in sessions} == {"simulated"}:
        assumed = sorted({each.session.provenance[ASSUMED_SCREEN] for each in sessions})
        yield [f"The simulation assumed a screen of {listed(assumed, 'or')}."]
        return
    yield [
        *resolution,
        ", measured ",
        *of_sessions(sizes("size_cm", "cm"), "its width and height in cm"),
        ", and was viewed from ",
        *_amounts([screen.distance_cm for screen in used], "cm", "the viewing distance"),
        ".",
    ]
    if n := sum(screen != stated for screen, stated in zip(used, own, strict=True)):
        what = f"confirm this geometry, which for {counted(n, 'session')} comes from config.yaml"
        yield [Gap(f"{what} and not from the recording")]
    if n := sum(is_assumed):
        yield [f"In {counted(n, 'session')}, degrees are those of an assumed, typical screen."]
    given = [screen.px_per_degree for screen in used if screen.scale() == screen.px_per_degree]
    if across := [scale[0] for scale in given if scale]:
        yield [
            f"In {counted(len(across), 'session')}, degrees come from a stated scale of "
            f"{spanned(across, '{:.0f}')} pixels a degree, horizontally."
        ]


def _calibration(
    sessions: Sequence[SessionTables], recordings: Sequence[Recording]
) -> Iterator[Parts]:
    layouts, criteria, n_validated, n_checked = [], [], 0, 0
    for tables, recording in zip(sessions, recordings, strict=True):
        if tables.session.source == "mouse":
            continue
        events = recording.calibrations.reindex(columns=["kind", "layout", "mean_error_deg"])
        kinds = set(events["kind"][events["mean_error_deg"].notna()])
        n_validated += "validation" in kinds
        n_checked += "drift check" in kinds
        # As they were when it was recorded: config.yaml may have changed since.
        settings = tables.session.provenance.get("settings", {}).get("calibration")
        named = {
            digits for each in events["layout"].dropna() for digits in re.findall(r"\d+", each)
        }
        points = [str(settings["points"])] if settings else sorted(named, key=int)
        layouts.append(f"{listed(points)} points" if points else None)
        if settings:
            criteria.append(
                f"{settings['max_mean_error_deg']:g}° on average and "
                f"{settings['max_error_deg']:g}° at any point"
            )
    if not layouts:
        return
    yield ["Calibration used ", *of_sessions(layouts, "the calibration procedure"), "."]
    if criteria:
        yield ["The limits on validation error were ", *of_sessions(criteria, "the limits"), "."]
    counts = {"validation": n_validated, "drift checks": n_checked}
    if always := [done for done, n in counts.items() if n == len(layouts)]:
        yield [f"Every session included {listed(always)}."]
    for done, n in counts.items():
        if 0 < n < len(layouts):
            known = f"{n:,} of {counted(len(layouts), 'session')}"
            yield [f"There is a record of {done} for {known} (", Gap(f"any other {done}"), ")."]
    if never := [done for done, n in counts.items() if not n]:
        yield [f"There is no record of {listed(never, 'or')} (", Gap("any that took place"), ")."]


def _trial_marks(sessions: Sequence[SessionTables]) -> Iterator[Parts]:
    """The messages that the researcher named for the import, in place of the usual ones."""
    usual = TrialMessages().model_dump(mode="json")
    given = [
        each.session.provenance.get("readers", {}).get("trials", usual)
        for each in sessions
        # Every import notes the settings, but a table's trials come from its column.
        if any("messages" in part.tables for part in each.session.parts)
    ]
    for name, event in _MARKS.items():
        for marks in sorted({tuple(each[name]) for each in given} - {tuple(usual[name]), ()}):
            n = sum(tuple(each[name]) == marks for each in given)
            messages = listed((f'"{mark}"' for mark in marks), "or")
            yield [f"In {counted(n, 'session')}, {event} at the message {messages}."]

"""Try the display, the tracker and the disk as a session would use them."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from relgaze.data.files import check_writable
from relgaze.data.held_files import temporary_folder
from relgaze.errors import InputError
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays import open_display
from relgaze.experiment.displays.base import Display
from relgaze.experiment.trackers.base import SAMPLE, Samples, Tracker
from relgaze.stimuli.findings import Finding
from relgaze.workflows.config import CONFIG_NAME, Config
from relgaze.workflows.session.trackers import make_tracker, require_geometry, with_typical_geometry

_FRAMES_TIMED = 60
_LATE_FRAMES_ALLOWED = 3
_LISTENING_MS = 1000
_RATE_TOLERANCE = 0.1
_FASTEST_TRACKER_HZ = 2000
# An hour, held twice: in the journal, and as stored.
_SESSION_BYTES_PER_HZ = 3600 * SAMPLE.itemsize * 2


class _Advice(NamedTuple):
    """What to say of a tracker that sends nothing, sends at another rate, or finds no gaze."""

    silent: str
    off_rate: str
    no_gaze: str


_DEVICE_ADVICE = _Advice(
    "Restart it, and try again.",
    "Check its cable, and close other programs that use it.",
    "The tracker saw no eyes. Sit in front of it, and try again.",
)
_BUSY = "Close other programs, and try again."
_ADVICE = {
    "mouse": _Advice(
        _BUSY,
        "The mouse gives one sample a frame, so frames came unevenly. Close other programs.",
        "The pointer was not in the window. Move it there, and try again.",
    ),
    "simulated": _Advice(_BUSY, _BUSY, "The simulated reader gave no gaze. Try again."),
}


@dataclass(frozen=True)
class Probe:
    """What was measured of one piece of equipment, and what is wrong with it."""

    facts: dict[str, Any] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)


@contextmanager
def probing_display(
    config: Config, clock: Clock, headless: bool
) -> Iterator[tuple[Display, Probe]]:
    """Yield the window, timed, or a headless display if there can be none."""
    wanted, background = config.screen.size_px, config.page.background
    probe, display = Probe(), None
    if not headless:
        try:
            # Given no size, a full screen takes the monitor's, which can then be compared.
            size_px = None if config.display.full_screen else wanted
            display = open_display(config.display, size_px, clock, background, False)
        except InputError as error:
            message = f"The display was not tested. {error}"
            probe.findings.append(Finding("display", message, is_fault=False))
    if display is None:
        yield open_display(config.display, wanted, clock, background, True), probe
        return
    with closing(display):
        yield display, _time_display(display, wanted)


def _time_display(display: Display, wanted: tuple[int, int] | None) -> Probe:
    display.show(None)
    intervals = np.diff([display.flip() for _ in range(_FRAMES_TIMED + 1)])
    usual = float(np.median(intervals))
    n_late = int((intervals > 1.5 * usual).sum())
    rate_hz = round(1000 / usual, 1)
    probe = Probe({"size_px": display.size_px, "rate_hz": rate_hz, "dropped_frames": n_late})
    if wanted and wanted != display.size_px:
        message = (
            "The display has {}x{} pixels, but screen.size_px in {} is {}x{}. Correct that, the "
            "monitor's resolution or scaling, or display.monitor."
        ).format(*display.size_px, CONFIG_NAME, *wanted)
        probe.findings.append(Finding("display", message))
    if n_late > _LATE_FRAMES_ALLOWED:
        message = f"{n_late} of {_FRAMES_TIMED} frames came late. Close other programs."
        probe.findings.append(Finding("display", message, is_fault=False))
    return probe


def probe_tracker(name: str | None, config: Config, display: Display, clock: Clock) -> Probe:
    """Record for a second from the tracker that is named. Without a name, nothing is contacted."""
    if name is None or name == "replay":
        message = (
            f"No tracker was tested. Name one as tracker.name in {CONFIG_NAME}, or by --tracker."
        )
        return Probe(findings=[Finding("tracker", message, is_fault=False)])
    probe = Probe({"name": name})
    try:
        require_geometry(name, config.screen)
    except InputError as error:
        probe.findings.append(Finding("tracker", str(error)))
    screen = with_typical_geometry(config.screen, display.size_px)
    try:
        with (
            temporary_folder() as folder,
            closing(make_tracker(name, clock, screen, config, "check")) as tracker,
        ):
            probe.facts["device"] = dict(tracker.open(display, folder))
            _judge_samples(_listen(tracker, display, clock), probe)
    except InputError as error:
        probe.findings.append(Finding("tracker", str(error)))
    return probe


def _listen(tracker: Tracker, display: Display, clock: Clock) -> Samples:
    tracker.start(None)
    batches, end_ms = [], clock.now() + _LISTENING_MS
    while display.flip() < end_ms:
        batches.append(tracker.poll())
    tracker.stop({})
    return np.concatenate([*batches, tracker.poll()])


def _judge_samples(samples: Samples, probe: Probe) -> None:
    advice = _ADVICE.get(probe.facts["name"], _DEVICE_ADVICE)
    probe.facts["samples"] = len(samples)
    if len(samples) < 2 or not (span_ms := np.ptp(samples["time_ms"])) > 0:
        message = f"The tracker connected, but sent no gaze in a second. {advice.silent}"
        probe.findings.append(Finding("tracker", message))
        return
    rate_hz = float(1000 * (len(samples) - 1) / span_ms)
    has_gaze = np.isfinite(samples["left_x"]) | np.isfinite(samples["right_x"])
    probe.facts.update(rate_hz=round(rate_hz, 1), share_with_gaze=round(float(has_gaze.mean()), 3))
    stated = float(probe.facts["device"].get("rate_hz") or rate_hz)
    if abs(rate_hz - stated) > _RATE_TOLERANCE * stated:
        message = (
            f"The tracker is set to {stated:g} Hz, but samples came at {rate_hz:.0f} Hz. "
            f"{advice.off_rate}"
        )
        probe.findings.append(Finding("tracker", message, is_fault=False))
    if not has_gaze.any():
        probe.findings.append(Finding("tracker", advice.no_gaze, is_fault=False))


def probe_disk(study: Path, rate_hz: float | None) -> Probe:
    """Whether the study can be written to, with room for an hour at the rate, or at the fastest."""
    folder = study / "data" if (study / "data").exists() else study
    probe = Probe()
    try:
        check_writable(folder / "check")
    except InputError as error:
        message = str(error).replace(str(folder / "check"), f"in {folder}", 1)
        probe.findings.append(Finding("disk", message))
    free = shutil.disk_usage(folder).free
    needed = round((rate_hz or _FASTEST_TRACKER_HZ) * _SESSION_BYTES_PER_HZ)
    probe.facts.update(writable=not probe.findings, free_bytes=free, session_bytes=needed)
    if free < needed:
        message = (
            f"The disk of {folder} has {free / 1e6:,.0f} MB free, and an hour's session may need "
            f"{needed / 1e6:,.0f} MB. Free some space, or move the study."
        )
        probe.findings.append(Finding("disk", message))
    return probe

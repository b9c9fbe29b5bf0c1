"""Finding fixations, in a whole recording or in samples as they arrive. The work is in C."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from relgaze._core import fixations as core
from relgaze.analysis.fixations.cleaning import mark_fixations
from relgaze.analysis.fixations.eyes import chosen_columns, own_events
from relgaze.analysis.fixations.scale import working_scale
from relgaze.analysis.fixations.scrolling import with_scroll
from relgaze.analysis.fixations.settings import FixationSettings
from relgaze.analysis.gaze import Columns, EyeCombiner, Floats, stretches, take, usual_interval_ms
from relgaze.data.recording import Recording, eye_prefixes
from relgaze.data.screen import Screen
from relgaze.data.scrolling import SCROLL
from relgaze.errors import InputError, InputWarning

_MEASURED = ["start_ms", "end_ms", "x", "y"]
# Few enough for the combined eyes to stay in the processor's cache.
_CHUNK_ROWS = 1 << 15


def find_fixations(
    recording: Recording, screen: Screen, settings: FixationSettings | None = None
) -> pd.DataFrame:
    """Every trial's fixations: `trial, start_ms, end_ms, x, y, duration_ms, accepted, reason`.

    Later stages use the accepted ones. A recording without samples gives the tracker's own,
    which keep any further columns. `screen` is used as it is: complete it from the recording first.
    Where the text scrolled they have `scroll_y` too, and `y` is still on the screen.

    Args:
        recording: as from `read_recordings`.
        settings: the detector and its limits. By default, as in a new config.yaml.

    Example:
        >>> from relgaze.data.readers import read_recordings
        >>> (recording,) = read_recordings("p01.asc")
        >>> fixations = find_fixations(recording, recording.screen)
        >>> list(fixations)[:5]
        ['trial', 'start_ms', 'end_ms', 'x', 'y']
    """
    settings = settings or FixationSettings()
    if uses_own_events(recording, settings):
        found = _own_fixations(recording, settings)
        found = with_scroll(found, recording.samples, screen, joins_pursuit=False)
    else:
        found = _detect(recording.samples, screen, settings)
        found = with_scroll(found, recording.samples, screen, joins_pursuit=True)
        found = _completed_by_own(found, recording, settings)
    return mark_fixations(found, screen, settings).drop(columns="run", errors="ignore")


def uses_own_events(recording: Recording, settings: FixationSettings) -> bool:
    """Whether the fixations will be the tracker's own, by choice or for lack of samples."""
    return settings.detector == "tracker" or recording.samples.empty


class IncrementalDetector:
    """Finds the fixations of one trial in samples as they arrive.

    Chunks of any size give exactly the fixations that `find_fixations` detects.
    `mark_fixations` then applies merging and limits.

    Args:
        screen: its geometry, which turns pixels into degrees.
        settings: the detector and its limits. By default, as in a new config.yaml.

    Example:
        >>> from relgaze.data.readers import read_recordings
        >>> (recording,) = read_recordings("p01.asc")
        >>> detector = IncrementalDetector(recording.screen)
        >>> found = detector.push(recording.samples.query("trial == '1'"))
        >>> list(found)[:4]
        ['start_ms', 'end_ms', 'x', 'y']
    """

    def __init__(self, screen: Screen, settings: FixationSettings | None = None) -> None:
        self._settings = settings or FixationSettings()
        self._stream = KernelStream(working_scale(screen), self._settings)

    def push(self, samples: pd.DataFrame) -> pd.DataFrame:
        """Take the next samples, of one eye or two. Returns the fixations that are now settled.

        They have `start_ms, end_ms, x, y`.
        """
        if samples.empty:
            return _table(np.empty((0, len(_MEASURED))))
        return _table(self._stream.push(chosen_columns(samples, self._settings.eye)))

    def finish(self) -> pd.DataFrame:
        """End the trial or block, and return its remaining fixations. Another may follow."""
        return _table(self._stream.finish())


class KernelStream:
    """The eyes combined and fed to the C detector. Fixations come back as (n, 4) arrays."""

    def __init__(self, scale: tuple[float, float], settings: FixationSettings) -> None:
        methods = {
            "adaptive": (0, 0.0, settings.max_gap_ms),
            "ivt": (1, settings.velocity_deg_s, settings.velocity_window_ms),
            "idt": (2, settings.dispersion_deg, settings.dispersion_window_ms),
        }
        if settings.detector not in methods:
            raise InputError(
                "The tracker's own fixations cannot be found in samples as they arrive. "
                f"Choose another detector: {', '.join(methods)}."
            )
        method, threshold, window_ms = methods[settings.detector]
        self._detector = core.new_detector(method, scale, threshold, window_ms)
        self._eyes = EyeCombiner()

    def push(self, columns: Columns) -> Floats:
        gaze = self._eyes.combine(columns)
        packed = core.push(self._detector, columns["time_ms"], gaze["x"], gaze["y"], False)
        return self._rows(packed)

    def finish(self) -> Floats:
        self._eyes = EyeCombiner()
        nothing = np.empty(0)
        return self._rows(core.push(self._detector, nothing, nothing, nothing, True))

    @staticmethod
    def _rows(packed: bytes) -> Floats:
        return np.frombuffer(packed).reshape(-1, len(_MEASURED))


def _table(rows: Floats) -> pd.DataFrame:
    # Further digits are arithmetic's, not the tracker's.
    return pd.DataFrame(rows.round(4), columns=_MEASURED)


def _detect(samples: pd.DataFrame, screen: Screen, settings: FixationSettings) -> pd.DataFrame:
    stream = KernelStream(working_scale(screen), settings)
    columns = chosen_columns(samples, settings.eye)
    found: list[Floats] = [np.empty((0, len(_MEASURED)))]
    trials: list[str] = []
    counts: list[int] = []
    follows_break: list[NDArray[np.bool_]] = [np.empty(0, dtype=bool)]
    for trial, rows in stretches(samples):
        if trial is None:
            continue
        parts = [
            stream.push(take(columns, slice(start, min(start + _CHUNK_ROWS, rows.stop))))
            for start in range(rows.start, rows.stop, _CHUNK_ROWS)
        ]
        found.append(np.concatenate([*parts, stream.finish()]))
        trials.append(trial)
        counts.append(len(found[-1]))
        if settings.merge_below_ms:
            follows_break.append(_follows_break(found[-1], columns["time_ms"][rows]))
    if not trials:
        warnings.warn(
            "No sample lies in a trial, so there are no fixations. Check the messages that start "
            "and end a trial, under 'readers' in config.yaml.",
            InputWarning,
            stacklevel=3,
        )
    fixations = _table(np.concatenate(found))
    fixations.insert(
        0, "trial", pd.Series(np.array(trials, dtype=object).repeat(counts), dtype=str)
    )
    if settings.merge_below_ms:
        fixations["run"] = np.concatenate(follows_break).cumsum()
    return fixations


def _follows_break(found: Floats, time_ms: Floats) -> NDArray[np.bool_]:
    """Which of a stretch's fixations come first in it, or first after a hole."""
    longest_ms = core.longest_interval_ms(usual_interval_ms(time_ms))
    resumed_ms = time_ms[1:][np.diff(time_ms) > longest_ms]
    return np.diff(np.searchsorted(resumed_ms, found[:, 1]), prepend=-1) != 0


def _completed_by_own(
    found: pd.DataFrame, recording: Recording, settings: FixationSettings
) -> pd.DataFrame:
    """Add the tracker's fixations in trials that were exported without gaze samples."""
    samples = recording.samples
    if recording.fixations.empty or "trial" not in samples:
        return found
    own = _own_fixations(recording, settings).dropna(subset=["x", "y"])
    has_gaze = samples[[f"{prefix}x" for prefix in eye_prefixes(samples).values()]].notna()
    with_gaze = samples["trial"][has_gaze.any(axis=1)].unique()
    own = own[~own["trial"].isin(with_gaze)].filter(["trial", *_MEASURED, SCROLL])
    if own.empty:
        return found
    warnings.warn(
        f"{own['trial'].nunique():,} trial(s), such as {own['trial'].iloc[0]!r}, have no gaze "
        "samples, so their fixations are the tracker's own. To treat all trials alike, export "
        "every sample or choose the detector 'tracker'.",
        InputWarning,
        stacklevel=3,
    )
    own = with_scroll(own, samples, Screen(), joins_pursuit=False)
    both = pd.concat([found, own.assign(run=0) if "run" in found else own], ignore_index=True)
    shown = pd.Index(recording.fixations["trial"].dropna().astype(str).unique())
    order = shown.union(pd.Index(both["trial"].unique()), sort=False).get_indexer(both["trial"])
    return both.iloc[np.argsort(order, kind="stable")].reset_index(drop=True)


def _own_fixations(recording: Recording, settings: FixationSettings) -> pd.DataFrame:
    if not recording.fixations.empty:
        fixations = own_events(recording.fixations, recording, settings.eye)
        first = ["trial", *_MEASURED]
        fixations = fixations[[*first, *fixations.columns.difference(first, sort=False)]]
        return fixations.astype(dict.fromkeys(_MEASURED, float))
    if recording.samples.empty:
        raise InputError(
            "The recording holds neither gaze samples nor fixations. Export it again with either."
        )
    raise InputError(
        "The recording holds none of the tracker's own fixations. "
        "Choose a detector that works from samples: adaptive, ivt or idt."
    )

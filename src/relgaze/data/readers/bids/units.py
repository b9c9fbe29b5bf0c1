"""From a data set's units and origin to milliseconds, and pixels from the top left."""

import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from relgaze.data.bids.notes import shifted
from relgaze.data.limits import MAX_NUMBER
from relgaze.data.readers.bids.finding import Described
from relgaze.data.readers.timing import typical_interval_ms
from relgaze.data.screen import Screen, believable_screen
from relgaze.errors import InputError, warn

_TIME_UNITS = {
    3: "s|secs?|seconds?",
    0: "ms|msecs?|milliseconds?",
    -3: "[uµμ]s|[uµμ]secs?|microseconds?",
    -6: "ns|nsecs?|nanoseconds?",
}
_PIXELS = ("pixel", "pixels", "px", "pix")
_CM_IN = {"m": 100, "cm": 1, "mm": 0.1}
# Rates are misstated by a factor of two or so, and units differ by a thousand.
_MOST_RATE_ERROR = 10


class Clock(NamedTuple):
    """The times of a run's first and last sample, and the power of ten that made its stamps ms."""

    first_ms: float
    last_ms: float
    power: int


def time_power(table: Described, heading: str) -> int | None:
    """Return the power of ten that makes a column milliseconds, if its unit is stated."""
    if not (unit := table.about(heading, "Units")):
        return None
    for power, names in _TIME_UNITS.items():
        if re.fullmatch(names, unit.lower()):
            return power
    raise table.error(f"gives {heading} in {unit!r}. Convert it to s, ms, us or ns.")


def in_ms(times: pd.Series, power: int) -> pd.Series:
    return (times * 10**power).round(6) if power > 0 else times / 10**-power


def clock_power(physio: Described, stamps: pd.Series) -> int:
    """Return the power of ten that makes time stamps ms, which the rate must bear out."""
    stated = time_power(physio, "timestamp")
    rate, step = physio.sidecar.get("SamplingFrequency", 0), typical_interval_ms(np.diff(stamps))
    if not (is_positive(rate) and step):
        if stated is None:
            raise physio.error("has no Units for timestamp, and no rate to tell by. Add them.")
        return stated
    errors = {power: abs(math.log10(step) + math.log10(rate) - 3 + power) for power in _TIME_UNITS}
    if stated is not None and errors[stated] < math.log10(_MOST_RATE_ERROR):
        return stated
    # Only a close fit tells a unit from a mere count of the samples.
    if stated is None and errors[best := min(errors, key=errors.__getitem__)] < math.log10(1.2):
        return best
    unit = physio.about("timestamp", "Units") or "in no stated unit"
    raise physio.error(
        f"has a SamplingFrequency of {rate:g} Hz, but the time stamps are {step:g} apart ({unit}). "
        "Correct the rate, or the Units of timestamp."
    )


def stated_screen(physio: Described, presentation: Mapping[str, Any]) -> Screen:
    """Return the geometry in `StimulusPresentation`. What is missing or n/a is unknown."""

    def numbers(key: str, count: int, most: float) -> list[float] | None:
        value = presentation.get(key, "n/a")
        if value in ("n/a", None):
            return None
        values = value if isinstance(value, list) else [value]
        if key == "ScreenDistance" and len(values) == 3 and all(map(is_number, values)):
            values = [math.hypot(*values)]
        if len(values) != count or not all(is_positive(each) and each <= most for each in values):
            unit = "pixels" if key == "ScreenResolution" else "metres"
            raise InputError(
                f"{physio.path}: its {key} is {value!r}, which is not {count} plausible "
                f"number(s) of {unit}. Correct StimulusPresentation in the run's events.json."
            )
        return values

    px, size = numbers("ScreenResolution", 2, 10**5), numbers("ScreenSize", 2, 10)
    distance = numbers("ScreenDistance", 1, 20)
    return believable_screen(
        size_px=(math.ceil(px[0]), math.ceil(px[1])) if px else None,
        size_cm=(shifted(size[0], 2), shifted(size[1], 2)) if size else None,
        distance_cm=shifted(distance[0], 2) if distance else None,
    )


def in_pixels(
    physio: Described, values: pd.Series, axis: str, origin: Any, screen: Screen
) -> pd.Series:
    """Positions along "x" or "y", given the run's `ScreenOrigin`."""
    system = physio.sidecar.get("SampleCoordinateSystem")
    if system != "gaze-on-screen":
        raise physio.error(
            f"has the SampleCoordinateSystem {system!r}. Only 'gaze-on-screen' can be laid over a "
            "text, so map the gaze to the screen first."
        )
    heading, at = f"{axis}_coordinate", "xy".index(axis)
    unit = physio.about(heading, "Units").lower()
    if unit in ("", "a.u."):
        # eye2bids states the unit as the standard's drafts did.
        unit = str(physio.sidecar.get("SampleCoordinateUnits") or unit).lower()
    if unit not in (*_PIXELS, *_CM_IN):
        has = f"gives {heading} in {unit!r}" if unit else f"has no Units for {heading}"
        raise physio.error(f"{has}. Positions must be stated in pixel, m, cm or mm.")
    edge = _edges(physio, origin)[at]
    if unit in _PIXELS and edge in ("left", "top"):
        return values
    if not screen.size_px or (unit in _CM_IN and not screen.size_cm):
        raise InputError(
            f"{physio.path}: positions in {unit} from the screen's {edge} need its size. Give "
            "--screen-px and --screen-cm, or add them to StimulusPresentation in events.json."
        )
    extent = screen.size_px[at]
    if screen.size_cm and unit in _CM_IN:
        values = values * (_CM_IN[unit] * extent / screen.size_cm[at])
    if edge == "center":
        return extent / 2 + (-values if axis == "y" and _rises_upward(physio) else values)
    return values if edge in ("left", "top") else extent - values


def is_number(value: Any) -> bool:
    return (
        isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= MAX_NUMBER
    )


def is_positive(value: Any) -> bool:
    return is_number(value) and value > 0


def _edges(physio: Described, origin: Any) -> tuple[str, str]:
    """Return the edges of the screen at which x and y are zero.

    The two words may come in either order.
    """
    words = list(map(str, origin)) if isinstance(origin, list) else []
    for across in ("left", "right", "center"):
        for down in ("top", "bottom", "center"):
            if sorted(words) == sorted([across, down]):
                return across, down
    has = "is not stated" if origin is None else f"is {origin!r}, which is no corner or centre"
    raise InputError(
        f'{physio.path}: its ScreenOrigin {has}. Put one such as ["top", "left"] under '
        "StimulusPresentation in the run's events.json, and keep that file with this one."
    )


def _rises_upward(physio: Described) -> bool:
    """BIDS does not say which way y runs from the centre."""
    said = re.findall(
        r"\b(up|down)(?:wards?)?\b", physio.about("y_coordinate", "Description").lower()
    )
    if len(set(said)) == 1:
        return bool(said[0] == "up")
    warn(
        f"{physio.path}: y counts from the screen's centre, and is taken to rise upward. To settle "
        "it, write 'upward' or 'downward' in the Description of y_coordinate."
    )
    return True

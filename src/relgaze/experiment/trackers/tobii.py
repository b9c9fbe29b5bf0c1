"""Tobii Pro trackers, through `tobii_research`. This has only met a fake device."""

import math
import sys
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from relgaze.data.arrays import Floats
from relgaze.data.screen import Screen
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.base import Display
from relgaze.experiment.trackers.base import CalibrationScreen, Head, TrackerError
from relgaze.experiment.trackers.device import DeviceTracker, take_all
from relgaze.experiment.trackers.sdk import import_sdk
from relgaze.experiment.trackers.settings import TobiiSettings
from relgaze.experiment.trackers.tobii_calibration import TobiiCalibration
from relgaze.experiment.trackers.tobii_calls import CHECK_CABLE, GIVE_LICENCE, ask

__all__ = ["TobiiSettings", "TobiiTracker"]

# What the tracker announces, and our word for it.
_NOTICES = {
    "EYETRACKER_STREAM_ERRORS": "stream error",
    "EYETRACKER_NOTIFICATION_CONNECTION_LOST": "connection lost",
    "EYETRACKER_NOTIFICATION_CONNECTION_RESTORED": "connection restored",
    "EYETRACKER_NOTIFICATION_STREAM_BUFFER_OVERFLOW": "lost data",
    "EYETRACKER_NOTIFICATION_DEVICE_FAULTS": "device faults",
    "EYETRACKER_NOTIFICATION_DEVICE_WARNINGS": "device warnings",
}
# Why the SDK gives no gaze: the cause, and its remedy.
_REFUSALS = {
    "stream_error_insufficient_license": ("it gives no gaze without a licence", GIVE_LICENCE),
    "stream_error_too_many_subscribers": (
        "too many programs use it",
        "Close Tobii Pro Eye Tracker Manager, Pro Lab and any other experiment.",
    ),
}
_EYES = ("left", "right")
_EYE_KEYS = [
    (
        f"{eye}_gaze_point_on_display_area",
        f"{eye}_gaze_point_validity",
        f"{eye}_pupil_diameter",
        f"{eye}_pupil_validity",
    )
    for eye in _EYES
]


class TobiiTracker(DeviceTracker):
    """A screen-based Tobii Pro tracker. Pupils are diameters in millimetres.

    The stream stays on from `open` to `close`, since a tracker takes time to find the eyes again.
    """

    source = "tobii"
    device_name = "Tobii"
    guides_head = True
    redoes_points = True

    def __init__(self, clock: Clock, screen: Screen, settings: TobiiSettings) -> None:
        super().__init__(clock, screen)
        self.settings = settings
        self._sdk: Any = None
        self._device: Any = None
        self._calibration: TobiiCalibration
        self._newest_gaze: dict[str, Any] = {}
        self._newest_place: dict[str, Any] = {}
        self._gaze: deque[dict[str, Any]] = deque()
        self._notices: deque[tuple[str, dict[str, Any]]] = deque()
        self._subscriptions: list[tuple[str, Callable[..., None]]] = []
        self._size_px = (0, 0)
        self._rate_hz = 0.0

    def open(self, display: Display, folder: Path) -> Mapping[str, str]:
        self._sdk = import_sdk(
            "tobii_research",
            f"Tobii's SDK needs Python 3.10, and this is {sys.version_info[0]}."
            f'{sys.version_info[1]}. Under Python 3.10, run `pip install ".[lab,tobii]"` in '
            "relgaze's folder.",
        )
        self._size_px = display.size_px
        self._device = ask("connect to", self._find)
        self._calibration = TobiiCalibration(self._sdk, self._device, self._size_px, self._note)
        self._is_open = True
        try:
            facts = ask("set up", self._set_up)
            self._check_notices()
        except BaseException:
            self.close()
            raise
        return facts

    def calibrate(self, stage: CalibrationScreen) -> bool:
        self._check_notices()
        return self._calibration.run(stage)

    def recalibrate(self, stage: CalibrationScreen) -> bool:
        self._check_notices()
        return self._calibration.redo(stage)

    def head(self) -> Head | None:
        if not (self._is_open and self._newest_place) or self._fault:
            return None
        return _head(self._newest_place, self._newest_gaze)

    def start(self, trial: str | None) -> None:
        self._check_notices()
        if trial is not None:  # after a validation, points may yet be redone
            self._calibration.end()
        self._begin_stream(self._rate_hz)

    def close(self) -> None:
        if not self._is_open:
            return
        self._collect()
        self._is_open = self._is_recording = False
        # No data is left on the device, so nothing is at stake.
        with suppress(TrackerError):
            self._calibration.end()
        with suppress(TrackerError):
            ask("disconnect from", self._unsubscribe)

    def _check_notices(self) -> None:
        if self._is_open:
            self._collect()
        self._check()

    def _find(self) -> Any:
        if self.settings.address:
            return self._sdk.EyeTracker(self.settings.address)
        found = self._sdk.find_all_eyetrackers()
        if not found:
            raise TrackerError(f"No Tobii was found. {CHECK_CABLE} Or set tracker.tobii.address.")
        serial = self.settings.serial_number
        # A tracker can be listed once for each of its addresses.
        by_serial = {device.serial_number: device for device in found}
        if serial in by_serial or (not serial and len(by_serial) == 1):
            return by_serial[serial or found[0].serial_number]
        listed = ", ".join(f"{number} ({device.model})" for number, device in by_serial.items())
        cause = f"No Tobii has the serial number {serial}" if serial else "There are several Tobiis"
        raise TrackerError(f"{cause}. Set tracker.tobii.serial_number to one of: {listed}.")

    def _set_up(self) -> dict[str, str]:
        device, wanted_hz = self._device, self.settings.rate_hz
        if self.settings.license_file:
            self._apply_licence(Path(self.settings.license_file))
        if wanted_hz and wanted_hz != device.get_gaze_output_frequency():
            rates = device.get_all_gaze_output_frequencies()
            if wanted_hz not in rates:
                raise TrackerError(
                    f"The {device.model} cannot sample at {wanted_hz:g} Hz. Set "
                    f"tracker.tobii.rate_hz to one of: {', '.join(f'{hz:g}' for hz in rates)}."
                )
            device.set_gaze_output_frequency(wanted_hz)
        self._rate_hz = device.get_gaze_output_frequency()
        area = device.get_display_area()
        for name, word in _NOTICES.items():
            self._subscribe(getattr(self._sdk, name), partial(self._on_notice, word))
        self._subscribe(self._sdk.EYETRACKER_GAZE_DATA, self._on_gaze)
        self._subscribe(self._sdk.EYETRACKER_USER_POSITION_GUIDE, self._on_place)
        return {
            "model": device.model,
            "serial_number": device.serial_number,
            "firmware": device.firmware_version,
            "sdk": f"tobii_research {self._sdk.__version__}",
            "rate_hz": f"{self._rate_hz:g}",
            "pupil_measure": "diameter",
            "pupil_unit": "mm",
            "display_area_cm": f"{area.width / 10:.1f}x{area.height / 10:.1f}",
        }

    def _apply_licence(self, path: Path) -> None:
        try:
            key = path.read_bytes()
        except OSError as error:
            raise TrackerError(
                f"Cannot read the Tobii's licence {path}: {error.strerror}. Correct "
                "tracker.tobii.license_file in config.yaml."
            ) from error
        if failed := self._device.apply_licenses(key):
            cause = failed[0].validation_result.removeprefix("license_").replace("_", " ")
            raise TrackerError(
                f"The Tobii {self._device.serial_number} refused the licence {path} ({cause}). "
                f"{GIVE_LICENCE}"
            )

    def _subscribe(self, stream: str, callback: Callable[..., None]) -> None:
        self._subscriptions.append((stream, callback))
        self._device.subscribe_to(stream, callback, as_dictionary=True)

    def _unsubscribe(self) -> None:
        while self._subscriptions:
            with suppress(Exception):
                self._device.unsubscribe_from(*self._subscriptions.pop())

    # The SDK calls these under its lock, hides their errors, and drops samples if they linger.
    def _on_gaze(self, sample: dict[str, Any]) -> None:
        self._newest_gaze = sample
        if self._is_recording:
            self._gaze.append(sample)

    def _on_place(self, place: dict[str, Any]) -> None:
        self._newest_place = place

    def _on_notice(self, word: str, details: dict[str, Any]) -> None:
        self._notices.append((word, details))

    def _receive(self) -> Floats:
        for word, details in take_all(self._notices):
            keys = ("error", "message", "faults", "warnings", "notification_source_stream")
            said = ", ".join(str(details[key]) for key in keys if details.get(key))
            self._note(f"{word}: {said}" if said else word)
            is_lost = details.get("error") == self._sdk.STREAM_ERROR_CONNECTION_LOST
            if is_lost or word == "connection lost":
                self._fail("its connection broke")
            # A session can do without any other stream.
            is_gaze = details.get("source") == self._sdk.STREAM_ERROR_SOURCE_SUBSCRIPTION_GAZE_DATA
            if is_gaze and details["error"] in _REFUSALS:
                self._fail(*_REFUSALS[details["error"]])
        rows = np.array([_row(sample) for sample in take_all(self._gaze)], float).reshape(-1, 8)
        rows[:, 2:] *= (*self._size_px, 1) * 2
        return rows

    def _stop_recording(self, variables: Mapping[str, str]) -> None:
        self._await_stream(0)
        self._is_recording = False

    def _read_clock_ms(self) -> float:
        return self._sdk.get_system_time_stamp() / 1000

    def _remedy(self) -> str:
        return CHECK_CABLE


def _row(sample: dict[str, Any]) -> list[float]:
    """Convert the SDK's gaze to a `SAMPLE`, still on its clock and in fractions of the screen."""
    row = [sample["system_time_stamp"] / 1000, sample["device_time_stamp"] / 1000]
    for point, point_validity, pupil, pupil_validity in _EYE_KEYS:
        x, y = sample[point]
        row += (x, y) if sample[point_validity] and math.isfinite(x + y) else (math.nan, math.nan)
        is_measured = sample[pupil_validity] and 0 < sample[pupil] < math.inf
        row.append(sample[pupil] if is_measured else math.nan)
    return row


def _head(place: dict[str, Any], gaze: dict[str, Any]) -> Head:
    """Join the SDK's position guide, whose x runs as the camera sees it, with the distance."""
    seen = _valid(place, "user_position", "user_position_validity")
    origins = _valid(gaze, "gaze_origin_in_user_coordinate_system", "gaze_origin_validity")
    left, right = ((1 - seen[eye][0], seen[eye][1]) if eye in seen else None for eye in _EYES)
    return Head(
        left,
        right,
        depth=fmean(z for _, _, z in seen.values()) if seen else math.nan,
        distance_mm=fmean(math.hypot(*at) for at in origins.values()) if origins else math.nan,
    )


def _valid(data: dict[str, Any], point: str, validity: str) -> dict[str, tuple[float, ...]]:
    """Return the point of each eye for which it is known."""
    return {
        eye: data[f"{eye}_{point}"]
        for eye in _EYES
        if data.get(f"{eye}_{validity}") and math.isfinite(sum(data[f"{eye}_{point}"]))
    }

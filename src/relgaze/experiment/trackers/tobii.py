"""Tobii Pro trackers, through `tobii_research`. This has only met a fake device."""

import math
import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from relgaze.data.arrays import Floats
from relgaze.data.screen import Screen
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.base import Display
from relgaze.experiment.trackers.base import CalibrationScreen, TrackerError
from relgaze.experiment.trackers.device import DeviceTracker, take_all
from relgaze.experiment.trackers.sdk import import_sdk
from relgaze.experiment.trackers.settings import TobiiSettings

__all__ = ["TobiiSettings", "TobiiTracker"]

_ANSWER_WITHIN_S = 30.0
_TRIES_A_POINT = 3
_CHECK = "Check its power and its cable, and that Tobii Pro Eye Tracker Manager shows it."
# What the tracker announces, and our word for it.
_NOTICES = {
    "EYETRACKER_STREAM_ERRORS": "stream error",
    "EYETRACKER_NOTIFICATION_CONNECTION_LOST": "connection lost",
    "EYETRACKER_NOTIFICATION_CONNECTION_RESTORED": "connection restored",
    "EYETRACKER_NOTIFICATION_STREAM_BUFFER_OVERFLOW": "lost data",
    "EYETRACKER_NOTIFICATION_DEVICE_FAULTS": "device faults",
    "EYETRACKER_NOTIFICATION_DEVICE_WARNINGS": "device warnings",
}
_EYE_KEYS = [
    (
        f"{eye}_gaze_point_on_display_area",
        f"{eye}_gaze_point_validity",
        f"{eye}_pupil_diameter",
        f"{eye}_pupil_validity",
    )
    for eye in ("left", "right")
]

_Point = tuple[float, float]


class TobiiTracker(DeviceTracker):
    """A screen-based Tobii Pro tracker. Pupils are diameters in millimetres.

    The stream stays on from `open` to `close`, since a tracker takes time to find the eyes again.
    """

    source = "tobii"
    device_name = "Tobii"

    def __init__(self, clock: Clock, screen: Screen, settings: TobiiSettings) -> None:
        super().__init__(clock, screen)
        self.settings = settings
        self._sdk: Any = None
        self._device: Any = None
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
        self._device = _ask("connect to", self._find)
        self._is_open = True
        try:
            return _ask("set up", self._set_up)
        except BaseException:
            self.close()
            raise

    def calibrate(self, stage: CalibrationScreen) -> bool:
        self._check()
        width, height = self._size_px
        # The SDK takes fractions of the screen.
        targets = {(x / width, y / height): (x, y) for x, y in stage.points}
        calibration = _ask("calibrate", self._enter_calibration)
        try:
            took_effect = self._collect_points(calibration, stage, targets)
        except BaseException:
            with suppress(TrackerError):
                _ask("calibrate", calibration.leave_calibration_mode)
            raise
        _ask("calibrate", calibration.leave_calibration_mode)
        return took_effect

    def start(self, trial: str | None) -> None:
        self._check()
        self._collect()
        self._begin_stream(self._rate_hz)

    def close(self) -> None:
        if not self._is_open:
            return
        self._collect()
        self._is_open = self._is_recording = False
        with suppress(TrackerError):  # nothing is left on the device, so nothing is at stake
            _ask("disconnect from", self._unsubscribe)

    def _find(self) -> Any:
        if self.settings.address:
            return self._sdk.EyeTracker(self.settings.address)
        found = self._sdk.find_all_eyetrackers()
        if not found:
            raise TrackerError(f"No Tobii was found. {_CHECK} Or set tracker.tobii.address.")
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
        return {
            "model": device.model,
            "serial_number": device.serial_number,
            "firmware": device.firmware_version,
            "sdk": f"tobii_research {self._sdk.__version__}",
            "rate_hz": f"{self._rate_hz:g}",
            "pupil_measure": "diameter",
            "display_area_cm": f"{area.width / 10:.1f}x{area.height / 10:.1f}",
        }

    def _subscribe(self, stream: str, callback: Callable[..., None]) -> None:
        self._subscriptions.append((stream, callback))
        self._device.subscribe_to(stream, callback, as_dictionary=True)

    def _unsubscribe(self) -> None:
        while self._subscriptions:
            with suppress(Exception):
                self._device.unsubscribe_from(*self._subscriptions.pop())

    # The SDK calls these two under its lock, hides their errors, and drops samples if they linger.
    def _on_gaze(self, sample: dict[str, Any]) -> None:
        if self._is_recording:
            self._gaze.append(sample)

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
        rows = np.array([_row(sample) for sample in take_all(self._gaze)], float).reshape(-1, 8)
        rows[:, 2:] *= (*self._size_px, 1) * 2
        return rows

    def _stop_recording(self, variables: Mapping[str, str]) -> None:
        self._await_stream(0)
        self._is_recording = False

    def _read_clock_ms(self) -> float:
        return self._sdk.get_system_time_stamp() / 1000

    def _remedy(self) -> str:
        return _CHECK

    def _enter_calibration(self) -> Any:
        calibration = self._sdk.ScreenBasedCalibration(self._device)
        try:
            calibration.enter_calibration_mode()
        except self._sdk.EyeTrackerInvalidOperationError:
            # A program that was killed has left it in that mode.
            calibration.leave_calibration_mode()
            calibration.enter_calibration_mode()
        return calibration

    def _collect_points(
        self, calibration: Any, stage: CalibrationScreen, targets: dict[_Point, _Point]
    ) -> bool:
        """Show every target, then those again that gave no data or none that could be used."""
        success = self._sdk.CALIBRATION_STATUS_SUCCESS
        wanted = list(targets)
        for attempt in range(_TRIES_A_POINT):
            for point in wanted:
                if attempt:
                    _ask("calibrate", partial(calibration.discard_data, *point))
                stage.settle_on(targets[point])
                _ask("calibrate", partial(calibration.collect_data, *point))
            result = _ask("calibrate", calibration.compute_and_apply)
            used = self._used_points(result)
            # The SDK hands the points back in single precision.
            wanted = [p for p in targets if not any(math.dist(p, other) < 1e-3 for other in used)]
            for point in wanted:
                self._note("calibration point failed {:.0f} {:.0f}".format(*targets[point]))
            if not wanted:
                break
        return result.status == success

    def _used_points(self, result: Any) -> list[_Point]:
        return [
            point.position_on_display_area
            for point in result.calibration_points
            if any(
                self._sdk.VALIDITY_VALID_AND_USED
                in (each.left_eye.validity, each.right_eye.validity)
                for each in point.calibration_samples
            )
        ]


def _row(sample: dict[str, Any]) -> list[float]:
    """Convert the SDK's gaze to a `SAMPLE`, still on its clock and in fractions of the screen."""
    row = [sample["system_time_stamp"] / 1000, sample["device_time_stamp"] / 1000]
    for point, point_validity, pupil, pupil_validity in _EYE_KEYS:
        x, y = sample[point]
        row += (x, y) if sample[point_validity] and math.isfinite(x + y) else (math.nan, math.nan)
        is_measured = sample[pupil_validity] and 0 < sample[pupil] < math.inf
        row.append(sample[pupil] if is_measured else math.nan)
    return row


def _ask(doing: str, call: Callable[[], Any]) -> Any:
    """Call the SDK, whose calls have no time-out, and whose errors share no base."""
    answer: Future[Any] = Future()

    def run() -> None:
        try:
            answer.set_result(call())
        except BaseException as error:
            answer.set_exception(error)

    # Not an executor, whose threads would keep the program from ending.
    threading.Thread(target=run, name="tobii-call", daemon=True).start()
    if not wait([answer], _ANSWER_WITHIN_S).done:
        raise TrackerError(f"Cannot {doing} the Tobii: it does not answer. {_CHECK}")
    try:
        return answer.result()
    except TrackerError:
        raise
    except Exception as error:
        raise TrackerError(f"Cannot {doing} the Tobii: {error}. {_CHECK}") from error

"""A fake of Tobii's SDK. Apart from `Device`, each public name is checked against the real one."""

import math
import struct
import threading

__version__ = "2.1.0"

EYETRACKER_GAZE_DATA = "eyetracker_gaze_data"
EYETRACKER_USER_POSITION_GUIDE = "eyetracker_user_position_guide"
EYETRACKER_STREAM_ERRORS = "eyetracker_stream_errors"
EYETRACKER_NOTIFICATION_CONNECTION_LOST = "eyetracker_notification_connection_lost"
EYETRACKER_NOTIFICATION_CONNECTION_RESTORED = "eyetracker_notification_connection_restored"
EYETRACKER_NOTIFICATION_STREAM_BUFFER_OVERFLOW = "eyetracker_notification_stream_buffer_overflow"
EYETRACKER_NOTIFICATION_DEVICE_FAULTS = "eyetracker_notification_device_faults"
EYETRACKER_NOTIFICATION_DEVICE_WARNINGS = "eyetracker_notification_device_warnings"
STREAM_ERROR_CONNECTION_LOST = "stream_error_connection_lost"
STREAM_ERROR_INSUFFICIENT_LICENSE = "stream_error_insufficient_license"
STREAM_ERROR_TOO_MANY_SUBSCRIBERS = "stream_error_too_many_subscribers"
STREAM_ERROR_NOT_SUPPORTED = "stream_error_not_supported"
STREAM_ERROR_SOURCE_SUBSCRIPTION_GAZE_DATA = "stream_error_source_subscription_gaze_data"
STREAM_ERROR_SOURCE_SUBSCRIPTION_USER_POSITION_GUIDE = (
    "stream_error_source_subscription_user_position_guide"
)
LICENSE_INVALID_SERIAL_NUMBER = "license_invalid_serial_number"
CALIBRATION_STATUS_SUCCESS = "calibration_status_success"
CALIBRATION_STATUS_FAILURE = "calibration_status_failure"
VALIDITY_VALID_AND_USED = "validity_valid_and_used"
VALIDITY_INVALID_AND_NOT_USED = "validity_invalid_and_not_used"

_devices = []


class EyeTrackerConnectionFailedError(Exception):
    pass


class EyeTrackerInvalidOperationError(Exception):
    pass


class EyeTrackerLicenseError(Exception):
    def __init__(self, value):
        self.value = value


class FailedLicense:
    validation_result = property(lambda self: self._result)

    def __init__(self, key_string, validation_result):
        self._result = {7: LICENSE_INVALID_SERIAL_NUMBER}[validation_result]


class Device:
    """The hardware, and the faults that a test can give it."""

    def __init__(self, now, size_px, serial_number="TPFAKE-001"):
        self.now, self.size_px, self.serial_number = now, size_px, serial_number
        self.address = f"fake://{serial_number}"
        self.gaze = (size_px[0] / 2, size_px[1] / 2)
        self.rate_hz = 300.0
        self.latency_ms = 5
        self.drift = 0.0  # of the SDK's clock against the session's
        self.is_connected = True
        self.is_silent = False
        self.lacks_licence = None  # the key that it waits for
        self.refusals = {}  # the stream error with which a stream stays silent
        # As the camera sees them, so the reader's left is on the right. None is an eye not seen.
        self.places = {"left": (0.6, 0.4, 0.5), "right": (0.45, 0.4, 0.6)}
        self.spoil = lambda sample: [sample]  # what is delivered in a sample's place
        self.taken_ms = []  # on the session's clock, for each sample
        self.callbacks = {}
        self.is_calibrating = False
        self.failing_points = {}  # how often `collect_data` fails there
        self.unusable_points = {}  # how often it succeeds there with useless data
        self.calibration_points = {}
        self._next_ms = None
        self._lock = threading.RLock()

    def catch_up(self):
        with self._lock:
            now_ms = self.now()
            callbacks = self.callbacks.get(EYETRACKER_GAZE_DATA)
            if self._next_ms is None or not callbacks:
                self._next_ms = now_ms
            while callbacks and self._next_ms + self.latency_ms <= now_ms:
                if self.is_connected and not self.is_silent:
                    self.taken_ms.append(self._next_ms)
                    for sample in self.spoil(self.sample(self._next_ms)):
                        self.notify(EYETRACKER_GAZE_DATA, **sample)
                self._next_ms += 1000 / self.rate_hz
            self.notify(EYETRACKER_USER_POSITION_GUIDE, **self.position_guide())
            return now_ms

    def system_us(self, time_ms):
        return round(7e12 + time_ms * 1000 * (1 + self.drift))

    def sample(self, time_ms):
        sample = {
            "system_time_stamp": self.system_us(time_ms),
            "device_time_stamp": round(4e9 + time_ms * 1000),
        }
        (x, y), (width, height) = self.gaze, self.size_px
        for eye, shift, pupil in ("left", -1, 3.25), ("right", 1, 3.5):
            sample |= {
                f"{eye}_gaze_point_on_display_area": ((x + shift) / width, y / height),
                f"{eye}_gaze_point_in_user_coordinate_system": (0.0, 150.0, 50.0),
                f"{eye}_gaze_point_validity": 1,
                f"{eye}_pupil_diameter": pupil,
                f"{eye}_pupil_validity": 1,
                f"{eye}_gaze_origin_in_user_coordinate_system": (30.0 * shift, 0.0, 650.0),
                f"{eye}_gaze_origin_validity": 1,
            }
        return sample

    def position_guide(self):
        guide = {}
        for eye, place in self.places.items():
            guide[f"{eye}_user_position"] = place or (math.nan,) * 3
            guide[f"{eye}_user_position_validity"] = int(place is not None)
        return guide

    def refusal(self, stream):
        if self.lacks_licence and stream == EYETRACKER_GAZE_DATA:
            return STREAM_ERROR_INSUFFICIENT_LICENSE
        return self.refusals.get(stream)

    def notify(self, stream, **details):
        for callback in self.callbacks.get(stream, ()):
            callback({"system_time_stamp": self.system_us(self.now()), **details})

    def unplug(self):
        self.catch_up()
        self.is_connected = False
        self.notify(EYETRACKER_NOTIFICATION_CONNECTION_LOST)

    def reach(self):
        if not self.is_connected:
            raise EyeTrackerConnectionFailedError("The connection to the eye tracker failed")
        return self


def find_all_eyetrackers():
    return tuple(EyeTracker(device.address) for device in _devices if device.is_connected)


def get_system_time_stamp():
    return _devices[0].system_us(_devices[0].now())


class DisplayArea:
    width = property(lambda self: 528.0)
    height = property(lambda self: 297.0)


class EyeTracker:
    model = property(lambda self: "Fake Pro")
    firmware_version = property(lambda self: "1.0")
    serial_number = property(lambda self: self._device.serial_number)

    def __init__(self, address):
        found = [device for device in _devices if device.address == address]
        if not found:
            raise EyeTrackerConnectionFailedError("The connection to the eye tracker failed")
        self._device = found[0].reach()

    def apply_licenses(self, license_key_ring):
        if license_key_ring != self._device.reach().lacks_licence:
            return (FailedLicense(license_key_ring, 7),)
        self._device.lacks_licence = None
        return ()

    def get_all_gaze_output_frequencies(self):
        return (60.0, 300.0, 1200.0)

    def get_gaze_output_frequency(self):
        return self._device.reach().rate_hz

    def set_gaze_output_frequency(self, gaze_output_frequency):
        if self._device.lacks_licence:
            raise EyeTrackerLicenseError("Insufficient license level")
        self._device.reach().rate_hz = float(gaze_output_frequency)

    def get_display_area(self):
        return DisplayArea()

    def subscribe_to(self, subscription_type, callback, as_dictionary=False):
        assert as_dictionary, "only dictionaries are faked"
        self._device.reach().catch_up()
        if error := self._device.refusal(subscription_type):  # the call itself succeeds
            source = subscription_type.replace("eyetracker", "stream_error_source_subscription")
            self._device.notify(EYETRACKER_STREAM_ERRORS, error=error, source=source, message="")
            return
        callbacks = self._device.callbacks.setdefault(subscription_type, [])
        if callback in callbacks:
            raise EyeTrackerInvalidOperationError("The operation is invalid in this context")
        callbacks.append(callback)

    def unsubscribe_from(self, subscription_type, callback=None):
        others = self._device.callbacks.get(subscription_type, [])
        self._device.callbacks[subscription_type] = [c for c in others if callback not in (None, c)]
        self._device.reach()


class CalibrationEyeData:
    validity = property(lambda self: self._validity)

    def __init__(self, position_on_display_area, validity):
        self._validity = VALIDITY_VALID_AND_USED if validity == 1 else VALIDITY_INVALID_AND_NOT_USED


class CalibrationSample:
    left_eye = property(lambda self: self._eyes[0])
    right_eye = property(lambda self: self._eyes[1])

    def __init__(self, left_eye, right_eye):
        self._eyes = left_eye, right_eye


class CalibrationPoint:
    position_on_display_area = property(lambda self: self._position)
    calibration_samples = property(lambda self: self._samples)

    def __init__(self, position_on_display_area, calibration_samples):
        self._position, self._samples = position_on_display_area, calibration_samples


class CalibrationResult:
    status = property(lambda self: self._status)
    calibration_points = property(lambda self: self._points)

    def __init__(self, status, calibration_points):
        self._status, self._points = status, calibration_points


class ScreenBasedCalibration:
    def __init__(self, eyetracker):
        self._device = eyetracker._device

    def enter_calibration_mode(self):
        if self._device.reach().is_calibrating:
            raise EyeTrackerInvalidOperationError("The calibration has already been started")
        self._device.is_calibrating, self._device.calibration_points = True, {}

    def leave_calibration_mode(self):
        self._calibrating().is_calibrating = False

    def collect_data(self, x, y):
        device = self._calibrating()
        if _count_down(device.failing_points, (x, y)):
            return CALIBRATION_STATUS_FAILURE
        validity = -1 if _count_down(device.unusable_points, (x, y)) else 1
        device.calibration_points.setdefault((x, y), []).append(validity)
        return CALIBRATION_STATUS_SUCCESS

    def discard_data(self, x, y):
        self._calibrating().calibration_points.pop((x, y), None)

    def compute_and_apply(self):
        collected = self._calibrating().calibration_points
        if sum(1 in validities for validities in collected.values()) < 2:
            return CalibrationResult(CALIBRATION_STATUS_FAILURE, ())
        points = []
        for position, validities in collected.items():
            eyes = [CalibrationEyeData((math.nan, math.nan), each) for each in validities]
            samples = tuple(CalibrationSample(eye, eye) for eye in eyes)
            single = struct.unpack("2f", struct.pack("2f", *position))
            points.append(CalibrationPoint(single, samples))
        return CalibrationResult(CALIBRATION_STATUS_SUCCESS, tuple(points))

    def _calibrating(self):
        if not self._device.reach().is_calibrating:
            raise EyeTrackerInvalidOperationError("Calibration has not been started")
        return self._device


def _count_down(counts, key):
    counts[key] = counts.get(key, 0) - 1
    return counts[key] >= 0

"""Calibration, its validation on other points, and the drift check before a trial."""

from relgaze.experiment.calibration.drift import DriftCheck, check_drift
from relgaze.experiment.calibration.settings import CalibrationSettings
from relgaze.experiment.calibration.targets import calibrate
from relgaze.experiment.calibration.validation import Validation, validate

__all__ = [
    "CalibrationSettings",
    "DriftCheck",
    "Validation",
    "calibrate",
    "check_drift",
    "validate",
]

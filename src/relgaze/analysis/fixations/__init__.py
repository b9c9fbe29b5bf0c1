"""Fixations and saccades, from a whole recording or from samples as they arrive."""

from relgaze.analysis.fixations.cleaning import mark_fixations
from relgaze.analysis.fixations.detection import IncrementalDetector, find_fixations
from relgaze.analysis.fixations.saccades import find_saccades
from relgaze.analysis.fixations.settings import DETECTORS, FixationSettings

__all__ = [
    "DETECTORS",
    "FixationSettings",
    "IncrementalDetector",
    "find_fixations",
    "find_saccades",
    "mark_fixations",
]

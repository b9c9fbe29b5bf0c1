import numpy as np
import pandas as pd

from relgaze.analysis.fixations import find_fixations, find_saccades
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from tests.invented_gaze import PX_PER_DEGREE, SCREEN, invented_reading, steady_gaze


def saccades_of(recording, screen=SCREEN):
    return find_saccades(recording, find_fixations(recording, SCREEN), screen)


def test_saccades_have_their_true_size_direction_and_speed():
    samples, truth = invented_reading(1000, 0.005)
    saccades = saccades_of(Recording("samples", samples))
    amplitudes = np.diff(truth["x"]) / PX_PER_DEGREE
    peaks = 2000 * amplitudes / (21 + 2.2 * amplitudes)
    np.testing.assert_allclose(saccades["amplitude_deg"], amplitudes, atol=0.01)
    np.testing.assert_allclose(saccades["direction_deg"], 0, atol=1)
    np.testing.assert_allclose(saccades["peak_velocity_deg_s"], peaks, rtol=0.1)


def test_a_blink_or_a_hole_is_no_saccade():
    samples = steady_gaze(2000)
    samples.loc[200:270, "x"] = np.nan
    assert saccades_of(Recording("samples", samples.drop(range(600, 630)))).empty


def test_the_trackers_own_are_used_with_its_fixations_and_degrees_need_geometry():
    event = {"trial": ["1"], "start_ms": 0.0, "end_ms": 50.0}
    recording = Recording(
        "events",
        fixations=pd.DataFrame({**event, "x": 0, "y": 0}),
        saccades=pd.DataFrame({**event, "start_x": 0, "start_y": 80, "end_x": 0, "end_y": 0}),
    )
    assert saccades_of(recording)[["amplitude_deg", "direction_deg"]].iloc[0].tolist() == [2, 90]
    assert saccades_of(recording, Screen())["amplitude_deg"].isna().all()

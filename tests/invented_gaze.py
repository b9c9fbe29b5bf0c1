"""Invented reading, whose true fixations are known."""

import numpy as np
import pandas as pd

from relgaze.data.screen import Screen

PX_PER_DEGREE = 40
SCREEN = Screen(px_per_degree=(PX_PER_DEGREE, PX_PER_DEGREE))


def invented_reading(rate_hz, noise_deg=0.02, n_fixations=20, seed=0, instant=False):
    """Samples, and the fixations behind them. Saccades are of 1 to 2°; the noise is RMS-S2S."""
    rng = np.random.default_rng(seed)
    amplitudes = rng.uniform(1, 2, n_fixations)
    durations = rng.uniform(160, 320, n_fixations)
    saccades = 1e-6 if instant else 21 + 2.2 * amplitudes
    ends = np.cumsum(durations + saccades) - saccades
    x = 100 + PX_PER_DEGREE * (np.cumsum(amplitudes) - amplitudes)
    truth = pd.DataFrame({"start_ms": ends - durations, "end_ms": ends, "x": x, "y": 300.0})

    time_ms = np.arange(0, ends[-1], 1000 / rate_hz)
    done = np.interp(
        time_ms, truth[["start_ms", "end_ms"]].to_numpy().ravel(), np.arange(n_fixations).repeat(2)
    )
    eased = done - np.sin(2 * np.pi * done) / (2 * np.pi)
    noise = rng.normal(0, noise_deg / 2 * PX_PER_DEGREE, (2, len(time_ms)))
    gaze = {"x": np.interp(eased, np.arange(n_fixations), x) + noise[0], "y": 300 + noise[1]}
    return pd.DataFrame({"time_ms": time_ms, "trial": "1", **gaze}), truth


def steady_gaze(duration_ms=1000, rate_hz=500, x=500.0):
    time_ms = np.arange(0, duration_ms, 1000 / rate_hz)
    noise = np.random.default_rng(0).normal(0, 0.3, (2, len(time_ms)))
    return pd.DataFrame({"time_ms": time_ms, "trial": "1", "x": x + noise[0], "y": 300 + noise[1]})

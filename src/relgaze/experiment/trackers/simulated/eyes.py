"""From where a simulated reader looks to what a tracker would report of their eyes."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from relgaze.data.arrays import Floats
from relgaze.data.recording import EYES
from relgaze.experiment.trackers.base import SAMPLE, Samples
from relgaze.experiment.trackers.simulated.traits import Traits
from relgaze.experiment.trackers.simulated.walk import Look

_BLINK_MS = (100, 250)
_DILATION_PEAK_MS = 930
_WANDER_DEG = 0.03
_PUPIL_UNREST = 0.02


@dataclass(frozen=True, eq=False)
class TrueGaze:
    """Fixations in time. After the last, gaze stays where it is.

    Attributes:
        spans_ms: (fixations, 2), start and end.
        points: (fixations, 2), in pixels.
        blinks_ms: (blinks, 2), start and end. They fall between fixations.
    """

    looks: Sequence[Look]
    spans_ms: Floats
    points: Floats
    blinks_ms: Floats

    @property
    def end_ms(self) -> float:
        return float(self.spans_ms[-1, 1])

    def at(self, time_ms: Floats) -> Floats:
        """Return the true gaze at these times, shaped (times, 2).

        A saccade speeds up and slows down smoothly.
        """
        last = len(self.points) - 1
        progress = np.interp(time_ms, self.spans_ms.ravel(), np.arange(last + 1).repeat(2))
        left, share = progress.astype(int), progress[:, None] % 1
        origin, goal = self.points[left], self.points[np.minimum(left + 1, last)]
        return origin + (goal - origin) * share**2 * (3 - 2 * share)

    def hidden(self) -> "TrueGaze":
        """Return the same gaze, with the eyes lost for the middle two fifths of its time."""
        lost = np.interp([0.3, 0.7], [0, 1], [self.spans_ms[0, 0], self.end_ms])
        starts, ends = self.blinks_ms.T
        before, after = self.blinks_ms[ends < lost[0]], self.blinks_ms[starts > lost[1]]
        return replace(self, blinks_ms=np.vstack([before, lost, after]))


class Eyes:
    """Two eyes, as a tracker at `rate_hz` sees them. `scale` is pixels in a degree."""

    def __init__(
        self, traits: Traits, scale: tuple[float, float], rate_hz: float, rng: np.random.Generator
    ) -> None:
        self._traits, self._scale = traits, np.array(scale)
        # Faster trackers are more precise, too.
        self._noise_deg = traits.noise_deg * min(1, math.sqrt(120 / rate_hz))
        # Apart, so that the scanpaths and calibrations do not depend on the number of samples.
        self._rng, self._noise_rng = rng.spawn(2)
        # Three slow waves for each of x, y and the pupil.
        self._periods_ms = self._rng.uniform(
            [[700], [700], [2500]], [[2500], [2500], [9000]], (3, 3)
        )
        self._phases = self._rng.uniform(0, 2 * np.pi, (3, 3))
        self._dilations = deque[tuple[float, float]](maxlen=4)
        self.calibrate(0.0)

    def calibrate(self, time_ms: float) -> None:
        """Drift starts again from nothing, in a new direction, and each eye gets a new offset."""
        self._calibrated_ms = time_ms
        self._offsets_deg = self._traits.offset_deg * self._rng.normal(size=(2, 2)).clip(-2, 2)
        angle = self._rng.uniform(0, 2 * np.pi)
        self._drift_direction = np.array([np.cos(angle), np.sin(angle)])

    def follow(self, looks: Sequence[Look], start_ms: float, blinking: bool = False) -> TrueGaze:
        """Give the looks their times, with saccades and any blinks between them."""
        points = np.array([(look.x, look.y) for look in looks])
        lasting_ms = np.array([look.duration_ms for look in looks])
        amplitudes_deg = np.hypot(*(np.diff(points, axis=0) / self._scale).T)
        between_ms = 21 + 2.2 * amplitudes_deg  # The main sequence.
        chances = blinking * self._traits.blinks_per_minute * (lasting_ms[:-1] + between_ms) / 6e4
        blinks = self._rng.random(len(chances)) < chances
        between_ms[blinks] = self._rng.uniform(*_BLINK_MS, blinks.sum())
        starts = start_ms + np.append(0, np.cumsum(lasting_ms[:-1] + between_ms))
        ends = starts + lasting_ms
        self._dilations.extend(
            (start, look.dilation_mm)
            for start, look in zip(starts, looks, strict=True)
            if look.dilation_mm
        )
        blinks_ms = np.column_stack([ends[:-1], starts[1:]])[blinks]
        return TrueGaze(looks, np.column_stack([starts, ends]), points, blinks_ms)

    def sample(self, path: TrueGaze, time_ms: Floats) -> Samples:
        """Return what the tracker reports at these rising times."""
        angles = 2 * np.pi * time_ms[:, None, None] / self._periods_ms + self._phases
        waves = np.sin(angles).sum(axis=2) / math.sqrt(1.5)
        minutes = (time_ms[:, None] - self._calibrated_ms) / 6e4
        drift_deg = self._traits.drift_deg_per_minute * minutes * self._drift_direction
        gaze = path.at(time_ms) + (drift_deg + _WANDER_DEG * waves[:, :2]) * self._scale
        pupil = self._traits.pupil_mm * (1 + _PUPIL_UNREST * waves[:, 2]) + self._dilation(time_ms)
        is_closed = np.searchsorted(path.blinks_ms.ravel(), time_ms) % 2 == 1
        gaze[is_closed], pupil[is_closed] = np.nan, np.nan

        samples = np.empty(len(time_ms), SAMPLE)
        samples["time_ms"] = samples["device_time_ms"] = time_ms
        for eye, offset_deg in zip(EYES, self._offsets_deg, strict=True):
            noise = self._noise_rng.standard_normal((len(time_ms), 3))
            seen = gaze + (offset_deg + self._noise_deg * noise[:, :2]) * self._scale
            samples[f"{eye}_x"], samples[f"{eye}_y"] = seen.T
            samples[f"{eye}_pupil"] = pupil + 0.01 * noise[:, 2]
        return samples

    def _dilation(self, time_ms: Floats) -> Floats:
        total = np.zeros(len(time_ms))
        for start_ms, peak_mm in self._dilations:
            since = np.clip((time_ms - start_ms) / _DILATION_PEAK_MS, 0, 20)
            total += peak_mm * (since * np.exp(1 - since)) ** 3
        return total

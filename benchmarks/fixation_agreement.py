"""How well the fixation detectors agree with people's labels, on clean and degraded recordings.

python -m benchmarks.fixation_agreement [--i2mc]
"""

import argparse
import contextlib
import io
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.harness import print_table, shared_data
from relgaze.analysis.fixations import FixationSettings, find_fixations
from relgaze.data.readers import read_recordings
from relgaze.data.readers.plain import read_fixations, read_samples
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from relgaze.errors import InputWarning

LUND_SCREEN = Screen(size_px=(1024, 768), size_cm=(38, 30), distance_cm=67)
CODERS = ["label_MN", "label_RA"]
STEPS = [(0.0, 0.0), (0.1, 0.05), (0.25, 0.1), (0.5, 0.15)]
BURST_MS = (10, 100)
FLICKER_MS = (3, 100)

Detect = Callable[[pd.DataFrame], pd.DataFrame]


@dataclass(frozen=True)
class Damage:
    rate_hz: int
    noise_deg: float  # RMS between successive samples
    loss: float
    kind: str = "white"


# What recordings of infants suffer from, one fault at a time.
UNSTEADY = [
    Damage(300, 0.2, 0.4, "flicker"),
    Damage(300, 0.15, 0.05, "bursts"),
    Damage(300, 0.15, 0.05, "wander"),
]


def read_lund() -> pd.DataFrame:
    folder = shared_data() / "lund"
    samples = pd.read_csv(folder / "samples.csv").join(pd.read_csv(folder / "labels.csv")[CODERS])
    # The constants were tuned on every other recording, in order of name.
    return samples.assign(held_out=samples.groupby("trial").ngroup() % 2 == 1)


def degrade(
    lund: pd.DataFrame, damage: Damage, seed: int = 0, screen: Screen = LUND_SCREEN
) -> pd.DataFrame:
    """Resample each recording, add noise, and lose samples in bursts. The labels stay."""
    rng = np.random.default_rng(seed)
    degraded = []
    for _, trial in lund.groupby("trial"):
        old_ms = trial["time_ms"].to_numpy()
        time_ms = np.arange(old_ms[0], old_ms[-1], 1000 / damage.rate_hz)
        nearest = np.interp(time_ms, old_ms, np.arange(len(trial))).round().astype(int)
        gaze = np.column_stack([np.interp(time_ms, old_ms, trial[axis]) for axis in "xy"])
        gaze += _noise(time_ms, damage, rng) * screen.scale()
        gaze[_lost(time_ms, damage, rng)] = np.nan
        degraded.append(trial.iloc[nearest].assign(time_ms=time_ms, x=gaze[:, 0], y=gaze[:, 1]))
    return pd.concat(degraded, ignore_index=True)


def _lost(time_ms: np.ndarray, damage: Damage, rng: np.random.Generator) -> np.ndarray:
    lost = np.zeros(len(time_ms), dtype=bool)
    while lost.mean() < damage.loss:
        start_ms = rng.uniform(time_ms[0], time_ms[-1])
        if damage.kind == "flicker":
            length_ms = np.exp(rng.uniform(*np.log(FLICKER_MS)))
            first, end = np.searchsorted(time_ms, [start_ms, start_ms + length_ms])
            # Gaps that touched would make a longer one.
            if not lost[max(first - 1, 0) : end + 1].any():
                lost[first:end] = True
        else:
            lost |= (time_ms >= start_ms) & (time_ms < start_ms + rng.uniform(*BURST_MS))
    return lost


def _noise(time_ms: np.ndarray, damage: Damage, rng: np.random.Generator) -> np.ndarray:
    noise = rng.normal(size=(len(time_ms), 2))
    if damage.kind == "coloured":
        noise = lfilter([1], [1, -np.exp(-1000 / damage.rate_hz / 10)], noise, axis=0)
    if damage.kind == "varying":
        period = (time_ms // 400).astype(int)
        noise *= rng.lognormal(0, 0.6, (period[-1] + 1, 1))[period]
    noise *= damage.noise_deg / np.sqrt(np.square(np.diff(noise, axis=0)).sum(axis=1).mean())
    if damage.kind == "spiky":
        spikes = rng.random(len(noise)) < 0.02
        noise[spikes] += rng.normal(0, 2, (spikes.sum(), 2))
    if damage.kind == "bursts":
        loud = np.zeros(len(noise), dtype=bool)
        for start_ms in rng.uniform(time_ms[0], time_ms[-1], len(noise) // damage.rate_hz):
            loud |= (time_ms >= start_ms) & (time_ms < start_ms + rng.uniform(50, 300))
        noise[loud] *= 8
    if damage.kind == "wander":
        kept = np.exp(-1000 / damage.rate_hz / 200)
        steps = rng.normal(0, 0.35 * np.sqrt(1 - kept**2), noise.shape)
        noise += lfilter([1], [1, -kept], steps, axis=0)
    return noise


def in_fixation(
    samples: pd.DataFrame, fixations: pd.DataFrame, inclusive: bool = False
) -> pd.Series:
    inside = np.zeros(len(samples), dtype=bool)
    rows_of = samples.groupby("trial").indices
    for trial, found in fixations.groupby("trial"):
        time_ms = samples["time_ms"].to_numpy()[rows_of[trial]]
        started = np.searchsorted(found["start_ms"], time_ms, side="right")
        ended = np.searchsorted(found["end_ms"], time_ms, side="left" if inclusive else "right")
        inside[rows_of[trial]] = started > ended
    return pd.Series(inside, index=samples.index)


def kappa(one: pd.Series, other: pd.Series) -> float:
    chance = one.mean() * other.mean() + (1 - one.mean()) * (1 - other.mean())
    return ((one == other).mean() - chance) / (1 - chance)


def agreement(samples: pd.DataFrame, inside: pd.Series) -> float:
    """Kappa over `samples`, pooled, as the mean over the coders."""
    return np.mean([kappa(inside[samples.index], samples[coder] == 1) for coder in CODERS])


def ours(detector: str = "adaptive", screen: Screen = LUND_SCREEN) -> Detect:
    def detect(samples: pd.DataFrame) -> pd.DataFrame:
        recording = Recording("samples", samples[["trial", "time_ms", "x", "y"]])
        fixations = find_fixations(recording, screen, FixationSettings(detector=detector))
        return fixations[fixations["accepted"]]

    return detect


def i2mc(samples: pd.DataFrame) -> pd.DataFrame:
    """I2MC with its defaults, and at 60 Hz the downsampling that the rate allows."""
    import I2MC

    np.random.seed(0)  # noqa: NPY002 (its clustering draws from the global generator)
    found = []
    for name, trial in samples.groupby("trial"):
        rate_hz = round(1000 / trial["time_ms"].diff().median())
        options = {"xres": 1024, "yres": 768, "freq": rate_hz, "scrSz": [38, 30]}
        options |= {"disttoscreen": 67, "missingx": -1024, "missingy": -768}
        if rate_hz < 100:
            options |= {"downsamples": [2], "downsampFilter": False, "steptime": 0}
        gaze = pd.DataFrame(
            {
                "time": trial["time_ms"].to_numpy(),
                "average_X": trial["x"].fillna(-1024).to_numpy(),
                "average_Y": trial["y"].fillna(-768).to_numpy(),
            }
        )
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            fixations = I2MC.I2MC(gaze, options, logging=False)[0]
        # Its end is the time of the last sample.
        ends = np.add(fixations["endT"], 500 / rate_hz)
        found.append(pd.DataFrame({"trial": name, "start_ms": fixations["startT"], "end_ms": ends}))
    return pd.concat(found)


def _figures(*values: float) -> list[str]:
    return [f"{value:.3f}" for value in values]


def clean_rows(lund: pd.DataFrame) -> Iterator[list[str]]:
    for detector in ("adaptive", "ivt", "idt"):
        fixations = ours(detector)(lund)
        inside = in_fixation(lund, fixations)
        each = [agreement(trial, inside) for _, trial in lund.groupby("trial")]
        halves = [agreement(half, inside) for _, half in lund.groupby("held_out")]
        inclusive = agreement(lund, in_fixation(lund, fixations, inclusive=True))
        yield [detector, *_figures(agreement(lund, inside), np.mean(each), *halves, inclusive)]


def degraded_rows(lund: pd.DataFrame, with_i2mc: bool) -> Iterator[list[object]]:
    damages = [Damage(rate, *step) for rate in (300, 60) for step in STEPS]
    kinds = ("coloured", "varying", "spiky")
    damages += [Damage(rate, *STEPS[-1], kind) for rate in (300, 60) for kind in kinds]
    damages += [Damage(30, *STEPS[1]), *UNSTEADY]
    for damage in damages:
        samples = degrade(lund, damage)
        held_out = samples[samples["held_out"]]
        inside = in_fixation(samples, ours()(samples))
        figures = _figures(agreement(samples, inside), agreement(held_out, inside))
        if with_i2mc and damage.kind == "white" and damage.rate_hz > 30:
            figures += _figures(agreement(held_out, in_fixation(held_out, i2mc(held_out))))
        else:
            figures += [""]
        yield [damage.rate_hz, f"{damage.noise_deg}° {damage.kind}", f"{damage.loss:.0%}", *figures]


def reading_fixations() -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    """Each recording's name, our fixations, and another program's, which are not ground truth."""
    data = shared_data()
    paths = ["eyelink/reading_fix8/001.asc", "eyelink/reading_eyetrack/test.asc"]
    paths += [
        "eyelink/reading_pyemread/1950138.asc",
        "tobii/studio_de/Rec 04-All-Data-2stimuli.tsv",
    ]
    recordings = {path: read_recordings(data / path)[0] for path in paths}
    recordings["g-rel"] = Recording(
        "samples",
        read_samples(data / "g-rel" / "samples.csv.gz"),
        read_fixations(data / "g-rel" / "fixations.csv"),
    )
    for name, recording in recordings.items():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", InputWarning)
            found, theirs = (
                find_fixations(recording, recording.screen, FixationSettings(detector=detector))
                for detector in ("adaptive", "tracker")
            )
        found, theirs = found[found["accepted"]], theirs[theirs["accepted"]]
        # Some files have samples for only some of their trials.
        found, theirs = (_those_with_samples(each, recording.samples) for each in (found, theirs))
        yield name, found, theirs


def reading_rows() -> Iterator[list[object]]:
    for name, found, theirs in reading_fixations():
        yield [
            name,
            f"{len(found):,} / {len(theirs):,}",
            f"{found['duration_ms'].median():.0f} / {theirs['duration_ms'].median():.0f}",
            f"{_share_matched(theirs, found):.1%}",
        ]


def _those_with_samples(fixations: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    spans = samples.groupby(samples["trial"].astype(str))["time_ms"]
    first, last = fixations["trial"].map(spans.min()), fixations["trial"].map(spans.max())
    return fixations[(fixations["end_ms"] > first) & (fixations["start_ms"] < last)]


def _share_matched(theirs: pd.DataFrame, found: pd.DataFrame) -> float:
    """The share of `theirs` that one of `found` overlaps by over half of their union."""
    pairs = theirs.reset_index(drop=True).reset_index().merge(found, on="trial")
    starts, ends = pairs[["start_ms_x", "start_ms_y"]], pairs[["end_ms_x", "end_ms_y"]]
    overlap = (ends.min(axis=1) - starts.max(axis=1)) / (ends.max(axis=1) - starts.min(axis=1))
    return pairs.loc[overlap > 0.5, "index"].nunique() / len(theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--i2mc", action="store_true", help="also run I2MC, which takes minutes")
    arguments = parser.parse_args()
    lund = read_lund()
    print_table(
        "Kappa on the Lund recordings",
        [
            "Detector",
            "Pooled",
            "Mean of recordings",
            "Tuning half",
            "Held-out half",
            "End included",
        ],
        clean_rows(lund),
    )
    print(f"\nBetween the coders: {kappa(*(lund[coder] == 1 for coder in CODERS)):.3f}")
    print_table(
        "Kappa on degraded Lund recordings, pooled",
        ["Hz", "Noise", "Loss", "Adaptive, all", "Adaptive, held-out half", "I2MC, held-out half"],
        degraded_rows(lund, arguments.i2mc),
    )
    print_table(
        "Reading: the adaptive detector / the file's own fixations",
        ["Recording", "Fixations", "Median ms", "Theirs matched"],
        reading_rows(),
    )


if __name__ == "__main__":
    main()

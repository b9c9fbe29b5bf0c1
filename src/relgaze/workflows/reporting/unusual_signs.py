"""The ways in which a trial can be odd: the scale on which each is compared, and its words."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from relgaze.data.wording import counted


@dataclass(frozen=True)
class Oddity:
    """One measure of `describe_trials`.

    Attributes:
        words: says it, from the trial's value and the usual one.
        least_spread: on its scale. Where trials hardly differ, a trifle would else stand out.
        scale: amounts are compared by their ratio.
        only: 1 if only a high value is odd, and -1 if only a low one.
        per_text: whether it grows with the amount of text.
        excuse: how much lower it may be, on its scale, for a reader who found their choice within
            this share of the lines, and stopped.
        chance: the spread that each of these trials has by chance, which is large in a short one.
    """

    words: Callable[[float, float], str]
    least_spread: float
    scale: Literal["linear", "log"] = "linear"
    only: Literal[-1, 0, 1] = 0
    per_text: bool = False
    excuse: Callable[[pd.Series], pd.Series] | None = None
    chance: Callable[[pd.DataFrame], pd.Series] | None = None

    def scaled(self, values: pd.Series) -> pd.Series:
        if self.scale == "log":
            return pd.Series(np.log(values + _ADDED), values.index)
        return values

    def unscaled(self, value: float) -> float:
        if self.scale == "log":
            return max(float(np.exp(value)) - _ADDED, 0)
        return value


# So that none at all has a logarithm.
_ADDED = 0.5


def _down(lines: float, usual: float) -> str:
    def side(offset: float) -> str:
        return f"{abs(offset):.1f} lines {'below' if offset > 0 else 'above'}"

    usually = side(usual) if abs(usual) >= 0.05 else "on it"
    return f"gaze lies {side(lines)} the text; usually {usually}"


def _across(letters: float, usual: float) -> str:
    side = "right" if letters > usual else "left"
    distance = counted(round(abs(letters - usual)), "letter")
    return f"gaze at the lines' starts lies {distance} {side} of usual"


def _fixations(where: str = "") -> Callable[[float, float], str]:
    return lambda n, usual: f"{n:.0f} fixation{'' if n == 1 else 's'}{where}; usually {usual:.0f}"


def _less_reading(share: pd.Series) -> pd.Series:
    """By its root, since choosing takes its time wherever the line is."""
    return -pd.Series(np.log(share), share.index) / 2


def _by_blinks(trials: pd.DataFrame) -> pd.Series:
    """A blink of 250 ms is then 2.5 deviations. Loss of half a trial is odd however short it is."""
    return (100 / trials["duration_ms"]).clip(upper=0.07)


def _by_glances(trials: pd.DataFrame) -> pd.Series:
    """The binomial spread, if one fixation in ten strays."""
    return 0.3 / trials["fixation_count"] ** 0.5


def _seconds(what: str) -> Callable[[float, float], str]:
    return lambda ms, usual: f"{what} took {ms / 1000:.1f} s; usually {usual / 1000:.1f} s"


def _share(what: str) -> Callable[[float, float], str]:
    return lambda share, usual: f"{share:.0%} of {what}; usually {usual:.0%}"


ODDITIES = {
    "data_loss": Oddity(_share("samples are lost"), 0.03, only=1, chance=_by_blinks),
    "noise_px": Oddity("noise is {:.1f} px RMS; usually {:.1f}".format, 0.15, "log", only=1),
    "down_lines": Oddity(_down, 0.06),
    "right_letters": Oddity(_across, 1.2),
    "stray_share": Oddity(_share("fixations fit no line"), 0.05, only=1, chance=_by_glances),
    "coverage": Oddity(
        _share("lines were looked at"), 0.12, only=-1, excuse=lambda share: 1 - share
    ),
    "duration_ms": Oddity(_seconds("reading"), 0.25, "log", per_text=True, excuse=_less_reading),
    "fixation_count": Oddity(_fixations(), 0.25, "log", per_text=True, excuse=_less_reading),
    "choice_fixations": Oddity(_fixations(" on what was chosen"), 0.5, "log", only=-1),
    "fixation_ms": Oddity("the median fixation is {:.0f} ms; usually {:.0f}".format, 0.12, "log"),
    "response_ms": Oddity(_seconds("the response"), 0.35, "log"),
}

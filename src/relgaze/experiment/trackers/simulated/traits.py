"""How simulated readers differ. All of it follows from a name and a seed."""

import hashlib
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

Interest = Callable[[str], float]
"""How much a text appeals to a reader: about 0 on average, with a standard deviation near 1."""

_CONTENT_WORD = re.compile(r"\w{4,}")
_TASTE_GROUPS = 4


@dataclass(frozen=True)
class Traits:
    """How one simulated person reads, and how well their eyes can be tracked.

    The defaults are a typical reader's.

    Attributes:
        fixation_ms: the median fixation in reading.
        thoroughness: scales how far into a line they read, and how long they take to decide.
        regression_rate: the share of saccades in reading that go back.
        accuracy: the share of questions that they answer correctly.
        blinks_per_minute, pupil_mm: their rate of blinking, and their pupils' usual diameter.
        noise_deg: the standard deviation of one eye's samples along one axis, at 120 Hz.
        offset_deg: the same for the error that a calibration leaves.
        drift_deg_per_minute: how fast the calibration's error grows.
        hidden_in: the names of trials in whose middle the tracker loses their eyes for a while.

    Example:
        >>> Traits(noise_deg=0.2).fixation_ms
        152.0
    """

    fixation_ms: float = 152.0
    thoroughness: float = 1.0
    regression_rate: float = 0.1
    accuracy: float = 0.96
    blinks_per_minute: float = 8.0
    pupil_mm: float = 3.6
    noise_deg: float = 0.05
    offset_deg: float = 0.15
    drift_deg_per_minute: float = 0.03
    hidden_in: tuple[str, ...] = ()

    @classmethod
    def of(cls, participant: str, seed: int = 0) -> "Traits":
        def varied(name: str, spread: float) -> float:
            deviation = min(max(_normal(participant, seed, name), -2), 2)
            return getattr(cls, name) * math.exp(spread * deviation)

        spreads = {
            **{"fixation_ms": 0.16, "thoroughness": 0.2, "regression_rate": 0.3, "pupil_mm": 0.15},
            **{"blinks_per_minute": 0.5, "noise_deg": 0.3, "drift_deg_per_minute": 0.3},
        }
        return cls(
            accuracy=0.93 + 0.06 * _uniform(participant, seed, "accuracy"),
            hidden_in=(),
            **{name: varied(name, spread) for name, spread in spreads.items()},
        )


def word_interest(participant: str, seed: int = 0) -> Interest:
    """Give each word of four letters or more a fixed liking, so like titles appeal alike."""

    def interest(text: str) -> float:
        words = sorted(set(_CONTENT_WORD.findall(text.casefold()))) or [text]
        return sum(_normal(participant, seed, "likes", word) for word in words) / len(words) ** 0.5

    return interest


def topic_interest(participant: str, topics: Mapping[str, str], seed: int = 0) -> Interest:
    """Interest in titles whose `topics` are known, by their text. Others get `word_interest`.

    It has four parts of equal variance: the title's appeal to everyone, its topic's to the
    reader's group and to the reader alone, and the reader's liking for its words.
    """
    group = _digest((participant, seed, "group")) % _TASTE_GROUPS
    in_words = word_interest(participant, seed)

    def interest(text: str) -> float:
        if (topic := topics.get(text)) is None:
            return in_words(text)
        shared = _normal(seed, "appeal", text) + _normal(seed, "group", group, topic)
        return (shared + _normal(participant, seed, "topic", topic) + in_words(text)) / 2

    return interest


def generator(*keys: object) -> np.random.Generator:
    """Random numbers that depend on `keys` alone."""
    return np.random.default_rng(_digest(keys))


def _digest(keys: tuple[object, ...]) -> int:
    # Python's own hash of a string differs in every process.
    text = "\0".join(map(str, keys)).encode("utf-8", "backslashreplace")
    return int.from_bytes(hashlib.sha256(text).digest()[:6], "big")


def _uniform(*keys: object) -> float:
    return (_digest(keys) + 0.5) / 2**48


def _normal(*keys: object) -> float:
    return NormalDist().inv_cdf(_uniform(*keys))

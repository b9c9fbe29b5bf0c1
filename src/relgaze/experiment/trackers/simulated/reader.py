"""A simulated person, who reads a trial and answers it. Nothing here has a clock."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from relgaze.experiment.trackers.simulated.judging import judge
from relgaze.experiment.trackers.simulated.traits import Interest, Traits, generator, topic_interest
from relgaze.experiment.trackers.simulated.walk import Box, Look, Strategy, Walk
from relgaze.stimuli.trial import PlannedTrial

_WORD_SEARCH = Strategy(scans=4, strays=0.25, depth=0.7, stops=0.9, doubts=0.3, checks=1)
_BY_INTEREST = Strategy(skips=0.03, depth=2.2, stops=0, doubts=2, checks=1.5)
# These three were set by eye, and compared with no real gaze.
_PASSAGE = Strategy(scans=0, strays=0.02, skips=0.02, coverage=0.5, stops=0, doubts=1, checks=3)
_RESULTS = Strategy(skips=0.05, coverage=0.22, stops=0.2, doubts=1.5, checks=3)
_PROMPT = Strategy(scans=0, strays=0, skips=0.2, coverage=0.5, doubts=0)
_PATIENCE_MS = 1000.0
"""A reader who must wait longer than this for the minimum reading time reads again."""


@dataclass(frozen=True)
class SimulatedReading:
    """What a reader makes of one trial.

    Attributes:
        looks: in the page's pixels, screen after screen.
        choices: the places of the chosen sentences, from 1.
        ratings: values of the scale: one for `rate`, and each sentence's for `rate_each`.
    """

    looks: list[Look]
    choices: tuple[int, ...]
    ratings: tuple[str, ...] = ()

    def on_screen(self, number: int, height_px: int | None) -> list[Look]:
        """Return the looks at one screen, counted from 0, in that screen's pixels."""
        if height_px is None:
            return self.looks
        own = (look for look in self.looks if look.y // height_px == number)
        return [look._replace(y=look.y - number * height_px) for look in own]


class Reader:
    """One simulated person.

    The same name, seed and trial give the same reading, whatever came before.

    Args:
        participant: the person's name, from which their traits follow.
        seed: gives another person of that name.
        interest: decides the trials that have no labels. By default, `topic_interest`.
        traits: by default, those that follow from the name and seed.

    Example:
        >>> Reader("S01").traits == Reader("S01").traits
        True
    """

    def __init__(
        self,
        participant: str,
        seed: int = 0,
        interest: Interest | None = None,
        traits: Traits | None = None,
    ) -> None:
        self.participant, self.seed = participant, seed
        self._topics: dict[str, str] = {}  # `know_topics` fills it for the default interest
        self.interest = interest or topic_interest(participant, self._topics, seed)
        self.traits = traits or Traits.of(participant, seed)
        self._showings = Counter[str]()

    def know_topics(self, topics: Mapping[str, str]) -> None:
        """Let the default interest follow these titles' topics, which are given by text."""
        self._topics.update(topics)

    def choose(self, trial: PlannedTrial) -> tuple[int, ...]:
        """Return the lines picked on a screen whose gaze nobody tracks."""
        return self.read(trial, pd.DataFrame()).choices

    def read(
        self, trial: PlannedTrial, words: pd.DataFrame, height_px: int | None = None
    ) -> SimulatedReading:
        """Read a page with these word boxes. Seeing its item again gives another reading.

        A page that is taller than `height_px` is read one screen after another.
        """
        self._showings[trial.item] += 1
        rng = generator(self.participant, self.seed, trial.item, self._showings[trial.item])
        appeal, chosen, ratings, has_answer = judge(trial, self.interest, self.traits, rng)
        looks: list[Look] = []
        if len(words) and trial.lines:
            strategy, runs_left = _strategy(trial, has_answer), _runs_left(words)

            def walk(boxes: list[list[Box]], way: Strategy = strategy) -> Walk:
                return Walk(rng, self.traits, way, boxes, appeal, runs_left)

            for prompt, sentences in _boxes_by_screen(words, trial, height_px or np.inf):
                if not looks:
                    looks += walk([prompt], _PROMPT).through([], False)
                own = walk(sentences).through(chosen, has_answer)
                while any(sentences) and _lasting_ms(own) < trial.min_reading_ms - _PATIENCE_MS:
                    own += walk(sentences).through(chosen, has_answer)
                looks += own
        return SimulatedReading(looks, tuple(at + 1 for at in chosen), ratings)


def _strategy(trial: PlannedTrial, has_answer: bool) -> Strategy:
    if trial.layout != "list":
        return _PASSAGE if trial.layout == "passage" else _RESULTS
    if trial.condition == "word":
        return _WORD_SEARCH
    return Strategy() if has_answer else _BY_INTEREST


def _lasting_ms(looks: list[Look]) -> float:
    return sum(look.duration_ms for look in looks)


def _runs_left(words: pd.DataFrame) -> bool:
    line, left = (words[name].to_numpy(dtype=float) for name in ("line", "left"))
    order = np.argsort(line, kind="stable")
    steps = np.diff(left[order])[np.diff(line[order]) == 0]
    return bool((steps < 0).sum() > len(steps) / 2)


def _boxes_by_screen(
    words: pd.DataFrame, trial: PlannedTrial, height_px: float
) -> Iterator[tuple[list[Box], list[list[Box]]]]:
    """Yield the prompt's words, and each sentence's. Without sentences, each line is one."""
    if "sentence" in words:
        owners, numbers = words["sentence"], [line.sentence for line in trial.lines]
    else:
        owners, numbers = words["line"], list(range(1, len(trial.lines) + 1))
    columns = (words[name].to_numpy(dtype=float).tolist() for name in Box._fields)
    screens = defaultdict[float, dict[int, list[Box]]](dict)
    for owner, word, line, *edges in zip(owners.fillna(-1), *columns, strict=True):
        box = Box(int(word), int(line), *edges)
        screens[box.top // height_px].setdefault(int(owner), []).append(box)
    for _, boxes in sorted(screens.items()):
        yield boxes.get(-1, []), [boxes.get(number, []) for number in numbers]

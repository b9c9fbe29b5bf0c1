"""Where a simulated reader looks, for how long, and what they choose. Nothing here has a clock.

The three states are those of Salojärvi (2008), section 5.5. Scanning has short fixations and long
saccades in any direction. Reading goes forward by about a word. Deciding returns to lines that
were seen before, and ends the trial. The constants were set by comparing with the PASCAL table:
`python -m benchmarks.simulated_reader`.
"""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats
from relgaze.experiment.trackers.simulated.traits import Interest, Traits, generator, topic_interest
from relgaze.stimuli.trial import PlannedTrial

State = Literal["scanning", "reading", "deciding"]

_DURATION_FACTOR = {"scanning": 0.8, "reading": 1.0, "deciding": 1.1}
_DURATION_SPREAD = 0.38
_SHORTEST_FIXATION_MS = 60.0
# A line's appeal is its label's plus standard normal noise, so gaze tells R from I only weakly.
_APPEAL = {"I": 0.0, "R": 1.2, "C": 1.5}
_CHOSEN_APPEAL = 1.9


class Look(NamedTuple):
    """A fixation that is yet to be given its times. `x` and `y` are pixels.

    Attributes:
        dilation_mm: how much wider it makes the pupil, about a second later.
    """

    x: float
    y: float
    duration_ms: float
    word: int | None = None
    line: int | None = None
    state: State = "scanning"
    dilation_mm: float = 0.0


@dataclass(frozen=True)
class SimulatedReading:
    """What a reader makes of one screen. `choices` are line numbers, from 1."""

    looks: list[Look]
    choices: tuple[int, ...]


@dataclass(frozen=True)
class _Strategy:
    """How a simulated reader goes about a task.

    Attributes:
        scans: the mean number of scanning fixations at the start.
        strays: the chance of more scanning after a line.
        skips: the chance of passing over a line.
        depth: the mean number of words read after a line's first, at no appeal.
        stops: the chance of reading no further lines once the answer is found.
        doubts: the mean number of rivals that are looked at again.
        checks: the mean number of further words in a look back at a chosen line.
    """

    scans: float = 0.8
    strays: float = 0.07
    skips: float = 0.1
    depth: float = 1.1
    stops: float = 0.38
    doubts: float = 2.0
    checks: float = 1.5


_WORD_SEARCH = _Strategy(scans=4, strays=0.25, depth=0.7, stops=0.9, doubts=0.3, checks=1)
_BY_INTEREST = _Strategy(skips=0.03, depth=2.2, stops=0, doubts=2, checks=1.5)


class Reader:
    """One simulated person.

    The same name, seed and trial give the same reading, whatever came before.

    Args:
        participant: the person's name, from which their traits follow.
        seed: gives another person of that name.
        interest: decides the trials that have no correct line. By default, `topic_interest`.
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

    def read(self, trial: PlannedTrial, words: pd.DataFrame) -> SimulatedReading:
        """Read a screen with these word boxes. Seeing its item again gives another reading."""
        self._showings[trial.item] += 1
        rng = generator(self.participant, self.seed, trial.item, self._showings[trial.item])
        has_answer = not trial.labelled_by_choice and any(each.label == "C" for each in trial.lines)
        appeal, preference = (self._weigh_answers if has_answer else self._weigh_titles)(trial, rng)
        chosen = np.argsort(-preference)[: trial.n_choices].tolist()
        strategy = _Strategy() if has_answer else _BY_INTEREST
        if trial.condition == "word":
            strategy = _WORD_SEARCH
        looks = []
        if len(words) and trial.lines:
            walk = _Walk(rng, self.traits, strategy, _boxes(words, len(trial.lines)), appeal)
            looks = walk.through(chosen, has_answer)
        return SimulatedReading(looks, tuple(line + 1 for line in chosen))

    def _weigh_answers(
        self, trial: PlannedTrial, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Return, for each line, how much it holds the gaze and how gladly it would be chosen."""
        appeal = rng.normal([_APPEAL.get(line.label or "I", 0.0) for line in trial.lines])
        is_correct = np.array([line.label == "C" for line in trial.lines])
        knows = rng.random() < self.traits.accuracy
        return appeal, appeal + is_correct * (100 if knows else -100)

    def _weigh_titles(self, trial: PlannedTrial, rng: np.random.Generator) -> tuple[Floats, Floats]:
        interest = np.array([self.interest(line.text) for line in trial.lines], dtype=float)
        # Only the differences on a screen count, so that any origin of the scale will do.
        interest -= interest.mean() if len(interest) else 0
        return rng.normal(0.4 * interest), rng.normal(interest, 0.3)


def _boxes(words: pd.DataFrame, n_lines: int) -> list[list[list[float]]]:
    """Return each line's words as `word, left, top, right, bottom`."""
    table = words[["line", "word", "left", "top", "right", "bottom"]].to_numpy(dtype=float)
    return [table[table[:, 0] == line + 1, 1:].tolist() for line in range(n_lines)]


class _Walk:
    """The gaze's way over one screen. Lines, and words within them, count from 0."""

    def __init__(
        self,
        rng: np.random.Generator,
        traits: Traits,
        strategy: _Strategy,
        boxes: list[list[list[float]]],
        appeal: Floats,
    ) -> None:
        self._rng, self._traits, self._strategy = rng, traits, strategy
        self._boxes, self._appeal = boxes, appeal
        self._lines = [line for line, words in enumerate(boxes) if words]
        self._looks: list[Look] = []
        self._seen: list[int] = []

    def through(self, chosen: list[int], has_answer: bool) -> list[Look]:
        """Scan, read down the screen, and decide on the lines `chosen`."""
        if not self._lines:
            return []
        chosen = [line for line in chosen if line in self._lines]
        self._scan(self._rng.poisson(self._strategy.scans))
        for line in self._lines:
            if line not in chosen and self._happens(self._strategy.skips):
                continue
            is_answer = has_answer and line in chosen
            self._read(line, _CHOSEN_APPEAL if is_answer else self._appeal[line], is_answer)
            if is_answer and set(chosen) <= set(self._seen) and self._happens(self._strategy.stops):
                break
            if self._happens(self._strategy.strays):
                self._scan(1 + self._rng.poisson(0.5))
        self._decide(chosen, has_answer)
        return self._looks

    def _scan(self, n_fixations: int) -> None:
        for _ in range(n_fixations):
            line = self._lines[self._rng.integers(len(self._lines))]
            self._look(line, int(len(self._boxes[line]) * self._rng.random() ** 2), "scanning")

    def _read(self, line: int, appeal: float, is_answer: bool) -> None:
        self._seen.append(line)
        n_words = len(self._boxes[line])
        depth = self._strategy.depth * self._traits.thoroughness * math.exp(0.55 * appeal)
        place = int(n_words > 1 and self._happens(0.25))
        self._visit(line, place, "reading", dilation_mm=0.15 if is_answer else 0.0)
        for _ in range(self._rng.poisson(depth)):
            place += 1 + self._happens(self._skip_rate(line, place + 1))
            if place >= n_words:
                break
            self._visit(line, place, "reading")
            if self._happens(self._traits.regression_rate):
                self._visit(line, max(place - 1 - self._happens(0.3), 0), "reading")

    def _skip_rate(self, line: int, place: int) -> float:
        """Words that are short for their line are skipped more often."""
        widths = [right - left for _, left, _, right, _ in self._boxes[line]]
        is_short = place < len(widths) and widths[place] < 0.8 * sum(widths) / len(widths)
        return 0.6 if is_short else 0.2

    def _decide(self, chosen: list[int], has_answer: bool) -> None:
        strategy, thoroughness = self._strategy, self._traits.thoroughness
        rivals = [line for line in self._seen if line not in chosen]
        # Few doubts in most trials, and many in some.
        n_doubts = self._rng.poisson(strategy.doubts * thoroughness * self._rng.exponential())
        for _ in range(n_doubts if rivals else 0):
            self._look_back(self._rival(rivals), 0.6 * thoroughness)
            if chosen and self._happens(0.35):
                self._look_back(chosen[self._rng.integers(len(chosen))], strategy.checks)
        # An answer is checked before it is given. A liking needs no checking.
        for line in chosen:
            if has_answer or self._happens(0.5):
                self._look_back(line, strategy.checks * thoroughness)
        if self._seen and (self._looks[-1].state != "deciding" or self._happens(0.03)):
            self._look_back(self._rival(rivals or self._seen), 0)

    def _rival(self, lines: list[int]) -> int:
        draws = 0.4 * self._appeal[lines] + self._rng.gumbel(size=len(lines))
        return lines[draws.argmax()]

    def _look_back(self, line: int, further_words: float) -> None:
        """Steps of about a word, in either direction."""
        last = len(self._boxes[line]) - 1
        place = int((last + 1) * self._rng.random() ** 2)
        self._visit(line, place, "deciding")
        for _ in range(self._rng.poisson(further_words) if last else 0):
            forward = place == 0 or (place < last and self._happens(0.6))
            step = (1 + self._happens(0.25)) * (1 if forward else -1)
            place = min(max(place + step, 0), last)
            self._visit(line, place, "deciding")

    def _visit(self, line: int, place: int, state: State, dilation_mm: float = 0.0) -> None:
        """Fixate a word once, or now and then once on each half of it."""
        if self._happens(0.32 if state == "deciding" else 0.21):
            self._look(line, place, state, 0.2, dilation_mm)
            self._look(line, place, state, 0.8)
        else:
            self._look(line, place, state, dilation_mm=dilation_mm)

    def _look(
        self, line: int, place: int, state: State, across: float = 0.45, dilation_mm: float = 0.0
    ) -> None:
        word, left, top, right, bottom = self._boxes[line][place]
        dx, dy, lasting = np.clip(self._rng.standard_normal(3), -2.4, (2.4, 2.4, 4)).tolist()
        x = left + (right - left) * (across + dx * 0.4 * min(across, 1 - across))
        y = top + (bottom - top) * (0.5 + 0.08 * dy)
        median_ms = self._traits.fixation_ms * _DURATION_FACTOR[state]
        duration_ms = max(median_ms * math.exp(_DURATION_SPREAD * lasting), _SHORTEST_FIXATION_MS)
        self._looks.append(Look(x, y, duration_ms, int(word), line + 1, state, dilation_mm))

    def _happens(self, chance: float) -> bool:
        return self._rng.random() < chance

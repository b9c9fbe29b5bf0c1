"""Where a simulated reader looks on one screen, and for how long.

The three states are those of Salojärvi (2008), section 5.5. Scanning has short fixations and long
saccades in any direction. Reading goes forward by about a word. Deciding returns to lines that
were seen before, and ends the trial. The constants were set by comparing with the PASCAL table:
`python -m benchmarks.simulated_reader`.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from relgaze.data.arrays import Floats
from relgaze.experiment.trackers.simulated.traits import Traits

State = Literal["scanning", "reading", "deciding"]

_DURATION_FACTOR = {"scanning": 0.8, "reading": 1.0, "deciding": 1.1}
_DURATION_SPREAD = 0.38
_SHORTEST_FIXATION_MS = 60.0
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


class Box(NamedTuple):
    """A word on the screen. Its edges are pixels."""

    word: int
    line: int
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True)
class Strategy:
    """How a simulated reader goes about a task.

    Attributes:
        scans: the mean number of scanning fixations at the start.
        strays: the chance of more scanning after a sentence.
        skips: the chance of passing over a sentence.
        depth: the mean number of words read after a sentence's first, at no appeal, for each
            line that it takes.
        coverage: in running text, that mean as a share of its words, in place of `depth`.
        stops: the chance of reading no further once the answer is found.
        doubts: the mean number of rivals that are looked at again.
        checks: the mean number of further words in a look back at a chosen sentence.
    """

    scans: float = 0.8
    strays: float = 0.07
    skips: float = 0.1
    depth: float = 1.1
    coverage: float = 0.0
    stops: float = 0.38
    doubts: float = 2.0
    checks: float = 1.5


class Walk:
    """The gaze's way over one screen. Sentences, and words within them, count from 0."""

    def __init__(
        self,
        rng: np.random.Generator,
        traits: Traits,
        strategy: Strategy,
        boxes: list[list[Box]],
        appeal: Floats,
        runs_left: bool = False,
    ) -> None:
        self._rng, self._traits, self._strategy = rng, traits, strategy
        self._boxes, self._appeal, self._runs_left = boxes, appeal, runs_left
        self._sentences = [sentence for sentence, words in enumerate(boxes) if words]
        self._looks: list[Look] = []
        self._seen: list[int] = []

    def through(self, chosen: list[int], has_answer: bool) -> list[Look]:
        """Scan, read down the screen, and decide on the sentences `chosen`."""
        if not self._sentences:
            return []
        chosen = [sentence for sentence in chosen if sentence in self._sentences]
        self._scan(self._rng.poisson(self._strategy.scans))
        for sentence in self._sentences:
            if sentence not in chosen and self._happens(self._strategy.skips):
                continue
            is_answer = has_answer and sentence in chosen
            self._read(sentence, _CHOSEN_APPEAL if is_answer else self._appeal[sentence], is_answer)
            if is_answer and set(chosen) <= set(self._seen) and self._happens(self._strategy.stops):
                break
            if self._happens(self._strategy.strays):
                self._scan(1 + self._rng.poisson(0.5))
        self._decide(chosen, has_answer)
        return self._looks

    def _scan(self, n_fixations: int) -> None:
        for _ in range(n_fixations):
            sentence = self._sentences[self._rng.integers(len(self._sentences))]
            self._look(
                sentence, int(len(self._boxes[sentence]) * self._rng.random() ** 2), "scanning"
            )

    def _read(self, sentence: int, appeal: float, is_answer: bool) -> None:
        self._seen.append(sentence)
        n_words = len(self._boxes[sentence])
        n_lines = len({box.line for box in self._boxes[sentence]})
        usual = self._strategy.coverage * n_words or self._strategy.depth * n_lines
        depth = usual * self._traits.thoroughness * math.exp(0.55 * appeal)
        place = int(n_words > 1 and self._happens(0.25))
        self._visit(sentence, place, "reading", dilation_mm=0.15 if is_answer else 0.0)
        for _ in range(self._rng.poisson(depth)):
            place += 1 + self._happens(self._skip_rate(sentence, place + 1))
            if place >= n_words:
                break
            self._visit(sentence, place, "reading")
            if self._happens(self._traits.regression_rate):
                self._visit(sentence, max(place - 1 - self._happens(0.3), 0), "reading")

    def _skip_rate(self, sentence: int, place: int) -> float:
        """Words that are short for their sentence are skipped more often."""
        widths = [box.right - box.left for box in self._boxes[sentence]]
        is_short = place < len(widths) and widths[place] < 0.8 * sum(widths) / len(widths)
        return 0.6 if is_short else 0.2

    def _decide(self, chosen: list[int], has_answer: bool) -> None:
        strategy, thoroughness = self._strategy, self._traits.thoroughness
        rivals = [sentence for sentence in self._seen if sentence not in chosen]
        # Few doubts in most trials, and many in some.
        n_doubts = self._rng.poisson(strategy.doubts * thoroughness * self._rng.exponential())
        for _ in range(n_doubts if rivals else 0):
            self._look_back(self._rival(rivals), 0.6 * thoroughness)
            if chosen and self._happens(0.35):
                self._look_back(chosen[self._rng.integers(len(chosen))], strategy.checks)
        # An answer is checked before it is given. A liking needs no checking.
        for sentence in chosen:
            if has_answer or self._happens(0.5):
                self._look_back(sentence, strategy.checks * thoroughness)
        if self._seen and (self._looks[-1].state != "deciding" or self._happens(0.03)):
            self._look_back(self._rival(rivals or self._seen), 0)

    def _rival(self, sentences: list[int]) -> int:
        draws = 0.4 * self._appeal[sentences] + self._rng.gumbel(size=len(sentences))
        return sentences[draws.argmax()]

    def _look_back(self, sentence: int, further_words: float) -> None:
        """Steps of about a word, in either direction."""
        last = len(self._boxes[sentence]) - 1
        place = int((last + 1) * self._rng.random() ** 2)
        self._visit(sentence, place, "deciding")
        for _ in range(self._rng.poisson(further_words) if last else 0):
            forward = place == 0 or (place < last and self._happens(0.6))
            step = (1 + self._happens(0.25)) * (1 if forward else -1)
            place = min(max(place + step, 0), last)
            self._visit(sentence, place, "deciding")

    def _visit(self, sentence: int, place: int, state: State, dilation_mm: float = 0.0) -> None:
        """Fixate a word once, or now and then once on each half of it."""
        if self._happens(0.32 if state == "deciding" else 0.21):
            self._look(sentence, place, state, 0.2, dilation_mm)
            self._look(sentence, place, state, 0.8)
        else:
            self._look(sentence, place, state, dilation_mm=dilation_mm)

    def _look(
        self,
        sentence: int,
        place: int,
        state: State,
        across: float = 0.45,
        dilation_mm: float = 0.0,
    ) -> None:
        word, line, left, top, right, bottom = self._boxes[sentence][place]
        dx, dy, lasting = np.clip(self._rng.standard_normal(3), -2.4, (2.4, 2.4, 4)).tolist()
        across = 1 - across if self._runs_left else across
        x = left + (right - left) * (across + dx * 0.4 * min(across, 1 - across))
        y = top + (bottom - top) * (0.5 + 0.08 * dy)
        median_ms = self._traits.fixation_ms * _DURATION_FACTOR[state]
        duration_ms = max(median_ms * math.exp(_DURATION_SPREAD * lasting), _SHORTEST_FIXATION_MS)
        self._looks.append(Look(x, y, duration_ms, word, line, state, dilation_mm))

    def _happens(self, chance: float) -> bool:
        return self._rng.random() < chance

"""Recover which question each trial showed, and to whom. The table states neither.

Every participant saw the same screens in the same order, though some trials were left out. A trial
reveals the word count and label of each line that was looked at: a partial view of its screen.

Any two questions that we name differ on a line that was seen in both, so one screen does not get
two names. A trial that may or may not show a named question stays unnamed.
"""

from collections import defaultdict
from graphlib import TopologicalSorter
from itertools import pairwise

import numpy as np
import pandas as pd

from relgaze.data.arrays import Bools, Floats, Ints

UNSURE = -1

# Unrelated lines agree in word count about one time in five, and in label two times in five.
AGREEMENT_BITS = np.array([2.4, 1.2])
# Enough without help from the order: seven word counts, or five with their labels.
CONVINCING_BITS = 16.0
# Trials this close in number are neighbours: too few lie between for a pass over the questions.
NEIGHBOURHOOD = 3
# How loosely its neighbours may hold a trial that is settled by the order.
MAX_DOUBTS = 2
# By the third participant, a question that the first two both missed is unlikely.
PASSES_TO_NUMBER_ITEMS = 3

Successors = dict[int, set[int]]


def recover_design(sentences: pd.DataFrame) -> pd.DataFrame:
    """Recover each trial's `participant` and `item`, as text or missing, by trial number.

    Args:
        sentences: one row for each sentence looked at, with the numbers `trial`, `line`,
            `sentence_length` and `label`. The last two may be NaN.
    """
    numbers, trial_of = np.unique(sentences["trial"].to_numpy(np.int64), return_inverse=True)
    lines, line_of = np.unique(sentences["line"].to_numpy(np.int64), return_inverse=True)
    views = np.full((len(numbers), len(lines), 2), np.nan)
    views[trial_of, line_of] = sentences[["sentence_length", "label"]].to_numpy(np.float64)

    questions = _match_questions(numbers, views)
    if np.bincount(questions[questions != UNSURE]).max(initial=0) < 2:
        questions[:] = UNSURE  # Nothing shows that screens repeat, let alone how.
    passes, order = _follow_passes(numbers, questions)
    names = _item_names(numbers, questions, passes, order)
    return pd.DataFrame(
        {
            "participant": [None if one == UNSURE else str(one + 1) for one in passes],
            "item": [names.get(question) for question in questions],
        },
        index=numbers,
    )


class _KnownQuestions:
    """What is known of each question's screen: the union of its trials' views."""

    def __init__(self, views: Floats) -> None:
        self._views = views  # (trials, lines, 2): word count and label
        self._screens = np.full_like(views, np.nan)
        self._count = 0
        self.questions = np.full(len(views), UNSURE)

    def compare(self, trial: int) -> tuple[Bools, Floats]:
        """Return, for each question, whether the trial could show it, and the bits of evidence."""
        difference = np.abs(self._screens[: self._count] - self._views[trial])
        fits = ~(difference > 0).any(axis=(1, 2))
        return fits, fits * ((difference == 0).sum(axis=1) @ AGREEMENT_BITS)

    def assign(self, trial: int, question: int) -> None:
        self._screens[question] = np.fmax(self._screens[question], self._views[trial])
        self.questions[trial] = question

    def is_mostly_unsettled(self) -> bool:
        return bool(np.mean(self.questions == UNSURE) > 0.5)

    def settle_by_content(self, trial: int) -> bool:
        """Assign a trial that matches one screen convincingly, or is unlike them all."""
        fits, bits = self.compare(trial)
        convincing = np.flatnonzero(bits >= CONVINCING_BITS)
        if len(convincing) == 1:
            self.assign(trial, int(convincing[0]))
        elif not fits.any():
            self._count += 1
            self.assign(trial, self._count - 1)
        return self.questions[trial] != UNSURE


def _match_questions(numbers: Ints, views: Floats) -> Ints:
    """Return a number from 0, or UNSURE, for the question of each trial.

    A number from 0 for each trial's question, or UNSURE.
    """
    screens = _KnownQuestions(views)
    fullest_first = np.argsort(np.isnan(views).sum(axis=(1, 2)), kind="stable")
    waiting = [int(trial) for trial in fullest_first]
    while True:
        left = [trial for trial in waiting if not screens.settle_by_content(trial)]
        successors = _successors(numbers, screens.questions)
        # Safe steps come first, since each one adds to what the next can be checked against.
        for max_doubts in range(MAX_DOUBTS + 1):
            if len(left) == len(waiting):
                left = [
                    trial
                    for trial in left
                    if not _settle_by_order(trial, screens, numbers, successors, max_doubts)
                ]
        if len(left) == len(waiting):
            return screens.questions
        waiting = left


def _successors(numbers: Ints, questions: Ints) -> Successors:
    """Return, for each question, the questions that have been seen to come next."""
    successors: Successors = defaultdict(set)
    for one, following in pairwise(np.flatnonzero(questions != UNSURE)):
        if numbers[following] - numbers[one] <= NEIGHBOURHOOD:
            successors[questions[one]].add(questions[following])
    return successors


def _reachable(successors: Successors, question: int, steps: int) -> set[int]:
    """Return the questions that come at most `steps` after this one."""
    found: set[int] = set()
    frontier = {question}
    while frontier and steps:
        frontier = {later for one in frontier for later in successors.get(one, ())} - found
        found |= frontier
        steps -= 1
    return found


def _settle_by_order(
    trial: int, screens: _KnownQuestions, numbers: Ints, successors: Successors, max_doubts: int
) -> bool:
    """Assign a trial if just one question that it fits lies between its neighbours' questions."""
    questions = screens.questions
    distances = np.abs(numbers - numbers[trial])
    near = np.flatnonzero((distances <= 2 * NEIGHBOURHOOD) & (questions != UNSURE))
    earlier, later = near[near < trial][::-1][:2], near[near > trial][:2]
    if not len(earlier) or not len(later):
        return False

    def agreement(question: int, other: int) -> int:
        """1 if `question` is seen on this trial's side of the other's, -1 if on the far side."""
        first, second = questions[other], question
        if other > trial:
            first, second = second, first
        steps = max(NEIGHBOURHOOD, int(distances[other]))
        if first == second or first in _reachable(successors, second, NEIGHBOURHOOD):
            return -1
        return int(second in _reachable(successors, first, steps))

    fits, bits = screens.compare(trial)
    between = []
    for question in np.flatnonzero(fits).tolist():
        sides = [[agreement(question, other) for other in side] for side in (earlier, later)]
        if any(1 in side for side in sides) and not any(-1 in side for side in sides):
            between.append((question, sides))
    if len(between) != 1:
        return False
    question, sides = between[0]
    if not all(1 in side for side in sides):
        return False

    # The looser the neighbours' hold on the trial, the more its own lines must say.
    unconfirmed_neighbours = sum(side[0] == 0 for side in sides)
    span = later[0] - earlier[0]
    absent_trials = numbers[later[0]] - numbers[earlier[0]] - span
    doubts = unconfirmed_neighbours + absent_trials + (span > 2)
    # While most trials are unsettled, this one may show a question that is not yet known.
    has_rivals = fits.sum() > 1 or screens.is_mostly_unsettled()
    if doubts > max_doubts or bits[question] <= doubts * AGREEMENT_BITS[0] * (
        2 if has_rivals else 1
    ):
        return False
    screens.assign(trial, question)
    return True


def _follow_passes(numbers: Ints, questions: Ints) -> tuple[Ints, Successors]:
    """Return each trial's pass over the questions, from 0 or UNSURE, and a pass's order.

    A pass is a participant. The order is a circle, and only trial 1 shows where it starts, so
    passes are counted from there for as long as the trials follow each other closely.
    """
    passes = np.full(len(numbers), UNSURE)
    order: Successors = {}
    if numbers[0] != 1 or questions[0] == UNSURE:
        return passes, order
    order[questions[0]] = set()
    current = passes[0] = 0
    placed = 0  # Trials after this one show new questions, which may end a pass or open the next.
    for previous, trial in pairwise(np.flatnonzero(questions != UNSURE).tolist()):
        if numbers[trial] - numbers[previous] > NEIGHBOURHOOD:
            break
        last, question = questions[previous], questions[trial]
        is_new = question not in order
        if question == last or last in _reachable(order, question, len(order)):
            if question != questions[0] and placed != previous:
                break
            passes[placed : previous + 1] = current
            current += 1
            placed = trial
        else:
            order[last].add(question)
            order.setdefault(question, set())
        if not is_new:
            passes[placed : trial + 1] = current
            placed = trial
    return passes, order


def _item_names(numbers: Ints, questions: Ints, passes: Ints, order: Successors) -> dict[int, str]:
    """Name each question by its place in the order, if that is known, or else after a trial.

    A part of the table must not call a question "7" which the whole table calls "9".
    """
    known, first = np.unique(questions, return_index=True)
    first_trial = {q: numbers[at] for q, at in zip(known, first, strict=True) if q != UNSURE}
    is_gapless = numbers[-1] == len(numbers)
    if is_gapless and passes.max() + 1 >= PASSES_TO_NUMBER_ITEMS and len(order) == len(first_trial):
        ranked = list(TopologicalSorter(order).static_order())[::-1]
        if all(later in order[one] for one, later in pairwise(ranked)):
            return {question: str(place) for place, question in enumerate(ranked, start=1)}
    return {question: f"as-trial-{number}" for question, number in first_trial.items()}

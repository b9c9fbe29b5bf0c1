"""The conventions of UMass's EyeTrack, which names a screen as in `E2I15D0`.

The letter is E for an experimental item, F for a filler and P for practice. Then come the
condition, the item, and the screen's place in a sequence such as a sentence and its question.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_NAME = re.compile(r"([A-Z])(\d+)I(\d+)D(\d+)")
_MESSAGE = re.compile(r"(QUESTION_ANSWER|ENDBUTTON|TRIAL_RESULT|GAZE TARGET|DISPLAY ON)\b\s*(\S*)")


@dataclass
class _Screen:
    """One screen. `said` has the last value of each message that matters."""

    letter: str
    condition: str
    item: str
    place: int
    said: dict[str, str]
    is_reading: bool = True
    correct: bool | None = None

    @property
    def is_question(self) -> bool:
        return "QUESTION_ANSWER" in self.said

    @property
    def is_triggered(self) -> bool:
        return "GAZE TARGET" in self.said


def screen_variables(
    names: Sequence[str], starts: Sequence[int], texts: Sequence[str]
) -> dict[str, list[str | None]]:
    """Return each trial's `item`, `condition`, `status` and `correct`, if EyeTrack named them.

    Args:
        names: the trials' names.
        starts: the position among the messages' `texts` at which each trial starts.
    """
    stops = [*starts[1:], len(texts)]
    screens = [_screen(name, texts[a:b]) for name, a, b in zip(names, starts, stops, strict=False)]
    known = [each for each in screens if each]
    if not known:
        return {}
    _find_instructions(known)
    _score_questions(known)
    # Fillers and practice number their conditions too, and must not join the experiment's.
    has_experiment = any(each.letter == "E" for each in known)

    def condition(screen: _Screen) -> str:
        return screen.letter * (has_experiment and screen.letter != "E") + screen.condition

    def status(screen: _Screen) -> str:
        if screen.is_question or not screen.is_reading:
            return "question" if screen.is_question else "instruction"
        return "practice" if has_experiment and screen.letter == "P" else "complete"

    answers = {True: "1", False: "0", None: None}
    variables = {
        "item": [x.letter + x.item if x else None for x in screens],
        "condition": [condition(x) if x else None for x in screens],
        "status": [status(x) if x else None for x in screens],
        "correct": [answers[x.correct] if x else None for x in screens],
    }
    # A column that says nothing is left out.
    return {name: values for name, values in variables.items() if {*values} - {None, "complete"}}


def _screen(name: str, texts: Sequence[str]) -> _Screen | None:
    if not (hit := _NAME.fullmatch(name)):
        return None
    said = {found[1]: found[2] for found in map(_MESSAGE.match, texts) if found}
    return _Screen(hit[1], hit[2], hit[3], int(hit[4]), said)


def _find_instructions(screens: list[_Screen]) -> None:
    """Where gaze on a target brings up the texts, a screen that came up without is no reading.

    A text's further pages come up without, and so do texts whose condition has a question.
    """
    if not any(each.is_triggered for each in screens):
        return
    read = {
        (each.letter, each.condition)
        for each, after in zip(screens, [*screens[1:], None], strict=True)
        if each.is_triggered or (after and after.is_question and _continues(after, each))
    }
    for before, each, after in zip([None, *screens], screens, [*screens[1:], None], strict=False):
        each.is_reading = bool(
            each.is_triggered
            or "DISPLAY ON" not in each.said
            or (each.letter != "P" and (each.letter, each.condition) in read)
            or (after and after.is_question and _continues(after, each))
            or (
                before and before.is_reading and not before.is_question and _continues(each, before)
            )
        )


def _continues(screen: _Screen, before: _Screen) -> bool:
    """A question may have a condition of its own, so that does not count."""
    return (screen.letter, screen.item) == (before.letter, before.item) and (
        screen.place > before.place
    )


def _score_questions(screens: list[_Screen]) -> None:
    """A reading is correct if every question after it was. Button 0 is no answer."""
    pages: list[_Screen] = []
    for before, each in zip([None, *screens], screens, strict=False):
        if not (before and _continues(each, before)) or (before.is_question > each.is_question):
            pages = []
        if not each.is_question:
            pages += [each] * each.is_reading
        elif (pressed := each.said.get("ENDBUTTON", each.said.get("TRIAL_RESULT", "0"))) != "0":
            for page in pages:
                page.correct = page.correct is not False and pressed == each.said["QUESTION_ANSWER"]

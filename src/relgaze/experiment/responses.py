"""A response as it is typed or clicked, and what it says of the trial."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from string import ascii_lowercase
from typing import Literal

from relgaze.stimuli.trial import PlannedTrial

Refusal = Literal["no such line", "chosen already", "too few"]

_MINUS_KEYS = ("minus", "subtract")
_BETWEEN_RATINGS = "|"


@dataclass
class Typing:
    """The choice of `n_choices` different options, which are lines or the values of a scale.

    Each is typed as its code and then "return". Clicked ones wait for one "return" at the end.

    Attributes:
        n_lines: how many options there are.
        chosen: their places, from 1.
        digits: what has been typed of the next code.
        refusal: why the last "return" chose nothing.
        codes: what is typed for each option. By default, its place.
    """

    n_lines: int
    n_choices: int
    chosen: list[int] = field(default_factory=list)
    digits: str = ""
    refusal: Refusal | None = None
    codes: Sequence[str] = ()
    _awaits_return: bool = False

    def __post_init__(self) -> None:
        self.codes = self.codes or _places(self.n_lines)

    @classmethod
    def of(cls, trial: PlannedTrial) -> "Typing":
        """Return the empty answer to one of the trial's response screens."""
        if trial.response == "choose":
            return cls(len(trial.lines), trial.n_choices)
        return cls(len(trial.scale), 1, codes=_codes(trial.scale))

    @property
    def is_full(self) -> bool:
        return len(self.chosen) >= self.n_choices

    @property
    def is_complete(self) -> bool:
        return self.is_full and not self._awaits_return

    @property
    def typed(self) -> int | None:
        """The place of the option whose code has been typed, if there is one."""
        code = re.sub(r"^0+(?=\d)", "", self.digits)
        return self.codes.index(code) + 1 if code in self.codes else None

    def press(self, key: str) -> None:
        """Apply a key press to the response.

        Backspace deletes a digit, or else takes back the last choice.
        """
        letter = "-" if key in _MINUS_KEYS else key
        if key == "return":
            self._enter()
        elif key == "backspace":
            if not self.digits and self.chosen:
                self.chosen.pop()
            self.digits, self.refusal = self.digits[:-1], None
        # One digit too many is taken, so that "12" of six lines is refused and not read as "1".
        elif letter in {*"0123456789", *"".join(self.codes)} and len(self.digits) <= max(
            map(len, self.codes)
        ):
            self.digits, self.refusal = self.digits + letter, None

    def click(self, place: int) -> None:
        """Pick an option, or take it back. One too many replaces the last."""
        self.digits, self.refusal, self._awaits_return = "", None, True
        if place in self.chosen:
            self.chosen.remove(place)
        else:
            self.chosen[self.n_choices - 1 :] = [place]

    def _enter(self) -> None:
        place, is_empty, self.digits = self.typed, not self.digits, ""
        if is_empty and self._awaits_return:
            self._awaits_return = not self.is_full
            self.refusal = None if self.is_full else "too few"
        elif place is None:
            self.refusal = "no such line"
        elif place in self.chosen[: self.n_choices - 1]:
            self.refusal = "chosen already"
        else:
            self.chosen[self.n_choices - 1 :] = [place]
            self._awaits_return = False


def keys_for(trial: PlannedTrial, answer: Sequence[int] | str) -> list[str]:
    """Return the names of the keys that enter an answer on one response screen.

    Args:
        answer: for `choose`, the numbers of the lines, from 1. For `rate`, and for each screen of
            `rate_each`, one value of the scale.
    """
    if isinstance(answer, str):
        codes = [_codes(trial.scale)[trial.scale.index(answer)]]
    else:
        codes = [str(number) for number in answer]
    return [_MINUS_KEYS[0] if key == "-" else key for code in codes for key in (*code, "return")]


def asked_sentences(trial: PlannedTrial) -> Sequence[int | None]:
    """Return, for each response screen, the index of the line that it asks about, or None."""
    if trial.response == "rate_each":
        return range(len(trial.lines))
    if trial.response == "none" or (trial.response == "choose" and not trial.n_choices):
        return ()
    return (None,)


def answer_text(trial: PlannedTrial, chosen: Sequence[int]) -> str:
    """Return the chosen places as the column `response` has them."""
    if trial.response == "choose":
        return " ".join(map(str, chosen))
    return _BETWEEN_RATINGS.join(trial.scale[place - 1] for place in chosen)


def is_correct(trial: PlannedTrial, chosen: list[int]) -> bool | None:
    """Tell whether the response agrees with the sheet. None if the sheet has no right answer.

    Chosen lines must be labelled C. A rating must equal the sheet's label wherever there is one.
    """
    if trial.response == "choose":
        answers = {at for at, line in enumerate(trial.lines, start=1) if line.label == "C"}
        return answers.issuperset(chosen) if answers and chosen else None
    labels = [screen_label(trial)] if trial.response == "rate" else [x.label for x in trial.lines]
    verdicts = [
        place == right
        for place, label in zip(chosen, labels, strict=True)
        if (right := _place_on(trial.scale, label))
    ]
    return all(verdicts) if verdicts else None


def labels_by_choice(trial: PlannedTrial, chosen: list[int]) -> dict[int, str] | None:
    """R for each chosen sentence and I for the others, if that is how the trial is labelled."""
    if not (trial.labelled_by_choice and chosen):
        return None
    return {
        line.sentence: "R" if at in chosen else "I" for at, line in enumerate(trial.lines, start=1)
    }


def screen_label(trial: PlannedTrial) -> str | None:
    """Return the sheet's label for the whole screen: the one on which its labelled lines agree."""
    labels = {line.label for line in trial.lines if line.label}
    return labels.pop() if len(labels) == 1 else None


def _place_on(scale: Sequence[str], label: str | None) -> int | None:
    if label in scale:
        return scale.index(label) + 1
    # A scale of two is a no and a yes, in whatever language.
    return {"I": 1, "R": 2, "C": 2}.get(label or "") if len(scale) == 2 else None


def _codes(scale: Sequence[str]) -> Sequence[str]:
    """Whole numbers are typed as they are, and words by their place.

    Beside other numbers a place would be taken for a value, so those get letters.
    """
    if all(re.fullmatch("0|-?[1-9][0-9]*", value) for value in scale):
        return scale
    if len(scale) <= len(ascii_lowercase) and any(re.search(r"\d", value) for value in scale):
        return tuple(ascii_lowercase[: len(scale)])
    return _places(len(scale))


def _places(count: int) -> tuple[str, ...]:
    return tuple(str(place) for place in range(1, count + 1))

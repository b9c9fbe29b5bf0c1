"""A response as it is typed, and what it says of the trial."""

from dataclasses import dataclass, field
from typing import Literal

from relgaze.stimuli.trial import PlannedTrial


@dataclass
class Typing:
    """The choice of `n_choices` different lines, each typed as its number and then "return".

    Attributes:
        digits: what has been typed of the next number.
        refusal: why the last "return" chose nothing.
    """

    n_lines: int
    n_choices: int
    chosen: list[int] = field(default_factory=list)
    digits: str = ""
    refusal: Literal["no such line", "chosen already"] | None = None

    @property
    def is_complete(self) -> bool:
        return len(self.chosen) >= self.n_choices

    def press(self, key: str) -> None:
        """Apply a key press to the response.

        Backspace deletes a digit, or else takes back the last choice.
        """
        if key == "return":
            self._enter()
        elif key == "backspace":
            if not self.digits and self.chosen:
                self.chosen.pop()
            self.digits, self.refusal = self.digits[:-1], None
        # One digit too many is taken, so that "12" of six lines is refused and not read as "1".
        elif len(key) == 1 and key in "0123456789" and len(self.digits) <= len(str(self.n_lines)):
            self.digits, self.refusal = self.digits + key, None

    def _enter(self) -> None:
        number, self.digits = int(self.digits or 0), ""
        if not 1 <= number <= self.n_lines:
            self.refusal = "no such line"
        elif number in self.chosen:
            self.refusal = "chosen already"
        else:
            self.chosen.append(number)


def is_correct(trial: PlannedTrial, chosen: list[int]) -> bool | None:
    """Tell whether the chosen lines are labelled C. None if no line is, or nothing was chosen."""
    answers = {at for at, line in enumerate(trial.lines, start=1) if line.label == "C"}
    return answers.issuperset(chosen) if answers and chosen else None


def labels_by_choice(trial: PlannedTrial, chosen: list[int]) -> dict[int, str] | None:
    """R for each chosen sentence and I for the others, if that is how the trial is labelled."""
    if not (trial.labelled_by_choice and chosen):
        return None
    return {
        line.sentence: "R" if at in chosen else "I" for at, line in enumerate(trial.lines, start=1)
    }

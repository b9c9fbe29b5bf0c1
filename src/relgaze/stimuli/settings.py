"""The `tasks` section of config.yaml."""

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from relgaze.data.limits import MAX_TITLES_A_SCREEN, MAX_TRIALS
from relgaze.data.settings import Settings
from relgaze.errors import unknown_choice

TASKS = ("question", "titles", "search")

_SHEET = "A CSV or xlsx file, from the study folder."
_TRIALS = "For each participant. If unset, as many as the sheet allows."
_BREAK_EVERY = "Trials between breaks, or 0 for no breaks."
_INSTRUCTIONS = "The task's first screen."
_EQUAL_COUNTS = "Whether `check` requires every item to have as many of each label as the others."


class _Task(Settings):
    """What the tasks have in common. Each repeats a field whose default is its own."""

    sheet: str
    trials: PositiveInt | None = Field(default=None, le=MAX_TRIALS, description=_TRIALS)
    practice_trials: NonNegativeInt = Field(
        default=2, description="At most this many, from the sheet's practice rows."
    )
    break_every: NonNegativeInt = Field(default=10, description=_BREAK_EVERY)
    instructions: str


class QuestionSettings(_Task):
    """A question, then sentences of which one answers it."""

    sheet: str = Field(default="stimuli/question.csv", description=_SHEET)
    instructions: str = Field(
        default="You will see a question, and then a list of sentences. One of them answers the "
        "question.\n\nRead until you have found the answer, and note its number. Then press Enter, "
        "and type the number on the next screen.",
        description=_INSTRUCTIONS,
    )
    equal_counts: bool = Field(default=True, description=_EQUAL_COUNTS)


class TitlesSettings(_Task):
    """Titles, of which the participant picks the most interesting."""

    sheet: str = Field(default="stimuli/titles.csv", description=_SHEET)
    trials: PositiveInt | None = Field(default=80, le=MAX_TRIALS, description=_TRIALS)
    break_every: NonNegativeInt = Field(default=20, description=_BREAK_EVERY)
    instructions: str = Field(
        default="You will see lists of article titles. In each list, find the two articles that "
        "you would most like to read.\n\nNote their numbers. Then press Enter, and type the "
        "numbers on the next screen, with Enter after each.",
        description=_INSTRUCTIONS,
    )
    per_screen: int = Field(
        default=6, ge=2, le=MAX_TITLES_A_SCREEN, description="Titles on a screen."
    )
    choices: PositiveInt = Field(default=2, description="How many of them the participant picks.")

    @model_validator(mode="after")
    def _leave_some_unchosen(self) -> "TitlesSettings":
        if self.choices >= self.per_screen:
            raise ValueError("choices must be less than per_screen")
        return self


class SearchSettings(_Task):
    """Word search, question and own interest, mixed."""

    sheet: str = Field(default="stimuli/search.csv", description=_SHEET)
    practice_trials: NonNegativeInt = Field(
        default=3, description="At most this many, from the sheet's practice rows."
    )
    instructions: str = Field(
        default="Before each list, you will be told what to look for: a word, the answer to a "
        "question, or the line that interests you most.\n\nRead until you have found it, and note "
        "its number. Then press Enter, and type the number on the next screen.",
        description=_INSTRUCTIONS,
    )
    equal_counts: bool = Field(default=True, description=_EQUAL_COUNTS)


class TaskSettings(Settings):
    """The settings of the three tasks."""

    seed: int = Field(
        default=0, description="With the participant's name, it decides their trials and lines."
    )
    question: QuestionSettings = QuestionSettings()
    titles: TitlesSettings = TitlesSettings()
    search: SearchSettings = SearchSettings()

    def of(self, task: str) -> QuestionSettings | TitlesSettings | SearchSettings:
        """Return the settings of the task with this name."""
        if task not in TASKS:
            raise unknown_choice("task", task, TASKS)
        return getattr(self, task)

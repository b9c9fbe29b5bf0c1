"""The `tasks` section of config.yaml."""

import re
from typing import Annotated, Literal

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from relgaze.data.limits import MAX_TITLES_A_SCREEN, MAX_TRIALS
from relgaze.data.settings import InNewStudies, Settings
from relgaze.errors import unknown_choice
from relgaze.stimuli.scales import scale_points
from relgaze.stimuli.trial import LayoutName, ResponseName

TASKS = ("question", "titles", "search")
"""The presets, which every study has."""
RATINGS = ("rate", "rate_each")

_SHEET = "A CSV or xlsx file, from the study folder."
_TRIALS = "For each participant. If unset, as many as the sheet allows."
_PRACTICE_TRIALS = "At most this many, from the sheet's practice rows."
_BREAK_EVERY = "Trials between breaks, or 0 for no breaks."
_INSTRUCTIONS = "The task's first screen."
_EQUAL_COUNTS = "Whether `check` requires every item to have as many of each label as the others."


class Task(Settings):
    """A sheet, a layout, a response and a design. A preset repeats the fields that it changes."""

    sheet: str = Field(description=_SHEET)
    layout: LayoutName = Field(default="list", description="How an item's rows are set.")
    shuffle: bool | None = Field(
        default=None, description="An item's rows. If unset, all but a passage's are shuffled."
    )
    keep_prompt: bool = Field(default=False, description="The prompt stays above the text.")
    region_marks: bool | None = Field(
        default=None,
        description="[These words]{name} in a text are a region. If unset, not in a preset.",
    )
    response: ResponseName = Field(default="choose", description="What follows the reading.")
    scale: Annotated[tuple[str, ...], BeforeValidator(scale_points)] = Field(
        default=(), description="The answers of a rating, the lowest first: a list, or 1 to 5."
    )
    choices: PositiveInt = Field(default=1, description="How many rows the participant picks.")
    request: str = Field(default="", description="What the response screen asks.")
    feedback: bool = Field(default=False, description="Practice says whether an answer is right.")
    min_reading_ms: Annotated[float, InNewStudies(400)] = Field(
        default=0, ge=0, le=600_000, description="Until then, Enter does not end a reading."
    )
    trials: PositiveInt | None = Field(default=None, le=MAX_TRIALS, description=_TRIALS)
    practice_trials: NonNegativeInt = Field(default=2, description=_PRACTICE_TRIALS)
    break_every: NonNegativeInt = Field(default=10, description=_BREAK_EVERY)
    order: Literal["random", "fixed"] = Field(
        default="random", description="Of the trials in a block. Fixed is the sheet's."
    )
    block_order: Literal["fixed", "random"] = Field(default="fixed", description="Of the blocks.")
    blocks: dict[str, str] = Field(
        default={}, description="The instructions before each block that the sheet names."
    )
    groups: dict[str, str] = Field(
        default={}, description="Groups of participants: a list, or each with its instructions."
    )
    instructions: str = Field(
        default="Read each screen, and press Enter when you have finished.",
        description=_INSTRUCTIONS,
    )

    @property
    def shuffles(self) -> bool:
        """Whether an item's rows are shown in another order than the sheet's."""
        return self.layout != "passage" if self.shuffle is None else self.shuffle

    @field_validator("blocks", "groups", mode="before")
    @classmethod
    def _by_name(cls, given: object) -> object:
        if given is None or isinstance(given, list | tuple):
            given = {str(name): "" for name in given or ()}
        if not isinstance(given, dict):
            raise ValueError("give a list such as [a, b], or `name: instructions` on lines below")
        return {str(name): text or "" for name, text in given.items()}

    @model_validator(mode="after")
    def _scale_goes_with_rating(self) -> "Task":
        if self.response in RATINGS and not self.scale:
            raise ValueError(f"{self.response} needs a scale, such as `scale: 1 to 5` or [I, R]")
        if self.scale and "response" not in self.model_fields_set:
            raise ValueError("a scale needs `response: rate` or `response: rate_each`")
        return self

    def __hash__(self) -> int:
        return hash(self.model_dump_json())


class QuestionSettings(Task):
    """A question, then sentences of which one answers it."""

    sheet: str = Field(default="stimuli/question.csv", description=_SHEET)
    instructions: str = Field(
        default="You will see a question, and then a list of sentences. One of them answers the "
        "question.\n\nRead until you have found the answer, and note its number. Then press Enter, "
        "and type the number on the next screen.",
        description=_INSTRUCTIONS,
    )
    equal_counts: bool = Field(default=True, description=_EQUAL_COUNTS)


class TitlesSettings(Task):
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
        if not self.shuffles or self.order == "fixed":
            raise ValueError(
                "titles are dealt to screens at random. For fixed screens, make a task of your own"
            )
        return self


class SearchSettings(Task):
    """Word search, question and own interest, mixed."""

    sheet: str = Field(default="stimuli/search.csv", description=_SHEET)
    practice_trials: NonNegativeInt = Field(default=3, description=_PRACTICE_TRIALS)
    instructions: str = Field(
        default="Before each list, you will be told what to look for: a word, the answer to a "
        "question, or the line that interests you most.\n\nRead until you have found it, and note "
        "its number. Then press Enter, and type the number on the next screen.",
        description=_INSTRUCTIONS,
    )
    equal_counts: bool = Field(default=True, description=_EQUAL_COUNTS)


class TaskSettings(Settings):
    """The three preset tasks, and under any other name a task of the lab's own."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Task] = Field(init=False)

    seed: int = Field(
        default=0, description="With the participant's name, it decides their trials and lines."
    )
    question: QuestionSettings = QuestionSettings()
    titles: TitlesSettings = TitlesSettings()
    search: SearchSettings = SearchSettings()

    @property
    def names(self) -> tuple[str, ...]:
        """The names of all tasks, the presets first."""
        return (*TASKS, *self.__pydantic_extra__)

    def of(self, task: str) -> Task:
        """Return the settings of the task with this name."""
        if task not in self.names:
            raise unknown_choice("task", task, self.names)
        return getattr(self, task) if task in TASKS else self.__pydantic_extra__[task]

    @model_validator(mode="after")
    def _names_can_name_folders(self) -> "TaskSettings":
        for name in self.names:
            if not re.fullmatch(r"\w([\w .-]{0,60}\w)?", name):
                raise ValueError(f"{name!r} cannot name a task: use letters, digits, - and _")
        if len({name.casefold() for name in self.names}) < len(self.names):
            raise ValueError("the tasks' names must differ by more than letter case")
        return self

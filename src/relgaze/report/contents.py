"""What a report is made from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd
from PIL import Image


@dataclass(frozen=True, eq=False)
class ModelResults:
    """An evaluation.

    Attributes:
        scores: `model, score, value, low, high`, with the bounds of a 95% interval.
        predictions: the held-out predictions table of the model `shown`.
        descriptions: what each model is, by its name.
        method: how the scores were obtained, in words.
    """

    scores: pd.DataFrame
    predictions: pd.DataFrame
    shown: str
    descriptions: Mapping[str, str]
    method: str

    @property
    def classes(self) -> list[str]:
        return [name[2:] for name in self.predictions if name.startswith("p_")]


@dataclass(frozen=True, eq=False)
class Contents:
    """A study's results. Any table may be empty.

    Attributes:
        trials, words, fixations: as `analyze` writes them.
        validations: `participant, session, mean_error_deg`, a row for each validation and eye.
        screen: the image that a trial's `screen` names, or None if there is none.
        cautions: what the reader should know before trusting the page.
    """

    title: str
    trials: pd.DataFrame
    words: pd.DataFrame
    fixations: pd.DataFrame
    validations: pd.DataFrame = field(default_factory=pd.DataFrame)
    models: ModelResults | None = None
    screen: Callable[[str], Image.Image | None] = lambda name: None
    cautions: Sequence[str] = ()

"""One trial of a study, with all that is needed to look at it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from relgaze.data.screen import Screen


@dataclass(frozen=True, eq=False, repr=False)
class Trial:
    """One participant's reading of one screen, as `Study.trial` gives it.

    Attributes:
        participant, name: together they name the trial in the study's tables.
        facts: its row of `Study.trials`, such as `item`, `status` and any `prompt`.
        fixations, words, sentences: its rows of the study's tables of those names.
        screen: what is known of the screen's geometry.
    """

    participant: str
    name: str
    facts: Mapping[str, Any]
    fixations: pd.DataFrame
    words: pd.DataFrame
    sentences: pd.DataFrame
    screen: Screen
    _samples: Callable[[], pd.DataFrame] = field(default=pd.DataFrame)
    _predict: Callable[[Any], pd.DataFrame] = field(default=lambda model: pd.DataFrame())

    @cached_property
    def samples(self) -> pd.DataFrame:
        """The gaze as `time_ms, x, y, pupil`, with the eyes combined. It may be empty."""
        return self._samples()

    def predict(self, model: Any = "builtin") -> pd.DataFrame:
        """Return this trial's rows of `Study.predict`."""
        return self._predict(model)

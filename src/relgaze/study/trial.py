"""One trial of a study, with all that is needed to look at it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from relgaze.data.cards import card
from relgaze.data.screen import Screen
from relgaze.data.wording import counted


@dataclass(frozen=True, eq=False, repr=False)
class Trial:
    """One participant's reading of one screen, as `Study.trial` gives it.

    Attributes:
        participant, name: together they name the trial in the study's tables.
        facts: its row of `Study.trials`, such as `item`, `status` and any `prompt`.
        fixations, words, sentences: its rows of the study's tables of those names.
        screen: what is known of the screen's geometry.

    Example:
        >>> trial = relgaze.Study("my-study").trial("P01", "7")
        >>> len(trial.sentences), list(trial.samples)
        (5, ['time_ms', 'x', 'y', 'pupil'])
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

    def __repr__(self) -> str:
        return f"<Trial {self.name} of {self.participant}: {self._contents()}>"

    def _repr_html_(self) -> str:
        shown = ("item", "task", "status", "prompt", "label", "exclusion")
        facts = {name: self.facts[name] for name in shown if pd.notna(self.facts.get(name))}
        return card(f"Trial {self.name} of {self.participant}", facts | {"holds": self._contents()})

    @cached_property
    def samples(self) -> pd.DataFrame:
        """The gaze as `time_ms, x, y, pupil` and any `scroll_y`, with the eyes combined.

        It is empty for a recording of fixations alone.
        """
        return self._samples()

    def predict(self, model: Any = "builtin") -> pd.DataFrame:
        """Return this trial's rows of `Study.predict`.

        Args:
            model: a trained model, its file, or "builtin".

        Example:
            >>> trial = relgaze.Study("my-study").trial("P01", "7")
            >>> set(trial.predict()["trial"])
            {'7'}
        """
        return self._predict(model)

    def _contents(self) -> str:
        tables = {"fixation": self.fixations, "word": self.words, "sentence": self.sentences}
        return ", ".join(counted(len(table), noun) for noun, table in tables.items())

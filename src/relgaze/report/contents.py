"""What a report is made from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from relgaze.analysis.exclusions import ExclusionSettings
from relgaze.report.colours import in_scale_order
from relgaze.report.methods import Gap


def classes_of(columns: Iterable[str], scale: Sequence[str]) -> list[str]:
    """Return the classes that columns such as `p_R` are the probabilities of, in their order."""
    return in_scale_order((name[2:] for name in columns if name.startswith("p_")), scale)


@dataclass(frozen=True, eq=False)
class TaskModels:
    """What the models made of one task.

    Attributes:
        evaluation: as `evaluate --json` gives it, if there is one.
        shown: the model whose out-of-fold predictions the trials have.
        whole_trials: a prediction is of a whole trial, as its sentence 1.
        cautions: what limits the scores or the predictions, or why there are none.
        consensus: the rows of the consensus table, if items have several readers.
        is_wanted: False if relevance means nothing in the task, so that nothing was predicted.
    """

    task: str
    evaluation: Mapping[str, Any] | None = None
    shown: str | None = None
    whole_trials: bool = False
    simulated: bool = False
    cautions: Sequence[str] = ()
    consensus: Sequence[Mapping[str, Any]] = ()
    is_wanted: bool = True

    @property
    def unit(self) -> str:
        return "trial" if self.whole_trials else "sentence"

    def consensus_classes(self, scale: Sequence[str]) -> list[str]:
        """Return the classes that the consensus table has probabilities of, in their order."""
        return classes_of((name for row in self.consensus[:1] for name in row), scale)


@dataclass(frozen=True, eq=False)
class Contents:
    """A study's results. Any table may be empty.

    Attributes:
        trials: as `analyze` writes them, with the `trial_measures` that the rules judge.
        words, fixations, participants, exclusions, conditions: as `analyze` writes them.
        screens: width and height in pixels, where known, by participant and session.
        unusual: as from `unusual_trials`, worst first.
        flagged_above: the score that flags a trial.
        scale: the grades of the study's ratings, the lowest first.
        predictions: the predictions table, with each row's `origin` in words.
        models: none if they were not asked for.
        failures: the sessions that could not be analysed, each in a sentence.
        cautions: what else the reader should know before trusting the page.
    """

    title: str
    trials: pd.DataFrame = field(default_factory=pd.DataFrame)
    words: pd.DataFrame = field(default_factory=pd.DataFrame)
    fixations: pd.DataFrame = field(default_factory=pd.DataFrame)
    participants: pd.DataFrame = field(default_factory=pd.DataFrame)
    exclusions: pd.DataFrame = field(default_factory=pd.DataFrame)
    rules: ExclusionSettings = field(default_factory=ExclusionSettings)
    screens: Mapping[tuple[str, int], tuple[int, int] | None] = field(default_factory=dict)
    unusual: pd.DataFrame = field(default_factory=pd.DataFrame)
    predictions: pd.DataFrame = field(default_factory=pd.DataFrame)
    models: Sequence[TaskModels] = ()
    methods: Sequence[str | Gap] = ()
    failures: Sequence[str] = ()
    cautions: Sequence[str] = ()
    conditions: pd.DataFrame = field(default_factory=pd.DataFrame)
    flagged_above: float = 0.0
    scale: Sequence[str] = ()

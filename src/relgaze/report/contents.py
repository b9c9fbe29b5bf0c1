"""What a report is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from relgaze.analysis.exclusions import ExclusionSettings
from relgaze.report.methods import Gap


@dataclass(frozen=True, eq=False)
class TaskModels:
    """What the models made of one task.

    Attributes:
        evaluation: as `evaluate --json` gives it, if there is one.
        shown: the model whose out-of-fold predictions the trials have.
        whole_trials: a prediction is of a whole trial, as its sentence 1.
        cautions: what limits the scores or the predictions, or why there are none.
        consensus: the rows of the consensus table, if items have several readers.
    """

    task: str
    evaluation: Mapping[str, Any] | None = None
    shown: str | None = None
    whole_trials: bool = False
    simulated: bool = False
    cautions: Sequence[str] = ()
    consensus: Sequence[Mapping[str, Any]] = ()

    @property
    def unit(self) -> str:
        return "trial" if self.whole_trials else "sentence"

    @property
    def consensus_columns(self) -> list[str]:
        """The names of the consensus table's columns of probabilities, such as `p_R`."""
        return [name for row in self.consensus[:1] for name in row if name.startswith("p_")]


@dataclass(frozen=True, eq=False)
class Contents:
    """A study's results. Any table may be empty.

    Attributes:
        trials, words, fixations, participants, exclusions, conditions: as `analyze` writes them.
        validations: `participant, session, mean_error_deg`, a row for each validation and eye.
        screens: width and height in pixels, where known, by participant and session.
        unusual: `participant, trial, score, flagged, oddities`, worst first.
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
    validations: pd.DataFrame = field(default_factory=pd.DataFrame)
    screens: Mapping[tuple[str, int], tuple[int, int] | None] = field(default_factory=dict)
    unusual: pd.DataFrame = field(default_factory=pd.DataFrame)
    predictions: pd.DataFrame = field(default_factory=pd.DataFrame)
    models: Sequence[TaskModels] = ()
    methods: Sequence[str | Gap] = ()
    failures: Sequence[str] = ()
    cautions: Sequence[str] = ()
    conditions: pd.DataFrame = field(default_factory=pd.DataFrame)

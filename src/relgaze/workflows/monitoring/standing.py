"""How a participant stands with the exclusion rules, by the stages and rules of `analyze`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from relgaze.analysis.exclusions import PARTICIPANT_RULES, Rule, Verdicts
from relgaze.data.store import Session, Store
from relgaze.data.store.sessions import of_participants
from relgaze.errors import InputError
from relgaze.workflows.analyzing.cache import KeptRows, keep
from relgaze.workflows.analyzing.excluding import apply_rules
from relgaze.workflows.analyzing.making import make
from relgaze.workflows.analyzing.results import SessionResult, distinct_trial_names
from relgaze.workflows.analyzing.sessions import JUDGED, SessionTables, follows, rows_of
from relgaze.workflows.config import Config


@dataclass(frozen=True)
class Check:
    """A rule for participants that is switched on. `value` is None until it can be measured."""

    rule: Rule
    value: float | None
    limit: float
    is_broken: bool

    @property
    def words(self) -> str:
        """Such as "data loss 4% (at most 30%)"."""
        value = "unknown" if self.value is None else self.rule.show(self.value)
        return f"{self.rule.title} {value} ({self.bound})"

    @property
    def bound(self) -> str:
        """Such as "at most 30%"."""
        return (
            f"at {'most' if self.rule.is_ceiling else 'least'} {self.rule.show_limit(self.limit)}"
        )


@dataclass(frozen=True, eq=False)
class Standing:
    """The verdict on a participant, over their sessions of one task.

    Attributes:
        verdict: "included" or "excluded", as in results/participants.csv.
        reasons: why they are excluded, or "".
        n_complete: the complete trials that were judged.
        excluded_trials: the reasons of each trial that breaks a rule for trials.
        measures: the rows of the session that was asked about, under its own names for its
            trials: `trial, status`, what the rules measured, and `reasons`.
    """

    verdict: str
    reasons: str
    checks: Sequence[Check]
    n_complete: int
    excluded_trials: Mapping[str, str]
    measures: pd.DataFrame

    def to_dict(self) -> dict[str, Any]:
        """Return it as `relgaze run --json` has it."""
        return {
            "verdict": self.verdict,
            "reasons": self.reasons,
            "rules": {
                each.rule.name: {"value": each.value, "limit": each.limit, "broken": each.is_broken}
                for each in self.checks
            },
            "trials": self.n_complete,
            "excluded_trials": dict(self.excluded_trials),
        }


class Judge:
    """Judges a participant as often as asked. It writes nothing, and analyses nothing twice."""

    def __init__(self, study: Path, participant: str, number: int, config: Config) -> None:
        self._store, self._config = Store(study), config
        self._participant, self._number = participant, number
        self._kept: dict[str, KeptRows] = {}
        self._joined: dict[str, KeptRows] = {}

    def standing(self, trial_by_trial: bool = False) -> Standing | None:
        """Return the verdict, or None if the session has no trial or is not judged, as a replay.

        Args:
            trial_by_trial: keep each trial's tables apart, for a session that is still growing.

        Raises:
            InputError: if one of their sessions cannot be analysed.
        """
        own = [each for each in self._store.sessions() if each.participant == self._participant]
        names = dict(zip((each.number for each in own), distinct_trial_names(own), strict=True))
        counted = {each.number: each for each in of_participants(own) if each.trials}
        if (present := counted.get(self._number)) is None:
            return None
        results = []
        for session in counted.values():
            if session.task == present.task:
                if trial_by_trial and session is present:
                    self._join_trials(session)
                results.append(SessionResult(self._made(session), names[session.number], [], None))
        _, verdicts = apply_rules(results, self._config.exclusions)
        return self._summed_up(verdicts, names[self._number])

    def _made(self, session: Session) -> SessionTables:
        """Make the tables that the rules need, and no others."""
        tables = SessionTables.of(session, self._store.files, self._config)
        needed = _with_earlier(JUDGED)
        keys = {name: key for name, key in tables.keys.items() if name in needed}
        tables = replace(tables, keys=keys).finding(self._kept | self._joined)
        if tables.missing():
            outcome = make([tables], None)
            for why in outcome.failures.values():
                raise InputError(f"{session.title} cannot be analysed. {why}")
            self._kept |= outcome.kept
        return tables.finding(self._kept | self._joined)

    def _join_trials(self, session: Session) -> None:
        """Keep the session's stages as those of its parts, since stages treat each trial alone."""
        parts = [self._made(replace(session, parts=(x,))) for x in session.parts if x.trials]
        keys = SessionTables.of(session, self._store.files, self._config).keys
        self._joined = {}
        for name in _with_earlier(JUDGED) - {JUDGED}:
            rows, _ = rows_of(parts, name)
            self._joined |= keep(None, name, rows, {keys[name]: (0, len(rows), [])})

    def _summed_up(self, verdicts: Verdicts, names: Mapping[str, str]) -> Standing:
        (person,) = verdicts.participants.to_dict("records")
        exclusions = verdicts.exclusions
        broken = set(exclusions["rule"][exclusions["level"] == "participant"])
        checks = [
            Check(rule, None if pd.isna(value) else value, limit, rule.name in broken)
            for rule in PARTICIPANT_RULES
            for value in [person[rule.column]]
            if (limit := rule.limit(self._config.exclusions.participants)) is not None
        ]
        of_trials = exclusions[exclusions["level"] == "trial"].groupby("trial", sort=False)
        reasons = {str(trial): "; ".join(rows["reason"]) for trial, rows in of_trials}
        rows = verdicts.trials[verdicts.trials["session"] == self._number]
        measures = rows.assign(
            trial=rows["trial"].map({name: own for own, name in names.items()}),
            reasons=[reasons.get(trial, "") for trial in rows["trial"]],
        )
        verdict, why = person["verdict"], person["reasons"]
        return Standing(verdict, why, checks, person["trials"], reasons, measures)


def _with_earlier(stage: str) -> set[str]:
    return {stage}.union(*map(_with_earlier, follows(stage)))

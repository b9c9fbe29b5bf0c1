"""What is given beside a recording: which rows of the words and trials tables are its own."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd

from relgaze.data.arrays import Ints
from relgaze.data.frames import TableOrPath, as_file
from relgaze.data.readers.plain import read_trials, read_words
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from relgaze.data.store.parts import trial_names
from relgaze.data.store.sessions import with_additions
from relgaze.errors import InputError, warn
from relgaze.workflows.importing.other_words import warn_of_other_words

ADDITIONS_FORMAT = "additions"


@dataclass(eq=False)
class Given:
    """The options of one import. The sets gather what its recordings have used of the tables."""

    words: pd.DataFrame
    trials: pd.DataFrame
    participant: str | None
    screen: Screen
    words_used: set[str] = field(default_factory=set)
    trials_used: set[int] = field(default_factory=set)

    @classmethod
    def read(
        cls,
        words: Sequence[TableOrPath],
        trials: TableOrPath | None,
        participant: str | None,
        screen: Screen,
    ) -> "Given":
        """Read the tables of words and of trials, which are files or DataFrames."""
        tables, table_of_trial = [], dict[str, str]()
        for given in words:
            with as_file(given, "words") as path:
                tables.append(read_words(path, as_written=True))
            name = "a DataFrame" if isinstance(given, pd.DataFrame) else str(given)
            for trial in tables[-1]["trial"].unique():
                if trial in table_of_trial:
                    raise InputError(
                        f"{table_of_trial[trial]} and {name} both have words for trial {trial!r}. "
                        "Give each trial's words once."
                    )
                table_of_trial[trial] = name
        listed_trials = pd.DataFrame()
        if trials is not None:
            with as_file(trials, "trials") as path:
                listed_trials = read_trials(path, as_written=True)
        return cls(
            pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(),
            listed_trials,
            participant,
            screen,
        )

    def additions(
        self, recording: Recording, earlier: Recording, name: str, in_file: Collection[str]
    ) -> Recording:
        """What now belongs beside `recording`: these options, and `earlier` where they are silent.

        Args:
            name: the file's name without its extensions.
            in_file: the participants whom the file's recordings name.
        """
        names = trial_names(recording)
        aliases = (self.participant, recording.participant, earlier.participant, name)
        others = [person for person in in_file if person != recording.participant]
        given_trials = self._own_trials(names, aliases, others)
        trials = given_trials if len(given_trials) else _rows_of(earlier.trials, names)
        items = with_additions(recording, Recording(ADDITIONS_FORMAT, trials=trials)).trials
        new = Recording(ADDITIONS_FORMAT, words=self._own_words(names, items), screen=self.screen)
        warn_of_other_words(recording.words, new.words)
        merged = with_additions(earlier, new)
        if lost := [trial for trial in _trials_in(earlier.words) if trial not in names]:
            warn(f"The recording no longer has trials {listed(lost)}. Give their words again.")
        return Recording(
            ADDITIONS_FORMAT,
            words=_rows_of(merged.words, names),
            trials=trials,
            screen=merged.screen,
            participant=self.participant or (None if len(given_trials) else earlier.participant),
        )

    def warn_of_unused_rows(self) -> None:
        """Call when every recording has taken its own."""
        if unused := [name for name in _trials_in(self.words) if name not in self.words_used]:
            warn(
                f"--words has words for {len(unused):,} trial(s) that no imported recording has: "
                f"{listed(unused)}. They were not stored. If that is unexpected, compare the "
                "names with those that 'relgaze inspect' shows, and import again."
            )
        if len(rows := self.trials.drop(index=list(self.trials_used))):
            warn(
                f"--trials has {len(rows):,} row(s) that match no imported trial: "
                f"{listed(rows['trial'])}. They were not stored."
            )

    def _own_trials(
        self, names: Sequence[str], aliases: Sequence[str | None], others: Collection[str]
    ) -> pd.DataFrame:
        if self.trials.empty:
            return self.trials
        listed_people = set(self.trials["participant"])
        known_as = next((alias for alias in aliases if alias in listed_people), None)
        people = self.trials["participant"]
        rows = self.trials[people == known_as if known_as else ~people.isin(others)]
        rows = rows[rows["trial"].isin(names)]
        if len(shared := rows[rows["trial"].duplicated(keep=False)]):
            raise InputError(
                f"--trials gives trial {shared['trial'].iloc[0]!r} to several participants "
                f"({listed(shared['participant'].unique())}), and nothing says whose this "
                "recording is. Name the file after its participant, or give --participant."
            )
        self.trials_used.update(rows.index)
        has_row = set(rows["trial"])
        if unlisted := [name for name in names if name not in has_row]:
            warn(f"--trials has no row for {len(unlisted):,} of its trials: {listed(unlisted)}.")
        # The recording alone says when a trial ran.
        times = {"start_ms": "given_start_ms", "end_ms": "given_end_ms"}
        return _rows_of(rows.rename(columns=times), names)

    def _own_words(self, names: Sequence[str], trials: pd.DataFrame) -> pd.DataFrame:
        """The words of its trials. Failing any, a table may name the items in their place."""
        if self.words.empty:
            return self.words
        screens = self._word_rows.keys()
        screen_of = {name: name for name in names if name in screens}
        if not screen_of and "item" in trials:
            for trial, item in trials[["trial", "item"]].dropna().itertuples(index=False):
                # An item is often the name of a picture.
                if match := screens & {item} or screens & {PureWindowsPath(item).stem}:
                    screen_of[trial] = match.pop()
        self.words_used.update(screen_of.values())
        if not screen_of:
            warn(f"--words has no words for any of its trials, which are {listed(names)}.")
            return pd.DataFrame()
        picked = [self._word_rows[name] for name in screen_of.values()]
        own = [trial for trial, at in zip(screen_of, picked, strict=True) for _ in at]
        return self.words.iloc[np.concatenate(picked)].reset_index(drop=True).assign(trial=own)

    @cached_property
    def _word_rows(self) -> dict[str, Ints]:
        """Found once: a table of every participant's trials grows with the number of files."""
        rows = self.words.groupby("trial", sort=False).indices
        return {str(trial): np.asarray(at) for trial, at in rows.items()}


def trials_by_participant(
    recording: Recording, additions: Recording, name: str
) -> dict[str, list[str]]:
    """Whose each trial is: by --participant, the trials table, the file, or else its name."""
    names = trial_names(recording)
    trials = with_additions(recording, additions).trials
    stated = {}
    if "participant" in trials:
        stated = dict(trials[["trial", "participant"]].dropna().itertuples(index=False))
    people = list(dict.fromkeys(stated.values()))
    if additions.participant:
        if len(people) > 1:
            warn(
                f"--participant makes {additions.participant} the reader of all its trials, "
                f"though they are listed under {listed(people)}."
            )
        return {additions.participant: list(names)}
    if people and recording.participant not in (None, *people):
        warn(f"It names the participant {recording.participant}; --trials has {listed(people)}.")
    # A tracker's own file is one sitting, whose practice trials a table may well leave out.
    is_one_sitting = len(people) == 1 and not recording.format.startswith(("plain", "dataviewer"))
    unlisted = people[0] if is_one_sitting else recording.participant or name
    groups: dict[str, list[str]] = {}
    for trial in names:
        groups.setdefault(stated.get(trial, unlisted), []).append(trial)
    return groups or {unlisted: []}


def checked_name(option: str, name: str | None) -> str | None:
    """Return the name of a participant or a task as it is stored. A blank one is refused."""
    if name is None:
        return None
    if not str(name).strip():
        raise InputError(f"{option} is blank. Give a name, or leave the option out.")
    return str(name).strip().encode("utf-8", errors="replace").decode("utf-8")


def listed(names: Iterable[str], most: int = 5) -> str:
    """The first few, quoted."""
    shown = [repr(name) for name in names]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def _trials_in(table: pd.DataFrame) -> list[str]:
    return list(table["trial"].unique()) if len(table) else []


def _rows_of(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The rows of those trials, in that order, so that the same rows have the same digest."""
    if table.empty:
        return pd.DataFrame()
    places = table["trial"].map({name: place for place, name in enumerate(names)}).dropna()
    rows = table.loc[places.sort_values(kind="stable").index].reset_index(drop=True)
    return rows if len(rows) else pd.DataFrame()

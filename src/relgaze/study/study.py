"""A study as tables, trials and models."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from relgaze.analysis.gaze import combine_eyes
from relgaze.data.cards import card
from relgaze.data.frames import TableOrPath
from relgaze.data.store import Store
from relgaze.data.wording import counted, first_few
from relgaze.errors import InputError, InputWarning, did_you_mean, unknown_choice
from relgaze.jobs import Progress, no_progress
from relgaze.study.corpus import Corpus
from relgaze.study.trial import Trial
from relgaze.workflows.analyzing import Analysis, analyzed
from relgaze.workflows.analyzing.results import OF_STUDY, RESULTS, SessionResult
from relgaze.workflows.keeping.annotating import Annotated, annotate_study
from relgaze.workflows.keeping.listing import list_sessions
from relgaze.workflows.keeping.merging import Merged, merge_study
from relgaze.workflows.keeping.removing import Erased, remove, rename
from relgaze.workflows.keeping.verifying import Verification, verify
from relgaze.workflows.sources import Source, source_of

_COUNTED = ("participant", "session", "trial")
_TABLES = ("fixations", "words", "regions", "sentences", "trials", "participants")
_OF_TRIAL = ("fixations", "words", "sentences")


class Study(Corpus):
    """A study's tables, and the models that learn from it and judge it.

    Each table is a DataFrame with the columns of its file in results/, which
    docs/reference/columns.md describes. It is brought up to date whenever it is asked for, and is
    yours to change.

    Args:
        path: the folder that `relgaze init`, `run` or `import` made.
        n_jobs: the cores to use. By default, all.
        scheduler: the address of a Dask scheduler, whose workers then do the work.
        progress: is told of long work, as the commands' progress bar is.

    Example:
        >>> study = relgaze.Study("my-study")
        >>> study.participants["participant"].tolist()
        ['P01', 'P02']
        >>> by_label = study.sentences.groupby("label")["total_time_ms"].mean()
        >>> by_label.idxmax()
        'C'
    """

    def __init__(
        self,
        path: str | PathLike[str] = ".",
        *,
        n_jobs: int | None = None,
        scheduler: str | None = None,
        progress: Progress = no_progress,
    ) -> None:
        self.path = Path(path)
        super().__init__(self.path, n_jobs=n_jobs, scheduler=scheduler, progress=progress)
        self._tables: dict[str, pd.DataFrame] = {}
        self._digest: str | None = None
        self._warned: set[str] = set()
        self._sessions()

    def __repr__(self) -> str:
        facts = self._facts()
        return f"<Study {self.path}: {', '.join(counted(facts[x + 's'], x) for x in _COUNTED)}>"

    def _repr_html_(self) -> str:
        return card(f"Study {self.path}", self._facts() | {"tables": ", ".join(_TABLES)})

    @property
    def fixations(self) -> pd.DataFrame:
        """A row for each accepted fixation, with its line and word."""
        return self.table("fixations")

    @property
    def words(self) -> pd.DataFrame:
        """A row for each word that was shown, with its reading measures."""
        return self.table("words")

    @property
    def regions(self) -> pd.DataFrame:
        """A row for each run of words that share a `region`, with the word measures."""
        return self.table("regions")

    @property
    def sentences(self) -> pd.DataFrame:
        """A row for each sentence that was shown, with its reading measures."""
        return self.table("sentences")

    @property
    def trials(self) -> pd.DataFrame:
        """A row for each trial, with its status, its quality and whether it is excluded."""
        return self.table("trials")

    @property
    def participants(self) -> pd.DataFrame:
        """A row for each participant and task, with the verdict of the exclusion rules."""
        return self.table("participants")

    @property
    def conditions(self) -> pd.DataFrame:
        """A row for each measure by region and condition, with its interval over participants."""
        return self.table("conditions")

    def table(self, name: str) -> pd.DataFrame:
        """Return any table of results/.

        Args:
            name: its file's name without ".csv", such as "quality" or "visits".

        Example:
            >>> list(relgaze.Study("my-study").table("quality"))[:5]
            ['participant', 'session', 'item', 'trial', 'eye']
        """
        if name not in (known := (*RESULTS, *OF_STUDY)):
            raise unknown_choice("table", name, known)
        with self._analysis() as analysis:
            return self._table(analysis, name).copy()

    def trial(self, participant: str | int, name: str | int) -> Trial:
        """Return one trial, to look into or to plot.

        Args:
            participant, name: as in the columns `participant` and `trial` of the tables.

        Example:
            >>> relgaze.Study("my-study").trial("P01", "7").facts["status"]
            'complete'
        """
        with self._analysis() as analysis:
            trials = self._table(analysis, "trials")
            own = self._having(trials, "participant", str(participant), "has no participant")
            whose = f"has, for participant {participant}, no trial"
            return self._trials(analysis, self._having(own, "trial", str(name), whose))[0]

    def readings(self, item: str | int) -> list[Trial]:
        """Return the complete trials of one item, without those that are excluded or replayed.

        Args:
            item: as in the column `item` of the tables.

        Example:
            >>> study = relgaze.Study("my-study")
            >>> item = study.trial("P01", "7").facts["item"]
            >>> "P01" in [trial.participant for trial in study.readings(item)]
            True
        """
        with self._analysis() as analysis:
            own = self._having(self._table(analysis, "trials"), "item", str(item), "has no item")
            trials = self._trials(analysis, own[(own["status"] == "complete") & ~own["excluded"]])
            return [each for each in trials if each.facts["source"] != "replay"]

    def sessions(self) -> pd.DataFrame:
        """Return a row for each session, as `relgaze study list` does. Nothing is analysed.

        Example:
            >>> relgaze.Study("my-study").sessions()["participant"].tolist()
            ['P01', 'P02']
        """
        return list_sessions(self._folder())

    def annotate(
        self,
        table: TableOrPath,
        *,
        by: str | Sequence[str] = (),
        erase: bool = False,
        dry_run: bool = False,
    ) -> Annotated:
        """Add or replace columns of the trials or words, as `relgaze study annotate` does.

        Args:
            table: a file or a DataFrame, with keys and the columns to add.
            by: the keys. By default, those of participant, session, task, item, trial, sentence,
                word and text that the table has.
            erase: an empty cell takes the study's value away. By default, that is kept.
            dry_run: only say what would change.

        Example:
            >>> ages = pd.DataFrame({"participant": ["P01", "P02"], "age": [23, 41]})
            >>> done = relgaze.Study("my-study").annotate(ages, dry_run=True)
            >>> done.keys, done.sessions_changed
            (['participant'], 2)
        """
        keys = [by] if isinstance(by, str) else by
        return annotate_study(self._folder(), table, by=keys, erase=erase, dry_run=dry_run)

    def merge(
        self, other: str | PathLike[str], *, prefix: str = "", restore: bool = False
    ) -> Merged:
        """Bring in what this study lacks of another, as `relgaze study merge` does.

        Args:
            other: the other study's folder, which is only read.
            prefix: goes before the names of the people who are new here.
            restore: bring back the sessions that were merged earlier, and then removed here.

        Example:
            >>> import shutil
            >>> merged = relgaze.Study("my-study").merge(shutil.copytree("my-study", "its-copy"))
            >>> len(merged.added), len(merged.unchanged)
            (0, 2)
        """
        return merge_study(self._folder(), Path(other), prefix=prefix, restore=restore)

    def remove(self, participant: str | None = None, *, session: int | None = None) -> Erased:
        """Delete a participant or a session for good, as `relgaze study remove --yes` does.

        Args:
            participant: whose data go.
            session: only this one, by its id or, with `participant`, by its number.

        Example:
            >>> import shutil
            >>> study = relgaze.Study(shutil.copytree("my-study", "without-P02"))
            >>> [session.title for session in study.remove("P02").sessions]
            ['P02, session 1']
        """
        return remove(self._folder(), participant, session)

    def rename(self, old: str, new: str, *, join: bool = False) -> Erased:
        """Give a participant another name, as `relgaze study rename` does.

        Args:
            old, new: their present name, and the one that takes its place.
            join: `new` is in the study already, and is the same person.

        Example:
            >>> import shutil
            >>> study = relgaze.Study(shutil.copytree("my-study", "with-P20"))
            >>> len(study.rename("P02", "P20").sessions)
            1
        """
        return rename(self._folder(), old, new, join=join)

    def verify(self, *, repair: bool = False) -> Verification:
        """Read all that is stored and list the faults, as `relgaze study verify` does.

        Args:
            repair: first bring back what the database has lost.

        Example:
            >>> relgaze.Study("my-study").verify().faults
            ()
        """
        return verify(self._folder(), repair=repair)

    def _folder(self) -> Path:
        """Return the folder, for what needs the store and not its analysis."""
        return self.path

    @contextmanager
    def _analysis(self) -> Iterator[Analysis]:
        """Bring the results up to date. Each of their warnings is given once, not at every use."""
        with ExitStack() as stack:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", InputWarning)
                analysis = stack.enter_context(analyzed(self.path, **self._work))
            for each in caught:
                if str(each.message) not in self._warned:
                    self._warned.add(str(each.message))
                    warnings.warn(each.message, stacklevel=4)
            yield analysis

    def _load(self, **options: Any) -> Source:
        with self._analysis() as analysis:
            return source_of(analysis, self.path, **options)

    def _sessions(self) -> list[tuple[str, str, int]]:
        """List each session's participant, task and number of trials, without analysing it."""
        return [(x.participant, x.task, len(x.trials)) for x in Store(self.path).sessions()]

    def _facts(self) -> dict[str, Any]:
        sessions = self._sessions()
        return {
            "participants": len({participant for participant, _, _ in sessions}),
            "sessions": len(sessions),
            "trials": sum(n_trials for _, _, n_trials in sessions),
            "tasks": ", ".join(sorted({task for _, task, _ in sessions})),
        }

    def _table(self, analysis: Analysis, name: str) -> pd.DataFrame:
        if analysis.record.get("digest") != self._digest:
            self._tables, self._digest = {}, analysis.record.get("digest")
        if name not in self._tables:
            self._tables[name] = analysis.table(name)
        return self._tables[name]

    def _having(self, trials: pd.DataFrame, column: str, value: str, lacks: str) -> pd.DataFrame:
        if (found := trials[trials[column] == value]).empty:
            known = trials[column].dropna().unique().tolist()
            raise InputError(
                f"The study {self.path} {lacks} {value!r}.{did_you_mean(value, known)} "
                f"Choose from: {first_few(known, 8)}."
            )
        return found

    def _trials(self, analysis: Analysis, rows: pd.DataFrame) -> list[Trial]:
        results = {(x.session.participant, x.session.number): x for x in analysis.sessions}
        tables = {name: self._table(analysis, name) for name in _OF_TRIAL}
        return [
            self._trial(row, tables, results[row["participant"], row["session"]])
            for row in rows.to_dict("records")
        ]

    def _trial(
        self, row: Mapping[str, Any], tables: Mapping[str, pd.DataFrame], result: SessionResult
    ) -> Trial:
        participant, name = row["participant"], row["trial"]

        def own(table: pd.DataFrame) -> pd.DataFrame:
            if table.empty:
                return table.copy()
            is_own = (table["participant"] == participant) & (table["trial"] == name)
            return table[is_own].reset_index(drop=True)

        def samples() -> pd.DataFrame:
            stored = {shown: given for given, shown in result.trial_names.items()}.get(name, name)
            if (gaze := result.recording(["samples"]).samples).empty:
                return pd.DataFrame(columns=["time_ms", "x", "y", "pupil"], dtype=float)
            gaze = combine_eyes(gaze[gaze["trial"] == stored].reset_index(drop=True))
            return gaze.drop(columns=["trial", "block"], errors="ignore")

        return Trial(
            participant,
            name,
            row,
            fixations=own(tables["fixations"]),
            words=own(tables["words"]),
            sentences=own(tables["sentences"]),
            screen=result.recording([]).screen,
            _samples=samples,
            _predict=lambda model: own(self.predict(model, task=row["task"])),
        )

"""The fixations of a SOURCE, with their moves and their trials' conditions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from relgaze.analysis.corrections import shifted
from relgaze.analysis.moves import fixation_moves, visit_moves
from relgaze.data.moves import MOVE_COLUMNS
from relgaze.data.pascal import read_pascal
from relgaze.data.scrolling import in_document
from relgaze.data.sequences import SequenceBatch
from relgaze.data.store import Store
from relgaze.data.store.sessions import PILOT_SOURCES
from relgaze.errors import InputError, unknown_choice, warn
from relgaze.jobs import Progress
from relgaze.workflows.analyzing import analyzed
from relgaze.workflows.analyzing.results import SessionResult, study_rows
from relgaze.workflows.analyzing.selection import choose_sessions, select_trials

NO_CONDITION = "none"
TRIAL = ["participant", "trial"]
_USUAL_CONDITIONS = ("condition", "label")
_FIXATION_COLUMNS = ["participant", "item", "trial", "start_ms", "end_ms", "x", "y", "line", "word"]
_WORD_COLUMNS = [*TRIAL, "text", "left", "top", "right", "bottom"]


@dataclass(frozen=True, eq=False)
class Gaze:
    """What states are found in.

    Attributes:
        fixations: by trial and in time order, with `condition`, `on_text` and MOVE_COLUMNS.
            `x` and `y` include any shift by hand.
        words: their boxes. None for a table of visits, which has no coordinates.
        condition: the column that the conditions came from, if any.
        is_real: no session is of a simulated reader or a mouse.
    """

    fixations: pd.DataFrame
    words: pd.DataFrame | None
    condition: str | None
    is_real: bool = True

    def trials(self) -> SequenceBatch:
        """The fixations on text, in their order, with each trial as one sequence."""
        rows = self.fixations[self.fixations["on_text"]]
        rows = rows.assign(sentence=1, line=1, label=rows["condition"])
        return SequenceBatch.from_table(rows, MOVE_COLUMNS, whole_trials=True)


def table_gaze(path: Path, condition: str | None) -> Gaze:
    """A PASCAL table's visits. Its labels are of sentences, so it has one condition."""
    if condition not in (None, NO_CONDITION):
        raise InputError(
            f"--condition names a column of a study's trials, and {path} is a PASCAL table, which "
            "has one condition. Leave it out."
        )
    visits = read_pascal(path)
    visits = visits.iloc[pd.factorize(visits["trial"])[0].argsort(kind="stable")]
    places = visits[["participant", "item", "trial", "line", "word_in_sentence"]]
    fixations = places.assign(condition=None, on_text=True).join(visit_moves(visits))
    return Gaze(fixations.reset_index(drop=True), None, None)


def study_gaze(
    study: Path, task: str | None, condition: str | None, n_jobs: int | None, progress: Progress
) -> Gaze:
    """The complete trials that are not excluded, of the sessions that a model may learn from."""
    sessions = choose_sessions(study, Store(study).sessions(), task, to_learn=True)
    chosen = {session.id for session in sessions}
    with analyzed(study, n_jobs=n_jobs, progress=progress) as analysis:
        results = [result for result in analysis.sessions if result.session.id in chosen]
        trials = _complete_trials(study, results)
        column = _condition_column(study, trials, condition)
        trials = _with_conditions(trials, column)
        pieces = [piece for result in results if (piece := _of_session(result, trials))]
    if not pieces:
        raise InputError(
            f"{study} has no complete trial with a fixation on a word. If the word boxes are "
            "missing, import the recordings again with --words."
        )
    fixations, words = (pd.concat(part, ignore_index=True) for part in zip(*pieces, strict=True))
    if n_unread := len(trials) - len(fixations.drop_duplicates(TRIAL)):
        warn(f"Left out {n_unread:,} of {len(trials):,} trials, which have no fixation on a word.")
    is_real = not any(session.source in PILOT_SOURCES for session in sessions)
    return Gaze(fixations, words, column, is_real)


def _complete_trials(study: Path, results: Sequence[SessionResult]) -> pd.DataFrame:
    selection = select_trials(study_rows(results, "trials"))
    for message in selection.account(study, results):
        warn(message)
    if selection.kept.empty:
        raise InputError(f"{study} has no complete trial. 'relgaze analyze' shows what it holds.")
    return selection.kept.astype(object)


def _condition_column(study: Path, trials: pd.DataFrame, asked: str | None) -> str | None:
    filled = [name for name in trials if trials[name].notna().any()]
    if asked == NO_CONDITION:
        return None
    if asked is None:
        usual = {name.casefold(): name for name in reversed(filled)}
        found = [usual[name] for name in _USUAL_CONDITIONS if name in usual]
        return next((name for name in found if _as_text(trials[name]).nunique() > 1), None)
    # The analysis renames a user's column that is called as one of its own is.
    if f"given_{asked}" in filled:
        asked = f"given_{asked}"
    if asked not in filled:
        error = unknown_choice("filled column of the trials", asked, [*filled, NO_CONDITION])
        raise InputError(f"{study}, --condition: {error}")
    if len(values := _as_text(trials[asked]).dropna().unique()) < 2:
        warn(
            f"The column {asked} has only {', '.join(values) or 'blanks'}, so there is one "
            "condition and nothing to predict."
        )
        return None
    return asked


def _with_conditions(trials: pd.DataFrame, column: str | None) -> pd.DataFrame:
    """TRIAL and `condition`, for the trials that have one, if any has."""
    if column is None:
        return trials[TRIAL].assign(condition=None)
    known = trials[TRIAL].assign(condition=_as_text(trials[column])).dropna(subset="condition")
    if n_left_out := len(trials) - len(known):
        warn(f"Left out {n_left_out:,} of {len(trials):,} trials, whose {column} is empty.")
    return known


def _as_text(values: pd.Series) -> pd.Series:
    """One session's 1 may be another's 1.0."""

    def text(value: object) -> str | None:
        is_whole = isinstance(value, float) and value.is_integer()
        return (f"{value:.0f}" if is_whole else str(value).strip()) or None

    return values.map(text, na_action="ignore").astype(object)


def _of_session(
    result: SessionResult, trials: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """Its fixations and words in those of `trials` that have a fixation on a word."""
    fixations, words = result.read("fixations"), result.read("words")
    if fixations.empty or words.empty:
        return None
    own = trials[trials["participant"] == result.session.participant]
    conditions = own.set_index("trial")["condition"]
    read = conditions.index.intersection(fixations["trial"][fixations["word"].notna()].unique())
    if read.empty:
        return None
    fixations = in_document(shifted(fixations))
    fixations, words = (table[table["trial"].isin(read)] for table in (fixations, words))
    moves = fixation_moves(fixations, words, result.tables.config.measures)
    table = fixations[_FIXATION_COLUMNS].astype({"item": object})
    if table["start_ms"].isna().any():
        table["duration_ms"] = fixations["duration_ms"]
    table = table.assign(
        condition=table["trial"].map(conditions).astype(object),
        on_text=table.index.isin(moves.index),
    ).join(moves)
    in_order = table.assign(place=pd.factorize(table["trial"])[0]).sort_values(
        ["place", "start_ms"]
    )
    return in_order.drop(columns="place"), words[_WORD_COLUMNS].astype({"text": object})

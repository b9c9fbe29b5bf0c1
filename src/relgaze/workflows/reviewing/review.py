"""One sitting of review: what the page is told of each trial, and the changes that it may make."""

import getpass
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from numbers import Real
from pathlib import Path

from relgaze.data.store import Store
from relgaze.data.store.corrections import checked_name
from relgaze.data.store.screens import screen_path
from relgaze.data.store.sessions import PILOT_SOURCES
from relgaze.errors import InputError, for_command_line, unexpected
from relgaze.jobs import Progress, no_progress
from relgaze.workflows.analyzing import Analysis, analyzed
from relgaze.workflows.analyzing.corrections import checked_corrections
from relgaze.workflows.analyzing.results import SessionResult
from relgaze.workflows.builtin import BUILTIN, model_path
from relgaze.workflows.config import load_config
from relgaze.workflows.corrections import Corrections, TrialTables
from relgaze.workflows.live import estimate_course
from relgaze.workflows.model_file import load_model
from relgaze.workflows.relevance.held_out import study_predictions
from relgaze.workflows.relevance.implied import implies_relevance
from relgaze.workflows.relevance.provenance import was_trained_on
from relgaze.workflows.reviewing.background import in_background
from relgaze.workflows.reviewing.drawing import DrawnText, Json, drawing
from relgaze.workflows.reviewing.history import told_history
from relgaze.workflows.reviewing.trials import (
    Basis,
    Key,
    ListedTrial,
    bases,
    check_request,
    count_corrections,
    list_trials,
)
from relgaze.workflows.sources.study_batch import study_batch

# They tell of the labels. So may an item's name, such as "q12-relevant".
_WITH_LABELS = ("label", "response", "correct", "item", "condition", "exclusion")


class Review:
    """A study under review. Only `labels` tells of labels and responses. Threads may share it.

    Making one is quick, and refuses a bad request. `prepare` must come before the rest. A trial is
    named by its place in `trials`.
    """

    def __init__(
        self,
        study: Path,
        *,
        task: str | None = None,
        using: str | None = None,
        who: str | None = None,
    ) -> None:
        check_request(study, task)
        self.who = checked_name(_login() if who is None else who)
        self.corrections = Corrections(study)
        self.trials: list[ListedTrial] = []
        self._study, self._task, self._using = study.absolute(), task, using
        self._model = load_model(model_path(using or BUILTIN))
        self._store = Store(self._study)
        self._counts: dict[tuple[Key, Basis | None], Counter[str]] = {}
        self._trained_on: set[Key] = set()
        self._notes: list[str] = []
        self._failure: str | None = None
        self._cautions: dict[str, list[str]] = {}
        self._tasks_with_relevance: set[str] = set()
        self._last_tried: dict[Key, Basis] = {}
        self._ask_for_predictions: Callable[[], None] | None = None

    def prepare(
        self, n_jobs: int | None = None, progress: Progress = no_progress, *, predict: bool = True
    ) -> None:
        """Analyse what is out of date, and list the trials. Those listed before keep their place.

        Args:
            predict: whether to wait for predictions, which may need a cross-validation.
        """
        study, task, predictions = self._study, self._task, None
        with analyzed(study, n_jobs=n_jobs, progress=progress) as analysis:
            chosen = [each for each in analysis.sessions if task in (None, each.session.task)]
            sound = [each for each in chosen if not each.failure]
            self._tasks_with_relevance = {
                name
                for name in {each.session.task for each in sound}
                if self._using or implies_relevance([x for x in chosen if x.session.task == name])
            }
            if predict:
                predictions = study_predictions(
                    study,
                    analysis,
                    task=task,
                    using=self._using,
                    only_implied=True,
                    n_jobs=n_jobs,
                    progress=progress,
                )
                self._cautions = {each.task: each.cautions for each in predictions.tasks}
            if self._using:
                self._trained_on = set(self._known_to_model(sound))
            listed = {each.key: each for each in list_trials(sound, analysis, predictions)}
            self.trials = [listed.get(x.key, x) for x in self.trials] or list(listed.values())
            self._take_stock(chosen, analysis)
        if not self.trials:
            raise InputError(" ".join([f"The study {study} has no trial to review.", *self._notes]))
        if predict or not self._tasks_with_relevance:
            self._last_tried = {key: each.basis for key, each in listed.items()}

    @contextmanager
    def following(self, n_jobs: int | None = None) -> Iterator[None]:
        """Prepare again in the background during the block, whenever a trial is out of date."""

        def catch_up(progress: Progress) -> None:
            now = self._bases()
            if all(now.get(x.key) == self._last_tried.get(x.key) for x in self.trials):
                return
            try:
                if any(now.get(x.key, x.basis)[0] != x.basis[0] for x in self.trials):
                    # What new settings exclude is listed without waiting for the predictions.
                    self.prepare(n_jobs, progress, predict=False)
                self.prepare(n_jobs, progress)
                self._failure = None
            except Exception as error:  # The page must stop waiting, whatever the cause.
                cause = str(error) if isinstance(error, InputError) else unexpected(error)
                self._failure = f"The predictions could not be made. {for_command_line(cause)}"
                self._last_tried = {}
            self._last_tried = now | self._last_tried

        with in_background(catch_up) as self._ask_for_predictions:
            yield
        self._ask_for_predictions = None

    def overview(self) -> Json:
        """The study, with its trials: the least certain first, and the unpredicted last."""
        now = self._bases()
        entries = [self._entry(at, now.get(each.key)) for at, each in enumerate(self.trials)]
        entries.sort(key=lambda each: (_falling(each["uncertainty"]), _falling(each["line_doubt"])))
        return {
            "study": self._study.resolve().name,
            "who": self.who,
            "notes": [*self._notes, self._failure] if self._failure else self._notes,
            "trials": entries,
            "predicting": any(each["predicting"] for each in entries),
            "shows_relevance": bool(self._tasks_with_relevance),
        }

    def trial(self, at: int) -> Json:
        """The trial with its corrections as they are now."""
        key = self.trials[at].key
        # In this order, a change made meanwhile outdates the version and withholds the predictions.
        history, tables = self.corrections.history(*key), self.corrections.preview(*key)
        basis = self._bases(participant=key[0]).get(key)
        entry, trial = self._entry(at, basis), self.trials[at].given(basis)
        text, onset_ms = DrawnText.of(tables), _onset_ms(trial, tables)
        return {
            **drawing(tables, text, onset_ms),
            **told_history(tables, history, self.who, onset_ms),
            "entry": entry,
            "predicting": entry["predicting"],
            "shows_relevance": trial.row["task"] in self._tasks_with_relevance,
            "prompt": str(trial.row.get("prompt", "")),
            "data_loss": _finite(trial.row.get("data_loss")),
            "screen_px": trial.screen_px,
            "has_image": self.screen(at) is not None,
            "excluded_by_reviewer": tables.excluded_by_reviewer,
            "broken_rules": trial.broken_rules,
            "origin": trial.origin,
            "cautions": self._cautions.get(trial.row["task"], []),
            "whole": trial.predictions.get(1) if trial.whole else None,
            "predictions": [
                None if trial.whole else trial.predictions.get(each) for each in text.sentences
            ],
        }

    def course(self, at: int) -> Json:
        """The estimate as each fixation ends, with the corrections.

        `probabilities` is (times, sentences, classes). If it is empty, `note` says why.
        """
        trial = self.trials[at]
        tables = self.corrections.preview(*trial.key)
        if why := self._why_no_course(trial, tables):
            return {"note": why, "classes": [], "times": [], "probabilities": []}
        settings, onset_ms = load_config(self._study).measures, _onset_ms(trial, tables)
        updates = estimate_course(tables.fixations, tables.words, self._model, settings, onset_ms)
        places = {each.sentence: place for place, each in enumerate(updates[0].sentences)}
        order = [places[each] for each in DrawnText.of(tables).sentences]
        note = (
            "the built-in model" if self._using in (None, BUILTIN) else Path(str(self._using)).name
        )
        if trial.key in self._trained_on:
            note += ", which was trained on this trial"
        return {
            "note": note,
            "classes": list(updates[0].sentences[0].probabilities),
            "times": [update.time_ms for update in updates],
            "probabilities": [
                [[round(p, 3) for p in update.sentences[at].probabilities.values()] for at in order]
                for update in updates
            ],
        }

    def labels(self, at: int) -> Json:
        """Return the sentences' labels, and whatever else of the trial would give them away."""
        trial = self.trials[at]
        return {
            "sentences": DrawnText.of(self.corrections.preview(*trial.key)).labels(),
            "trial": {name: str(trial.row[name]) for name in _WITH_LABELS if name in trial.row},
        }

    def screen(self, at: int) -> Path | None:
        """The trial's stored image, unless it has none, or a link leads out of the store."""
        with suppress(InputError):
            path = screen_path(self._store.files, self.trials[at].row.get("screen", "")).resolve()
            if path.is_relative_to(self._store.files.folder.resolve()) and path.is_file():
                return path
        return None

    def _bases(self, participant: str | None = None) -> dict[Key, Basis]:
        try:
            return bases(self._store.sessions(participant=participant), load_config(self._study))
        except InputError:
            # The list stays up while config.yaml is being edited. A trial that is opened says why.
            return {each.key: each.basis for each in self.trials}

    def _take_stock(self, results: Sequence[SessionResult], analysis: Analysis) -> None:
        """Count the trials' corrections, and note the faults that no listed trial can show."""
        made_on = bases([each.session for each in analysis.sessions], analysis.config)
        listed, notes, by_trial = {trial.key for trial in self.trials}, [], defaultdict(list)
        for result in results:
            if result.failure:
                notes.append(f"{result.session.title} cannot be shown. {result.failure}")
            for each in (x for x in checked_corrections(result) if not x.undone):
                key = result.session.participant, result.trial_names.get(each.trial, each.trial)
                by_trial[key].append(each)
                if each.stale and key not in listed:
                    notes.append(
                        f"Correction {each.id} of {key[0]}, trial {key[1]} no longer fits: "
                        f"{each.stale}."
                    )
        self._counts = {(x, made_on.get(x)): count_corrections(own) for x, own in by_trial.items()}
        self._notes = notes

    def _counted(self, key: Key, basis: Basis | None) -> Counter[str]:
        known = self._counts
        if basis and basis[-1] and (key, basis) not in known:
            with suppress(InputError):
                known[key, basis] = count_corrections(self.corrections.of_trial(*key))
        return known.get((key, basis), Counter())

    def _entry(self, at: int, basis: Basis | None) -> Json:
        key, is_predicting = self.trials[at].key, False
        if self._ask_for_predictions and basis and basis != self._last_tried.get(key):
            self._ask_for_predictions()
            is_predicting = True
        trial, counts = self.trials[at].given(basis), self._counted(key, basis)
        return {
            "id": at,
            **{name: trial.row[name] for name in ("participant", "trial", "task", "status")},
            "source": (source := trial.row["source"]),
            "is_real": source not in (*PILOT_SOURCES, "replay"),
            "predicting": is_predicting,
            "uncertainty": trial.uncertainty,
            "line_doubt": trial.line_doubt,
            "applied": counts["applied"],
            "stale": counts["stale"],
            "excluded": bool(counts["excluding"] or trial.broken_rules),
        }

    def _why_no_course(self, trial: ListedTrial, tables: TrialTables) -> str | None:
        if trial.row["task"] not in self._tasks_with_relevance:
            return "The task has no labels or prompts. For an estimate, add --using builtin."
        if not DrawnText.of(tables).sentences:
            return "The trial has no word boxes, so there is nothing to estimate."
        if tables.fixations.empty:
            return "The trial has no fixations, so there is nothing to estimate."
        if trial.whole and not self._using:
            return "These trials are labelled as a whole, so there is no estimate by sentence."
        if self._model.partial is None:
            return "The model judges only trials that have ended."
        return None

    def _known_to_model(self, results: Sequence[SessionResult]) -> Iterator[Key]:
        for result in (each for each in results if not each.failure):
            # Trials that no model gets are reviewed all the same.
            with suppress(InputError):
                batch = study_batch(self._study, [result]).batch
                is_known = was_trained_on(batch, self._model.origins)[batch.trial_numbers]
                for name in batch.index["trial"][is_known]:
                    yield result.session.participant, name


def _onset_ms(trial: ListedTrial, tables: TrialTables) -> float:
    """When the text appeared, or else the first fixation began."""
    first = _finite(tables.fixations["start_ms"].min() if len(tables.fixations) else 0) or 0.0
    start, duration = (_finite(trial.row.get(name)) for name in ("start_ms", "duration_ms"))
    # An imported trials table may give times by another clock.
    return start if start is not None and 0 <= first - start <= (duration or 0) else first


def _finite(value: object) -> float | None:
    return float(value) if isinstance(value, Real) and math.isfinite(value) else None


def _falling(value: float | None) -> float:
    return math.inf if value is None else -value


def _login() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError) as error:
        raise InputError("Your login name is not known. Give your name with --who.") from error

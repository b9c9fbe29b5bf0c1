"""One sitting of review: what the page is told of each trial, and the changes that it may make."""

import getpass
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from numbers import Real
from pathlib import Path

from relgaze.data.store import Store
from relgaze.data.store.corrections import checked_name
from relgaze.data.store.screens import screen_path
from relgaze.data.store.sessions import PILOT_SOURCES
from relgaze.errors import InputError
from relgaze.jobs import Progress, no_progress
from relgaze.workflows.analyzing import analyzed
from relgaze.workflows.analyzing.corrections import corrections_table
from relgaze.workflows.analyzing.results import SessionResult
from relgaze.workflows.builtin import BUILTIN, model_path
from relgaze.workflows.config import load_config
from relgaze.workflows.corrections import Corrections, TrialTables
from relgaze.workflows.live import estimate_course
from relgaze.workflows.model_file import load_model
from relgaze.workflows.relevance.held_out import study_predictions
from relgaze.workflows.relevance.provenance import was_trained_on
from relgaze.workflows.reviewing.drawing import DrawnText, Json, drawing
from relgaze.workflows.reviewing.trials import (
    Key,
    ListedTrial,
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
        self._files = Store(self._study).files
        self._counts: dict[Key, Counter[str]] = {}
        self._trained_on: set[Key] = set()
        self._notes: list[str] = []
        self._cautions: dict[str, list[str]] = {}

    def prepare(self, n_jobs: int | None = None, progress: Progress = no_progress) -> None:
        """Analyse and predict whatever is out of date, and list the trials."""
        study, task = self._study, self._task
        with analyzed(study, n_jobs=n_jobs, progress=progress) as analysis:
            predictions = study_predictions(
                study, analysis, task=task, using=self._using, n_jobs=n_jobs, progress=progress
            )
            chosen = [each for each in analysis.sessions if task in (None, each.session.task)]
            sound = [each for each in chosen if not each.failure]
            self.trials = list(list_trials(sound, analysis, predictions))
            corrections = corrections_table(chosen)
            if self._using:
                self._trained_on = set(self._known_to_model(sound))
        self._counts = count_corrections(corrections)
        self._cautions = {each.task: each.cautions for each in predictions.tasks}
        listed = {trial.key for trial in self.trials}
        self._notes = [
            *(
                f"{each.session.title} cannot be shown. {each.failure}"
                for each in chosen
                if each.failure
            ),
            *(
                f"Correction {row['id']} of {row['participant']}, trial {row['trial']} no longer "
                f"fits: {row['problem']}."
                for row in corrections.to_dict("records")
                if row["state"] == "stale" and (row["participant"], row["trial"]) not in listed
            ),
        ]
        if not self.trials:
            raise InputError(" ".join([f"The study {study} has no trial to review.", *self._notes]))

    def overview(self) -> Json:
        """The study, with its trials: the least certain first, and the unpredicted last."""
        entries = [self._entry(at) for at in range(len(self.trials))]
        entries.sort(key=lambda each: (_falling(each["uncertainty"]), _falling(each["line_doubt"])))
        name = self._study.resolve().name
        return {"study": name, "who": self.who, "notes": self._notes, "trials": entries}

    def trial(self, at: int) -> Json:
        """The trial with its corrections as they are now."""
        trial = self.trials[at]
        tables = self.corrections.preview(*trial.key)
        text, onset_ms = DrawnText.of(tables), _onset_ms(trial, tables)
        counts = Counter("stale" if each.stale else "applied" for each in tables.corrections)
        counts["excluding"] = tables.excluded_by_reviewer is not None
        self._counts[trial.key] = counts
        return {
            **drawing(tables, text, onset_ms),
            "entry": self._entry(at),
            "prompt": str(trial.row.get("prompt", "")),
            "data_loss": _finite(trial.row.get("data_loss")),
            "screen_px": trial.screen_px,
            "has_image": self.screen(at) is not None,
            "excluded_by_reviewer": tables.excluded_by_reviewer,
            "broken_rules": trial.broken_rules,
            "origin": trial.origin,
            "cautions": self._cautions[trial.row["task"]],
            "whole": trial.predictions.get(1) if trial.whole else None,
            "predictions": [
                None if trial.whole else trial.predictions.get(each) for each in text.sentences
            ],
            "corrections": [
                {
                    name: getattr(each, name)
                    for name in ("id", "kind", "description", "who", "when", "why", "stale")
                }
                for each in tables.corrections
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
            path = screen_path(self._files, self.trials[at].row.get("screen", "")).resolve()
            if path.is_relative_to(self._files.folder.resolve()) and path.is_file():
                return path
        return None

    def _entry(self, at: int) -> Json:
        trial = self.trials[at]
        counts = self._counts.get(trial.key, Counter())
        return {
            "id": at,
            **{name: trial.row[name] for name in ("participant", "trial", "task", "status")},
            "source": (source := trial.row["source"]),
            "is_real": source not in (*PILOT_SOURCES, "replay"),
            "uncertainty": trial.uncertainty,
            "line_doubt": trial.line_doubt,
            "applied": counts["applied"],
            "stale": counts["stale"],
            "excluded": bool(counts["excluding"] or trial.broken_rules),
        }

    def _why_no_course(self, trial: ListedTrial, tables: TrialTables) -> str | None:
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

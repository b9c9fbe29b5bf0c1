"""A study as a BIDS data set. See docs/reference/bids.md."""

import shutil
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd
import yaml

from relgaze.data.bids.dataset import new_dataset, write_description
from relgaze.data.bids.names import safe_labels, screen_file
from relgaze.data.bids.notes import Origin
from relgaze.data.bids.privacy import Anonymiser
from relgaze.data.bids.runs import write_run
from relgaze.data.files import text_name
from relgaze.data.readers.summary import rate_hz
from relgaze.data.recording import EYES, Recording, eye_prefixes
from relgaze.data.screen import Screen
from relgaze.data.store import PartFiles, Session, Store
from relgaze.data.store.copies import note_copy
from relgaze.data.store.journal.claims import recover
from relgaze.data.store.parts import trial_names
from relgaze.data.store.screens import read_screen, screen_path
from relgaze.data.store.sessions import PILOT_SOURCES
from relgaze.data.wording import counted
from relgaze.errors import InputError, InputWarning, unknown_choice, warn
from relgaze.jobs import OnProgress
from relgaze.workflows.analyzing import analyzed
from relgaze.workflows.config import Config, load_config
from relgaze.workflows.session.planning import ASSUMED_SCREEN

RECORDED_EYES = (*EYES, "cyclopean")
_ANALYSIS_SETTINGS = {"fixations", "lines", "measures"}
_GEOMETRY = {"size_px": "--screen-px", "size_cm": "--screen-cm", "distance_cm": "--distance-cm"}


@dataclass(frozen=True)
class BidsExport:
    """What was written.

    Attributes:
        written: each session, and its first physio file from the data set's folder.
        left_out: each other session, and why.
        subjects, tasks: the BIDS label of each of the study's names.
        excluded: each participant who is written though excluded, and why they are.
    """

    subjects: dict[str, str]
    tasks: dict[str, str]
    written: list[tuple[Session, Path]] = field(default_factory=list)
    left_out: list[tuple[Session, str]] = field(default_factory=list)
    excluded: dict[str, str] = field(default_factory=dict)


def export_bids(
    study: Path,
    out: Path,
    *,
    eye: str | None = None,
    without_excluded: bool = False,
    on_progress: OnProgress = lambda done, total: None,
) -> BidsExport:
    """Write the study's sessions to the folder `out`, with one in memory at a time.

    Args:
        eye: one of `RECORDED_EYES`, for recordings that do not say which eye they hold.
        without_excluded: leave out a participant's sessions of the tasks that exclude them.
    """
    if eye not in (None, *RECORDED_EYES):
        raise unknown_choice("--eye", str(eye), RECORDED_EYES)
    store, config = Store(study), load_config(study)
    if out.resolve().is_relative_to(store.files.folder.resolve()):
        raise InputError(f"--out {out} is among the study's own data. Name a folder outside it.")
    recover(store)
    sessions = store.sessions()
    export = BidsExport(
        safe_labels(each.participant for each in sessions),
        safe_labels(each.task for each in sessions),
    )
    anonymiser = Anonymiser()
    origins: list[Origin] = []

    def write(root: Path, session: Session) -> None:
        if without_excluded and session.id in excluded:
            export.left_out.append((session, f"It is excluded: {excluded[session.id]}."))
            return
        recording = session.read(store.files)
        if reason := _reason_to_leave_out(session, recording):
            export.left_out.append((session, reason))
            return
        screen = _measured_screen(session, recording.screen, config.screen)
        unnamed_eye = _unnamed_eye(session, recording, eye)
        recording = anonymiser.recording(_with_all_trials(replace(recording, screen=screen)))
        origin = Origin(
            participant=session.participant,
            session=session.number,
            task=session.task,
            source=session.source,
            settings=anonymiser.value(session.provenance.get("settings")),
        )
        screens = _copy_screens(store.files, session, recording.trials, root)
        labels = export.subjects[session.participant], export.tasks[session.task]
        physio = write_run(root, *labels, recording, origin, screens, unnamed_eye)
        export.written.append((session, physio.relative_to(root)))
        origins.append(origin)
        if session.id in excluded:
            export.excluded[session.participant] = excluded[session.id]

    with new_dataset(out) as root:
        excluded = _exclusions(study, config, sessions, must_know=without_excluded)
        for done, session in enumerate(sessions):
            on_progress(done, len(sessions))
            write(root, session)
        if not origins:
            reasons = "".join(f" {each.title}: {why}" for each, why in export.left_out[:3])
            raise InputError(
                f"The study {study} has no session with samples to export.{reasons} "
                "Add some with 'relgaze run' or 'relgaze import'."
            )
        write_description(root, text_name(study.resolve()), origins, export.subjects)
        settings = anonymiser.value(config.model_dump(mode="json", include=_ANALYSIS_SETTINGS))
        (root / "code").mkdir()
        (root / "code" / "config.yaml").write_text(yaml.safe_dump(settings), encoding="utf-8")
    note_copy(study, "BIDS export", out, (each.participant for each in origins))
    if pilots := Counter(each.source for each in origins if each.source in PILOT_SOURCES):
        counts = ", ".join(f"{count:,} {source}" for source, count in pilots.items())
        warn(f"These sessions are not real gaze, and the data set says so: {counts}.")
    if export.excluded:
        people = ", ".join(f"{name} ({why})" for name, why in export.excluded.items())
        warn(
            f"The data set holds {counted(len(export.excluded), 'excluded participant')}: "
            f"{people}. To leave them out, export it again with --without-excluded."
        )
    return export


def _exclusions(
    study: Path, config: Config, sessions: Sequence[Session], must_know: bool
) -> dict[int, str]:
    """Say, by a session's id, why its participant is excluded from its task."""
    reasons = {
        (each.participant, each.task): f"by hand: {why}"
        for each in sessions
        if (why := config.exclusions.by_hand.get(each.participant))
    }
    try:
        if any(each.trials for each in sessions):
            with warnings.catch_warnings():
                # They are about measures, of which the data set has none.
                warnings.simplefilter("ignore", InputWarning)
                with analyzed(study, n_jobs=1) as analysis:
                    people = analysis.participants[["participant", "task", "reasons"]]
            reasons |= {(name, task): why for name, task, why in people.to_numpy(object) if why}
    except InputError as error:
        if must_know:
            raise
        warn(f"Whom the exclusion rules exclude is not known. {error}")
    return {x.id: why for x in sessions if (why := reasons.get((x.participant, x.task)))}


def _reason_to_leave_out(session: Session, recording: Recording) -> str | None:
    if session.source == "replay":
        return "It is a replay of another session's gaze."
    if session.status == "recording":
        return "It is still being recorded."
    if len(recording.samples) < 2 or not rate_hz(recording):
        return "It has no series of samples, which BIDS eye tracking requires."
    if not trial_names(recording):
        return "It ended before its first trial."
    return None


def _unnamed_eye(session: Session, recording: Recording, given: str | None) -> str | None:
    if "unknown" not in eye_prefixes(recording.samples):
        return None
    # Tobii's one gaze point is the mean of both eyes.
    if eye := "cyclopean" if recording.format.startswith("tobii") else given:
        return eye
    warn(
        f"{session.title} does not say which eye it holds, and BIDS requires that. It is written "
        "as cyclopean, with a note that no eye was named. If it is one eye's, export it again "
        "with --eye left or --eye right."
    )
    return "cyclopean"


def _measured_screen(session: Session, recorded: Screen, configured: Screen) -> Screen:
    # A simulated reader did sit at the screen that was assumed.
    is_assumed = ASSUMED_SCREEN in session.provenance and session.source != "simulated"
    known = Screen(size_px=recorded.size_px) if is_assumed else recorded
    screen = known.completed_by(configured)
    if unknown := [name for name in _GEOMETRY if getattr(screen, name) is None]:
        options = ", ".join(_GEOMETRY[name] for name in unknown)
        again = f", or import it again with {options}" * (session.source == "imported")
        raise InputError(
            f"BIDS requires the screen's geometry, and {session.title} has no measured "
            f"{', '.join(unknown)}. Give that under 'screen' in the study's config.yaml{again}."
        )
    if is_assumed and screen.scale() != recorded.scale():
        warn(
            f"{session.title} was recorded with an assumed screen. The data set has the one in "
            "config.yaml, so degrees that are computed from it differ from this study's."
        )
    return screen


def _with_all_trials(recording: Recording) -> Recording:
    if len(recording.trials):
        return recording
    return replace(recording, trials=pd.DataFrame({"trial": trial_names(recording)}))


def _copy_screens(
    files: PartFiles, session: Session, trials: pd.DataFrame, root: Path
) -> dict[str, str]:
    """Only the runner stores screens. An imported column of that name is anything."""
    if session.source == "imported" or "screen" not in trials:
        return {}
    screens = {}
    for digest in trials["screen"].dropna().unique():
        copy = root / "stimuli" / screen_file(digest)
        if not copy.exists():
            try:
                read_screen(files, digest)
            except InputError as error:
                warn(f"{session.title} is exported without one of its screens. {error}")
                continue
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(screen_path(files, digest), copy)
        screens[digest] = screen_file(digest)
    return screens

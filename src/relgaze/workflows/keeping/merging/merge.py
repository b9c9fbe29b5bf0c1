"""One study joins another. See docs/guides/keeping.md."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from relgaze.data.drafts import remove_dead_drafts
from relgaze.data.files import DATABASE
from relgaze.data.pseudonyms import warn_of_alike_names
from relgaze.data.store import Session, Store
from relgaze.data.store.copying import Copier, copying, untouched
from relgaze.data.wording import first_few
from relgaze.errors import InputError, warn
from relgaze.jobs import OnProgress
from relgaze.workflows.analyzing.excluding import require_known_names
from relgaze.workflows.config import Config, load_config
from relgaze.workflows.keeping.merging.differences import warn_of_items, warn_of_settings
from relgaze.workflows.keeping.merging.files import check_tables, copy_recording, copy_tracker_files
from relgaze.workflows.keeping.merging.people import names_here
from relgaze.workflows.keeping.merging.ratings import Ratings
from relgaze.workflows.keeping.merging.recordings import (
    MERGED,
    Match,
    lineage,
    matches,
    merge_note,
    with_removed,
)
from relgaze.workflows.keeping.named_settings import save_settings, settings_excluding


@dataclass
class Merged:
    """What a merge brought. The sessions are this study's.

    Attributes:
        added: the sessions that are new.
        updated: those that had changed in the other study since they were merged.
        unchanged: those that were here already.
        left_out: the other study's sessions that were not brought, and why.
        names: what this study calls the other's people.
        corrections, ratings: how many were new.
        excluded: those who were added to `exclusions.by_hand`, and why.
    """

    added: list[Session] = field(default_factory=list)
    updated: list[Session] = field(default_factory=list)
    unchanged: list[Session] = field(default_factory=list)
    left_out: list[tuple[Session, str]] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)
    corrections: int = 0
    ratings: int = 0
    excluded: dict[str, str] = field(default_factory=dict)


_UNFINISHED = "It is being recorded, or was killed. Analyse that study, and merge again."
_REMOVED = "It was removed from this study. To bring it back, add --restore."
_CONFLICT = (
    "This study has the same recording with other words, trials, annotations or screen, and "
    "keeps its own. To take theirs, remove it here and merge with --restore."
)


def merge_study(
    study: Path,
    other: Path,
    *,
    prefix: str = "",
    restore: bool = False,
    on_progress: OnProgress = lambda done, total: None,
) -> Merged:
    """Bring into `study`, which is made if need be, what it lacks of `other`, which is only read.

    Args:
        prefix: goes before the names of people who are new here.
        restore: bring back the sessions that were merged earlier, and then removed here.
        on_progress: is told the recordings copied, and their number.
    """
    _check(study, other, prefix)
    their_config = load_config(other)
    config = load_config(study) if study.exists() else Config()
    with untouched(other) as source:
        require_known_names(source, their_config.exclusions)
        store = Store(study, create=True)
        theirs, ours = source.sessions(superseded=True), store.sessions(superseded=True)
        merged = Merged(left_out=[(x, _UNFINISHED) for x in theirs if x.status == "recording"])
        found = matches([x for x in theirs if x.status != "recording"], ours, their_config.screen)
        found = found if restore else with_removed(found, theirs, store)
        brought = [each for each in found if each.is_brought]
        gone = {x.participant for each in found if each.verdict == "removed" for x in each.theirs}
        gone -= {x.participant for each in found for x, _ in each.pairs()}
        ratings = Ratings(source, store, gone)
        merged.names = names_here(
            other,
            {x.participant for each in brought for x in each.theirs} | ratings.arriving,
            [(x.participant, y.participant) for each in found for x, y in each.pairs()]
            + ratings.same,
            {x.participant for x in ours if x.status != "superseded"} | ratings.taken,
            prefix,
        )
        for match in brought:
            check_tables(match.theirs, source.files)
        copies = []
        for done, match in enumerate(brought):
            on_progress(done, len(brought))
            own = copy_recording(
                match.theirs, source.files, store.files, merged.names, their_config.screen
            )
            note = merge_note(match, own, theirs, their_config.screen)
            copies.append([_with_history(each, match, note) for each in own])

        with copying(store) as copier:
            if copier.writer.sessions() != [x for x in ours if x.status != "superseded"]:
                raise InputError(f"Another command changed {study} meanwhile. Merge again.")
            pairs = _store_sessions(copier, found, copies, merged)
            merged.corrections = sum(copier.add_corrections(y.id, x.corrections) for x, y in pairs)
            merged.ratings = ratings.add(copier, merged.names)
            # Before the commit: after a kill, a name that is nobody's is an error, whereas a
            # participant who has lost their exclusion would go unnoticed.
            merged.excluded = _exclude(study, config, their_config, merged.names)
        # After it: until then, the ids that name their folders may yet go to other sessions.
        by_id = [{x.id: x for x in each} for each in (theirs, store.sessions(superseded=True))]
        for given, held in pairs:
            copy_tracker_files(
                lineage(given, by_id[0]), source.files, lineage(held, by_id[1]), store.files
            )
    for folder in store.files.folder.iterdir():
        remove_dead_drafts(folder)
    _warn(store, other, their_config, config, merged)
    return merged


def _check(study: Path, other: Path, prefix: str) -> None:
    if not (other / DATABASE).is_file():
        raise InputError(
            f"{other} is not a study: it has no {DATABASE}. Name a study's folder, or add "
            "recordings with 'relgaze import'."
        )
    if study.exists() and not study.is_dir():
        raise InputError(f"--study {study} is a file. Name a folder, which need not exist yet.")
    if study.exists() and study.samefile(other):
        raise InputError(f"{other} is this study. Name the one that takes it in with --study.")
    if not prefix.isprintable() or prefix != prefix.lstrip():
        raise InputError(f"--prefix {prefix!r} cannot begin a name. Give one such as lab2-.")


def _with_history(session: Session, match: Match, note: Mapping[str, Any]) -> Session:
    """The ids under "replaces" must be this study's."""
    provenance = {key: fact for key, fact in session.provenance.items() if key != "replaces"}
    if match.ours:
        provenance["replaces"] = [each.id for each in match.ours]
    numbers = {each.participant: each.number for each in match.ours}
    number = numbers.get(session.participant, session.number)
    return replace(session, provenance={**provenance, MERGED: note}, number=number)


def _store_sessions(
    copier: Copier, found: Sequence[Match], copies: Sequence[Sequence[Session]], merged: Merged
) -> list[tuple[Session, Session]]:
    """Store the `copies` of those that are brought. Return each of their sessions with ours."""
    pairs: list[tuple[Session, Session]] = []
    waiting = iter(copies)
    for match in found:
        if match.is_brought:
            for earlier in match.ours:
                copier.writer.set_status(earlier.id, "superseded")
            own = [copier.writer.session(copier.add_session(each)) for each in next(waiting)]
            (merged.updated if match.ours else merged.added).extend(own)
            pairs += zip(match.theirs, own, strict=True)
            continue
        pairs += match.pairs()
        if reason := {"conflict": _CONFLICT, "removed": _REMOVED}.get(match.verdict):
            merged.left_out += [(each, reason) for each in match.theirs]
        else:
            merged.unchanged += match.ours
    return pairs


def _exclude(study: Path, ours: Config, theirs: Config, names: Mapping[str, str]) -> dict[str, str]:
    """Add those whom the other study excludes by hand to config.yaml, and return them."""
    excluded = {
        names[name]: why
        for name, why in theirs.exclusions.by_hand.items()
        if name in names and names[name] not in ours.exclusions.by_hand
    }
    if settings := settings_excluding(study, ours, excluded):
        save_settings(study, settings)
    return excluded


def _warn(store: Store, other: Path, theirs: Config, ours: Config, merged: Merged) -> None:
    for reason in dict.fromkeys(why for _, why in merged.left_out):
        titles = [each.title for each, why in merged.left_out if why == reason]
        warn(f"Left out of {other}: {first_few(titles)}. {reason}")
    if brought := [*merged.added, *merged.updated]:
        ids, sessions = {each.id for each in brought}, store.sessions()
        warn_of_alike_names(
            (x.participant for x in merged.added), (x.participant for x in sessions)
        )
        warn_of_settings(other, theirs, ours, brought)
        warn_of_items(store.files, brought, [each for each in sessions if each.id not in ids])

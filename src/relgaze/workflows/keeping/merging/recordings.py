"""Which of another study's recordings this one holds, and whether either has changed them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from relgaze.data.screen import Screen
from relgaze.data.store import Session, Store
from relgaze.data.store.digests import digest_of

MERGED = "merged"
"""The entry of a session's provenance that `merge_note` makes."""

Verdict = Literal["new", "updated", "unchanged", "conflict", "removed"]


@dataclass(frozen=True)
class Match:
    """A recording's sessions in the other study, and in this one. A table may hold several."""

    theirs: list[Session]
    ours: list[Session]
    verdict: Verdict

    @property
    def is_brought(self) -> bool:
        """Whether its sessions are to be stored."""
        return self.verdict in ("new", "updated")

    def pairs(self) -> Iterator[tuple[Session, Session]]:
        """Yield their sessions that this study holds, each with ours."""
        if len(self.theirs) == len(self.ours) == 1 and self.theirs[0].selection is None:
            yield self.theirs[0], self.ours[0]
            return
        by_trials = {frozenset(each.trials): each for each in self.ours}
        for each in self.theirs:
            if own := by_trials.get(frozenset(each.trials)):
                yield each, own


def matches(theirs: Sequence[Session], ours: Sequence[Session], screen: Screen) -> list[Match]:
    """Match each current recording of `theirs`, whose settings have `screen`, by its gaze.

    Names play no part, so either study may have renamed people. Both lists have the superseded.
    """
    held = {mark: own for marks, own in _recordings(ours) for mark in marks}
    found = []
    for marks, sessions in _recordings(theirs):
        own = next((held[mark] for mark in marks if mark in held), [])
        found.append(Match(sessions, own, _verdict(sessions, own, screen)))
    return found


def merge_note(
    match: Match, copies: Sequence[Session], theirs: Sequence[Session], screen: Screen
) -> dict[str, Any]:
    """Note, without any name, what a later merge must know of how a recording was brought.

    Returns:
        theirs, ours: its `state` in each study.
        origin: the `_origin` of its first session there.
        last, pending: the other study's last id, and those that could not be brought yet.
    """
    return {
        "theirs": state(match.theirs, screen),
        "ours": state(copies),
        "origin": _origin(match.theirs[0]),
        "last": max(each.id for each in theirs),
        "pending": [each.id for each in theirs if _is_to_come(each)],
    }


def with_removed(found: Sequence[Match], theirs: Sequence[Session], here: Store) -> list[Match]:
    """Tell new recordings from those that were `here`, and have been removed."""
    by_id = {each.id: each for each in theirs}
    histories = [[x for each in match.theirs for x in lineage(each, by_id)] for match in found]
    # Ids mean something only in the study that a note was made of.
    notes = [
        note
        for match, history in zip(found, histories, strict=True)
        for note in (each.provenance.get(MERGED, {}) for each in match.ours)
        if note.get("origin") in map(_origin, history)
    ]
    latest = max(notes, key=lambda x: (x["last"], -len(x["pending"])), default=None)
    seen = {at for at in by_id if latest and at <= latest["last"] and at not in latest["pending"]}
    was_removed = here.database.manifests.was_removed
    seen |= {
        x.id for x in theirs if "contents" in x.provenance and was_removed(x.provenance["contents"])
    }
    return [
        replace(match, verdict="removed")
        if not match.ours and seen.intersection(each.id for each in history)
        else match
        for match, history in zip(found, histories, strict=True)
    ]


def state(sessions: Sequence[Session], screen: Screen | None = None) -> str:
    """Digest what an analysis takes from a recording's sessions, with the settings' `screen`."""
    return digest_of(
        sorted(
            digest_of(
                [part.tables for part in each.stored_parts],
                each.screen.outranking(screen or Screen()).model_dump(mode="json"),
                [each.selection, each.task, each.status],
            )
            for each in sessions
        )
    )


def lineage(session: Session, by_id: Mapping[int, Session]) -> list[Session]:
    """Return a session, and then all those that it has replaced."""
    found, waiting = {}, [session]
    while waiting:
        if (each := waiting.pop()).id not in found:
            found[each.id] = each
            waiting += [by_id[at] for at in each.provenance.get("replaces", ()) if at in by_id]
    return list(found.values())


def _origin(session: Session) -> str:
    """A merged copy has its original's date, and may have its id, but has a note of its own."""
    return digest_of(session.id, session.created_at, session.provenance.get(MERGED))


def _is_to_come(session: Session) -> bool:
    return session.status == "recording" or (session.status == "interrupted" and not session.parts)


def _recordings(sessions: Sequence[Session]) -> list[tuple[list[str], list[Session]]]:
    """Group the current sessions by recording, each with the marks that it has ever had."""
    by_id, groups = {each.id: each for each in sessions}, defaultdict(list)
    for each in sessions:
        if each.status != "superseded" and each.parts:
            groups[each.provenance.get("contents", each.id)].append(each)
    return [
        ([mark for each in lineage(own[0], by_id) for mark in _marks(each)], own)
        for own in groups.values()
    ]


def _marks(session: Session) -> list[str]:
    origin = session.provenance
    if "contents" in origin:
        # Under other reader settings, the same file has other contents.
        return [origin["contents"], digest_of(origin.get("sha256"), origin.get("position"))]
    # Simulated sessions may well begin alike, so the date counts too.
    return [
        digest_of(session.created_at, session.task, part.journal, part.tables.get("samples"))
        for part in session.parts[:1]
    ]


def _verdict(theirs: Sequence[Session], ours: Sequence[Session], screen: Screen) -> Verdict:
    if not ours:
        return "new"
    merged, held = ours[0].provenance.get(MERGED, {}), state(ours)
    given = state(theirs, screen)
    has_gone_back = theirs[0].provenance.get(MERGED, {}).get("ours") == state(theirs)
    if given in (merged.get("theirs"), state(ours, screen)) or (has_gone_back and not merged):
        return "unchanged"
    mine, other = ours[0], theirs[0]
    has_gone_on = (
        mine.status == "interrupted"
        and mine.stored_parts == mine.parts
        and len(other.parts) > len(mine.parts)
        and other.parts[: len(mine.parts)] == mine.parts
    )
    return "updated" if has_gone_on or held == merged.get("ours") else "conflict"

"""Which of another study's recordings this one holds, and whether either has changed them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from relgaze.data.screen import Screen
from relgaze.data.store import Session
from relgaze.data.store.digests import digest_of

MERGED = "merged"
"""The entry of a session's provenance with the `state` of `theirs` and `ours` as it was merged."""

Verdict = Literal["new", "updated", "unchanged", "conflict"]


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

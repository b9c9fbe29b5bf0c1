"""Which steps of the analysis a session went through, as its tables show."""

from dataclasses import dataclass

from relgaze.analysis.lines.reported import is_on_reported_area
from relgaze.data.recording import is_fixated_only
from relgaze.data.screen import Screen
from relgaze.workflows.analyzing.sessions import SessionTables


@dataclass(frozen=True)
class Steps:
    """What was done to one session. The settings only say what would be, given the data for it.

    Attributes:
        screen: its geometry, as it was analysed.
        n_detected, n_own: the trials whose fixations relgaze detected, and those that came with
            their own.
        own_eyes: the eyes that those are of, where the recording says.
        is_binocular: some trial has samples of both eyes.
        can_merge: its fixations have positions and times.
        n_fixations: all that were found, after any merging.
        n_outside, n_unplaced: those removed for their duration, and for their position.
        by_position, by_area: how its fixations got their words. With neither, it has no words.
        layouts: what its screens were treated as, "passage" or "list".
        fixated_only: its words are only those that a fixation report names.
        n_noisy: the trials whose gaze was too noisy to be put on words.
    """

    screen: Screen
    n_detected: int = 0
    n_own: int = 0
    own_eyes: frozenset[str] = frozenset()
    is_binocular: bool = False
    can_merge: bool = True
    n_fixations: int = 0
    n_outside: int = 0
    n_unplaced: int = 0
    by_position: bool = False
    by_area: bool = False
    layouts: frozenset[str] = frozenset()
    fixated_only: bool = False
    n_noisy: int = 0

    @classmethod
    def of(cls, tables: SessionTables) -> "Steps":
        """Read them from the tables of a session that was analysed."""
        found = tables.read("detected").reindex(columns=["trial", "eye", "start_ms", "x", "reason"])
        quality = tables.read("quality").reindex(columns=["trial", "data_loss"])
        tracked = quality["trial"][quality["data_loss"] < 1]
        detected = set() if tables.config.fixations.detector == "tracker" else set(tracked)
        own = found[~found["trial"].isin(detected)]
        words = tables.session.read(tables.files, ["words"]).words
        has_positions = bool(found["x"].notna().any())
        by_area = bool(is_on_reported_area(tables.read("fixations")).any())
        sharing = tables.read("sharing").reindex(columns=["trial", "noisy"])
        return cls(
            tables.screen,
            n_detected=len(detected),
            n_own=own["trial"].nunique(),
            own_eyes=frozenset(own["eye"].dropna()) & {"left", "right"},
            is_binocular=bool(tracked.duplicated().any()),
            can_merge=has_positions and bool(found["start_ms"].notna().any()),
            n_fixations=int((~found["reason"].isin(["merged"])).sum()),
            n_outside=int(found["reason"].isin(["too short", "too long"]).sum()),
            n_unplaced=int(found["reason"].isin(["no position", "off screen"]).sum()),
            by_position=has_positions and not by_area and not words.empty,
            by_area=by_area,
            layouts=frozenset(tables.read("words").reindex(columns=["layout"])["layout"].dropna()),
            fixated_only=bool(is_fixated_only(words).any()),
            n_noisy=sharing["trial"][sharing["noisy"].isin([True])].nunique(),
        )

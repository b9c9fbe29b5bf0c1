"""Find the files of word boxes that a recording names, wherever they have been moved."""

import os
import re
from collections import defaultdict
from functools import cached_property
from itertools import takewhile
from operator import eq
from pathlib import Path

_MAX_DEPTH = 6
_MAX_ENTRIES = 50_000
# Experiment Builder gives these names to different boxes in every session.
_NUMBERED = re.compile(r"ia_\d+\.ias")


class BoxFiles:
    """The files in and under a recording's folder."""

    def __init__(self, recording: Path) -> None:
        self._folder = recording.parent
        self._session = recording.name.split(".")[0].lower()

    def find(self, written: str) -> Path | None:
        """Find the file that a path written in the recording once led to.

        Where it could be another session's, there is none.
        """
        parts = [part for part in re.split(r"[\\/]+", written.strip("\"' ")) if part]
        if not parts:
            return None
        # An absolute path is of another computer, and on Windows it could be a network share.
        is_relative = not re.match(r"[\"' ]*(?:[\\/]|\w:)", written)
        if is_relative and os.path.isfile(as_written := self._folder.joinpath(*parts)):  # noqa: PTH113 (never raises)
            return as_written

        wanted = [part.lower() for part in parts if part not in (".", "..")]
        ranked = defaultdict(list)
        for found in self._by_name.get(parts[-1].lower(), []):
            have = [part.lower() for part in found.parts]
            shared = len(list(takewhile(bool, map(eq, have[::-1], wanted[::-1]))))
            is_ours = self._session in have[:-1]
            # Of .../SESSION/aoi/IA_1.ias, either the session matches or no other is named.
            is_near = shared >= 3 or len(have) <= max(shared, 1)
            if is_ours or is_near or not _NUMBERED.fullmatch(have[-1]):
                ranked[shared, is_ours, shared == len(have)].append(self._folder / found)
        best = ranked[max(ranked)] if ranked else []
        return best[0] if len(best) == 1 else None

    def beside(self, picture: str) -> Path | None:
        """Find the file of word boxes that is named after a picture of the text."""
        stem = re.split(r"[\\/]", picture)[-1].rpartition(".")[0]
        return self.find(f"{stem}.region.csv") or self.find(f"{stem}.ias")

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        """The files' relative paths, by lower-case name.

        Nearer folders come first, in case there are many.
        """
        found = defaultdict(list)
        folders = [Path()]
        n_entries = 0
        for folder in folders:
            try:
                with os.scandir(self._folder / folder) as entries:
                    for entry in entries:
                        n_entries += 1
                        if entry.is_dir(follow_symlinks=False):
                            if len(folder.parts) < _MAX_DEPTH and not entry.name.startswith("."):
                                folders.append(folder / entry.name)
                        elif entry.is_file():
                            found[entry.name.lower()].append(folder / entry.name)
            except OSError:
                continue
            if n_entries > _MAX_ENTRIES:
                break
        return found

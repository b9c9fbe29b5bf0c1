"""Warnings of what two studies mean differently: their settings, and their items."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from relgaze.data.store import PartFiles, Session
from relgaze.data.store.parquet import DamagedTableError
from relgaze.data.wording import counted, first_few
from relgaze.errors import warn
from relgaze.workflows.analyzing.trials import screen_items
from relgaze.workflows.config import CONFIG_NAME, Config

_OF_ANALYSIS = {"fixations", "lines", "measures", "exclusions", "language"}


def warn_of_settings(
    other: Path, theirs: Config, ours: Config, sessions: Sequence[Session]
) -> None:
    """Say why merged `sessions` may give other results here than in their own study."""
    given, held = (
        dict(_flattened(each.model_dump(mode="json", include=_OF_ANALYSIS)))
        for each in (theirs, ours)
    )
    if differences := [
        f"{name} is {value} there and {held.get(name)} here"
        for name, value in given.items()
        if value != held.get(name)
    ]:
        warn(
            f"The merged sessions are analysed with this study's {CONFIG_NAME}, so their results "
            f"may differ from those in {other}: {'; '.join(differences)}."
        )
    if unknown := [
        each.title
        for each in sessions
        if each.screen.outranking(ours.screen).scale() != each.screen.scale()
    ]:
        warn(
            f"{other} does not give the whole screen of {first_few(unknown)}, so this study's "
            f"fills the gaps. If theirs was another, put it under 'screen' in "
            f"{other / CONFIG_NAME}, and merge again."
        )


def warn_of_items(files: PartFiles, brought: Sequence[Session], others: Sequence[Session]) -> None:
    """Name the items that share a name and a task, but never their words."""
    tasks = {each.task for each in brought}
    if not (held := _texts(files, [each for each in others if each.task in tasks])):
        return
    given = _texts(files, brought)
    if items := [key[1] for key in given if key in held and held[key].isdisjoint(given[key])]:
        warn(
            f"The two studies have other words under the same name in {counted(len(items), 'item')}"
            f": {first_few(items, 5)}. Models and statistics take each name for one text. If they "
            "are not versions of one, give them other names with 'relgaze study annotate'."
        )


def _texts(files: PartFiles, sessions: Sequence[Session]) -> dict[tuple[str, str], set[str]]:
    texts = defaultdict(set)
    for session in sessions:
        # An analysis will name the damage.
        with suppress(DamagedTableError):
            recording = session.read(files, ("trials", "words"))
            shown = screen_items(recording.words)
            named = recording.trials.reindex(columns=["trial", "item"]).dropna()
            for trial, item in named.itertuples(index=False):
                if trial in shown:
                    texts[session.task, str(item)].add(shown[trial])
    return texts


def _flattened(settings: Mapping[str, Any], parent: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if not isinstance(value, dict):
            yield parent + name, "null" if value is None else value
        elif name != "by_hand":
            yield from _flattened(value, f"{parent}{name}.")

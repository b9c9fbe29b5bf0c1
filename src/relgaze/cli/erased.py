"""How a removal or a renaming is told."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from relgaze.data.wording import counted

if TYPE_CHECKING:
    from relgaze.workflows.keeping.removing import Erased


def as_json(erased: "Erased") -> dict[str, Any]:
    return {
        "participant": erased.participant,
        "sessions": [
            {"id": x.id, "participant": x.participant, "session": x.number, "trials": len(x.trials)}
            for x in erased.sessions
        ],
        "has_ratings": erased.has_ratings,
        "copies": list(map(asdict, erased.copies)),
        "imported_files": erased.files,
        "mentions": list(map(str, erased.mentions)),
    }


def covered(erased: "Erased") -> list[str]:
    """List the sessions and ratings, a line for each."""
    lines = [
        f"  {x.title}: {x.task}, {x.source}, {counted(len(x.trials), 'trial')}, "
        f"{counted(len(x.corrections), 'correction')}"
        for x in erased.sessions
    ]
    lines += [f"  the ratings of {erased.participant}"] * erased.has_ratings
    return lines or [f"  what is left of {erased.participant}"]


def out_of_reach(erased: "Erased", what: str) -> list[str]:
    """List what may still hold `what`, for the user to see to."""
    return [
        f"These may still hold {what}, and are yours to see to:",
        *(f"  {x.kind}: {x.path} ({x.created_at[:10]})" for x in erased.copies),
        *(f"  imported file: {name}" for name in erased.files),
        *(f"  has the name: {path}" for path in erased.mentions),
        "  backups, and whatever else was made from the study that it has no note of",
    ]

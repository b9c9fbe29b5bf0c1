"""The pieces of a methods paragraph: text, gaps for what is unknown, and English for numbers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from relgaze.data.wording import counted


@dataclass(frozen=True)
class Gap:
    """A fact that was not recorded, for the researcher to fill in."""

    what: str


Parts = list[str | Gap]


def as_text(parts: Iterable[str | Gap]) -> str:
    """Join the parts, which hold their own spaces, with each gap as "[fill in: ...]".

    Example:
        >>> as_text(["Gaze was ", "recorded."])
        'Gaze was recorded.'
    """
    return "".join(f"[fill in: {part.what}]" if isinstance(part, Gap) else part for part in parts)


def was(number: int) -> str:
    return "was" if number == 1 else "were"


def spanned(values: Iterable[float], form: str) -> str:
    """Return the values' range, or their one value, in a `form` such as "{:.0f}"."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(map(form.format, (ordered[0], ordered[-1]))))


def of_sessions(facts: Sequence[str | None], what: str) -> Parts:
    """Word a fact of the sessions, with a count for each version if they differ in it."""
    counts = Counter(facts).most_common()
    parts: Parts = []
    for at, (fact, n) in enumerate(sorted(counts, key=lambda pair: pair[0] is None)):
        if at:
            parts.append(" or " if at == len(counts) - 1 else ", ")
        parts.append(fact or Gap(what))
        if len(counts) > 1:
            parts.append(f" ({counted(n, 'session')})")
    return parts

"""Participants' names that are so alike that they may be one person's."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from relgaze.data.wording import first_few, listed
from relgaze.errors import warn

# A separator between digits stays, since 1-11 is not 11-1.
_SEPARATOR = re.compile(r"(?<!\d) | (?!\d)")
_LEADING_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")


def plain_name(name: str) -> str:
    """Return a name without its case, separators and leading zeros: "p1" for "P_01"."""
    words = re.split(r"[\s_.-]+", unicodedata.normalize("NFKC", name).casefold())
    return _SEPARATOR.sub("", _LEADING_ZEROS.sub("", " ".join(words)))


def warn_of_alike_names(new: Iterable[str], known: Iterable[str]) -> None:
    """Warn if one of the `new` names differs only slightly from another, new or `known`."""
    new, spellings = set(new), defaultdict(list)
    for name in sorted({*new, *known}):
        spellings[plain_name(name)].append(name)
    alike = [names for names in spellings.values() if len(names) > 1 and new.intersection(names)]
    if alike:
        warn(
            "Names that differ only in case, separators or leading zeros count as different "
            f"people: {first_few([listed(map(repr, names)) for names in alike])}. If they are one "
            "person's, join them with 'relgaze study rename OLD NEW --join'."
        )

"""What another study's participants and raters are called in this one."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from relgaze.data.pseudonyms import plain_name
from relgaze.data.wording import first_few
from relgaze.errors import InputError


def names_here(
    other: Path,
    arriving: Collection[str],
    same: Iterable[tuple[str, str]],
    taken: Collection[str],
    prefix: str,
) -> dict[str, str]:
    """Map the other study's names to this one's, or refuse if two people might become one.

    Args:
        arriving: its people of whom something new is brought.
        same: its name and ours, for each thing that both studies hold. Nothing else shows that
            two names are one person's.
        taken: this study's names.
    """
    candidates = defaultdict(set)
    for theirs, ours in same:
        candidates[theirs].add(ours)
    claims = Counter(name for own in candidates.values() for name in own)
    names = {
        theirs: min(own)
        for theirs, own in candidates.items()
        if len(own) == 1 and claims[min(own)] == 1
    }
    if unclear := sorted(set(arriving) & set(candidates) - set(names)):
        raise InputError(
            f"The studies disagree on whose some recordings are: those of {unclear[0]} in {other} "
            f"are here under {first_few(sorted(candidates[unclear[0]]))}, and not one to one. "
            "Compare them with 'relgaze study list', and correct the names in either study."
        )
    new = {name: prefix + name for name in sorted(set(arriving) - set(names))}
    plain = {plain_name(name): name for name in taken}
    clashes = [
        name if name in taken else f"{name} (here {plain[plain_name(name)]})"
        for name in new.values()
        if plain_name(name) in plain
    ]
    if clashes:
        raise InputError(
            f"This study and {other} would both have people called {first_few(clashes, 5)}, and "
            "nothing shows that they are the same. Nothing was merged. Give "
            f"{'another' if prefix else 'a'} --prefix for the names from {other}, such as "
            "--prefix lab2-."
        )
    return names | new

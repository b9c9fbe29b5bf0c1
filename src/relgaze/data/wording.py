"""English for counts and lists, in messages and reports."""

from collections.abc import Iterable, Mapping, Sequence


def counted(number: int, noun: str) -> str:
    """Put a count before its noun, as in "1 trial" or "1,200 trials"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def totalled(counts: Mapping[str, int]) -> str:
    """List counts that are keyed by plural nouns, as in "1 participant, 12 trials"."""
    return ", ".join(counted(count, name.removesuffix("s")) for name, count in counts.items())


def tallied(counts: Mapping[str, int]) -> str:
    """List counts in the order of their names, as in "2 mouse, 1,200 simulated"."""
    return ", ".join(f"{count:,} {name}" for name, count in sorted(counts.items()))


def listed(phrases: Iterable[str], last: str = "and") -> str:
    """Join names as in a sentence: "a, b and c"."""
    *others, final = phrases
    return f"{', '.join(others)} {last} {final}" if others else final


def first_few(names: Sequence[str], most: int = 3) -> str:
    """Join the first few names, and count the rest: "a, b, c and 4 more"."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more

"""When a state is called scanning, reading or deciding, after Salojärvi (2008), section 5.5."""

from collections.abc import Mapping

from relgaze.models.states.emissions import LONG_WORDS

_LEAST_READING_WORDS = 0.5
_MOST, _SOME, _REREADING = 0.5, 0.1, 0.65

RULES = {
    "scanning": f"The median saccade is over {LONG_WORDS} words. Under {_MOST:.0%} of saccades go "
    "forward or to the next line. Fixations are shorter than the same readers' usual ones.",
    "reading": f"The median saccade is {_LEAST_READING_WORDS} to {LONG_WORDS} words. At least "
    f"{_MOST:.0%} of saccades go forward. Under {_MOST:.0%} of fixations are on lines seen before.",
    "deciding": f"The median saccade is at most {LONG_WORDS} words. At least {_SOME:.0%} of "
    f"saccades go forward, and at least {_SOME:.0%} backward. At least {_REREADING:.0%} of "
    "fixations are on lines seen before. Most trials end in it.",
}
"""`state_name` in words. No state can meet two."""


def state_name(state: Mapping[str, float]) -> str | None:
    """Return the name whose rule these statistics meet, if any. One that is missing meets none."""
    length, forward, seen = state["saccade_words"], state["forward"], state["seen_before"]
    is_onward = not forward + state["next_line"] < _MOST
    if length > LONG_WORDS and not is_onward and state["relative_duration"] < 1:
        return "scanning"
    if _LEAST_READING_WORDS <= length <= LONG_WORDS and forward >= _MOST and seen < _MOST:
        return "reading"
    goes_both_ways = forward >= _SOME and state["backward"] >= _SOME
    ends_trials = state["ends"] > _MOST
    if length <= LONG_WORDS and goes_both_ways and seen >= _REREADING and ends_trials:
        return "deciding"
    return None

"""Doubts about whether gaze, its scroll and the word boxes count from the right tops."""

from relgaze.data.recording import Recording, eye_prefixes
from relgaze.data.scrolling import SCROLL
from relgaze.errors import warn

# Readers look at a keyboard now and then, but not for this share of the time.
_MOST_BELOW_SCREEN = 0.2


def warn_of_misplaced_scroll(recording: Recording) -> None:
    """Warn of gaze that seems to be in the document already, and of a scroll that is lacking."""
    gaze = recording.samples if len(recording.samples) else recording.fixations
    heights = [gaze[f"{prefix}y"] for prefix in eye_prefixes(gaze).values()]
    n_known = sum(each.count() for each in heights)
    if not (recording.screen.size_px and n_known):
        return
    height = recording.screen.size_px[1]
    below = sum((each > height).sum() for each in heights) / n_known
    if SCROLL in gaze and below > _MOST_BELOW_SCREEN:
        warn(
            f"{below:.0%} of the gaze lies below the screen's {height:,} pixels, and will be put "
            f"on no word. Beside {SCROLL}, y counts from the top of the screen. If yours counts "
            f"from the top of the document, subtract {SCROLL} from it."
        )
    elif SCROLL not in gaze and below <= _MOST_BELOW_SCREEN and len(recording.words):
        hidden = recording.words[recording.words["top"] >= height]
        if len(hidden):
            warn(
                f"Trial {hidden['trial'].iloc[0]!r} has word boxes below the screen's {height:,} "
                f"pixels, and the gaze has no column {SCROLL}. If the text scrolled, add it: the "
                "pixels of the document above the screen's top. Otherwise check the screen's size."
            )

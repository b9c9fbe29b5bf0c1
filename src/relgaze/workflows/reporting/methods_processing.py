"""The methods paragraph's sentences on the steps of the analysis, and their settings."""

from collections.abc import Iterator, Sequence

from relgaze.analysis.fixations import FixationSettings
from relgaze.analysis.fixations.scale import TYPICAL_PX_PER_DEGREE
from relgaze.analysis.frequency import frequency_library
from relgaze.data.wording import counted
from relgaze.report.methods import Gap, Parts, was
from relgaze.workflows.config import Config
from relgaze.workflows.reporting.methods_steps import Steps

_LINES = {
    "hmm": "fixations were assigned to lines by a hidden Markov model that corrects vertical drift "
    "and discards stray fixations, and then to the nearest word on the line.",
    "nearest": "fixations were assigned to the nearest line, without drift correction, and then to "
    "the nearest word on it.",
    "none": "fixations were assigned to the word whose box contained them, without drift "
    "correction, and those outside every box were discarded.",
}
_LAYOUTS = {
    "auto": "as a passage or as a list of independent sentences, according to its labels and "
    "sentence numbers",
    "passage": "as one passage",
    "list": "as a list of independent sentences",
}


def processing(config: Config, sessions: Sequence[Steps]) -> Iterator[Parts]:
    """Yield a sentence on each step that some session went through, with its settings."""
    yield from _detection(config.fixations, sessions)
    yield from _cleaning(config.fixations, sessions)
    yield from _measures(config, sessions)


def _in_some(n: int, of: int, noun: str, clause: str) -> str:
    """Make a sentence of a clause that holds for `n` of all trials or sessions."""
    if n < of:
        return f"In {counted(n, noun)}, {clause}"
    return clause[0].upper() + clause[1:]


def _detection(settings: FixationSettings, sessions: Sequence[Steps]) -> Iterator[Parts]:
    n_detected = sum(each.n_detected for each in sessions)
    n_own = sum(each.n_own for each in sessions)
    if n_detected:
        yield [_in_some(n_detected, n_detected + n_own, "trial", _detector(settings))]
        if settings.eye == "both" and any(each.is_binocular for each in sessions):
            yield ["Where both eyes were tracked, their mean was used."]
    if n_own:
        eyes = sorted({eye for each in sessions for eye in each.own_eyes})
        eye = "eye with more time in fixations" if len(eyes) > 1 else f"{''.join(eyes)} eye"
        clause = "fixations were taken as the recordings gave them"
        clause += f", for the {eye}" * bool(eyes)
        yield [
            _in_some(n_own, n_detected + n_own, "trial", f"{clause}. They had been detected by "),
            Gap("the program that found the fixations, and its settings"),
            ".",
        ]
    in_degrees = (
        each for each in sessions if each.n_detected or (settings.merge_below_ms and each.can_merge)
    )
    if n := sum(each.screen.scale() is None for each in in_degrees):
        yield [
            f"In {counted(n, 'session')} without a known geometry, relgaze assumed "
            f"{TYPICAL_PX_PER_DEGREE:.0f} pixels a degree."
        ]


def _detector(settings: FixationSettings) -> str:
    method = {
        "adaptive": "relgaze's noise-adaptive detector, which bridged losses of up to "
        f"{settings.max_gap_ms:g} ms",
        "ivt": f"a velocity threshold (I-VT) of {settings.velocity_deg_s:g}°/s over "
        f"{settings.velocity_window_ms:g} ms",
        "idt": f"a dispersion threshold (I-DT) of {settings.dispersion_deg:g}°, as width plus "
        f"height, over {settings.dispersion_window_ms:g} ms",
    }[settings.detector]
    eye = f"in the {settings.eye} eye " * (settings.eye != "both")
    return f"fixations were detected {eye}with {method}."


def _cleaning(settings: FixationSettings, sessions: Sequence[Steps]) -> Iterator[Parts]:
    if settings.merge_below_ms and (n := sum(each.can_merge for each in sessions)):
        merged = (
            f"fixations shorter than {settings.merge_below_ms:g} ms were merged with a neighbour "
            f"within {settings.merge_within_deg:g}° and {settings.merge_within_ms:g} ms."
        )
        yield [_in_some(n, len(sessions), "session", merged)]
    else:
        yield ["The analysis merged no fixations."]
    limits = {"shorter": settings.min_duration_ms, "longer": settings.max_duration_ms}
    if outside := " or ".join(f"{side} than {ms:g} ms" for side, ms in limits.items() if ms):
        n, of = sum(each.n_outside for each in sessions), sum(each.n_fixations for each in sessions)
        yield [f"Fixations {outside} were removed ({n:,} of {of:,})."]
    else:
        yield ["No fixation was removed for its duration."]
    if n := sum(each.n_unplaced for each in sessions):
        yield [f"For lack of a position on the screen, {counted(n, 'fixation')} {was(n)} removed."]


def _measures(config: Config, sessions: Sequence[Steps]) -> Iterator[Parts]:
    def of_some(n: int, clause: str) -> Iterator[Parts]:
        if n:
            yield [_in_some(n, len(sessions), "session", clause)]

    n_by_position = sum(each.by_position for each in sessions)
    n_by_area = sum(each.by_area for each in sessions)
    yield from of_some(n_by_position, _LINES[config.lines.method])
    yield from of_some(
        n_by_area,
        "fixations were assigned to the interest areas that Data Viewer reported, with no further "
        "correction, for lack of positions or word boxes.",
    )
    yield from of_some(
        n_fixated_only := sum(each.fixated_only for each in sessions),
        "only the fixated words were known, so skipping was not measured, and each trial counted "
        "as one sentence.",
    )
    yield from of_some(
        len(sessions) - n_by_position - n_by_area,
        "no fixation could be put on a word, so no reading measures were computed.",
    )
    if not n_by_position + n_by_area:
        return
    if n_by_position + n_by_area > n_fixated_only:
        width = config.measures.letter_width_px
        letters = f"set to {width:g} pixels" if width else "estimated from the word boxes"
        layout, found = config.measures.layout, {x for each in sessions for x in each.layouts}
        treated = _LAYOUTS[found.pop() if layout == "auto" and len(found) == 1 else layout]
        yield [
            f"For the reading measures, each screen was treated {treated}."
            + f" The width of a letter was {letters}." * bool(n_by_position)
        ]
    if n := sum(each.n_noisy for each in sessions):
        yield [
            f"In {counted(n, 'trial')}, gaze was too noisy to be put on words: their word and "
            "sentence measures were marked as unreliable, and their gaze was shared among the "
            "sentences by probability."
        ]
    if library := frequency_library(config.language):
        yield [
            f"Word frequencies, on the Zipf scale, came from {library} (language code "
            f"{config.language}). Words that it does not list had none."
        ]

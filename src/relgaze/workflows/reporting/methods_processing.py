"""The methods paragraph's sentences on the settings of the analysis."""

from collections.abc import Iterator, Sequence

from relgaze.analysis.fixations import FixationSettings
from relgaze.analysis.fixations.scale import TYPICAL_PX_PER_DEGREE
from relgaze.analysis.frequency import frequency_library
from relgaze.data.screen import Screen
from relgaze.data.wording import counted
from relgaze.report.methods import Parts
from relgaze.workflows.config import Config

_LINES = {
    "hmm": "Fixations were assigned to lines by a hidden Markov model that corrects vertical drift "
    "and discards stray fixations, and then to the nearest word on the line.",
    "nearest": "Fixations were assigned to the nearest line, without drift correction, and then to "
    "the nearest word on it.",
    "none": "Fixations were assigned to the word whose box contained them, without drift "
    "correction, and those outside every box were discarded.",
}
_LAYOUTS = {
    "auto": "as a passage or as a list of independent sentences, according to its labels and "
    "sentence numbers",
    "passage": "as one passage",
    "list": "as a list of independent sentences",
}


def processing(
    config: Config, screens: Sequence[Screen], has_words: bool, n_by_area: int = 0
) -> Iterator[Parts]:
    """Every setting that had an effect. `screens` are the sessions', as they were analysed.

    In `n_by_area` of the sessions, fixations went on the interest areas that a report named.
    """
    settings = config.fixations
    yield [_detection(settings)]
    uses_degrees = settings.detector != "tracker" or settings.merge_below_ms > 0
    if uses_degrees and (n := sum(screen.scale() is None for screen in screens)):
        yield [
            f"In {counted(n, 'session')} without a known geometry, detection assumed "
            f"{TYPICAL_PX_PER_DEGREE:.0f} pixels a degree."
        ]
    yield [_cleaning(settings)]
    if not has_words:
        yield ["There were no word boxes, so no reading measures were computed."]
        return
    width = config.measures.letter_width_px
    letters = f"set to {width:g} pixels" if width else "estimated from the word boxes"
    if n_by_area < len(screens):
        yield [_LINES[config.lines.method]]
    if n_by_area:
        yield [
            f"In {counted(n_by_area, 'session')} without positions or word boxes, fixations were "
            "assigned to the interest areas that Data Viewer reported, with no further correction."
        ]
    in_letters = f", and the width of a letter was {letters}" * (n_by_area < len(screens))
    yield [
        f"For the reading measures, each screen was treated {_LAYOUTS[config.measures.layout]}"
        f"{in_letters}."
    ]
    if library := frequency_library(config.language):
        yield [
            f"Word frequencies, on the Zipf scale, came from {library} (language code "
            f"{config.language}). Words that it does not list had none."
        ]


def _detection(settings: FixationSettings) -> str:
    if settings.detector == "tracker":
        eye = "better" if settings.eye == "both" else settings.eye
        return f"Fixations were the tracker's own, from the {eye} eye."
    method = {
        "adaptive": "relgaze's noise-adaptive detector, which bridged losses of up to "
        f"{settings.max_gap_ms:g} ms",
        "ivt": f"a velocity threshold (I-VT) of {settings.velocity_deg_s:g}°/s over "
        f"{settings.velocity_window_ms:g} ms",
        "idt": f"a dispersion threshold (I-DT) of {settings.dispersion_deg:g}°, as width plus "
        f"height, over {settings.dispersion_window_ms:g} ms",
    }[settings.detector]
    gaze = "the mean of the tracked eyes" if settings.eye == "both" else f"the {settings.eye} eye"
    return f"Fixations were detected in {gaze} with {method}."


def _cleaning(settings: FixationSettings) -> str:
    merging = "No fixations were merged"
    if settings.merge_below_ms:
        merging = (
            f"Fixations shorter than {settings.merge_below_ms:g} ms were merged with a neighbour "
            f"within {settings.merge_within_deg:g}° and {settings.merge_within_ms:g} ms"
        )
    limits = {"shorter": settings.min_duration_ms, "longer": settings.max_duration_ms}
    outside = " or ".join(f"{side} than {ms:g} ms" for side, ms in limits.items() if ms)
    rejected = f"those {outside} were removed" if outside else "none was removed for its duration"
    return f"{merging}, and {rejected}."

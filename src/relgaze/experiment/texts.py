"""Every word on a session's screens, other than the stimuli and the tasks' instructions."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from relgaze.data.settings import Settings

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


def fill(text: str, **values: object) -> str:
    """Return the text with each `{name}` replaced. Any other brace stays as it is."""
    return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), text)


def using(*names: str) -> AfterValidator:
    """Validates that a text has no placeholder but these."""

    def check(text: str) -> str:
        if unknown := [name for name in _PLACEHOLDER.findall(text) if name not in names]:
            known = ", ".join(f"{{{name}}}" for name in names)
            raise ValueError(f"{{{unknown[0]}}} cannot be filled in. This text may use {known}")
        return text

    return AfterValidator(check)


class Texts(Settings):
    """What a lab translates. A name in braces is filled in, and stays in English."""

    proceed: str = Field(
        default="Press Enter to continue.",
        description="Under each message and prompt that waits for Enter.",
    )
    head: str = Field(
        default="Sit comfortably, and move your head until it fills the grey ring.",
        description="Above the guide to the head's place.",
    )
    head_good: str = Field(
        default="That is a good place.", description="Under it, when the head is in place."
    )
    head_unseen: str = Field(
        default="The tracker does not see your eyes.", description="When no eye is seen."
    )
    head_left: str = Field(
        default="Move to your left.", description="When the head is too far right."
    )
    head_right: str = Field(default="Move to your right.", description="When it is too far left.")
    head_up: str = Field(default="Sit a little higher.", description="When it is too low.")
    head_down: str = Field(default="Sit a little lower.", description="When it is too high.")
    head_closer: str = Field(default="Move closer.", description="When it is too far away.")
    head_back: str = Field(default="Move back.", description="When it is too near.")
    head_distance: Annotated[str, using("cm")] = Field(
        default="{cm} cm from the tracker", description="Under that advice. May use {cm}."
    )
    calibration: str = Field(
        default="The eye tracker will now be calibrated.\n"
        "Keep your head still, and look at the centre of each dot until it moves.\n\n"
        "Later, a dot comes before each list. Look at it until the text appears.",
        description="Before each calibration.",
    )
    validation: str = Field(
        default="Now a check. Keep still, and follow the dot again.",
        description="Shown for two seconds before a validation, unless it is empty.",
    )
    redo: str = Field(
        default="Some dots will come again. Keep still, and follow them.",
        description="Likewise, before single points are redone.",
    )
    practice: str = Field(
        default="First, some practice.", description="Before the practice trials."
    )
    main: str = Field(
        default="That was the practice. The experiment begins now.",
        description="After the practice trials.",
    )
    rest: Annotated[str, using("done", "total")] = Field(
        default="Time for a short break.\nYou have done {done} of {total} trials.",
        description="A break. May use {done} and {total}.",
    )
    resumed: str = Field(
        default="The experiment goes on from where it stopped.",
        description="At the start of a resumed session.",
    )
    end: str = Field(default="That was the last trial. Thank you!", description="The end screen.")
    choose_one: Annotated[str, using("lines")] = Field(
        default="Type the number of your choice (1 to {lines}), then press Enter.",
        description="Asks for the response. May use {lines}.",
    )
    choose_several: Annotated[str, using("lines", "choice", "choices")] = Field(
        default="Choice {choice} of {choices}: type its number (1 to {lines}), then press Enter.",
        description="Asks for each of several picks. May use {choice}, {choices} and {lines}.",
    )
    no_such_line: Annotated[str, using("lines")] = Field(
        default="Please type a number from 1 to {lines}, then press Enter.",
        description="After a number that is no line's. May use {lines}.",
    )
    chosen_already: str = Field(
        default="You have chosen that one already. Please type another number.",
        description="After the same number twice.",
    )
    choose_marked: Annotated[str, using("lines", "choices")] = Field(
        default="Choose {choices} of the {lines}.",
        description="Asks for picks that are marked in the text. May use {choices} and {lines}.",
    )
    too_few: Annotated[str, using("lines", "choices")] = Field(
        default="Please choose {choices} before you go on.",
        description="After Enter with too few picks clicked. May use {choices} and {lines}.",
    )
    rate: str = Field(default="How relevant was this text?", description="Asks for one rating.")
    rate_each: Annotated[str, using("sentence", "lines")] = Field(
        default="How relevant is the marked text? ({sentence} of {lines})",
        description="Asks for each sentence's rating. May use {sentence} and {lines}.",
    )
    click_or_type: str = Field(
        default="Click or type your answer, then press Enter.",
        description="Under those three requests.",
    )
    not_on_scale: str = Field(
        default="Please give one of the answers below, then press Enter.",
        description="After an answer that is not on the scale.",
    )
    done: str = Field(default="Done", description="The button that stands for Enter.")
    earlier_page: str = Field(
        default="Previous page", description="The button that turns back, during a response."
    )
    later_page: str = Field(default="Next page", description="The button that turns forward.")
    right: str = Field(default="That was right.", description="Feedback on a right answer.")
    wrong: str = Field(default="That was not right.", description="Feedback on a wrong answer.")
    validated: str = Field(
        default="Please wait for the experimenter.",
        description="Above the map of a validation.",
    )
    validation_passed: str = Field(
        default="Validation passed.", description="The verdict under the map."
    )
    validation_failed: str = Field(default="Validation FAILED.", description="The other verdict.")
    left_eye: str = Field(default="Left eye", description="Names its map and its figures.")
    right_eye: str = Field(default="Right eye", description="Likewise.")
    map_legend: str = Field(
        default="A line leads from each target to the gaze on it. Figures: error (spread).",
        description="Under the maps.",
    )
    eye_figures: Annotated[str, using("eye", "error", "worst", "precision", "loss")] = Field(
        default="{eye}: error {error} (worst {worst}), precision {precision}, data loss {loss}.",
        description="An eye's result. May use each name that is in the English.",
    )
    eye_unseen: Annotated[str, using("eye")] = Field(
        default="{eye}: not seen.", description="In its place. May use {eye}."
    )
    eye_not_judged: str = Field(
        default="This eye is not judged.",
        description="Under the eye that calibration.eye leaves out.",
    )
    eye_fails: Annotated[str, using("faults")] = Field(
        default="It fails: {faults}.", description="Lists the five below. May use {faults}."
    )
    fault_missed: Annotated[str, using("missed", "targets")] = Field(
        default="not seen at {missed} of {targets} targets",
        description="A fault. May use {missed} and {targets}.",
    )
    fault_mean: Annotated[str, using("limit")] = Field(
        default="mean error over {limit}", description="A fault. May use {limit}."
    )
    fault_worst: Annotated[str, using("limit")] = Field(
        default="worst error over {limit}", description="A fault. May use {limit}."
    )
    fault_precision: Annotated[str, using("limit")] = Field(
        default="precision over {limit}", description="A fault. May use {limit}."
    )
    fault_loss: Annotated[str, using("limit")] = Field(
        default="data loss over {limit}", description="A fault. May use {limit}."
    )
    calibration_failed: str = Field(
        default="The calibration did not work. Please wait for the experimenter.",
        description="When the tracker could not calibrate.",
    )
    calibration_keys: str = Field(
        default="F5: accept\nF6: calibrate again\nF8: quit",
        description="The experimenter's choices after a calibration.",
    )
    validate_keys: str = Field(
        default="F9: validate again", description="A further choice, after a validation."
    )
    redo_keys: str = Field(
        default="Click or type a point to mark it.\nF9: redo those, and validate again",
        description="In its place, if the tracker can redo single points.",
    )
    drift_failed: str = Field(
        default="The tracker did not find your gaze on the dot. Please wait for the experimenter.",
        description="When a drift check has timed out.",
    )
    drift_error: Annotated[str, using("error", "limit")] = Field(
        default="Gaze was {error}° away, at the pink mark. The ring is the limit of {limit}°.",
        description="Under that. May use {error} and {limit}.",
    )
    drift_unseen: str = Field(default="No eye was seen.", description="In its place.")
    drift_keys: str = Field(
        default="Enter: try again\nF5: run the trial anyway\nF6: recalibrate\n"
        "F7: skip the trial\nF8: quit",
        description="The experimenter's choices after that.",
    )
    paused: str = Field(
        default="Paused.\n\nF5: continue (a trial starts again)\n"
        "F6: recalibrate\nF7: skip\nF8: quit",
        description="The pause screen.",
    )
    confirm_quit: str = Field(
        default="Stop the session? It can be resumed later.\n\nF8: stop\nF5: continue",
        description="Asks before quitting.",
    )

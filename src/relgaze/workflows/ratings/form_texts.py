"""The `form` section of config.yaml: the words that the rating form has and a session has not."""

from typing import Annotated

from pydantic import Field

from relgaze.data.settings import Settings
from relgaze.experiment.texts import using


class FormTexts(Settings):
    """What a lab translates. The last page says `texts.end`."""

    language: str = Field(
        default="en", description="Of these texts and the titles, for screen readers, such as fi."
    )
    title: str = Field(default="Choosing titles", description="The form's name.")
    instructions: str | None = Field(
        default=None,
        description="Above each list. If unset, the first paragraph of tasks.titles.instructions.",
    )
    progress: Annotated[str, using("number", "total")] = Field(
        default="List {number} of {total}", description="The heading. May use {number} and {total}."
    )
    choose: Annotated[str, using("choices")] = Field(
        default="Choose {choices} of these titles.", description="The request. May use {choices}."
    )
    submit: str = Field(default="Save and continue", description="The button.")
    may_stop: str = Field(
        default="You can stop after any list. Open your link again to continue.",
        description="Under each list.",
    )
    wrong_count: Annotated[str, using("chosen", "choices")] = Field(
        default="You chose {chosen}. Please choose exactly {choices}.",
        description="After too few or too many. May use {chosen} and {choices}.",
    )
    repeated: str = Field(
        default="Your first answer to that list is saved already, and cannot be changed.",
        description="After a double click, or a list that is sent again.",
    )
    mismatch: str = Field(
        default="That answer does not fit your list, and was not saved. Please choose again.",
        description="After titles that were not on the list.",
    )
    saved: str = Field(
        default="Your choices are saved. You can close this page.", description="On the last page."
    )
    no_link: str = Field(
        default="Please open the personal link that you were given. If you did, check that all of "
        "it was copied, or ask the researcher for it again.",
        description="At any address that is nobody's link.",
    )
    refused: str = Field(
        default="That did not come from the form, and was not saved. Please open your link again.",
        description="After a post that is too large, or from another site.",
    )
    unavailable: str = Field(
        default="Something went wrong on our side. Your earlier lists are saved. Please reload "
        "this page in a moment, and tell the researcher if that does not help.",
        description="When the study store cannot be used.",
    )

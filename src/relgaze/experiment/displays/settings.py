"""The `display` section of config.yaml."""

from typing import ClassVar

from pydantic import Field, NonNegativeInt

from relgaze.data.settings import Settings


class DisplaySettings(Settings):
    """The window in which the participant reads."""

    may_shrink: ClassVar[bool] = False

    full_screen: bool = Field(
        default=True, description="Fill the monitor. A smaller window is only for piloting."
    )
    monitor: NonNegativeInt = Field(
        default=0, description="Which monitor shows the window, counted from 0."
    )
    show_gaze: bool = Field(
        default=False, description="Show where the reader looks, in a replay and nowhere else."
    )

    def for_replay(self) -> "DisplaySettings":
        """Return these settings for a window in which pages may shrink to fit the monitor."""
        return _ForReplay(**self.model_dump())


class _ForReplay(DisplaySettings):
    # No setting, since it would falsify the word boxes of anyone who is being recorded.
    may_shrink = True

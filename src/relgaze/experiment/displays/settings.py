"""The `display` section of config.yaml."""

from pydantic import Field, NonNegativeInt

from relgaze.data.settings import Settings


class DisplaySettings(Settings):
    """The window in which the participant reads."""

    full_screen: bool = Field(
        default=True, description="Fill the monitor. A smaller window is only for piloting."
    )
    monitor: NonNegativeInt = Field(
        default=0, description="Which monitor shows the window, counted from 0."
    )

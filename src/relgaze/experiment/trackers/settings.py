"""The `tracker` section of config.yaml."""

import os
from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, StringConstraints, field_validator, model_validator

from relgaze.data.settings import Settings

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class TobiiSettings(Settings):
    """Which Tobii to use. With neither an address nor a serial number, the only one found."""

    address: _Text | None = Field(
        default=None, description="As Tobii Pro Eye Tracker Manager shows it."
    )
    serial_number: _Text | None = Field(
        default=None, description="Picks one of several trackers, in place of an address."
    )
    rate_hz: PositiveFloat | None = Field(
        default=None, description="The sampling rate. By default the tracker keeps its own."
    )
    license_file: _Text | None = Field(
        default=None,
        description="For a tracker that needs a licence, such as the 4C. A path from the study's "
        "folder, or a full one.",
    )

    @model_validator(mode="after")
    def _names_one_tracker(self) -> "TobiiSettings":
        if self.address and self.serial_number:
            raise ValueError("give an address or a serial_number, not both")
        return self


class EyeLinkSettings(Settings):
    """Where the EyeLink's host PC is, and how it records."""

    address: _Text | None = Field(
        default=None, description="The host PC's IP address, which must be given."
    )
    rate_hz: Literal[250, 500, 1000, 2000] | None = Field(
        default=None, description="The sampling rate. By default the host keeps its own."
    )
    eyes: Literal["both", "left", "right"] | None = Field(
        default=None, description="The eyes to track. By default those chosen on the host."
    )

    @field_validator("address")
    @classmethod
    def _is_ip_address(cls, address: str | None) -> str | None:
        # pylink takes some other texts to mean its default address, or its dummy mode.
        try:
            return address and str(IPv4Address(address))
        except ValueError:
            raise ValueError("must be an IP address: four numbers joined by dots") from None


class TrackerSettings(Settings):
    """The eye tracker. None is contacted until one is named."""

    name: str | None = Field(
        default=None,
        description="The tracker to use, unless --tracker names another: tobii, eyelink, replay, "
        "simulated, mouse, or a lab's own.",
    )
    tobii: TobiiSettings = Field(default=TobiiSettings(), description="For a Tobii Pro tracker.")
    eyelink: EyeLinkSettings = Field(default=EyeLinkSettings(), description="For an EyeLink.")
    options: dict[str, str] = Field(
        default={}, description="For a lab's own tracker, which gets each as text."
    )

    @field_validator("name")
    @classmethod
    def _in_lower_case(cls, name: str | None) -> str | None:
        # It is looked up only when used, so that a study opens where its plug-in is missing.
        name = name and name.strip().lower()
        return None if name in ("", "none") else name

    def in_study(self, study: Path | str) -> "TrackerSettings":
        """Return these settings with the full path of the file that they name, if any."""
        if not (name := self.tobii.license_file):
            return self
        path = Path(study, os.path.expanduser(name)).absolute()  # noqa: PTH111  (it never raises)
        tobii = self.tobii.model_copy(update={"license_file": str(path)})
        return self.model_copy(update={"tobii": tobii})

"""The base of every section of config.yaml."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, field_validator

from relgaze.data.limits import MAX_NUMBER


@dataclass(frozen=True)
class InNewStudies:
    """The value that `relgaze init` writes for a setting, in place of its default.

    A config.yaml that does not name the setting keeps the default, so no existing study changes.
    Write `Annotated[float, InNewStudies(500)] = Field(default=0, ...)`.
    """

    value: object


class Settings(BaseModel):
    """Settings cannot change once made, and a misspelt one is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @field_validator("*")
    @classmethod
    def _cannot_overflow(cls, value: object) -> object:
        for each in value if isinstance(value, tuple) else (value,):
            if isinstance(each, float) and each and not 1 / MAX_NUMBER <= abs(each) <= MAX_NUMBER:
                raise ValueError(f"its size must be from {1 / MAX_NUMBER:g} to {MAX_NUMBER:g}")
        return value

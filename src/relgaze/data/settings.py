"""The base of every section of config.yaml."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Settings cannot change once made, and a misspelt one is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

"""The mappings that come with relgaze: one file in `trackers/` for each, named as its format."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from relgaze.data.readers.mappings.matching import Match, match
from relgaze.data.readers.mappings.settings import ColumnMapping
from relgaze.data.settings import Settings
from relgaze.data.settings_file import read_settings


class _Readers(Settings):
    columns: ColumnMapping


class _ConfigExcerpt(Settings):
    """Each file is written as a config.yaml, so that it can be copied into one."""

    readers: _Readers


@dataclass(frozen=True)
class Shipped:
    """A mapping that needs no setting.

    Attributes:
        text: its file, whose first line is a comment that gives its title.
    """

    mapping: ColumnMapping
    text: str

    @property
    def title(self) -> str:
        return self.text.partition("\n")[0].strip("# .")


@cache
def shipped_mappings() -> dict[str, Shipped]:
    """Return the mappings by the name of their format."""
    return {
        path.stem: Shipped(
            read_settings(path, _ConfigExcerpt).readers.columns, path.read_text(encoding="utf-8")
        )
        for path in sorted((Path(__file__).parent / "trackers").glob("*.yaml"))
    }


def recognise(head: str) -> tuple[str, Match] | None:
    """Return the format of the file that starts with `head`, and how its mapping fits.

    Of several that fit, the one that asks for the most evidence is taken.
    """
    fits = [
        (format, found)
        for format, shipped in shipped_mappings().items()
        if (found := match(head, shipped.mapping))
    ]
    return max(fits, key=lambda fit: _evidence(fit[1]), default=None)


def _evidence(found: Match) -> tuple[bool, int]:
    return bool(found.mapping.distinct), sum(column.required for column in found.columns)

"""Look through a workbook's zip archive, in little memory, before openpyxl loads it."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from xml.parsers import expat

from relgaze.data import limits
from relgaze.errors import InputError

# openpyxl makes an object for each cell in the range of one of these.
_SPREADING = ("mergeCell", "hyperlink", "comment")
LAST_ROW, _LAST_COLUMN = 2**20, 2**14
_BLOCK_BYTES = 2**16


@dataclass
class Part:
    """What a member of the archive holds that its rows, read one at a time, do not show.

    Attributes:
        merged_with_above: by row number, the columns, from 0, whose cell goes on from the last row.
    """

    has_formulas: bool = False
    is_out_of_order: bool = False
    last_filled_row: int = 0
    n_filled_rows: int = 0
    merged_with_above: dict[int, list[int]] = field(default_factory=dict)


def is_workbook(path: Path) -> bool:
    """Tell whether a file is a zip archive, as xlsx files are.

    A pipe or a device is never opened.
    """
    return path.is_file() and zipfile.is_zipfile(path)


@contextmanager
def parsing_workbook(path: Path) -> Iterator[None]:
    """Blame the file for any error, since a damaged workbook raises whatever its parsers do."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{path} is not an xlsx workbook that can be read ({error}). Save it again as xlsx "
            "or CSV."
        ) from error


def check_archive(path: Path, max_bytes: int | None = None) -> dict[str, Part]:
    """Return a workbook's parts by name, or raise `InputError` if it would unpack beyond a limit.

    A damaged archive raises whatever zipfile does.

    Args:
        max_bytes: a higher limit, for worksheets that will be read a row at a time.
    """
    max_bytes = max_bytes or limits.MAX_WORKBOOK_BYTES
    limits.check_file(path, max_bytes)
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    held = [member for member in members if not member.filename.startswith("xl/worksheets/")]
    for some, most in ((members, max_bytes), (held, limits.MAX_WORKBOOK_BYTES)):
        size = sum(member.file_size for member in some)
        limits.check_size(path, size, path.stat().st_size, most, limits.WORKBOOK_CHECKED_FROM_BYTES)
    return _inspect(path, tuple((member.filename, member.CRC) for member in members))


@lru_cache(maxsize=1)
def _inspect(path: Path, _checksums: tuple[tuple[str, int], ...]) -> dict[str, Part]:
    """Look at each part. The result is cached, since a reader opens its file several times."""
    parts = {}
    with zipfile.ZipFile(path) as archive:
        inspection = _Inspection(path)
        for member in archive.infolist():
            # The other methods cannot be unpacked a block at a time.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("it is not compressed as workbooks are")
            parts[member.filename] = inspection.begin()
            # Reading to the end shows up, by its checksum, a member that understates its size.
            with archive.open(member) as file:
                while block := file.read(_BLOCK_BYTES):
                    inspection.feed(block)
    return parts


class _Inspection:
    """Follows the XML of each member in turn."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._n_spread = 0

    def begin(self) -> Part:
        self._part = Part()
        self._depth = self._row = 0
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._open
        self._parser.EndElementHandler = self._close
        self._parser.EntityDeclHandler = self._refuse_entity
        return self._part

    def feed(self, block: bytes) -> None:
        # Pictures are no XML, and openpyxl reports XML that is damaged.
        with suppress(expat.ExpatError):
            self._parser.Parse(block)

    def _open(self, name: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > limits.MAX_XML_DEPTH:
            raise self._foreign(f"is nested over {limits.MAX_XML_DEPTH} deep")
        name = name.rpartition(":")[2]
        if name == "row":
            number = attributes.get("r", "")
            self._row = int(number[:20]) if number.isdecimal() else self._row + 1
        elif name in ("v", "is", "f"):
            part = self._part
            part.has_formulas |= name == "f"
            if self._row != part.last_filled_row:
                part.is_out_of_order |= self._row < part.last_filled_row
                part.last_filled_row, part.n_filled_rows = self._row, part.n_filled_rows + 1
        elif "ref" in attributes and name.endswith(_SPREADING):
            left, top, right, bottom = _bounds(attributes["ref"])
            self._n_spread += (abs(right - left) + 1) * (abs(bottom - top) + 1)
            if self._n_spread > limits.MAX_MERGED_CELLS:
                raise InputError(
                    f"{self._path} has over {limits.MAX_MERGED_CELLS:,} cells that are merged or "
                    f"linked, such as {attributes['ref'][:30]}. Unmerge them, or save it as CSV."
                )
            if name == "mergeCell":
                for row in range(top + 1, bottom + 1):
                    self._part.merged_with_above.setdefault(row, []).append(left - 1)

    def _close(self, _name: str) -> None:
        self._depth -= 1

    def _refuse_entity(self, *_declaration: object) -> None:
        raise self._foreign("declares XML entities")

    def _foreign(self, fault: str) -> InputError:
        return InputError(f"{self._path} {fault}, unlike any workbook. Save it again as xlsx.")


def _bounds(cell_range: str) -> tuple[int, int, int, int]:
    from openpyxl.utils.cell import range_boundaries

    left, top, right, bottom = range_boundaries(cell_range.rpartition("!")[2])
    return left or 1, top or 1, right or _LAST_COLUMN, bottom or LAST_ROW

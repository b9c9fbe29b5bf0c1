"""Look through a workbook's zip archive, in little memory, before openpyxl loads it whole."""

import zipfile
from contextlib import suppress
from pathlib import Path
from xml.parsers import expat

from relgaze.data import limits
from relgaze.errors import InputError

# openpyxl makes an object for each cell in the range of one of these.
_SPREADING = ("mergeCell", "hyperlink", "comment")
LAST_ROW, _LAST_COLUMN = 2**20, 2**14
_BLOCK_BYTES = 2**16


def is_workbook(path: Path) -> bool:
    """Tell whether a file is a zip archive, as xlsx files are.

    A pipe or a device is never opened.
    """
    return path.is_file() and zipfile.is_zipfile(path)


def check_archive(path: Path) -> None:
    """Raise `InputError` if a workbook would unpack beyond a limit.

    A damaged archive raises whatever zipfile does.
    """
    limits.check_file(path, limits.MAX_WORKBOOK_BYTES)
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        limits.check_size(
            path,
            sum(member.file_size for member in members),
            path.stat().st_size,
            limits.MAX_WORKBOOK_BYTES,
            limits.WORKBOOK_CHECKED_FROM_BYTES,
        )
        inspection = _Inspection(path)
        for member in members:
            # The other methods cannot be unpacked a block at a time.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("it is not compressed as workbooks are")
            inspection.begin()
            # Reading to the end shows up, by its checksum, a member that understates its size.
            with archive.open(member) as file:
                while block := file.read(_BLOCK_BYTES):
                    inspection.feed(block)


class _Inspection:
    """Follows the XML of each member in turn."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._n_spread = 0

    def begin(self) -> None:
        self._depth = 0
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._open
        self._parser.EndElementHandler = self._close
        self._parser.EntityDeclHandler = self._refuse_entity

    def feed(self, block: bytes) -> None:
        # Pictures are no XML, and openpyxl reports XML that is damaged.
        with suppress(expat.ExpatError):
            self._parser.Parse(block)

    def _open(self, name: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > limits.MAX_XML_DEPTH:
            raise self._foreign(f"is nested over {limits.MAX_XML_DEPTH} deep")
        if "ref" in attributes and name.endswith(_SPREADING):
            self._n_spread += _n_cells(attributes["ref"])
            if self._n_spread > limits.MAX_MERGED_CELLS:
                raise InputError(
                    f"{self._path} has over {limits.MAX_MERGED_CELLS:,} cells that are merged or "
                    f"linked, such as {attributes['ref'][:30]}. Unmerge them, or save it as CSV."
                )

    def _close(self, _name: str) -> None:
        self._depth -= 1

    def _refuse_entity(self, *_declaration: object) -> None:
        raise self._foreign("declares XML entities")

    def _foreign(self, fault: str) -> InputError:
        return InputError(f"{self._path} {fault}, unlike any workbook. Save it again as xlsx.")


def _n_cells(cell_range: str) -> int:
    from openpyxl.utils.cell import range_boundaries

    left, top, right, bottom = range_boundaries(cell_range.rpartition("!")[2])
    width, height = (right or _LAST_COLUMN) - (left or 1), (bottom or LAST_ROW) - (top or 1)
    return int((abs(width) + 1) * (abs(height) + 1))

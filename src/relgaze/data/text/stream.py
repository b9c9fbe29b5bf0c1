"""Any text file as a stream of UTF-8 lines, in bounded memory."""

import codecs
import gzip
import warnings
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing
from io import BufferedReader
from itertools import chain
from pathlib import Path

from relgaze.data.limits import MAX_LINE_BYTES, MAX_TEXT_BYTES, check_file, check_size, in_units
from relgaze.data.text.encoding import describe_binary, detect_encoding, mend_utf8
from relgaze.errors import InputError, InputWarning

# No more than MAX_LINE_BYTES, so that only a line that spans blocks can be too long.
BLOCK_BYTES = 2**20
HEAD_BYTES = 2**18
_SNIFFED_BYTES = 2**13


class NotTextError(InputError):
    """A picture, an archive or some other binary file."""


def read_chunks(
    path: Path | str, *, max_bytes: int = MAX_TEXT_BYTES
) -> Generator[bytes, None, None]:
    """Yield a text file, gzipped or not, as valid UTF-8 in chunks of about a megabyte.

    A chunk is whole lines, each ending in a line feed; only the file's last line may lack it.
    Where the file is known to be cut off (gzip ends early, or a crash left zeros at its end), the
    unfinished line is left out, with an `InputWarning`.

    Raises:
        InputError: the file is missing, unreadable, binary, damaged, or beyond a limit.
    """
    source = _Source(Path(path), max_bytes, BLOCK_BYTES)
    yield from source.chunks()
    for doubt in source.doubts():
        warnings.warn(f"{path} {doubt}", InputWarning, stacklevel=2)


def read_head(path: Path | str) -> str:
    """The first lines, at least `HEAD_BYTES` of them, for telling formats apart. It never warns."""
    head = b""
    with closing(_Source(Path(path), MAX_TEXT_BYTES, HEAD_BYTES).chunks()) as chunks:
        while len(head) < HEAD_BYTES and (chunk := next(chunks, b"")):
            head += chunk
    return head.decode("utf-8")


class _Source:
    """One pass over a file, and what it showed to be amiss."""

    def __init__(self, path: Path, max_bytes: int, block_bytes: int) -> None:
        self._path = path
        self._max_bytes = max_bytes
        self._block_bytes = block_bytes
        self._is_cut_off = False
        self._is_foreign = False

    def doubts(self) -> Iterator[str]:
        if self._is_cut_off:
            yield "is cut off. Its whole lines were read. Copy it again if the original is whole."
        if self._is_foreign:
            yield (
                "is not Unicode, and was read as Windows-1252 (Western European), which seems "
                "to garble its letters. Save it as UTF-8."
            )

    def chunks(self) -> Generator[bytes, None, None]:
        try:
            check_file(self._path, self._max_bytes)
            with self._path.open("rb") as file:
                for lines in self._whole_lines(self._narrowed(self._blocks(file))):
                    if chunk := self._normalised(lines):
                        yield chunk
        except (gzip.BadGzipFile, zlib.error) as error:
            raise InputError(
                f"{self._path} is a damaged gzip file ({error}). Copy or compress it again."
            ) from error
        except FileNotFoundError as error:
            raise InputError(f"There is no file {self._path}. Check its name.") from error
        except OSError as error:
            raise InputError(
                f"Cannot read {self._path}: {error.strerror or error}. Check its name and "
                "permissions, and close any program that has it open."
            ) from error

    def _blocks(self, file: BufferedReader) -> Iterator[bytes]:
        if not file.peek(2).startswith(b"\x1f\x8b"):
            yield from iter(lambda: file.read(self._block_bytes), b"")
            return
        block = bytearray()
        size = 0
        try:
            with gzip.GzipFile(fileobj=file) as unpacked:
                # Not read(), which loses what it has gathered when the file ends early.
                while piece := unpacked.read1(self._block_bytes - len(block)):
                    size += len(piece)
                    check_size(self._path, size, file.tell(), self._max_bytes)
                    block += piece
                    if len(block) == self._block_bytes:
                        yield bytes(block)
                        block.clear()
        except EOFError:
            self._is_cut_off = True
        yield bytes(block)

    def _narrowed(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """The blocks with UTF-16 and UTF-32 turned into UTF-8, in which lines can be found."""
        first = next(blocks, b"")
        encoding = detect_encoding(first[:_SNIFFED_BYTES])
        if description := describe_binary(first[:_SNIFFED_BYTES], encoding):
            raise NotTextError(f"{self._path} is {description}")
        if encoding == "utf-8":
            yield from chain([first], blocks)
            return
        decoder = codecs.getincrementaldecoder(encoding)("replace")
        for block in chain([first], blocks):
            yield decoder.decode(block).encode("utf-8")
        self._is_cut_off |= bool(decoder.getstate()[0])

    def _whole_lines(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        rest = b""
        for block in blocks:
            text = rest + block
            if len(text) > MAX_LINE_BYTES:
                self._check_first_line(text)
            # Carriage returns at the very end may belong to a line feed in the next block.
            end = max(text.rfind(b"\n"), text.rfind(b"\r", 0, len(text.rstrip(b"\r")))) + 1
            rest = text[end:]
            if rest.endswith(b"\0\0"):
                rest = rest.rstrip(b"\0") + b"\0"
            self._check_line_length(len(rest))
            yield text[:end]
        self._is_cut_off |= rest.endswith(b"\0")
        if not self._is_cut_off:
            yield rest.removesuffix(b"\x1a")  # DOS programs mark the end of a file so.

    def _check_first_line(self, text: bytes) -> None:
        if ends := [at for at in (text.find(b"\n"), text.find(b"\r")) if at >= 0]:
            self._check_line_length(min(ends))

    def _check_line_length(self, length: int) -> None:
        if length > MAX_LINE_BYTES:
            raise InputError(
                f"{self._path} has a line of over {in_units(MAX_LINE_BYTES)}, so it is no table "
                "or recording. Check that it is the right file."
            )

    def _normalised(self, lines: bytes) -> bytes:
        if b"\r" in lines:
            lines = lines.replace(b"\r\n", b"\n")
        if b"\r" in lines:
            # The pair remains where CRLF was converted to CRLF once more.
            lines = lines.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if lines.isascii():
            return lines
        # Files that were joined have a byte-order mark at each seam.
        lines, is_foreign = mend_utf8(lines.replace(codecs.BOM_UTF8, b""))
        self._is_foreign |= is_foreign
        return lines

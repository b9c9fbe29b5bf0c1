"""Any text file as a stream of UTF-8 lines, in bounded memory."""

import codecs
import gzip
import json
import re
import warnings
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from io import SEEK_END, BufferedReader
from itertools import chain
from pathlib import Path

from relgaze.data.limits import MAX_LINE_BYTES, MAX_TEXT_BYTES, check_file, check_size, in_units
from relgaze.data.text.binary import describe_binary
from relgaze.data.text.encoding import AS_WINDOWS_1252, current_decoding
from relgaze.data.text.worksheets import csv_blocks, csv_head, is_xlsx
from relgaze.errors import InputError, InputWarning

# No more than MAX_LINE_BYTES, so that only a line that spans blocks can be too long.
BLOCK_BYTES = 2**20
HEAD_BYTES = 2**18
_SNIFFED_BYTES = 2**13
_QUOTED_BYTES = 24
_SPOT_CHECKS = 1024
_JSON_START = re.compile(rb'(?:\xef\xbb\xbf)?[\s\[]*\{\s*"')


class NotTextError(InputError):
    """A picture, an archive or some other binary file."""


def read_chunks(
    path: Path | str, *, max_bytes: int = MAX_TEXT_BYTES
) -> Generator[bytes, None, None]:
    """Yield a text file, gzipped or not, as valid UTF-8 in chunks of about a megabyte.

    A workbook's table comes as CSV.

    A chunk is whole lines, each ending in a line feed; only the file's last line may lack it.
    Where the file is known to be cut off (gzip ends early, or a crash left zeros at its end), the
    unfinished line is left out, with an `InputWarning`. A file that is not Unicode is read in the
    code page of `using_encoding`, or else as Windows-1252, with an `InputWarning`.

    Raises:
        InputError: the file is missing, unreadable, binary, damaged, or beyond a limit.
    """
    source = _FilePass(Path(path), max_bytes, BLOCK_BYTES)
    yield from source.chunks()
    for doubt in source.doubts():
        warnings.warn(f"{path} {doubt}", InputWarning, stacklevel=2)


def read_whole(path: Path, max_bytes: int) -> str:
    """Return all that `read_chunks` would yield, though a line be of any length, as in JSON."""
    source = _FilePass(path, max_bytes, BLOCK_BYTES)
    text = b"".join(source.chunks(lambda blocks: [b"".join(blocks)])).decode("utf-8")
    for doubt in source.doubts():
        warnings.warn(f"{path} {doubt}", InputWarning, stacklevel=2)
    return text


def is_json(head: str) -> bool:
    """Tell whether a file starts with a JSON object, or with an array of them."""
    return bool(_JSON_START.match(head[:_SNIFFED_BYTES].encode("utf-8")))


def read_head(path: Path | str) -> str:
    """Return a file's first lines, `HEAD_BYTES` or more, to tell formats apart. Never warn."""
    head = b""
    source = _FilePass(Path(path), MAX_TEXT_BYTES, HEAD_BYTES)
    with closing(source.chunks(source.lines_or_json)) as chunks:
        while len(head) < HEAD_BYTES and (chunk := next(chunks, b"")):
            head += chunk
    return head.decode("utf-8")


class _FilePass:
    """One pass over a file, and what it showed to be amiss."""

    def __init__(self, path: Path, max_bytes: int, block_bytes: int) -> None:
        self._path = path
        self._max_bytes = max_bytes
        self._block_bytes = block_bytes
        self._is_cut_off = False
        self._decoding = current_decoding()
        self._is_utf8 = True
        self._has_utf8_mark = False
        self._example = ""
        self._other_worksheets: list[str] = []

    def doubts(self) -> Iterator[str]:
        if self._other_worksheets:
            yield (
                f"has worksheets with other tables, which were not read: "
                f"{', '.join(self._other_worksheets)}. To read one, save it as CSV."
            )
        if self._is_cut_off:
            yield "is cut off. Its whole lines were read. Copy it again if the original is whole."
        if self._example and self._path not in self._decoding.warned_of:
            self._decoding.warned_of.add(self._path)
            yield (
                "is not Unicode, so Windows-1252 (Western European) was assumed, which gives "
                f"{self._example!r}. Name its code page in the study's config.yaml, such as "
                "`encoding: cp1250`, or `encoding: cp1252` if that is right. Or save it as UTF-8."
            )

    def lines_or_json(self, blocks: Iterator[bytes]) -> Iterable[bytes]:
        """Return whole lines, or only the first block of JSON, which may be one long line."""
        first = next(blocks, b"")
        if _JSON_START.match(first):
            return [first.decode("utf-8", "ignore").encode("utf-8")]
        return self._whole_lines(chain([first], blocks))

    def chunks(
        self, pieces: Callable[[Iterator[bytes]], Iterable[bytes]] | None = None
    ) -> Generator[bytes, None, None]:
        pieces = pieces or self._whole_lines
        try:
            check_file(self._path, self._max_bytes)
            if is_xlsx(self._path):
                yield from filter(None, self._workbook_blocks())
                return
            with self._path.open("rb") as file:
                for lines in pieces(self._narrowed(self._blocks(file))):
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

    def _workbook_blocks(self) -> Iterable[bytes]:
        if self._block_bytes == HEAD_BYTES:
            return [csv_head(self._path, HEAD_BYTES)]
        return csv_blocks(self._path, self._max_bytes, self._block_bytes, self._other_worksheets)

    def _blocks(self, file: BufferedReader) -> Iterator[bytes]:
        if not file.peek(2).startswith(b"\x1f\x8b"):
            zeros = bytes(self._block_bytes)
            for stored in iter(lambda: file.read(self._block_bytes), b""):
                yield stored
                if stored == zeros and _only_zeros_follow(file):
                    return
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
        # The standard library tells the forms of Unicode apart by their mark, or their zero bytes.
        encoding = json.detect_encoding(first)
        is_wide = not encoding.startswith("utf-8")
        self._has_utf8_mark = encoding == "utf-8-sig"
        if kind := describe_binary(first[:_SNIFFED_BYTES], encoding if is_wide else "latin-1"):
            raise NotTextError(f"{self._path} is {kind}")
        if not is_wide:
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
        return lines if lines.isascii() else self._as_utf8(lines)

    def _as_utf8(self, lines: bytes) -> bytes:
        # Files that were joined have a byte-order mark at each seam.
        unmarked = lines.replace(codecs.BOM_UTF8, b"")
        code_page = None if self._has_utf8_mark else self._decoding.code_page
        try:
            if self._is_utf8:
                unmarked.decode("utf-8")
                return unmarked
        except UnicodeDecodeError as error:
            # For good, since a few letters of a code page, such as PÓŁ, can pass for UTF-8.
            self._is_utf8 = False
            if not code_page:
                self._example = _words_at(error).decode("utf-8", AS_WINDOWS_1252)
        if not code_page:
            return unmarked.decode("utf-8", AS_WINDOWS_1252).encode("utf-8")
        try:
            return lines.decode(code_page).encode("utf-8")
        except UnicodeDecodeError as error:
            raise InputError(
                f"{self._path} is neither Unicode nor {code_page}, at "
                f"{_words_at(error).decode(code_page, 'replace')!r}. Correct `encoding` in "
                "config.yaml, or save the file as UTF-8."
            ) from None


def _only_zeros_follow(file: BufferedReader) -> bool:
    """Tell by spot checks whether the rest of a file is zeros: a crash may leave gigabytes."""
    start, end = file.tell(), file.seek(0, SEEK_END)
    stride = max((end - start) // _SPOT_CHECKS, _SNIFFED_BYTES)
    try:
        for at in (max(end - _SNIFFED_BYTES, start), *range(start, end, stride)):
            file.seek(at)
            if (spot := file.read(_SNIFFED_BYTES)) != bytes(len(spot)):
                return False
        return True
    finally:
        file.seek(start)


def _words_at(error: UnicodeDecodeError) -> bytes:
    """Return the text around a byte that could not be decoded, within its line."""
    before = error.object[: error.start].rpartition(b"\n")[2][-_QUOTED_BYTES:]
    return before + error.object[error.start :][:_QUOTED_BYTES].partition(b"\n")[0]

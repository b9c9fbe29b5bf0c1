import gzip
import os
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relgaze.data.text import read_chunks, read_head, stream, using_encoding
from relgaze.errors import InputError, InputWarning

pytestmark = pytest.mark.filterwarnings("error::relgaze.errors.InputWarning")

TEXT = "time\tword\n10\tpäivää\n20\t€5 “quoted”\n"
WIDE = ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


def saved(folder, content):
    path = folder / "file.txt"
    path.write_bytes(content)
    return path


def read(path, **limits):
    return b"".join(read_chunks(path, **limits)).decode("utf-8")


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    ("encoding", "mark"),
    [("cp1252", ""), *((name, mark) for name in ["utf-8", *WIDE] for mark in ["", "\ufeff"])],
)
def test_every_way_of_saving_gives_the_same_text(tmp_path, encoding, mark, line_end, pack):
    path = saved(tmp_path, pack((mark + TEXT.replace("\n", line_end)).encode(encoding)))
    with using_encoding("cp1252"):
        assert read(path) == read_head(path) == TEXT


@pytest.mark.parametrize("before", ["", TEXT], ids=["alone", "after utf-8"])
def test_windows_1252_is_assumed_with_one_warning(tmp_path, monkeypatch, before):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 16)
    path = saved(tmp_path, before.encode("utf-8") + TEXT.encode("cp1252"))
    with pytest.warns(InputWarning, match=r"Windows-1252.*päivää.*`encoding: cp1250`") as caught:
        assert read(path) == before + TEXT
    assert len(caught) == 1


@pytest.mark.parametrize(("word", "encoding"), [("привет", "cp1251"), ("こんにちは", "shift_jis")])
def test_another_code_page_is_not_misread_in_silence(tmp_path, word, encoding):
    with pytest.warns(InputWarning, match="save it as UTF-8"):
        read(saved(tmp_path, f"word\n{word}\n".encode(encoding)))


def test_letters_that_pass_for_utf8_stay_in_their_files_code_page(tmp_path):
    with using_encoding("cp1250"):
        assert read(saved(tmp_path, "żółw\nPÓŁ".encode("cp1250"))) == "żółw\nPÓŁ"


def test_a_mark_of_utf8_outranks_the_named_code_page(tmp_path):
    with using_encoding("cp1250"), pytest.warns(InputWarning, match="Windows-1252"):
        assert read(saved(tmp_path, "żółw\n".encode("utf-8-sig") + b"5\xb0\n")) == "żółw\n5°\n"


def test_a_file_that_does_not_fit_the_named_code_page_is_refused(tmp_path):
    path = saved(tmp_path, "word\nこんにちは、\n".encode("cp932"))
    with using_encoding("cp1250"), pytest.raises(InputError, match=r"nor cp1250.*Correct `enc"):
        read(path)


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(
    lines=st.lists(st.text("ab1,\t ä€語😀", max_size=12), min_size=1, max_size=12),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8-sig", "utf-16", "utf-32"]),
    block_bytes=st.integers(16, 40),
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_chunks_are_whole_lines_wherever_blocks_end(
    tmp_path_factory, lines, line_end, encoding, block_bytes, pack
):
    content = "".join(line + line_end for line in lines).encode(encoding)
    path = saved(tmp_path_factory.getbasetemp(), pack(content))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stream, "BLOCK_BYTES", block_bytes)
        chunks = [chunk.decode("utf-8") for chunk in read_chunks(path)]
    assert all(chunk.endswith("\n") for chunk in chunks)
    assert "".join(chunks) == "".join(line + "\n" for line in lines)


def test_cut_off_gzip_yields_its_whole_lines(tmp_path):
    text = "".join(f"{number}\t{number**2}\n" for number in range(5000))
    packed = gzip.compress(text.encode())
    with pytest.warns(InputWarning, match="cut off"):
        held = read(saved(tmp_path, packed[: len(packed) // 2]))
    assert text.startswith(held)
    assert held.endswith("\n")
    assert len(held) > 0.4 * len(text)


def test_zeros_left_by_a_crash_are_a_cut(tmp_path):
    with pytest.warns(InputWarning, match="cut off"):
        assert read(saved(tmp_path, b"1\t2\n3\t" + bytes(3 * 2**20))) == "1\t2\n"


def test_memory_does_not_grow_with_the_file(tmp_path):
    path = saved(tmp_path, b"1000\t512.3\t384.1\t1020.0\t...\r\n" * 1_000_000)
    tracemalloc.start()
    lines = sum(chunk.count(b"\n") for chunk in read_chunks(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert lines == 1_000_000
    assert peak < path.stat().st_size / 3


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        pytest.param(lambda: np.random.default_rng(0).bytes(5000), "binary", id="random"),
        pytest.param(lambda: np.arange(900, dtype="<i2").tobytes(), "binary", id="integers"),
        pytest.param(lambda: bytes(5000), "binary", id="zeros"),
        pytest.param(lambda: b"PK\x03\x04sheet", "Save the sheet as CSV", id="workbook"),
        pytest.param(lambda: b"\x1f\x8b" + b"junk" * 9, "damaged gzip", id="false gzip"),
        pytest.param(lambda: gzip.compress(b"a\n")[:-8] + bytes(8), "damaged gzip", id="checksum"),
        pytest.param(lambda: b"a\n" + b"b" * (2**20 + 1) + b"\n", "line of over", id="long line"),
        pytest.param(lambda: gzip.compress(b"0\n" * 2**24), "200 times", id="bomb"),
    ],
)
def test_what_is_not_text_is_refused_with_the_cause(tmp_path, make, cause):
    with pytest.raises(InputError, match=rf"file\.txt.*{cause}"):
        read(saved(tmp_path, make()))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_size_limit_counts_unpacked_bytes(tmp_path, pack):
    with pytest.raises(InputError, match="more than 1 MB"):
        read(saved(tmp_path, pack(b"1\n" * 2**20)), max_bytes=2**20)


def test_missing_file_and_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"no file .*absent\.csv"):
        read(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_head(tmp_path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_rather_than_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="pipe or a device"):
        read(tmp_path / "pipe")

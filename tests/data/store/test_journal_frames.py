import os

import pytest

from relgaze.data.store.journal.frames import Frame, JournalFile, unpack_frames
from relgaze.errors import InputError

FRAMES = [Frame(1, bytes(range(40))), Frame(2, b""), Frame(3, b"RGJ1 is only text here")]
ENDS = [53, 66, 101]


@pytest.fixture
def written(tmp_path):
    JournalFile(tmp_path / "a").append(FRAMES)
    return (tmp_path / "a").read_bytes()


@pytest.mark.parametrize("tail", [b"", b"\xff" * 99], ids=["nothing", "rubbish"])
def test_a_journal_cut_at_any_byte_gives_the_whole_frames_before_the_cut(written, tail):
    assert len(written) == ENDS[-1]
    for cut in range(len(written) + 1):
        whole = sum(end <= cut for end in ENDS)
        assert unpack_frames(written[:cut] + tail) == (FRAMES[:whole], False)


def test_the_zeros_of_a_power_cut_are_no_frames(written):
    assert unpack_frames(written + bytes(4096)) == (FRAMES, False)


def test_no_flipped_bit_is_misread_and_only_the_last_frames_passes_for_a_torn_tail(written):
    for bit in range(8 * len(written)):
        data = bytearray(written)
        data[bit // 8] ^= 1 << bit % 8
        whole = sum(end <= bit // 8 for end in ENDS)
        assert unpack_frames(bytes(data)) == (FRAMES[:whole], whole < 2)


def test_an_append_that_failed_is_made_again_without_a_double(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    journal = JournalFile(tmp_path / "a")
    journal.append(FRAMES[:1])
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        with pytest.raises(InputError, match="Free some space"):
            journal.append(FRAMES[1:] * 2)
    journal.append(FRAMES[1:])
    assert unpack_frames(journal.path.read_bytes()) == (FRAMES, False)

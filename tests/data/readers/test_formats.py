import gzip

import pytest

from relgaze.data.readers import read_recordings
from relgaze.errors import InputError, InputWarning


def samples(step=2, x=500.5, count=40):
    rows = [f"{row * step},{x},{x}\n" for row in range(count)]
    return ("time_ms,x,y\n" + "".join(rows)).encode()


def test_the_name_of_a_file_says_nothing(tmp_path):
    (tmp_path / "p01.asc").write_bytes(gzip.compress(samples()))
    (recording,) = read_recordings(tmp_path / "p01.asc")
    assert (recording.format, len(recording.samples)) == ("plain-samples", 40)
    assert recording.trials.to_numpy().tolist() == [["1", 0, 80]]


def test_a_table_of_fixations_is_a_recording_for_each_participant(tmp_path):
    rows = (
        "trial,participant,item,start_ms,end_ms,x,y\n1,A,p,0,9,5,5\n1,B,q,2,8,5,5\n2,A,q,0,7,5,5\n"
    )
    (tmp_path / "f.csv").write_text(rows, encoding="utf-8")
    first, second = read_recordings(tmp_path / "f.csv")
    assert first.trials.to_numpy().tolist() == [["1", 0, 9, "A", "p"], ["2", 0, 7, "A", "q"]]
    assert (second.participant, len(second.fixations)) == ("B", 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(40), "a picture"),
        (b"Dear all,\nthe lab is closed at time_ms x.\n", "ordinary text|lacks y"),
        (b"Validity left much to be desired.\n", "ordinary text"),
        (b"<!DOCTYPE html><p>Not found", "web page"),
        (b'{"x": 1}', "JSON"),
        (b"trial,word,text,left,top,right,bottom\n1,1,a,0,0,5,5\n", "table of words"),
        (b"trial,participant,item\n1,A,p\n", "table of trials"),
        (b"TRIAL_INDEX,IA_ID,IA_LEFT\n1,1,5\n", "interest areas"),
        (b"1 " * 27 + b"0\n", "PASCAL"),
        (b"T,GX,GY\n0,5,5\n", "columns 'T', 'GX', 'GY'.*readers.columns"),
        (b"0,5,5\n2,5,5\n", "without a header"),
        (b"trial,start_ms,x,y\n1,0,5,5\n", "lacks end_ms"),
    ],
)
def test_what_is_no_recording_is_named(tmp_path, content, message):
    (tmp_path / "file.asc").write_bytes(content)
    with pytest.raises(InputError, match=f"({message}).*recordings that relgaze reads"):
        read_recordings(tmp_path / "file.asc")


@pytest.mark.parametrize(
    ("content", "message"), [(samples(count=0), "no samples"), (samples(x=0.4), "not pixels")]
)
def test_samples_that_cannot_be_right_are_refused(tmp_path, content, message):
    (tmp_path / "s.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_recordings(tmp_path / "s.csv")


def test_seconds_under_the_heading_of_milliseconds_are_doubted(tmp_path):
    (tmp_path / "s.csv").write_bytes(samples(step=1 / 64))
    with pytest.warns(InputWarning, match="another unit"):
        read_recordings(tmp_path / "s.csv")

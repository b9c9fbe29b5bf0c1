import numpy as np
import pytest

from relgaze.data.readers.plain import read_fixations, read_samples, read_trials, read_words
from relgaze.errors import InputError, InputWarning

pytestmark = pytest.mark.filterwarnings("error::relgaze.errors.InputWarning")

WORDS = "trial,word,text,left,top,right,bottom"
FIXATIONS = "trial,start_ms,end_ms,x,y"


@pytest.fixture
def saved(tmp_path):
    def save(*lines, end="\n"):
        (tmp_path / "table.csv").write_text("\n".join(lines) + end, encoding="utf-8")
        return tmp_path / "table.csv"

    return save


def at_times(times):
    return ["time_ms,x,y", *(f"{time},{100 + row},200" for row, time in enumerate(times))]


def test_words_keep_their_ids_numbers_text_and_other_columns(saved):
    rows = ["007,5,NA,0,0,9,9,1,1.10", "007,3,null,9,0,19,9,,01", "007,0,,19,0,29,9,2,NA"]
    words = read_words(saved(WORDS + ",line,note", *rows))
    assert words["trial"].tolist() == ["007"] * 3
    assert words["word"].tolist() == [5, 3, 0]
    assert words["text"].tolist() == ["NA", "null", ""]
    assert words["line"].fillna(-1).tolist() == [1, -1, 2]
    assert words["note"].tolist() == ["1.10", "01", "NA"]


@pytest.mark.parametrize(
    ("read", "lines", "message"),
    [
        (read_words, [WORDS, "a,1,x,9,0,5,9"], "line 2, column right: 5 is left"),
        (read_words, [WORDS, "a,1,x,0,9,5,2"], "line 2, column bottom: 2 is above"),
        (read_words, [WORDS, "a,1,x,0,0,5,9", "a,1,y,5,0,9,9"], "line 3, column word: 1 numbers"),
        (read_words, [WORDS, "a,1.5,x,0,0,5,9"], "line 2, column word: 1.5 is not a count"),
        (read_words, [WORDS, "a,1,x,,0,5,9"], "line 2, column left: the cell is empty"),
        (read_words, [WORDS], "no words"),
        (read_fixations, [FIXATIONS, "a,0,9,1,1", "a,20,8,1,1"], "line 3, column end_ms: 8 is"),
        (read_fixations, [FIXATIONS, ",0,9,1,1"], "line 2, column trial: the cell is empty"),
        (read_fixations, [FIXATIONS + ",participant", "1,0,9,1,1,A", "1,0,9,1,1,B"], "several"),
        (read_fixations, [FIXATIONS, "a,0,9,1,1", "Total,0,9,1,1"], "line 3.*is no trial"),
        (read_trials, ["trial,participant,item", "1,A,p", "1,A,q"], "line 3, column trial: '1'"),
        (read_samples, at_times([0, 10, 20, 0, 10, 20]), "line 5, column time_ms: 0 is earlier"),
        (read_samples, at_times(["1.5E+12"] * 30), "the time of 30 samples"),
        (read_samples, ["time_ms,x,y,eye", "0,1,1,L", "0,2,2,R"], "both eyes in one row"),
        (read_samples, ["time_ms,left_x,left_y,right_x", "0,1,1,1"], "lacks right_y"),
    ],
)
def test_faulty_rows_are_refused_by_line(saved, read, lines, message):
    with pytest.raises(InputError, match=message):
        read(saved(*lines))


def test_participants_may_share_the_names_of_trials(saved):
    trials = read_trials(saved("Item;Trial;Participant", "NA;01;007", "NA;01;7"))
    assert trials.to_numpy().tolist() == [["01", "007", "NA"], ["01", "7", "NA"]]


def test_an_accent_stored_apart_gives_the_same_name(saved):
    assert (
        read_trials(saved("trial,participant,item", "1,Zoe\u0308,p"))["participant"][0] == "Zo\xeb"
    )


def test_a_rejected_fixation_is_read_as_false(saved):
    fixations = read_fixations(saved(FIXATIONS + ",accepted", "a,0,9,1,1,True", "a,9,12,,,FALSE"))
    assert fixations["accepted"].tolist() == [True, False]


def test_fixations_that_overlap_are_pointed_out(saved):
    with pytest.warns(InputWarning, match="line 3: this fixation begins before"):
        read_fixations(saved(FIXATIONS, "a,0,200,1,1", "a,100,300,1,1", "b,0,200,1,1"))


def test_each_eye_is_lost_on_its_own(saved):
    samples = read_samples(saved("time_ms,left_x,left_y,right_x,right_y", "0,1,2,3,4", "2,1,,3,4"))
    assert samples["trial"].tolist() == ["1", "1"]
    np.testing.assert_equal(samples.iloc[1, 2:].to_numpy(float), [np.nan, np.nan, 3, 4])


def test_time_may_start_again_in_the_next_trial_and_between_trials(saved):
    rows = ["a,0,1,1", "a,2,1,1", ",4,1,1", "b,0,1,1", ",2,1,1"]
    assert read_samples(saved("trial,time_ms,x,y", *rows))["time_ms"].tolist() == [0, 2, 4, 0, 2]


def test_a_late_sample_is_sorted_in_with_its_position(saved):
    with pytest.warns(InputWarning, match="line 5: 1 sample"):
        samples = read_samples(saved(*at_times([0, 2, 6, 4, 8])))
    assert samples["time_ms"].tolist() == [0, 2, 4, 6, 8]
    assert samples["x"].tolist() == [100, 101, 103, 102, 104]


def test_repeated_stamps_are_spread_but_not_into_a_hole(saved):
    with pytest.warns(InputWarning, match="4 samples"):
        samples = read_samples(saved(*at_times([0, 0, 1, 1, 2, 2, 50, 50])))
    assert samples["time_ms"].tolist() == [0, 0.5, 1, 1.5, 2, 2.5, 50, 50.5]


def test_a_last_number_that_is_cut_short_is_left_out(saved):
    lines = at_times(range(20))
    assert len(read_samples(saved(*lines, end=""))) == 20
    with pytest.warns(InputWarning, match="line 22: the file is cut off"):
        assert len(read_samples(saved(*lines, "20,120,20", end=""))) == 20


def test_a_block_that_is_no_number_is_kept_aside(saved):
    samples = read_samples(saved("time_ms,x,y,block", "0,1,1,practice"))
    assert "block" not in samples
    assert samples["block (table)"].tolist() == ["practice"]

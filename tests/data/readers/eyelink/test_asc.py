import gzip
import warnings

import numpy as np
import pandas as pd
import pytest

from relgaze.data.readers.eyelink import read_asc
from relgaze.data.readers.trials import TrialMessages
from relgaze.data.text import using_encoding
from relgaze.errors import InputError, InputWarning

pytestmark = pytest.mark.filterwarnings("error::relgaze.errors.InputWarning")
NAN = np.nan


def rows(*times, values="  100.5\t  200.0\t  900.0\t..."):
    return "".join(f"{time}\t{values}\n" for time in times)


def block(body=None, start=5000, eyes="LEFT", rate=1000, space="GAZE"):
    return (
        f"START\t{start} \t{eyes}\tSAMPLES\tEVENTS\nEVENTS\t{space}\t{eyes}\tRATE\t{rate}\n"
        f"SAMPLES\t{space}\t{eyes}\tRATE\t{rate}\n{body or rows(*range(start, start + 4))}"
        f"END\t{start + 100} \tSAMPLES\tEVENTS\tRES\t  40.00\t  41.00\n"
    )


FIXATION = "EFIX L   5000\t5002\t3\t  100.5\t  200.0\t    900\n"
ORDINARY = "MSG\t4990 TRIALID größe\n" + block(rows(5000, 5001, 5002) + FIXATION)


@pytest.fixture
def read(tmp_path):
    def read(text, **settings):
        path = tmp_path / "p1.asc"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_asc(path, TrialMessages(**settings))

    return read


@pytest.mark.parametrize(
    "saved",
    [
        ORDINARY.encode("utf-16"),
        ORDINARY.replace("\n", "\r\n").encode("cp1252"),
        gzip.compress(ORDINARY.encode(), mtime=0),
        ORDINARY.replace(".", ","),
        ORDINARY.expandtabs(),
        ORDINARY.replace("\n", "\n\n"),
        ORDINARY.rstrip(),
    ],
    ids=["utf-16", "windows", "gzip", "commas", "spaces", "empty lines", "no last line end"],
)
def test_however_it_was_saved(read, saved):
    with using_encoding("cp1252"):
        recording = read(saved)
    assert recording.samples.iloc[-1].tolist() == [5002, "größe", 1, 100.5, 200, 900]
    assert recording.fixations.iloc[0].tolist() == ["größe", 5000, 5003, 100.5, 200, 900, "left", 1]
    assert recording.screen.px_per_degree == (40, 41)


def test_each_block_has_its_own_eyes_and_rate(read):
    both = rows(7000, values=".\t2.0\t0.0\t4.0\t5.0\t0.0\t127.0\t.C...")
    recording = read(
        block(rows(5000))
        + block(rows(6000), 6000, "RIGHT", 500)
        + block(both, 7000, "LEFT\tRIGHT", 250)
    )
    np.testing.assert_array_equal(
        recording.samples.iloc[:, 3:],
        [[100.5, 200, 900, *[NAN] * 3], [*[NAN] * 3, 100.5, 200, 900], [NAN, 2, NAN, 4, 5, NAN]],
    )
    assert recording.blocks["eyes"].tolist() == ["left", "right", "both"]
    assert recording.blocks["rate_hz"].tolist() == [1000, 500, 250]


def test_velocities_are_not_a_second_eye(read):
    samples = read(rows(1, 2, values="1.0\t2.0\t3.0\t4.0\t5.0\t6.0\t7.0\t...")).samples
    assert samples.iloc[0, 3:].to_dict() == {"x": 1, "y": 2, "pupil": 3}


def test_the_first_rows_may_lack_the_flags(read):
    assert len(read(block(rows(5000, values="1.0\t2.0\t3.0") + rows(5001, 5002))).samples) == 3


def test_href_is_never_pixels(read):
    fixation = "EFIX L 5000\t5001\t2\t-3000.0\t1500.0\t900\t100.5\t200.0\t900\n"
    with pytest.warns(InputWarning, match="HREF"):
        recording = read(block(rows(5000, 5001) + fixation, space="HREF"))
    assert recording.samples[["left_x", "left_y"]].isna().all(axis=None)
    assert recording.fixations[["x", "y"]].to_numpy().tolist() == [[100.5, 200]]


def test_flipped_coordinates_are_turned_downward(read):
    recording = read("MSG\t4000 GAZE_COORDS -512 384 512 -384\n" + ORDINARY)
    assert recording.samples.loc[0, ["left_x", "left_y"]].tolist() == [612.5, 184]
    assert recording.fixations.loc[0, ["x", "y"]].tolist() == [612.5, 184]
    assert recording.screen.size_px == (1024, 768)


def test_numbers_in_a_message_are_no_samples(read):
    body = rows(5000) + "MSG\t5000 -5 scores\n12 3 4 5\n2 apples\nEND of list\n" + rows(5001)
    recording = read("MSG\t4000 !CAL\n4259.5\t129.9\t0.02\t7\n" + block(body))
    assert recording.samples["time_ms"].tolist() == [5000, 5001]
    assert recording.messages.iloc[1].tolist() == [
        5005,
        "scores\n12 3 4 5\n2 apples\nEND of list",
        -5,
    ]


@pytest.mark.parametrize(
    "line",
    [
        "5002\t  1x0.5\t  200.0\t  900.0\t...",
        "5002\t  200.0\t  900.0\t...",
        "5002\t  1\t00.5\t  200.0\t  900.0\t...",
        "5002\t  100.5\t  200.0\t  9",
        "502\t  100.5\t  200.0\t  900.0\t...",
        "50020\t  100.5\t  200.0\t  900.0\t...",
        "EFIX L   5000\t5002\t300\t  100.5\t  200.0\t    900",
    ],
)
def test_a_damaged_line_is_named_and_left_out(read, line):
    with pytest.warns(InputWarning, match=r"1 damaged line \(line 6\)"):
        recording = read(block(rows(5000, 5001) + line + "\n" + rows(5003, 5004)))
    assert recording.samples["time_ms"].tolist() == [5000, 5001, 5003, 5004]
    assert recording.fixations.empty


def test_a_file_cut_anywhere_yields_only_true_values(read):
    for end in range(ORDINARY.index("5002\t"), ORDINARY.index("END") + 3, 3):
        with pytest.warns(InputWarning, match="cut off"):
            recording = read(ORDINARY[:end])
        assert set(recording.samples["left_pupil"]) == {900}
        assert set(recording.fixations["pupil"].dropna()) <= {900}
        assert set(recording.fixations["y"]) <= {200}


def test_joined_recordings_keep_their_trials_apart(read):
    recording = read((ORDINARY + "MSG\t5101 TRIAL_RESULT 0\n") * 2)
    assert recording.samples["trial"].tolist() == ["größe"] * 3 + ["größe (2)"] * 3
    assert recording.fixations["trial"].tolist() == ["größe", "größe (2)"]


@pytest.mark.parametrize("text", ["", "a,b\n1,2\n", "** CONVERTED FROM a.edf\nMSG\t1 hello\n"])
def test_what_is_no_recording_is_refused(read, text):
    with pytest.raises(InputError, match=r"p1\.asc"):
        read(text)


def test_mangled_files_are_read_or_refused(read):
    random = np.random.default_rng(0)
    n_read = 0
    for _ in range(40):
        text = np.frombuffer((ORDINARY * 2).encode(), np.uint8).copy()
        text[random.integers(len(text), size=8)] = random.choice(list(b"09.\t\n -E"), 8)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", InputWarning)
            try:
                samples = read(text.tobytes()).samples
            except InputError:
                continue
        n_read += 1
        assert samples.empty or not (samples.groupby("block")["time_ms"].diff() <= 0).any()
    assert n_read > 20


def test_calibration_results(read):
    calibrations = read(
        "MSG\t1 !CAL VALIDATION HV9 LR RIGHT FAIR ERROR 0.50 avg. 1.75 max  OFFSET 0.4 deg.\n"
        "MSG\t2 !CAL VALIDATION L ABORTED\n"
        "MSG\t3 DRIFTCORRECT L LEFT  at 9,9  OFFSET 0.25 deg.  1.0,2.0 pix.\n" + ORDINARY
    ).calibrations
    assert calibrations.iloc[:, :5].to_numpy().tolist() == [
        [1, "validation", "right", 0.5, 1.75],
        [3, "drift check", "left", 0.25, 0.25],
    ]


def trial_with(*messages):
    return "".join(f"MSG\t4990 {text}\n" for text in ("TRIALID 1", *messages)) + block()


def test_rectangles_keep_their_numbers(read):
    words = read(trial_with("!V IAREA RECTANGLE 7 10 20 50 40 New York")).words
    assert words.to_numpy().tolist() == [["1", 7, "New York", 10, 20, 50, 40]]


def test_letters_join_into_words_with_the_space_before_them(read):
    letters = [
        f"REGION CHAR {at} 1 {letter} {at % 4 * 10} {at // 4 * 9} {at % 4 * 10 + 10} 20"
        for at, letter in enumerate("a 12b")
    ]
    words = read(trial_with(*letters)).words[["word", "text", "left", "right"]]
    assert words.to_numpy().tolist() == [[1, "a", 0, 10], [2, "12", 10, 40], [3, "b", 0, 10]]


def test_moved_boxes_are_found_and_another_sessions_are_not_taken(read, tmp_path):
    for session in "p1", "p2":
        (folder := tmp_path / "moved" / session / "aoi").mkdir(parents=True)
        (folder / "ia_1.ias").write_text(f"0 RECTANGLE 1 0 0 9 9 {session}\n", encoding="ascii")
    text = trial_with(r"!V IAREA FILE ..\..\runtime\dataviewer\p1\aoi\IA_1.ias")
    assert read(text).words["text"].tolist() == ["p1"]
    (tmp_path / "moved/p1/aoi/ia_1.ias").unlink()
    with pytest.warns(InputWarning, match="not found"):
        assert read(text).words.empty


def test_gaze_before_the_onset_is_in_no_trial(read):
    text = "MSG\t4990 TRIALID 1\n" + block(rows(5000) + "MSG\t5000 -1 SYNCTIME\n" + rows(5001))
    assert pd.isna(read(text).samples["trial"]).tolist() == [True, False]

"""Users' own columns, word frequencies and boxes that do not fit, from files to results."""

import warnings
from importlib.metadata import PackageNotFoundError

import numpy as np
import pandas as pd
import pytest

import relgaze
from relgaze.analysis import frequency
from relgaze.analysis.fit import misfit
from relgaze.analysis.words import assign_words
from relgaze.data.readers import read_recordings
from relgaze.data.readers.eyetrack import screen_variables
from relgaze.data.readers.plain import read_words
from relgaze.data.recording import Recording
from relgaze.data.variables import nearly_numeric, of_one_type, typed_variables
from relgaze.errors import InputError, InputWarning
from relgaze.workflows.analyzing import analyze_recording
from relgaze.workflows.config import Config
from relgaze.workflows.importing.other_words import warn_of_other_words
from tests.scanpaths import cells, scanpath, screen

WORDS = screen("The cat, xqzzyv sat down")
PATH = scanpath(WORDS, *((word, 200) for word in range(1, 6))).drop(columns="word")


@pytest.mark.parametrize(
    ("name", "written", "expected"),
    [
        ("frequency", ["1.5", "NA", "1e-05"], [1.5, None, 1e-5]),
        ("frequency", ["1,5", "-2,125", None], [1.5, -2.125, None]),
        ("length", ["0", "12", "."], [0, 12, None]),
        ("count", ["1,234", "12", "5"], ["1,234", "12", "5"]),
        ("count", ["1,5", "2.5", "5"], ["1,5", "2.5", "5"]),
        ("story", ["007", "12", "NA"], ["007", "12", "NA"]),
        ("region", ["target", "NA", "NA"], ["target", None, None]),
        ("well", ["2E5", "1", "3"], ["2E5", "1", "3"]),
        ("stamp", ["12345678901234567", "1", "2"], ["12345678901234567", "1", "2"]),
        ("Word_ID", ["1", "2", "3"], ["1", "2", "3"]),
        ("condition", ["1", "2", "NA"], ["1", "2", None]),
        ("condition", ["A", "NA", "A"], ["A", "NA", "A"]),
        ("text", ["NA", "1", "2"], ["NA", "1", "2"]),
    ],
)
def test_numbers_are_numbers_and_codes_are_text(name, written, expected):
    assert cells(typed_variables(pd.DataFrame({name: written}))[name]) == expected


def test_a_typing_slip_is_named_and_sessions_that_disagree_give_text():
    table = pd.DataFrame({"cloze": ["0.1", "0.2", "0.3", "0.4", "O.5"], "tag": list("abcde")})
    assert nearly_numeric(typed_variables(table)) == {"cloze": "o.5"}
    parts = [typed_variables(pd.DataFrame({"story": [cell]})) for cell in ("007", "12")]
    assert pd.concat(of_one_type(parts))["story"].tolist() == ["007", "12"]


def test_both_reports_variables_reach_the_trials_and_exclude_wrong_answers(tmp_path):
    fixations, areas = [], []
    for index, (condition, answer) in enumerate([(1, "Correct"), (2, "WRONG"), (1, "Y")], 1):
        trial = {"RECORDING_SESSION_LABEL": "p1", "TRIAL_INDEX": index}
        for word in WORDS.itertuples():
            box = {f"IA_{x.upper()}": getattr(word, x) for x in ("left", "top", "right", "bottom")}
            own = {"IA_ID": word.word, "IA_LABEL": word.text, "cloze": f"0,{word.word}"}
            areas.append(trial | box | own | {"CORRECT": answer, "Item": "007"})
        for each in PATH.itertuples():
            own = {"START": each.start_ms, "DURATION": 200, "X": each.x, "Y": each.y}
            own = {f"CURRENT_FIX_{name}": value for name, value in own.items()}
            fixations.append(trial | own | {"Condition": condition, "rating": index / 2})
    pd.DataFrame(fixations).to_csv(tmp_path / "f.csv", index=False)
    pd.DataFrame(areas).to_csv(tmp_path / "w.csv", index=False)
    config = Config(exclusions={"trials": {"require_correct": True}})
    study = relgaze.read(tmp_path / "f.csv", words=tmp_path / "w.csv", config=config)
    trials = study.table("trials")
    assert trials["excluded"].tolist() == [False, True, False]
    assert trials["condition"].tolist() == ["1", "2", "1"]
    assert trials["rating"].tolist() == [0.5, 1, 1.5]
    assert set(trials["item"]) == {"007"}
    assert "cloze" not in trials
    assert study.table("words")["cloze"][:2].tolist() == [0.1, 0.2]


def test_eyetracks_questions_score_the_readings_before_them():
    read, asked = ["GAZE TARGET ON", "DISPLAY ON"], ["QUESTION_ANSWER 6", "DISPLAY ON"]
    screens = {
        "P1I1D0": (["DISPLAY ON"], "instruction", "P1", None),
        "P1I1D1": (read, "practice", "P1", None),
        "E2I5D0": (read, "complete", "2", "0"),
        "E2I5D1": (["DISPLAY ON"], "complete", "2", "0"),
        "E100I5D2": ([*asked, "ENDBUTTON 7"], "question", "100", None),
        "E1I6D0": (read, "complete", "1", None),
        "F1I6D0": (read, "complete", "F1", "1"),
        "F1I6D1": ([*asked, "TRIAL_RESULT 6"], "question", "F1", None),
    }
    messages, *expected = zip(*screens.values(), strict=True)
    starts = np.cumsum([0, *map(len, messages)])[:-1].tolist()
    found = screen_variables(list(screens), starts, [text for each in messages for text in each])
    assert [tuple(found[name]) for name in ("status", "condition", "correct")] == expected


def test_a_real_eyetrack_file_has_one_reading_that_was_answered_rightly(shared_data):
    (recording,) = read_recordings(shared_data / "eyelink" / "reading_eyetrack" / "test.asc")
    assert recording.trials["status"][:3].tolist() == ["instruction", "complete", "question"]
    assert cells(recording.trials["correct"][:3]) == [None, "1", None]


def analyzed_words(language):
    recording = Recording("plain-fixations", fixations=PATH, words=WORDS)
    return analyze_recording(recording, Config(language=language))["words"]


def test_words_get_their_frequency_and_unlisted_ones_none():
    wordfreq = pytest.importorskip("wordfreq")
    expected = [wordfreq.zipf_frequency(word, "en") for word in ("the", "cat")]
    assert cells(analyzed_words("en-GB")["zipf_frequency"][:3]) == [*expected, None]
    with pytest.raises(InputError, match="no word frequencies for the language 'xx'"):
        analyzed_words("xx")


def test_without_wordfreq_the_rest_is_analysed_and_the_extra_is_named(monkeypatch):
    def missing(name):
        raise PackageNotFoundError(name)

    monkeypatch.setattr(frequency, "version", missing)
    with pytest.warns(InputWarning, match=r"relgaze\[frequency\]"):
        assert "zipf_frequency" not in analyzed_words("en")


@pytest.mark.parametrize(
    ("scale", "right", "down"), [(1, 0, 0), (0.6, 0, 0), (1.25, 0, 0), (1, -200, 0), (1, 0, 300)]
)
def test_real_gaze_fits_only_its_own_boxes(shared_data, scale, right, down):
    fixations = pd.read_csv(shared_data / "onestop" / "fixations.csv", dtype={"trial": str})
    words = read_words(shared_data / "onestop" / "words.csv")
    words[["left", "right"]] = words[["left", "right"]] * scale + right
    words[["top", "bottom"]] = words[["top", "bottom"]] * scale + down
    placed = assign_words(fixations, words)
    fits = (scale, right, down) == (1, 0, 0)
    assert (misfit(placed, words, pd.DataFrame()) is None) == fits
    noisy = pd.DataFrame({"trial": words["trial"].unique(), "gaze_error_lines": 1.0})
    assert misfit(placed, words, noisy) is None


def test_only_the_session_whose_boxes_do_not_fit_is_named():
    gaze = [PATH.assign(participant="A"), PATH.assign(participant="B", x=PATH["x"] + 900)]
    with pytest.warns(InputWarning, match=r"^B, session 1: The word boxes do not fit") as caught:
        relgaze.read(pd.concat(gaze), words=WORDS).table("words")
    assert len(caught) == 1


def test_other_words_in_place_of_a_recordings_own_get_a_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warn_of_other_words(WORDS, screen("the cat xqz zyv sat down."))
    with pytest.warns(InputWarning, match="has 'sat down', and --words has 'lay down'"):
        warn_of_other_words(WORDS, screen("The cat, xqzzyv lay down"))

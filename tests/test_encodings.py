"""The setting `encoding` reaches every text file that a study reads."""

import pytest

from relgaze.data.store import Store
from relgaze.errors import InputError, InputWarning
from relgaze.workflows.config import load_config
from relgaze.workflows.importing import import_files
from relgaze.workflows.ratings.collected import study_ratings
from relgaze.workflows.ratings.importing import import_ratings
from relgaze.workflows.ratings.titles import study_titles
from relgaze.workflows.session.checks import check_study
from relgaze.workflows.session.running import run_session

pytestmark = pytest.mark.filterwarnings("error::relgaze.errors.InputWarning")

CZECH = "Příliš žluťoučký kůň"
LANGUAGES = pytest.mark.parametrize(
    ("text", "encoding"),
    [
        pytest.param(CZECH, "cp1250", id="czech"),
        pytest.param("Zażółć gęślą jaźń", "windows-1250", id="polish"),
        pytest.param("Pijamalı hasta yağız şoföre", "cp1254", id="turkish"),
        pytest.param("表示されるソフトの能力", "cp932", id="japanese"),
    ],
)


def study_with_title(folder, text, encoding, config=""):
    (folder / "stimuli").mkdir()
    (folder / "stimuli" / "titles.csv").write_text(f"text\n{text}\n", encoding=encoding)
    (folder / "config.yaml").write_text(config, encoding="utf-8")
    return folder


def study_with_question(folder, config):
    (folder / "q.csv").write_text(f"prompt,text,label\nKdo?,{CZECH},C\n,Nic,I\n", encoding="cp1250")
    (folder / "config.yaml").write_text(config + "tasks: {question: {sheet: q.csv, trials: 1}}\n")
    return folder


@LANGUAGES
@pytest.mark.parametrize("saved_as", [None, "utf-8", "utf-16"])
def test_a_sheet_is_read_in_the_named_code_page_or_as_unicode(tmp_path, text, encoding, saved_as):
    study = study_with_title(tmp_path, text, saved_as or encoding, f"encoding: {encoding}")
    assert list(study_titles(str(study))["text"]) == [text]


@LANGUAGES
def test_without_the_setting_a_sheet_gets_one_warning(tmp_path, text, encoding):
    with pytest.warns(InputWarning, match=r"titles.csv is not Unicode, so Windows-1252") as caught:
        study_titles(study_with_title(tmp_path, text, encoding))
    assert len(caught) == 1


@LANGUAGES
def test_config_yaml_names_its_own_code_page(tmp_path, text, encoding):
    settings = f"tasks:\n  question:\n    instructions: {text}\nEncoding: '{encoding}'\n"
    (tmp_path / "config.yaml").write_text(settings, encoding=encoding)
    assert load_config(tmp_path).tasks.question.instructions == text


@pytest.mark.parametrize("name", ["czech", "utf-16", "base64", "cp037", "iso2022_jp", "''"])
def test_what_is_no_code_page_is_refused(tmp_path, name):
    (tmp_path / "config.yaml").write_text(f"\nencoding: {name}\n")
    with pytest.raises(InputError, match=r"line 2 \(encoding\): .* such as cp1250"):
        load_config(tmp_path)


def test_check_quotes_what_participants_would_see(tmp_path):
    with pytest.warns(InputWarning, match="Pøíliš") as caught:
        check_study(study_with_question(tmp_path, ""), headless=True)
    assert len(caught) == 1


def test_a_session_shows_the_letters_of_the_named_code_page(tmp_path):
    study = study_with_question(tmp_path, "encoding: cp1250\n")
    assert not check_study(study, headless=True).faults
    run_session(study, "P1", tracker="simulated", headless=True, speed=float("inf"))
    store = Store(str(study))
    assert set(CZECH.split()) <= set(store.sessions()[0].read(store.files).words["text"])


def test_imported_recordings_words_and_ratings_follow_the_setting(tmp_path):
    study = study_with_title(tmp_path, CZECH, "cp1250", "encoding: cp1250")
    files = {
        "gaze.csv": "participant,trial,start_ms,end_ms,x,y\nJiří,1,0,200,50,50\n",
        "words.csv": "trial,word,line,text,left,top,right,bottom\n1,1,1,kůň,0,0,99,99\n",
        "ratings.csv": f"user,item,rating\nJiří,{CZECH},1\nEva,{CZECH},0\n",
    }
    for name, text in files.items():
        (study / name).write_text(text, encoding="cp1250")
    import_files([study / "gaze.csv"], study, words=[study / "words.csv"])
    store = Store(study)
    (session,) = store.sessions()
    assert session.participant == "Jiří"
    assert list(session.read(store.files).words["text"]) == ["kůň"]
    assert import_ratings(study / "ratings.csv", study).other_items == 0
    assert set(study_ratings(str(study))["user"]) == {"Jiří", "Eva"}

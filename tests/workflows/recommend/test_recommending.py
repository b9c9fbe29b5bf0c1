import pandas as pd
import pytest

from relgaze.data.store import Store
from relgaze.errors import InputError, InputWarning
from relgaze.workflows.ratings.importing import import_ratings
from relgaze.workflows.ratings.titles import study_titles
from relgaze.workflows.recommend import recommend
from relgaze.workflows.recommend.documents import read_documents
from relgaze.workflows.recommend.evidence import gather

pytestmark = pytest.mark.filterwarnings("ignore::relgaze.errors.InputWarning")


def test_ignored_picks_are_not_shown_and_the_notes_say_what_stood_in(study):
    found = recommend(study, "S01", ignore_picks=True, n_jobs=1)
    assert found.ranking.table["picked"].isna().all()
    assert set(found.ranking.fitted_on["user"]) == {"S02"}
    assert "built-in model" in found.notes[1]


def test_documents_are_matched_to_titles_by_text_and_not_by_id(study, tmp_path):
    seen = gather(study, "S01", n_jobs=1).of("S01").iloc[0]
    documents = pd.DataFrame({"id": ["x", seen["item"]], "title": [seen["text"], "=Star charts"]})
    documents.to_csv(path := tmp_path / "documents.csv", index=False)
    recommend(study, "S01", documents=path, out=tmp_path / "out.csv", n_jobs=1)
    table = pd.read_csv(tmp_path / "out.csv", index_col="item")
    assert table["seen"].to_dict() == {"x": True, seen["item"]: False}
    assert table.loc[seen["item"], "text"] == "'=Star charts"
    assert table["simulated"].all()


def test_documents_that_were_rated_by_id_lend_their_words_to_the_query(tmp_path):
    ratings, documents = tmp_path / "ratings.csv", tmp_path / "documents.csv"
    ratings.write_text("user,item,rating\nAda,a,1\nAda,b,0\n", encoding="utf-8")
    documents.write_text("id,text\na,Owls\nb,Bread\nc,Rye bread\nd,Barn owls\n", encoding="utf-8")
    import_ratings(ratings, tmp_path)
    found = recommend(tmp_path, "Ada", documents=documents, unseen=True)
    assert found.ranking.table["item"].tolist() == ["d", "c"]


def test_a_real_rater_keeps_their_screens_and_is_not_advised_by_simulated_people(study):
    form, texts = Store(study).form, study_titles(study)["text"].tolist()
    rater = form.add_rater("Ada", [texts[0:60:15], texts[1:61:15], texts[2:62:15]], 1)
    for position in (1, 2):
        form.answer(rater, position, [1])
    with pytest.warns(InputWarning, match="Left out simulated people"):
        found = recommend(study, "Ada", unseen=True, n_jobs=1)
    assert (found.simulated, found.ranking.sources) == (False, ["query"])
    assert len(found.ranking.table) == 112
    assert gather(study, "Ada", n_jobs=1).history["screen"].tolist() == [0] * 4 + [1] * 4


@pytest.mark.parametrize(
    ("participant", "options", "message"),
    [
        ("s01", {}, "Did you mean 'S01'"),
        ("Bartholomew", {}, "Name one of the 2"),
        ("S01", {"task": "reading"}, "add --task titles"),
    ],
)
def test_an_unknown_participant_gets_a_suggestion(study, participant, options, message):
    with pytest.raises(InputError, match=message):
        recommend(study, participant, **options)


def test_the_ranking_never_overwrites_the_titles(study):
    with pytest.raises(InputError, match="overwrite the titles"):
        recommend(study, "S01", out=study / "stimuli" / "titles.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,text\n", "no documents"),
        ("id,text\na,Owls\na,Bread\n", "line 3.*earlier row's id"),
        ("id,text\na,\n", "line 2.*is empty"),
        ("id,name\na,Owls\n", "text"),
    ],
)
def test_faulty_documents_are_refused(tmp_path, text, message):
    (path := tmp_path / "documents.csv").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_documents(path)

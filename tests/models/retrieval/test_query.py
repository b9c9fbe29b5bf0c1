import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from relgaze.errors import InputError
from relgaze.models.retrieval.query import ImplicitQuery
from relgaze.models.retrieval.words import content_words

READ = ["Planets of the Sun", "Baking Bread", "A Planet Is Born", "Bread and Butter"]
RELEVANCE = [0.9, 0.2, 0.7, 0.1]


def scores(read, relevance, candidates):
    return ImplicitQuery().fit([*read, *candidates]).score(read, relevance, candidates)


def test_it_is_rocchio_on_scikit_learns_tfidf():
    texts = ["red planets", "baking bread bread", "planet born", "planetary bread", "red oven"]
    peer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
    vectors = peer.fit([*texts, ""]).transform(texts).toarray()
    query = np.array([0.4, -0.5, 0.1]) @ vectors[:3]
    expected = vectors[3:] @ query / np.linalg.norm(query)
    assert scores(texts[:3], [1, 0.1, 0.7], texts[3:]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("liked", "skipped", "like", "unlike"),
    [
        ("Planets of the Sun", "Baking Bread", "Planetary Rings", "Breadcrumbs"),
        ("Tähtitieteen historia", "Leivän paistaminen", "Tähtitiede nyt", "Ruisleivän ohje"),
        ("Далёкие планеты", "Свежий хлеб", "ПЛАНЕТА Марс", "Цена хлеба"),
        ("天文学的历史", "如何烤面包", "业余天文爱好", "面包和黄油"),
        ("किताबें पढ़ना", "रोटी बनाना", "नई किताब", "गरम रोटी"),
        ("تاريخ الكواكب", "صنع الخبز", "كواكب بعيدة", "خبز طازج"),
    ],
)
def test_liked_words_count_for_and_skipped_words_against(liked, skipped, like, unlike):
    up, down = scores([liked, skipped], [0.6, 0.4], [like, unlike])
    assert up > 0 > down


def test_only_differences_in_relevance_matter():
    rescaled = 10 * np.array(RELEVANCE) + 3
    assert scores(READ, rescaled, READ) == pytest.approx(scores(READ, RELEVANCE, READ))


def test_a_text_of_unknown_relevance_is_ignored():
    query = ImplicitQuery().fit(READ)
    with_unknown = query.score([*READ, "Sun Dogs"], [*RELEVANCE, np.nan], READ)
    assert with_unknown == pytest.approx(query.score(READ, RELEVANCE, READ))


def test_a_long_document_does_not_win_by_its_length():
    padded = "planet " + " ".join(f"filler{i}" for i in range(2000))
    focused, diffuse = scores(READ, RELEVANCE, ["The planets circle the sun. " * 300, padded])
    assert 1 >= focused > diffuse > 0


def test_texts_outside_the_collection_match_each_other():
    assert ImplicitQuery().fit([]).score(READ, RELEVANCE, ["Planets"])[0] > 0


def test_candidates_with_nothing_to_match_score_zero():
    assert not scores(READ, RELEVANCE, ["", "of the and", "?!", None, np.nan, "Jazz"]).any()
    assert scores(READ, RELEVANCE, []).shape == (0,)


@pytest.mark.parametrize(
    ("read", "relevance"),
    [
        ([], []),
        (["Planets"], [1]),
        (READ[:3], [0.1] * 3),
        (READ, [np.nan] * 4),
        (["the", ""], [1, 0]),
        (["Planets"] * 3, [0.1, 0.2, 0.7]),
    ],
)
def test_reading_that_shows_no_preference_gives_no_query(read, relevance):
    assert not scores(read, relevance, READ).any()
    assert ImplicitQuery().fit(READ).top_words(read, relevance, 5) == []


def test_top_words_are_whole_words_of_the_liked_titles():
    query = ImplicitQuery().fit(READ)
    words = [word for word, _ in query.top_words(READ, RELEVANCE, 10)]
    assert words == ["planets", "planet", "sun", "born"]
    assert len(query.top_words(READ, RELEVANCE, 2)) == 2


def test_words_keep_their_marks_however_they_are_composed():
    assert content_words("The Cafe\u0301's ﬁre, किताब 星") == ["café", "fire", "किताब", "星"]


@pytest.mark.parametrize("relevance", [[1, 0], np.eye(4), [1, 0, 0, np.inf]])
def test_relevance_that_does_not_fit_is_refused(relevance):
    with pytest.raises(InputError, match="one finite relevance"):
        scores(READ, relevance, READ)


def test_a_bare_string_is_not_read_as_a_list_of_letters():
    with pytest.raises(InputError, match="Put it in a list"):
        ImplicitQuery().fit("Planets")

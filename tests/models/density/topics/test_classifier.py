import numpy as np
import pytest
from scipy.sparse import csc_matrix
from scipy.special import expit, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from relgaze.errors import InputError
from relgaze.models import TopicMixtureClassifier

COUNTS = np.array([[3, 0, 0, 0], [2, 1, 0, 0], [1, 0, 0, 0], [0, 1, 2, 0], [0, 0, 3, 0]])
LABELS = np.array(["I", "I", "I", "R", "R"])


def mode(**settings):
    return TopicMixtureClassifier(**{"sampler": None, "n_chains": 1, "random_state": 0, **settings})


@pytest.mark.long
@parametrize_with_checks([mode(n_topics=2, max_exact_words=4)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_planted_topics_and_their_proportions_are_recovered():
    random = np.random.default_rng(0)
    topics = np.kron(np.eye(3), [0.5, 0.3, 0.17]) + 0.03 / 9
    concentrations, labels = np.array([[0.8, 0.3, 0.1], [0.1, 0.3, 0.8]]), np.arange(600) % 2
    counts = [random.multinomial(5, random.dirichlet(concentrations[c]) @ topics) for c in labels]
    model = mode(n_topics=3, posterior="joint", n_chains=2).fit(counts, labels)
    order = (topics @ model.topics_.T).argmax(axis=1)
    np.testing.assert_allclose(model.topics_[order], topics, atol=0.05)
    np.testing.assert_allclose(model.concentrations_[:, order], concentrations, atol=0.2)


@pytest.mark.long
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("posterior", ["joint", "discriminative"])
def test_predictions_match_importance_sampling_from_the_prior(posterior):
    # Documents of one word need no integral: p(word | class) is the mean mixture's.
    words, labels = np.repeat([0, 1, 0, 1], [7, 1, 2, 2]), np.repeat([0, 1], [8, 4])
    normal = np.random.default_rng(0).standard_normal((200_000, 5, 2))
    mixtures, topics = softmax(1.5 * normal[:, :2], axis=2), softmax(2 * normal[:, 2:4], axis=2)
    joint = expit(2 * (normal[:, 4] - normal[:, 4, ::-1]))[:, :, None] * (mixtures @ topics)
    conditional = joint / joint.sum(axis=1, keepdims=True)
    weights = (joint if posterior == "joint" else conditional)[:, labels, words].prod(axis=1)

    model = TopicMixtureClassifier(2, posterior, n_chains=2, n_warmup=60, random_state=0)
    found = model.fit(np.eye(2)[words], labels).predict_proba(np.eye(2))
    np.testing.assert_allclose(found.T, np.average(conditional, 0, weights), atol=0.03)
    assert model.diagnostics_.r_hat < 1.1


@pytest.mark.parametrize("sampler", ["hmc", "metropolis"])
def test_short_chains_are_reported_and_repeatable(sampler):
    found = []
    for counts in (COUNTS, csc_matrix(COUNTS)):
        with pytest.warns(ConvergenceWarning, match="have not mixed"):
            model = mode(sampler=sampler, n_draws=8, n_warmup=4).fit(counts, LABELS)
        found.append(model.predict_proba(counts))
    np.testing.assert_array_equal(*found)


@pytest.mark.parametrize("posterior", ["joint", "discriminative"])
def test_it_classifies_texts_in_a_pipeline(posterior):
    texts = ["owls and wrens", "wrens sing", "owls hunt", "rye bread", "bread and yeast", "rye", ""]
    pipeline = make_pipeline(CountVectorizer(), mode(posterior=posterior))
    pipeline.fit(texts * 3, (["birds"] * 3 + ["baking"] * 4) * 3)
    assert list(pipeline.predict(["Owls of Norway", "Yeast for rye"])) == ["birds", "baking"]


def test_unseen_words_are_ignored_and_empty_documents_get_the_prior():
    model = mode().fit(COUNTS, LABELS)
    empty, unseen, known, both = model.predict_proba(
        [[0, 0, 0, 0], [0, 0, 0, 9], [0, 0, 2, 0], [0, 0, 2, 9]]
    )
    np.testing.assert_allclose([empty, unseen], [model.class_prior_] * 2)
    np.testing.assert_allclose(known, both)


def test_a_very_long_document_does_not_underflow():
    assert mode().fit(COUNTS, LABELS).predict_proba([[0, 0, 10**6, 0]])[0, 1] > 0.9


def test_one_class_needs_the_joint_posterior():
    with pytest.raises(InputError, match=r"one class, 'I'.*posterior=\"joint\""):
        mode().fit(COUNTS, ["I"] * 5)
    assert (mode(posterior="joint").fit(COUNTS, ["I"] * 5).predict_proba(COUNTS) == 1).all()


@pytest.mark.parametrize(
    ("settings", "counts", "message"),
    [
        ({}, 0 * COUNTS, "Every training document is empty"),
        ({}, COUNTS * [1, -1, 1, 1], "row 1, column 1"),
        ({"posterior": "jiont"}, COUNTS, "Did you mean 'joint'"),
        ({"sampler": "gibbs"}, COUNTS, "no sampler 'gibbs'"),
        ({"n_topics": 0}, COUNTS, "n_topics"),
        ({"max_exact_words": 40}, COUNTS, "max_exact_words"),
        ({"word_scale": float("nan")}, COUNTS, "word_scale"),
    ],
)
def test_bad_input_is_explained(settings, counts, message):
    with pytest.raises(InputError, match=message):
        mode(**settings).fit(counts, LABELS)

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from relgaze.workflows.ratings.evaluation import dense_core

EVALUATE = "ratings evaluate r.csv --liked-from 4"


def save(rows, name="r.csv"):
    table = pd.DataFrame(rows, columns=["user", "item", "rating"])
    table.to_csv(name, index=False)
    return table


def grid(n_users, n_items):
    rng = np.random.default_rng(0)
    return [
        (f"u{user}", f"00{item}", int(rng.integers(1, 4) + 2 * (item % 2)))
        for user in range(n_users)
        for item in range(n_items)
    ]


def test_the_scores_are_those_of_the_written_predictions(relgaze):
    table = save([*grid(12, 10), ("rare", "000", 5)])
    result = relgaze(f"{EVALUATE} --attitudes 2 --out p.csv --json").json()
    assert (result["n_train"], result["n_test"], result["n_attitudes"]) == (96, 24, 2)
    written = pd.read_csv("p.csv", dtype={"item": str})
    assert list(written) == ["user", "item", "p_liked"]
    liked = written.merge(table)["rating"] >= 4
    assert result["perplexity"] == pytest.approx(np.exp(log_loss(liked, written["p_liked"])))
    assert result["accuracy"] == pytest.approx(((written["p_liked"] > 0.5) == liked).mean())
    assert result["perplexity"] < result["baselines"]["base_rate"]["perplexity"]


def test_the_filter_repeats_until_nothing_changes():
    chain = [("u0", "x", 1), ("a", "x", 1), ("a", "y", 1)]
    table = pd.DataFrame([*grid(2, 2), *chain], columns=["user", "item", "rating"])
    pd.testing.assert_frame_equal(dense_core(table, 2), table[:4])


def test_every_test_row_is_predicted_whatever_its_rating(relgaze):
    save(grid(6, 6)[1:])
    pairs = [("u0", "000"), ("new", "001"), ("u1", "new"), ("new", "new"), ("u0", "000")]
    written = []
    for rating in (1, 99):
        save([(*pair, rating) for pair in pairs], "t.csv")
        result = relgaze(f"{EVALUATE} --test t.csv --out p.csv --json").json()
        written.append(pd.read_csv("p.csv", dtype={"item": str}))
    pd.testing.assert_frame_equal(*written, check_exact=True)
    assert list(zip(written[0]["user"], written[0]["item"], strict=True)) == pairs
    assert written[0]["p_liked"].between(0, 1, inclusive="neither").all()
    assert (result["n_train"], result["n_test_unknown_user"]) == (35, 2)
    assert any("one scale" in warning for warning in result["warnings"])


def test_testing_on_training_rows_is_pointed_out(relgaze):
    save(grid(3, 3))
    assert "9 of the 9 ratings have a user and item" in relgaze(f"{EVALUATE} --test r.csv").err


def test_a_small_table_is_used_whole_and_printed_with_baselines(relgaze):
    save(grid(5, 5))
    ran = relgaze(EVALUATE)
    assert "All of its 25 ratings are used" in ran.err
    assert all(name in ran.out for name in ("User Rating", "Base rate", "Logistic: users, items"))


@pytest.mark.parametrize("ratings", [[5, 1, 1, 1, 1], [1, 5, 5, 5, 5]])
def test_training_may_lack_one_side(relgaze, ratings):
    for shift in range(5):
        save([(f"u{n}", "x", rating) for n, rating in enumerate(np.roll(ratings, shift))])
        assert relgaze(f"{EVALUATE} --json").json()["perplexity"] < 50


def test_a_continuous_scale_is_binned_at_liked(relgaze):
    save([(user, item, rating + n / 100) for n, (user, item, rating) in enumerate(grid(7, 7))])
    assert "bins" in relgaze(EVALUATE).err


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([], "", "no ratings"),
        ([("a", "x", 1), ("b", "x", 5)], "", "too few"),
        ([("a", "x", 1), ("b", "x", 3)], "", "run from 1 to 3"),
        (grid(4, 4), "--min-ratings 5", "Lower --min-ratings"),
        (grid(4, 4), "--out r.csv", "would overwrite the ratings"),
        (grid(4, 4), "--test absent.csv", "absent.csv"),
    ],
)
def test_bad_input_is_refused(relgaze, rows, options, message):
    save(rows)
    before = Path("r.csv").read_bytes()
    ran = relgaze(f"{EVALUATE} {options}")
    assert ran.status == 2
    assert message in ran.err
    assert Path("r.csv").read_bytes() == before

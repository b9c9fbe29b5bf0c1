from relgaze.models.evaluation.tuning import best_prior


def test_priors_are_tried_past_a_slight_fall_and_not_past_a_clear_one():
    folds = [iter([-9, -5, -5.4, -3, -2, 0]), iter([-9, -5, -5.4, -6, -9, 0])]
    assert best_prior(folds) == 3
    assert [list(rest) for rest in folds] == [[0], [0]]

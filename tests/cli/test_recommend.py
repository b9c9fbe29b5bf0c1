import re
from pathlib import Path

import pytest

MANUAL = Path(__file__).parents[2] / "docs" / "guides" / "recommending.md"


@pytest.mark.long
def test_the_manual_s_example_ends_in_recommendations(relgaze):
    example = re.search(r"```sh\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]
    first, *others = (line.removeprefix("relgaze ") for line in example.splitlines())
    assert relgaze(first).status == 0
    Path("trial/config.yaml").write_text("tasks: {titles: {trials: 6}}", encoding="utf-8")
    for command in others:
        ran = relgaze(command)
        assert ran.status == 0, ran.err
    assert "The best 3 of 564 for S01, from simulated data" in ran.out
    assert re.search(r"Chance +Ratings +Query", ran.out)

    rater = relgaze("recommend --study trial --participant simulated-rater-01 --json").json()
    assert (rater["simulated"], rater["sources"]) == (True, ["ratings", "query"])
    # On so few screens, a title has about one rating.
    assert rater["unhelpful"] == ["ratings", "query"]
    assert rater["notes"][-2].startswith("Ratings and query did not help")
    assert [row["rank"] for row in rater["recommendations"]] == list(range(1, 11))


def test_a_folder_without_a_study_is_refused(relgaze):
    ran = relgaze("recommend --participant P01")
    assert (ran.status, "has no sessions or ratings" in ran.err) == (2, True)

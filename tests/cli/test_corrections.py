"""Corrections outlast what the commands do to a study."""

from pathlib import Path

from relgaze.workflows.corrections import Corrections
from relgaze.workflows.demo import MARKER
from tests.invented_readings import add_session, reading, result


def test_they_follow_their_trial_through_imports_and_to_another_folder(relgaze):
    recording = reading()
    recording.samples.to_csv("007.csv", index=False)
    recording.words.to_csv("words.csv", index=False)
    recording.words.query("line < 3").to_csv("fewer.csv", index=False)
    Path("trials.csv").write_text("trial,participant,item\n1,Ann,a\n2,Bo,b\n", encoding="utf-8")
    relgaze("import 007.csv --study a --words words.csv")
    corrections = Corrections("a")
    first = corrections.preview("007", "2").fixations["start_ms"][:1]
    corrections.move("007", "2", first, 3, who="Ada")
    corrections.exclude("007", "1", who="Ada", why="=1+1")

    relgaze("import 007.csv --study a --words fewer.csv --trials trials.csv")
    ran = relgaze("analyze --study a --jobs 1")
    assert (ran.status, "line 3 is gone" in " ".join(ran.err.split())) == (0, True)
    listed = result(Path("a"), "corrections")[["participant", "trial", "state"]]
    assert listed.to_numpy().tolist() == [["Bo", "2", "stale"], ["Ann", "1", "applied"]]

    moved = Path("a").rename("b")
    relgaze("import 007.csv --study b --words words.csv")
    assert "no longer" not in relgaze("analyze --study b --jobs 1").err
    fixations = result(moved, "fixations").query("correction == 'moved'")
    assert fixations[["participant", "word"]].to_numpy().tolist() == [["Bo", 9]]
    assert result(moved, "corrections")["why"][1] == "'=1+1"

    # No other table changes with this.
    Corrections(moved).shift("Bo", "2", 5, 5, who="Ada")
    Corrections(moved).undo("Bo", "2")
    relgaze("analyze --study b --jobs 1")
    assert result(moved, "corrections")["state"].tolist() == ["applied", "applied", "undone"]


def test_a_demo_that_has_corrections_is_left_alone(relgaze):
    add_session(Path("demo"), "sim01", reading(), source="simulated")
    Path("demo", MARKER).touch()
    Corrections("demo").exclude("sim01", "1", who="Ada")
    ran = relgaze("demo")
    assert (ran.status, "holds corrections" in " ".join(ran.err.split())) == (2, True)
    assert len(Corrections("demo").of_trial("sim01", "1")) == 1

import pytest

from relgaze.data.readers.plain import read_trials, read_words
from scripts.prepare_grel import main

LINES = "item,line,top,bottom\na,1,10,60\na,2,60,110\nb,1,20,70\n"
TRIALS = "trial,participant,item,system_label,perceived_relevant\nt1,07,b,r,0\nt2,07,a,i,1\n"


def run(folder, *options, lines=LINES, trials=TRIALS, out="out"):
    (folder / "lines.csv").write_text(lines)
    (folder / "trials.csv").write_text(trials)
    main([str(folder), str(folder / out), *options])


def test_each_trial_gets_a_box_for_each_line_and_the_readers_own_judgement(tmp_path):
    run(tmp_path, "--left", "5")
    words, trials = read_words(tmp_path / "out/words.csv"), read_trials(tmp_path / "out/trials.csv")
    assert words[["trial", "word", "left", "top", "right", "bottom"]].to_numpy().tolist() == [
        ["t1", 1, 5, 20, 1760, 70],
        ["t2", 1, 5, 10, 1760, 60],
        ["t2", 2, 5, 60, 1760, 110],
    ]
    assert trials.to_numpy().tolist() == [["t1", "07", "b", "I"], ["t2", "07", "a", "R"]]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"trials": TRIALS + "t3,07,c,i,1\n"}, "line 4, column item: 'c' is not in lines.csv"),
        ({"trials": TRIALS + "t3,07,a,i,2\n"}, "2 is neither 0 nor 1"),
        ({"trials": TRIALS + "t2,08,a,i,1\n"}, "'t2' comes twice"),
        ({"lines": LINES + "b,1,70,120\n"}, "line 5, column line: 1 comes twice"),
        ({"lines": LINES + "b,2,,120\n"}, "column top: the cell is empty"),
        ({"trials": TRIALS.splitlines(keepends=True)[0]}, "has no trials"),
        ({"out": "."}, "would overwrite"),
    ],
)
def test_faults_are_refused_and_nothing_is_written(tmp_path, capsys, fault, message):
    with pytest.raises(SystemExit, match="2"):
        run(tmp_path, **fault)
    assert message in capsys.readouterr().err
    assert not list(tmp_path.rglob("words.csv"))

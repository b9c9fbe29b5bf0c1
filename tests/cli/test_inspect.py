from pathlib import Path

import pytest

SDK = "device_time_stamp;left_gaze_point_on_display_area\n0;(0.1, 0.2)\n10000;(nan, nan)\n"


def save(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def test_counts_are_over_all_recordings(relgaze):
    rows = [
        f"{who},{trial},{t},5,5\n" for who in ("[b]A", "B") for trial in "ab" for t in (0, 4, 8)
    ]
    save("s.csv", "participant,trial,time_ms,x,y\n" + "".join(rows))
    found = relgaze("inspect s.csv --json").json()
    expected = {"format": "plain-samples", "samples": 12, "sampling_rate_hz": 250, "trials": 4}
    expected |= {"eyes": ["unknown"], "blocks": 4, "fixations": 0, "words": 0, "warnings": []}
    assert {key: found[key] for key in expected} == expected
    printed = relgaze("inspect s.csv").out
    assert "12 at 250 Hz" in printed
    assert "[b]A" in printed


def test_the_rate_of_whole_milliseconds_is_not_their_median(relgaze):
    save("s.csv", "time_ms,x,y\n" + "".join(f"{round(n * 10 / 3)},5,5\n" for n in range(301)))
    assert relgaze("inspect s.csv --json").json()["sampling_rate_hz"] == 300


def test_fractions_of_an_unknown_screen_are_counted_with_a_warning(relgaze):
    save("dump.csv", SDK)
    found = relgaze("inspect dump.csv --json").json()
    assert (found["samples"], found["valid_samples"], found["screen_px"]) == (2, {"left": 1}, None)
    assert "screen.size_px" in found["warnings"][0]


def test_the_study_says_how_to_read(relgaze):
    save("gaze.txt", "T,GX,GY\n0,5,5\n0.02,5,5\n")
    save("lab/config.yaml", "readers:\n  columns: {time: T, time_unit: s, x: GX, y: GY}\n")
    assert relgaze("inspect gaze.txt --study lab --json").json()["sampling_rate_hz"] == 50
    refused = relgaze("inspect gaze.txt --json")
    assert (refused.status, refused.out) == (2, "")
    assert "readers.columns" in refused.err
    assert relgaze("inspect gaze.txt --study nowhere").status == 2


def test_an_interest_area_report_has_words_and_no_gaze(relgaze):
    save("ia.txt", "TRIAL_INDEX,IA_ID,IA_LEFT,IA_TOP,IA_RIGHT,IA_BOTTOM\n1,1,0,0,5,5\n")
    found = relgaze("inspect ia.txt --json").json()
    assert (found["words"], found["trials"], found["samples"]) == (1, 1, 0)
    assert "no gaze" in found["warnings"][0]


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("Frame,Seconds_Time,MouseX,GazeX,GazeY,Valid\n", "{n},{s},1,400,300,ok\n", "unknown"),
        ("made today\nstamp;frame;L X;L Y\n", "{us};1;400,5;300,5\n", "left"),
        ("clock,right_gaze\n", "{s},(0.4, 0.5)\n", "right"),
        ("", "{us} 400 300\n", "unknown"),
    ],
)
def test_the_mapping_for_an_unknown_table_works_when_pasted(relgaze, header, row, expected):
    save("t.txt", header + "".join(row.format(n=n, s=n / 50, us=n * 20_000) for n in range(5)))
    refused = relgaze("inspect t.txt")
    assert refused.status == 2
    assert relgaze("inspect t.txt --mapping --json").json()["mapping"] == refused.out
    save("config.yaml", refused.out)
    found = relgaze("inspect t.txt --json").json()
    assert (found["sampling_rate_hz"], found["valid_samples"]) == (50, {expected: 5})

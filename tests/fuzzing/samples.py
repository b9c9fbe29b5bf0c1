"""Small valid files of each format, as {name: contents}, for mutation to start from."""

import gzip
import io
import json
import re
import zipfile

import openpyxl
import pandas as pd

from tests.invented_readings import reading
from tests.invented_sheets import HEADER, item_rows

_READING = reading()
# Two trials of three fixations each.
GAZE = _READING.samples.groupby("trial", observed=True).head(200).iloc[::2].reset_index(drop=True)
GAZE = GAZE.assign(time_ms=1000 + 8 * GAZE.index)
WORDS = _READING.words
FIXATIONS = pd.DataFrame(
    {
        "trial": WORDS["trial"],
        "start_ms": 250 * WORDS.index,
        "end_ms": 250 * WORDS.index + 200,
        "x": WORDS["left"] + 70.5,
        "y": WORDS["top"] + 45.5,
        "pupil": 900 + WORDS.index,
    }
)
SCREEN = "screen:\n  size_px: [1280, 1024]\n  size_cm: [38, 30.4]\n  distance_cm: 65\n"


def csv(table, sep=",", **options):
    return table.to_csv(sep=sep, index=False, lineterminator="\n", **options)


def workbook(rows, merged=()):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(file)
    # Without the time of saving, so that a seed always gives the same case.
    timeless = io.BytesIO()
    with zipfile.ZipFile(file) as saved, zipfile.ZipFile(timeless, "w") as copy:
        for name in saved.namelist():
            member = re.sub(rb"\d{4}-[-\dT:]+Z", b"2020-01-01T00:00:00Z", saved.read(name))
            copy.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)
    return timeless.getvalue()


def sheet_workbook():
    return workbook([HEADER, *item_rows(3)], merged=["A2:A6", "B2:B6"])


def asc():
    lines = ["** DATE: Wed Mar  8 09:25:20 2023", "** EYELINK II CL v6.12", "**"]
    lines += [
        "MSG\t10 DISPLAY_COORDS 0 0 1279 1023",
        "MSG\t20 !CAL VALIDATION HV9 L LEFT GOOD ERROR 0.3 avg. 0.8 max OFFSET 0.1 deg. 4,-3 pix.",
        "MSG\t30 DRIFTCORRECT L LEFT at 320,40 OFFSET 0.38 deg. 12.5,7.9 pix.",
    ]
    boxes = [
        ["!V IAREA FILE boxes.ias", "!V IMGLOAD FILL page.png"],
        [
            "!V IAREA RECTANGLE 1 100 100 250 200 One",
            "!V IAREA FREEHAND 2 250,100 400,100 400,200 two",
            "REGION CHAR 1 1 a 100 100 120 200",
        ],
    ]
    for (trial, rows), notes in zip(GAZE.groupby("trial", observed=True), boxes, strict=True):
        start, end = rows["time_ms"].iloc[[0, -1]]
        lines += [f"MSG\t{start} {note}" for note in (f"TRIALID {trial}", *notes)]
        lines += [
            f"MSG\t{start} RECCFG CR 125 2 1 L",
            f"START\t{start} \tLEFT\tSAMPLES\tEVENTS",
            "PRESCALER\t1",
            "EVENTS\tGAZE\tLEFT\tRATE\t125.00\tTRACKING\tCR\tFILTER\t2",
            "SAMPLES\tGAZE\tLEFT\tRATE\t125.00\tTRACKING\tCR\tFILTER\t2",
            f"MSG\t{start + 2} 2 SYNCTIME",
            *(f"{row.time_ms}\t{row.x}\t{row.y}\t{row.pupil}\t..." for row in rows.itertuples()),
            f"EFIX L   {start}\t{start + 300}\t308\t175.0\t150.0\t900",
            f"ESACC L  {start + 308}\t{start + 324}\t24\t175.0\t150.0\t325.0\t150.0\t4.1\t210",
            f"EBLINK L {start + 400}\t{start + 416}\t24",
            f"END\t{end + 1} \tSAMPLES\tEVENTS\tRES\t38.00\t38.20",
            f"MSG\t{end + 2} !V TRIAL_VAR item {trial}",
            f"MSG\t{end + 3} TRIAL_RESULT 0",
        ]
    return {
        "gaze.asc": "\n".join(lines) + "\n",
        "boxes.ias": "RECTANGLE 1 100 100 250 200 One\n0 -9 ELLIPSE 2 250 100 400 200 two\n",
        "page.region.csv": "WordID,Word,b_x1,b_y1,b_x2,b_y2\n1,One,100,100,250,200\n",
    }


def tobii_export():
    is_first = ~GAZE["trial"].duplicated()
    table = {
        "Recording timestamp": GAZE["time_ms"],
        "Eyetracker timestamp": GAZE["time_ms"] * 1000 + 5 * 10**9,
        "Participant name": "007",
        "Recording name": "Rec1",
        "Recording resolution width": 1280,
        "Recording resolution height": 1024,
        "Sensor": "Eye Tracker",
        **{f"Gaze point {eye} {a.upper()}": GAZE[a] for eye in ("left", "right") for a in "xy"},
        "Pupil diameter left": GAZE["pupil"] / 300,
        "Validity left": "Valid",
        "Validity right": "Valid",
        "Event": is_first.map({True: "TextStimulusStart"}),
        "Event value": GAZE["trial"].where(is_first),
        "Presented Stimulus name": GAZE["trial"],
        "Eye movement type": "Fixation",
        "Eye movement type index": GAZE.index // 25 + 1,
        "Gaze event duration": 200,
    }
    return {"gaze.tsv": csv(pd.DataFrame(table), "\t", float_format="%.6g")}


def tobii_sdk():
    points = [f"({row.x / 1280:.4f}, {row.y / 1024:.4f})" for row in GAZE.itertuples()]
    table = {
        "device_time_stamp": GAZE["time_ms"] * 1000,
        "left_gaze_point_on_display_area": points,
        "left_gaze_point_validity": 1,
        "left_pupil_diameter": 3.25,
    }
    return {"gaze.csv": csv(pd.DataFrame(table), ";")}


def data_viewer():
    def report(table, **columns):
        ids = {"RECORDING_SESSION_LABEL": "007", "TRIAL_INDEX": table["trial"]}
        return csv(pd.DataFrame(ids | {key: table[name] for key, name in columns.items()}), "\t")

    fixations = FIXATIONS.assign(ms=202)
    names = {"START": "start_ms", "END": "end_ms", "DURATION": "ms", "X": "x", "Y": "y"}
    sides = {f"IA_{side.upper()}": side for side in ("left", "top", "right", "bottom")}
    return {
        "fixations.csv": report(fixations, **{f"CURRENT_FIX_{k}": v for k, v in names.items()}),
        "words.csv": report(WORDS, IA_ID="word", IA_LABEL="text", **sides),
    }


def data_viewer_areas():
    """Reports without trial numbers, times, positions or boxes."""
    area = "CURRENT_FIX_INTEREST_AREA"
    fixations = {
        "CURRENT_FIX_INDEX": WORDS["word"],
        "CURRENT_FIX_DURATION": 202,
        f"{area}_ID": WORDS["word"],
        f"{area}_LABEL": WORDS["text"],
    }
    words = {"IA_ID": WORDS["word"], "IA_LABEL": WORDS["text"]}
    return {
        "fixations.csv": csv(pd.DataFrame(fixations), "\t"),
        "words.csv": csv(pd.DataFrame(words), "\t"),
    }


def data_viewer_samples():
    table = {
        "RECORDING_SESSION_LABEL": "007",
        "TRIAL_INDEX": GAZE["trial"],
        "TIMESTAMP": GAZE["time_ms"],
        "RIGHT_GAZE_X": GAZE["x"],
        "RIGHT_GAZE_Y": GAZE["y"],
        "SAMPLE_MESSAGE": (~GAZE["trial"].duplicated()).map({True: "SHOWN;TONE", False: "."}),
    }
    return {"gaze.tsv": csv(pd.DataFrame(table), "\t")}


def mapped():
    points = [f"({row.x - 640:.1f}, {row.y - 512:.1f})" for row in GAZE.itertuples()]
    table = pd.DataFrame({"T(1)": GAZE["time_ms"], "Type": "SMP", "Gaze": points, "Found": 1})
    mapping = {
        "time": "T(*)",
        **dict.fromkeys("xy", "Gaze"),
        "validity": "Found",
        "origin": "centre-y-down",
        "missing": "[-1]",
        "row_type": "Type",
        "gaze_rows": "[SMP]",
        "message_rows": "[MSG]",
    }
    settings = "".join(f"    {name}: {value}\n" for name, value in mapping.items())
    return {
        "gaze.csv": csv(table, ";") + "9000;MSG;the end\n",
        "config.yaml": f"{SCREEN}readers:\n  columns:\n{settings}",
    }


def bids():
    physio = {
        "Columns": ["timestamp", "x_coordinate", "y_coordinate", "pupil_size"],
        "PhysioType": "eyetrack",
        "RecordedEye": "right",
        "SampleCoordinateSystem": "gaze-on-screen",
        "SamplingFrequency": 125,
        "StartTime": -0.2,
        "timestamp": {"Units": "ms"},
        "x_coordinate": {"Units": "pixel"},
        "y_coordinate": {"Units": "pixel"},
    }
    shown = {
        "ScreenDistance": 0.65,
        "ScreenOrigin": ["top", "left"],
        "ScreenResolution": [1280, 1024],
        "ScreenSize": [0.38, 0.304],
    }
    events = {"Columns": ["onset", "duration", "trial_type", "message"], "OnsetSource": "timestamp"}
    run = "sub-01/beh/sub-01_task-read"
    rows = csv(GAZE.drop(columns="trial"), "\t", header=False)
    return {
        "dataset_description.json": '{"Name": "x", "BIDSVersion": "1.11.0"}',
        f"{run}_recording-eye1_physio.json": json.dumps(physio),
        f"{run}_recording-eye1_physio.tsv.gz": gzip.compress(rows.encode(), mtime=0),
        f"{run}_recording-eye1_physioevents.json": json.dumps(events),
        f"{run}_recording-eye1_physioevents.tsv": "1000\t0.3\tfixation\tn/a\n1400\t0\tn/a\tGo\n",
        f"{run}_events.json": json.dumps({"StimulusPresentation": shown}),
        f"{run}_events.tsv": "onset\tduration\tstim_file\n0\t0.5\ta.png\n0.6\t0.7\tb.png\n",
    }


def ratings():
    rows = [
        (f"u{user}", f"i{item}", 1 + user * item % 5) for user in range(6) for item in range(1, 6)
    ]
    return [("user", "item", "rating"), *rows]


def tobii_workbook():
    rows = [["Recording timestamp", "Sensor", "Gaze point X", "Gaze point Y"]]
    rows += [[8333 * at, "Eye Tracker", 400 + at, 300.5] for at in range(20)]
    return {"gaze.xlsx": workbook(rows, merged=["B3:B4"])}


def _jspsych_trials():
    box = {"left": 100, "top": 200, "right": 180, "bottom": 240}
    page = {
        "stimulus": '<p><span id="w1">One</span></p>',
        "webgazer_data": [{"x": 140 + at % 3, "y": 220, "t": 34 * at} for at in range(12)],
        "webgazer_targets": {"#w1": box},
    }
    trials = [
        {"trial_type": "browser-check", "width": 1280, "height": 1024},
        {"trial_type": "webgazer-validate", "average_offset": [{"x": 30, "y": 40, "r": 9}]},
        page,
        page,
    ]
    return [
        {"subject": "p1", "trial_index": at, "time_elapsed": 900 * at, **trial}
        for at, trial in enumerate(trials)
    ]


def jspsych_json():
    return {"gaze.json": json.dumps(_jspsych_trials())}


def jspsych_table():
    table = pd.DataFrame(_jspsych_trials())
    return {"gaze.csv": csv(table.map(lambda x: json.dumps(x) if type(x) in (list, dict) else x))}

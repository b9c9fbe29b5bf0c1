"""A tiny invented log for each shipped mapping of samples."""

PYGAZE = "GazePointXLeft|GazePointYLeft|ValidityLeft|GazePointXRight|GazePointYRight|ValidityRight"
PYGAZE += "|GazePointX|GazePointY"
LEGACY = f"TimeStamp|{PYGAZE}|Event\n"


def both(template, eyes=("Left", "Right")):
    return "|".join(template.replace("@", eye) for eye in eyes)


# Each has a sample at (400, 100), and 20 ms later one that is lost. A bar stands for a tab.
FILES = {
    "pygaze-tobii": "display resolution: 1280x1024\n"
    f"TimeStamp|Event|{PYGAZE}|{both('PupilSize@|PupilValidity@')}\n0.0|start_trial\n"
    "pygaze calibration report start\n10.0||400|100|1|404|102|1|402|101|3.1|1|3.2|1\n"
    "30.0||-1|-1|0|-1|-1|0|-1|-1|-1|0|-1|0\n40.0|stop_trial\n41.0|var item|7\n",
    "pygaze-tobii-legacy": f"Recording resolution|1280 x 1024\n\n{LEGACY}"
    "0.0|400|100|0|404|102|0|0.3|0.1|\n20.0|-1.0|-1.0|4|-1.0|-1.0|4|-1.0|-1.0|\n",
    "pygaze-eyetribe": f"timestamp|time|fix|state|{both('@rawx|@rawy|@psize', 'LR')}\n"
    "MSG|2020-01-02 10:00:00.000|990|start_trial 4\n"
    "2020-01-02 10:00:00.010|1000|False|7|400|100|20|404|102|20\n"
    "2020-01-02 10:00:00.030|1020|False|8|0.0|0.0|0.0|0.0|0.0|0.0\n",
    "pygaze-alea": "TYPE|rawDataTimeStamp|"
    + both("gazePositionX@Eye|gazePositionY@Eye|gazePositionConfidence@Eye|pupilDiameter@Eye")
    + "\nMSG|5|hello||||||\nDAT|10|400|100|0.9|3|404|102|1|3\nDAT|30|7|7|0.0|0|7|7|0.0|0\n",
    "smi-samples": "## [iView]\n## Subject:|P07\n## Calibration Area:|1680|1050\n"
    "## Stimulus Dimension [mm]:|474|297\n## Head Distance [mm]:|700\n## \n"
    "Time|Type|Trial|R Dia X [px]|R POR X [px]|R POR Y [px]|Frame|Aux1\n"
    "990000|MSG|1|# Message: TRIALID 12\n1000000|SMP|1|14.5|400.00|100.00\n"
    "1020000|SMP|1|0.00|0.00|0.00\n",
    "smi-begaze": "RecordingTime [ms]|Trial|Category Group|"
    + both("Point of Regard @ X [px]|Point of Regard @ Y [px]")
    + "\n5.5|Trial001|Information|-|-|-|-\n10.5|Trial001|Eye|400|100|404|102\n"
    "30.5|Trial001|Eye|0.0|0.0|-|-\n",
    "gazepoint-analysis": "MEDIA_ID|MEDIA_NAME|TIME(2021/03/04 09:00:00.123)|TIMETICK(f=10000000)|"
    "FPOGX|FPOGY|FPOGS|FPOGD|FPOGID|BPOGX|BPOGY|BPOGV|USER|\n"
    "0|page|0.00|1|0.1|0.1|0|0.00|1|0.4|0.2|1||\n0|page|0.02|2|0.1|0.1|0|0.02|1|0.4|0.2|0||\n",
    "gazepoint-open-gaze": f"CNT|TIME|{both('@POGX|@POGY|@POGV', 'LRB')}|USER\n"
    "1|7.00|0.4|0.2|1|0.5|0.2|1|0.45|0.2|1|0\n2|7.02|0|0|0|0|0|0|0|0|0|0\n",
    "gazepoint-open-gaze-best": "TIME|BPOGX|BPOGY|BPOGV\n7.00|0.4|0.2|1\n7.02|0.4|0.2|0\n",
    "eprime-tobii": f"Subject|TETTime|{both('XGazePos@Eye|YGazePos@Eye|Validity@Eye')}|TrialId\n"
    "001|10.5|0.4|0.2|0|0.5|0.2|0|1\n001|30.5|-1|-1|4|-1|-1|4|1\n",
    "eprime-tobii-pro": "RTTime|"
    + both("GazePointPositionDisplayX@Eye|GazePointPositionDisplayY@Eye|GazePointValidity@Eye")
    + "\n10|0.4|0.2|1|0.5|0.2|1\n30|-1.#IND0|-1.#IND0|0|-1|-1|0\n",
    "titta": "system_time_stamp|"
    + both("@_gaze_point_on_display_area_x|@_gaze_point_on_display_area_y|@_gaze_point_valid")
    + "\n10000|0.4|0.2|True|0.5|0.2|True\n30000|||False|||False\n",
    "pupil-core-surface": "world_timestamp|gaze_timestamp|x_norm|y_norm|on_surf|confidence\n"
    "5.01|5.00|0.4|0.8|True|0.95\n5.01|5.02|0.4|0.8|True|0.3\n",
    "pupil-cloud-surface": "timestamp [ns]|gaze detected on surface|"
    + both("gaze position on surface @ [normalized]", "xy")
    + "\n1700000000000000000|True|0.4|0.2\n1700000000020000000|False||\n",
}

# PyGaze or OpenSesame with an Alea.
readers:
  columns:
    time: rawDataTimeStamp
    left_x: gazePositionXLeftEye
    left_y: gazePositionYLeftEye
    left_validity: gazePositionConfidenceLeftEye
    left_pupil: pupilDiameterLeftEye
    right_x: gazePositionXRightEye
    right_y: gazePositionYRightEye
    right_validity: gazePositionConfidenceRightEye
    right_pupil: pupilDiameterRightEye
    # Only a confidence of 0 loses a sample.
    min_validity: 0.001
    missing: [0]
    row_type: TYPE
    gaze_rows: [DAT]
    message_rows: [MSG]

# SMI BeGaze raw data export.
readers:
  columns:
    time: RecordingTime [ms]
    left_x: Point of Regard Left X [px]
    left_y: Point of Regard Left Y [px]
    left_pupil: Pupil Diameter Left [mm]
    right_x: Point of Regard Right X [px]
    right_y: Point of Regard Right Y [px]
    right_pupil: Pupil Diameter Right [mm]
    missing: [0, "-"]
    trial: Trial
    participant: Participant
    item: Stimulus
    row_type: Category Group
    gaze_rows: [Eye]
    optional: [left, right, pupil, trial, participant, item, row_type]

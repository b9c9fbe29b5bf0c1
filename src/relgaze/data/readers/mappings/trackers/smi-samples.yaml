# SMI samples, from IDF Converter or BeGaze's legacy export.
readers:
  columns:
    time: Time
    time_unit: us
    left_x: L POR X [px]
    left_y: L POR Y [px]
    left_pupil: L Mapped Diameter [mm] | L Pupil Diameter [mm] | L Dia X [px] | L Dia [px]
    right_x: R POR X [px]
    right_y: R POR Y [px]
    right_pupil: R Mapped Diameter [mm] | R Pupil Diameter [mm] | R Dia X [px] | R Dia [px]
    missing: [0]
    trial: Trial
    item: Stimulus
    row_type: Type
    gaze_rows: [SMP]
    message_rows: [MSG]
    message_prefix: "# Message:"
    prefer_messages: true
    optional: [left, right, pupil, trial, item]
    preamble:
      screen_px: Calibration Area
      screen_mm: Stimulus Dimension [mm]
      distance_mm: Head Distance [mm]
      participant: Subject

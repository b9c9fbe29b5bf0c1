# SMI fixations, from IDF Event Detector or BeGaze's legacy export.
readers:
  columns:
    time: Start
    end: End
    time_unit: us
    x: Location X
    y: Location Y
    eye: Event Type
    trial: Trial
    row_type: Event Type
    gaze_rows: [Fixation L, Fixation R]
    message_rows: [UserEvent]
    message_prefix: "# Message:"
    prefer_messages: true
    preamble:
      participant: Subject

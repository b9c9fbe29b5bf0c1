# Gazepoint Analysis export of fixations.
# It has the columns of the export of all gaze, but only one row for each fixation.
readers:
  columns:
    distinct: FPOGID
    time: FPOGS
    time_unit: s
    duration: FPOGD
    x: FPOGX
    y: FPOGY
    validity: FPOGV
    coordinates: normalised
    trial: MEDIA_ID
    item: MEDIA_NAME
    optional: [validity, trial, item]

# Titta's gaze, saved as a table.
# Its HDF5 and pickle files are not read: save their gaze with pandas' to_csv.
readers:
  columns:
    time: device_time_stamp | system_time_stamp
    time_unit: us
    left_x: left_gaze_point_on_display_area_x
    left_y: left_gaze_point_on_display_area_y
    left_validity: left_gaze_point_valid
    left_pupil: left_pupil_diameter
    right_x: right_gaze_point_on_display_area_x
    right_y: right_gaze_point_on_display_area_y
    right_validity: right_gaze_point_valid
    right_pupil: right_pupil_diameter
    coordinates: normalised
    trial: trial
    participant: participant
    item: item
    message: msg | message | event
    optional: [pupil, trial, participant, item, message]

# Pupil Neon or Invisible gaze in the scene camera.
readers:
  columns:
    time: timestamp [ns]
    time_unit: ns
    x: gaze x [px]
    y: gaze y [px]
    validity: worn
    optional: [validity]
    warning: >-
      Its positions are pixels of the scene camera, which moves with the head, so they do not say
      where on a screen the reader looked, and must not be matched with words. Define the screen as
      a surface in Marker Mapper or Neon Player, and export the gaze on that surface.

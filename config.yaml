# The settings of this study. One that is left out takes the value shown here, unless its comment
# names another. `null` means unset. `relgaze check` finds mistakes. A name ends in its unit.

# The code page of text files that are not Unicode, this one included: cp1250 (Central European),
# cp1251 (Cyrillic), cp1252 (Western), cp1254 (Turkish), cp932 (Japanese) and so on. Unset, cp1252
# is assumed, with a warning.
encoding: null

# The texts' language, such as en or de. With it, each word gets its zipf_frequency, which needs
# relgaze[frequency].
language: null

# The screen. A real tracker needs both sizes and the distance.
screen:
  # Width and height, such as [1920, 1080].
  size_px: null
  # Width and height of the picture, such as [53.1, 29.9].
  size_cm: null
  # From the eyes to the screen.
  distance_cm: null
  # Across and down, for when one of the above is unknown.
  px_per_degree: null

# The eye tracker. None is contacted until one is named.
tracker:
  # The tracker to use, unless --tracker names another: tobii, eyelink, replay, simulated, mouse, or
  # a lab's own.
  name: null
  # For a Tobii Pro tracker.
  tobii:
    # As Tobii Pro Eye Tracker Manager shows it.
    address: null
    # Picks one of several trackers, in place of an address.
    serial_number: null
    # The sampling rate. By default the tracker keeps its own.
    rate_hz: null
    # For a tracker that needs a licence, such as the 4C. A path from the study's folder, or a full
    # one.
    license_file: null
  # For an EyeLink.
  eyelink:
    # The host PC's IP address, which must be given.
    address: null
    # The sampling rate. By default the host keeps its own. One of: 250, 500, 1000, 2000.
    rate_hz: null
    # The eyes to track. By default those chosen on the host. One of: both, left, right.
    eyes: null
  # For a lab's own tracker, which gets each as text.
  options: {}

# The window.
display:
  # Fill the monitor. A smaller window is only for piloting.
  full_screen: true
  # Which monitor shows the window, counted from 0.
  monitor: 0
  # Show where the reader looks, in a replay and nowhere else.
  show_gaze: false

# How screens are drawn.
page:
  # A .ttf or .otf file, from the study folder. DejaVuSans.ttf, DejaVuSansMono.ttf and
  # DejaVuSerif.ttf are always there.
  font: "DejaVuSans.ttf"
  # Further font files, tried in turn for characters that it lacks.
  fallback_fonts: []
  # If unset, in proportion to the screen.
  font_size_px: null
  # From line to line, in font sizes. A list that would not fit is set closer.
  line_spacing: 3
  # On each side, as a share of the screen.
  margin: 0.05
  # A colour's name, or '#rrggbb'.
  background: "#d9d9d9"
  # Likewise.
  text_color: "#000000"
  # Scripts that need shaping always get it. raqm shapes all others too. One of: basic, raqm.
  layout_engine: "basic"

# Calibration, validation and the drift check.
calibration:
  # How many calibration targets. One of: 5, 9, 13.
  points: 9
  # The share of the screen's width and height that the targets span.
  area: [0.88, 0.84]
  # Decides the order of the targets.
  seed: 0
  # How long a target is shown before gaze on it counts.
  settle_ms: 800
  # How long a target glides to its next place, where it shrinks. With 0 it jumps, and keeps its
  # size.
  move_ms: 400
  # How long gaze is then measured, in validation.
  sample_ms: 600
  # The eye that is judged. 'both' means each that is tracked. One of: both, left, right.
  eye: "both"
  # Validation fails if the mean error over the targets is larger.
  max_mean_error_deg: 0.75
  # It fails if the error at any one target is larger.
  max_error_deg: 1.5
  # It fails if precision, as RMS sample to sample, is worse.
  max_rms_s2s_deg: 0.5
  # It fails if a larger share of the samples is lost.
  max_data_loss: 0.2
  # The drift check's target, as shares of the screen from the top left.
  drift_target: [0.06, 0.08]
  # How near to that target gaze must stay.
  max_drift_deg: 1.5
  # How long it must stay there.
  drift_hold_ms: 300
  # The drift check fails if it has not passed by then.
  drift_timeout_ms: 5000
  # Go through the experimenter's screens with the mouse or the simulated tracker, in a window.
  # Other trackers ignore it.
  rehearse: false

# The tasks, and their stimulus sheets.
tasks:
  # With the participant's name, it decides their trials and lines.
  seed: 0
  question:
    # A CSV or xlsx file, from the study folder.
    sheet: "stimuli/question.csv"
    # Until then, Enter does not end a reading. If left out: 0.
    min_reading_ms: 400
    # For each participant. If unset, as many as the sheet allows.
    trials: null
    # At most this many, from the sheet's practice rows.
    practice_trials: 2
    # Trials between breaks, or 0 for no breaks.
    break_every: 10
    # The task's first screen.
    instructions: >-
      You will see a question, and then a list of sentences. One of them answers the question.


      Read until you have found the answer, and note its number. Then press Enter, and type the
      number on the next screen.
    # Whether `check` requires every item to have as many of each label as the others.
    equal_counts: true
  titles:
    # A CSV or xlsx file, from the study folder.
    sheet: "stimuli/titles.csv"
    # How many of them the participant picks.
    choices: 2
    # Until then, Enter does not end a reading. If left out: 0.
    min_reading_ms: 400
    # For each participant. If unset, as many as the sheet allows.
    trials: 80
    # At most this many, from the sheet's practice rows.
    practice_trials: 2
    # Trials between breaks, or 0 for no breaks.
    break_every: 20
    # The task's first screen.
    instructions: >-
      You will see lists of article titles. In each list, find the two articles that you would
      most like to read.


      Note their numbers. Then press Enter, and type the numbers on the next screen, with Enter
      after each.
    # Titles on a screen.
    per_screen: 6
  search:
    # A CSV or xlsx file, from the study folder.
    sheet: "stimuli/search.csv"
    # Until then, Enter does not end a reading. If left out: 0.
    min_reading_ms: 400
    # For each participant. If unset, as many as the sheet allows.
    trials: null
    # At most this many, from the sheet's practice rows.
    practice_trials: 3
    # Trials between breaks, or 0 for no breaks.
    break_every: 10
    # The task's first screen.
    instructions: >-
      Before each list, you will be told what to look for: a word, the answer to a question, or
      the line that interests you most.


      Read until you have found it, and note its number. Then press Enter, and type the number on
      the next screen.
    # Whether `check` requires every item to have as many of each label as the others.
    equal_counts: true
  # A task of this study's own, to run, copy or delete: docs/guides/tasks.md
  passages:
    # A CSV or xlsx file, from the study folder.
    sheet: "stimuli/passages.csv"
    # How an item's rows are set. One of: list, passage, results.
    layout: "passage"
    # The prompt stays above the text.
    keep_prompt: true
    # What follows the reading. One of: choose, rate, rate_each, none.
    response: "choose"
    # How many rows the participant picks.
    choices: 2
    # What the response screen asks.
    request: "Which two sentences helped most to answer the question?"
    # Until then, Enter does not end a reading. If left out: 0.
    min_reading_ms: 400
    # For each participant. If unset, as many as the sheet allows.
    trials: null
    # At most this many, from the sheet's practice rows.
    practice_trials: 2
    # Trials between breaks, or 0 for no breaks.
    break_every: 10
    # The task's first screen.
    instructions: >-
      You will see a question, and then a short text. Read the text to find the answer, and press
      Enter.


      Then choose the two sentences that helped most.
  # A task of this study's own, to run, copy or delete: docs/guides/tasks.md
  snippets:
    # A CSV or xlsx file, from the study folder.
    sheet: "stimuli/snippets.csv"
    # How an item's rows are set. One of: list, passage, results.
    layout: "results"
    # The prompt stays above the text.
    keep_prompt: true
    # What follows the reading. One of: choose, rate, rate_each, none.
    response: "rate_each"
    # The answers of a rating, the lowest first: a list, or 1 to 5.
    scale: ["I", "R"]
    # What the response screen asks.
    request: "Is this result irrelevant (I) or relevant (R) to the search?"
    # Practice says whether an answer is right.
    feedback: true
    # Until then, Enter does not end a reading. If left out: 0.
    min_reading_ms: 400
    # For each participant. If unset, as many as the sheet allows.
    trials: null
    # At most this many, from the sheet's practice rows.
    practice_trials: 2
    # Trials between breaks, or 0 for no breaks.
    break_every: 10
    # The task's first screen.
    instructions: >-
      You will see a search, and then a page of results. Read them as if the search were yours.
      Enter shows the next page, or ends the reading.


      Then say of each result whether it is relevant.

# What participants read, to translate. Leave the names in braces as they are.
texts:
  # Under each message and prompt that waits for Enter.
  proceed: "Press Enter to continue."
  # Above the guide to the head's place.
  head: "Sit comfortably, and move your head until it fills the grey ring."
  # Under it, when the head is in place.
  head_good: "That is a good place."
  # When no eye is seen.
  head_unseen: "The tracker does not see your eyes."
  # When the head is too far right.
  head_left: "Move to your left."
  # When it is too far left.
  head_right: "Move to your right."
  # When it is too low.
  head_up: "Sit a little higher."
  # When it is too high.
  head_down: "Sit a little lower."
  # When it is too far away.
  head_closer: "Move closer."
  # When it is too near.
  head_back: "Move back."
  # Under that advice. May use {cm}.
  head_distance: "{cm} cm from the tracker"
  # Before each calibration.
  calibration: >-
    The eye tracker will now be calibrated.

    Keep your head still, and look at the centre of each dot until it moves.


    Later, a dot comes before each list. Look at it until the text appears.
  # Shown for two seconds before a validation, unless it is empty.
  validation: "Now a check. Keep still, and follow the dot again."
  # Likewise, before single points are redone.
  redo: "Some dots will come again. Keep still, and follow them."
  # Before the practice trials.
  practice: "First, some practice."
  # After the practice trials.
  main: "That was the practice. The experiment begins now."
  # A break. May use {done} and {total}.
  rest: >-
    Time for a short break.

    You have done {done} of {total} trials.
  # At the start of a resumed session.
  resumed: "The experiment goes on from where it stopped."
  # The end screen.
  end: "That was the last trial. Thank you!"
  # Asks for the response. May use {lines}.
  choose_one: "Type the number of your choice (1 to {lines}), then press Enter."
  # Asks for each of several picks. May use {choice}, {choices} and {lines}.
  choose_several: >-
    Choice {choice} of {choices}: type its number (1 to {lines}), then press Enter.
  # After a number that is no line's. May use {lines}.
  no_such_line: "Please type a number from 1 to {lines}, then press Enter."
  # After the same number twice.
  chosen_already: "You have chosen that one already. Please type another number."
  # Asks for picks that are marked in the text. May use {choices} and {lines}.
  choose_marked: "Choose {choices} of the {lines}."
  # After Enter with too few picks clicked. May use {choices} and {lines}.
  too_few: "Please choose {choices} before you go on."
  # Asks for one rating.
  rate: "How relevant was this text?"
  # Asks for each sentence's rating. May use {sentence} and {lines}.
  rate_each: "How relevant is the marked text? ({sentence} of {lines})"
  # Under those three requests.
  click_or_type: "Click or type your answer, then press Enter."
  # After an answer that is not on the scale.
  not_on_scale: "Please give one of the answers below, then press Enter."
  # The button that stands for Enter.
  done: "Done"
  # The button that turns back, during a response.
  earlier_page: "Previous page"
  # The button that turns forward.
  later_page: "Next page"
  # Feedback on a right answer.
  right: "That was right."
  # Feedback on a wrong answer.
  wrong: "That was not right."
  # Above the map of a validation.
  validated: "Please wait for the experimenter."
  # The verdict under the map.
  validation_passed: "Validation passed."
  # The other verdict.
  validation_failed: "Validation FAILED."
  # Names its map and its figures.
  left_eye: "Left eye"
  # Likewise.
  right_eye: "Right eye"
  # Under the maps.
  map_legend: >-
    A line leads from each target to the gaze on it. Figures: error (spread).
  # An eye's result. May use each name that is in the English.
  eye_figures: >-
    {eye}: error {error} (worst {worst}), precision {precision}, data loss {loss}.
  # In its place. May use {eye}.
  eye_unseen: "{eye}: not seen."
  # Under the eye that calibration.eye leaves out.
  eye_not_judged: "This eye is not judged."
  # Lists the five below. May use {faults}.
  eye_fails: "It fails: {faults}."
  # A fault. May use {missed} and {targets}.
  fault_missed: "not seen at {missed} of {targets} targets"
  # A fault. May use {limit}.
  fault_mean: "mean error over {limit}"
  # A fault. May use {limit}.
  fault_worst: "worst error over {limit}"
  # A fault. May use {limit}.
  fault_precision: "precision over {limit}"
  # A fault. May use {limit}.
  fault_loss: "data loss over {limit}"
  # When the tracker could not calibrate.
  calibration_failed: "The calibration did not work. Please wait for the experimenter."
  # The experimenter's choices after a calibration.
  calibration_keys: >-
    F5: accept

    F6: calibrate again

    F8: quit
  # A further choice, after a validation.
  validate_keys: "F9: validate again"
  # In its place, if the tracker can redo single points.
  redo_keys: >-
    Click or type a point to mark it.

    F9: redo those, and validate again
  # When a drift check has timed out.
  drift_failed: >-
    The tracker did not find your gaze on the dot. Please wait for the experimenter.
  # Under that. May use {error} and {limit}.
  drift_error: >-
    Gaze was {error}° away, at the pink mark. The ring is the limit of {limit}°.
  # In its place.
  drift_unseen: "No eye was seen."
  # The experimenter's choices after that.
  drift_keys: >-
    Enter: try again

    F5: run the trial anyway

    F6: recalibrate

    F7: skip the trial

    F8: quit
  # The pause screen.
  paused: >-
    Paused.


    F5: continue (a trial starts again)

    F6: recalibrate

    F7: skip

    F8: quit
  # Asks before quitting.
  confirm_quit: >-
    Stop the session? It can be resumed later.


    F8: stop

    F5: continue

# What raters read on the web form, to translate likewise.
form:
  # Of these texts and the titles, for screen readers, such as fi.
  language: "en"
  # The form's name.
  title: "Choosing titles"
  # Above each list. If unset, the first paragraph of tasks.titles.instructions.
  instructions: null
  # The heading. May use {number} and {total}.
  progress: "List {number} of {total}"
  # The request. May use {choices}.
  choose: "Choose {choices} of these titles."
  # The button.
  submit: "Save and continue"
  # Under each list.
  may_stop: "You can stop after any list. Open your link again to continue."
  # After too few or too many. May use {chosen} and {choices}.
  wrong_count: "You chose {chosen}. Please choose exactly {choices}."
  # After a double click, or a list that is sent again.
  repeated: >-
    Your first answer to that list is saved already, and cannot be changed.
  # After titles that were not on the list.
  mismatch: >-
    That answer does not fit your list, and was not saved. Please choose again.
  # On the last page.
  saved: "Your choices are saved. You can close this page."
  # At any address that is nobody's link.
  no_link: >-
    Please open the personal link that you were given. If you did, check that all of it was
    copied, or ask the researcher for it again.
  # After a post that is too large, or from another site.
  refused: >-
    That did not come from the form, and was not saved. Please open your link again.
  # When the study store cannot be used.
  unavailable: >-
    Something went wrong on our side. Your earlier lists are saved. Please reload this page in a
    moment, and tell the researcher if that does not help.

# How other programs' recordings are read.
readers:
  # The messages that mark trials.
  trials:
    # Starts a trial, and is followed by its name. Of several, the first that the file holds is
    # used.
    start: ["TRIALID", "start_trial"]
    # Any of these ends a trial. Without one, it lasts until the next.
    end: ["TRIAL_RESULT", "TRIAL OK", "stop_trial", "end_trial"]
    # The text appears: earlier gaze is in no trial. Of several, the first that the trial holds is
    # used.
    onset: ["SYNCTIME", "DISPLAY ON", "!V DRAW_LIST"]
    # The text disappears: later gaze is in no trial.
    offset: ["DISPLAY OFF", "DISPLAY_BLANK"]
    # The trial variable that names the item.
    item: null
    # The trial variable that names the participant.
    participant: null
    # The trial variable that holds the label.
    label: null
  # Which column is which, for a tracker that has no reader of its own.
  columns: null

# Fixation detection.
fixations:
  # How fixations are found. One of: adaptive, ivt, idt, tracker.
  detector: "adaptive"
  # The eye to use. Of the tracker's own events, 'both' takes the better eye's. One of: both, left,
  # right.
  eye: "both"
  # The longest loss of data that the adaptive detector bridges.
  max_gap_ms: 120
  # I-VT's threshold.
  velocity_deg_s: 30
  # The time over which I-VT measures velocity.
  velocity_window_ms: 12
  # I-DT's threshold, on width plus height.
  dispersion_deg: 1
  # How long gaze must stay within it to start a fixation.
  dispersion_window_ms: 100
  # A shorter fixation is merged into a near neighbour. 0 merges none.
  merge_below_ms: 0
  # How near that neighbour must be in space.
  merge_within_deg: 0.5
  # The longest time between the two.
  merge_within_ms: 75
  # A shorter fixation is rejected, after merging.
  min_duration_ms: 40
  # A longer fixation is rejected. By default none is.
  max_duration_ms: null

# How fixations get their lines.
lines:
  # hmm corrects vertical drift and discards stray fixations; nearest takes the nearest line; none
  # takes the box that a fixation is in, if any. One of: hmm, nearest, none.
  method: "hmm"

# Reading measures.
measures:
  # In a passage, a word is later than another if its number is higher. In a list of independent
  # sentences, only words of one sentence are compared. auto decides for each screen, from its
  # labels and sentence numbers. One of: auto, passage, list.
  layout: "auto"
  # The width of a letter. By default it is measured from the words' boxes, and regions without text
  # then have no measures in letters.
  letter_width_px: null

# Who and what models do not learn from. Settle these before you look at results. `null` switches a
# rule off, and what was not measured is not judged.
exclusions:
  # A participant is judged for each task.
  participants:
    # Accuracy: the mean error of the validations in force.
    max_validation_error_deg: 1
    # Precision, as RMS sample to sample, in the median trial.
    max_rms_s2s_deg: 0.5
    # The mean share of a trial without gaze, in the better eye.
    max_data_loss: 0.3
    # How much the error grows after a session's first third, by the drift checks or else the line
    # correction.
    max_drift_deg: 1
    # The share of answers that are correct. Set it above chance.
    min_correct_share: 0.5
    # The share of their trials that break a rule for trials.
    max_failed_trial_share: 0.5
  # Single trials.
  trials:
    # The mean error of the last validation before it.
    max_validation_error_deg: 1.5
    # Precision, as RMS sample to sample.
    max_rms_s2s_deg: 1
    # The share of it without gaze, in the better eye.
    max_data_loss: 0.5
    # The error at the drift check before it.
    max_drift_deg: 2
    # Exclude it if the answer was wrong.
    require_correct: false
    # How long its gaze lasts. An early key press leaves no reading. If left out: null.
    min_duration_ms: 500
    # Its accepted fixations. If left out: null.
    min_fixation_count: 3
    # Exclude it if its text had appeared in an earlier attempt, as after a pause. If left out:
    # false.
    require_first_reading: true
  # The trials' column that says if the answer was right: 1 or 0, true or false.
  correct_column: "correct"
  # Participants to exclude from every task, and why: {P07: "fell asleep"}.
  by_hand: {}

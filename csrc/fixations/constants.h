/* The adaptive detector's constants. Speeds are in degrees a second. */
#ifndef RELGAZE_FIXATIONS_CONSTANTS_H
#define RELGAZE_FIXATIONS_CONSTANTS_H

/* Speed compares the mean positions this long before and after. */
static const double SPEED_WINDOW_MS = 4.5;
/* A small saccade fits between slower samples, so their step is not spread over more than this. */
static const double LONGEST_STEP_MS = 12;

/* Noise is the median over NOISE_BLOCKS blocks, of which the last few lie ahead. */
enum { NOISE_BLOCKS = 15 };
static const double NOISE_BLOCK_MS = 31;
static const double NOISE_AHEAD_MS = 160;

/* A movement starts above one speed, and ends after SETTLE_MS below another. To each is added, in
 * quadrature, a multiple of the noise. */
static const double START_SPEED = 30;
static const double START_NOISES = 3.3;
static const double END_SPEED = 14;
static const double END_NOISES = 2.2;
static const double SETTLE_MS = 10;

/* Gaze on either side of a possible saccade is compared over this time. */
static const double LEVEL_MS = 100;
/* Standard errors by which the two sides differ: to be looked at, and to be two fixations. */
static const double STEP_ERRORS = 3.5;
static const double SACCADE_ERRORS = 3;
static const double SMALLEST_SACCADE_DEG = 0.25;
/* A shorter rest between two movements is part of them. */
static const double SHORTEST_REST_MS = 25;

/* How long a saccade lasts before its midpoint, and after it, oscillation included. */
static const double LEAD_MS = 8;
static const double TRAIL_MS = 22;
static const double MS_PER_DEGREE = 1.2;
/* The noise at which half of that is assumed. With less, the measured edges decide. */
static const double HALF_HIDDEN_SPEED = 5;

/* The eyelid displaces gaze for this long on either side of a blink. */
static const double LID_MS = 10;

static const double BLUR_PER_MS = 1;
static const double GAPF = 0;
#endif

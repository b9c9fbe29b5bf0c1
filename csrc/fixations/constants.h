/* The adaptive detector's constants. Speeds are in degrees a second.
 *
 * After changing one, run `python -m benchmarks.fixation_agreement` and `fixation_bias`. */
#ifndef RELGAZE_FIXATIONS_CONSTANTS_H
#define RELGAZE_FIXATIONS_CONSTANTS_H

/* Speed compares the mean positions over this long before and after. */
static const double SPEED_WINDOW_MS = 13.5;
/* A small saccade fits between slower samples, so their step is not spread over more than this. */
static const double LONGEST_STEP_MS = 23;

/* Noise is a quantile over NOISE_BLOCKS blocks, some of which lie ahead. It is below the median
 * because in reading nearly half of the blocks touch a saccade. */
enum { NOISE_BLOCKS = 15 };
static const double NOISE_BLOCK_MS = 47;
static const double NOISE_AHEAD_MS = 280;
static const double NOISE_QUANTILE = 0.42;
/* With fewer samples, a block cannot tell a burst of noise from chance or a saccade. */
static const double FEWEST_IN_BURST = 5;

/* A movement starts above one speed, and ends after SETTLE_MS below another. To each is added, in
 * quadrature, a multiple of the noise. */
static const double START_SPEED = 30;
static const double START_NOISES = 3.5;
static const double END_SPEED = 13;
static const double END_NOISES = 1.7;
static const double SETTLE_MS = 19;

/* Gaze on either side of a possible saccade is averaged over this time. */
static const double LEVEL_MS = 91;

/* A step too slow to be a movement must exceed this size, and so many standard errors added in
 * quadrature. None is sought while the eye still oscillates, nor where there is less noise than
 * QUIET_SPEED to hide it. */
static const double SMALLEST_STEP_DEG = 0.7;
static const double STEP_ERRORS = 4.3;
static const double OSCILLATION_MS = 51;
static const double QUIET_SPEED = 5;

/* A movement or step is a saccade if the levels on either side differ by both of these. */
static const double SMALLEST_SACCADE_DEG = 0.25;
static const double SACCADE_ERRORS = 3.2;
/* A shorter rest between two movements is part of them. */
static const double SHORTEST_REST_MS = 15;

/* How long a saccade lasts before its midpoint and after it, oscillation included, and what each
 * degree adds to both. */
static const double LEAD_MS = 8;
static const double TRAIL_MS = 33;
static const double MS_PER_DEGREE = 1.6;
/* A larger saccade has no more to hide, and a wild position must not cost its neighbours time. */
static const double PLAIN_SACCADE_DEG = 20;
/* Half of that is assumed at this noise, or else at this interval between samples. With less of
 * both, the measured edges decide. */
static const double HALF_HIDDEN_SPEED = 2.2;
static const double HALF_HIDDEN_INTERVAL_MS = 3;

/* Gaze has not yet left a place, or has arrived at it, within this distance. */
static const double RESTING_DEG = 0.05;
/* The farthest that a fixation's edge is carried into lost data. */
static const double GAP_REACH_MS = 60;

#endif

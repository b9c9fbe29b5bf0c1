/* The adaptive detector's first half: marking where gaze may have moved.
 *
 * Each stage follows the one before at the distance that it must look ahead:
 *   1. a median of three removes spikes;
 *   2. speed is measured, and noise as the usual variance of velocity nearby, or more in a burst;
 *   3. speed well above the noise is marked, until it settles;
 *   4. between those marks, so is a step in the mean position, which noise hides from stage 3. */
#ifndef RELGAZE_FIXATIONS_MOVEMENTS_H
#define RELGAZE_FIXATIONS_MOVEMENTS_H

#include "fixations/constants.h"
#include "fixations/run.h"

/* The latest blocks' variances of velocity. It outlives a run, as the next may be short. */
typedef struct {
    double by_age[NOISE_BLOCKS], sorted[NOISE_BLOCKS];
    int count, oldest;
} noise_history;

/* Samples from `from` to before `next`, and from `next` to before `to`. */
typedef struct {
    int64_t from, next, to;
} two_windows;

/* It starts a run as zeros. */
typedef struct {
    int64_t n_despiked;

    two_windows speed;
    int64_t block_start, n_with_noise;
    double block_speed2; /* sums over the block */
    point block_velocity;

    int64_t n_fast_marked, last_fast; /* last_fast is 0 outside a movement */

    two_windows step;
    int64_t best_step; /* 0 if there is none */
    double best_score;
    double settled_ms; /* when the last movement's oscillation is over */

    int64_t n_marked; /* the samples whose `moving` is final */
} movement_state;

void mark_movements(movement_state *state, noise_history *noise, run *r);

#endif

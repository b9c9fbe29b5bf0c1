/* The adaptive detector's second half: judging each marked movement by where gaze rests on either
 * side of it. A movement that leads nowhere is noise, and the fixation goes on through it. */
#ifndef RELGAZE_FIXATIONS_ADAPTIVE_H
#define RELGAZE_FIXATIONS_ADAPTIVE_H

#include "fixations/movements.h"

/* It starts a run as zeros. */
typedef struct {
    movement_state movements;
    int64_t next;
    int64_t first_mark, last_mark; /* of the movement that awaits judgement, or 0 */
    int64_t needed;
    opening fixation;
} adaptive_state;

/* Goes as far as the run's samples allow, and returns the first sample that it still needs. */
int64_t adaptive_advance(adaptive_state *state, noise_history *noise, run *r,
                         const detection_settings *settings);

#endif

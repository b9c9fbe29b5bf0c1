/* The velocity and dispersion thresholds of Salvucci and Goldberg (2000).
 *
 * Each state starts a run as zeros. `advance` goes as far as the run's samples allow, and returns
 * the first sample that it still needs. */
#ifndef RELGAZE_FIXATIONS_CLASSIC_H
#define RELGAZE_FIXATIONS_CLASSIC_H

#include "fixations/run.h"

typedef struct {
    int64_t next, from, to; /* the sample to classify, and the ends of its window */
    opening fixation;
} ivt_state;

int64_t ivt_advance(ivt_state *state, run *r, const detection_settings *settings);

/* The samples of a sliding window that may yet be its extreme, the most extreme first. */
typedef struct {
    int64_t head, tail;
} extremes;

enum { N_SIDES = 4 };

typedef struct {
    int64_t first, next;
    extremes queues[N_SIDES];
    double bounds[N_SIDES]; /* the greatest x, -x, y and -y */
    opening fixation;
} idt_state;

int64_t idt_advance(idt_state *state, run *r, const detection_settings *settings);

#endif

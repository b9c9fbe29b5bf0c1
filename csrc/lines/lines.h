/* Forward-backward over the states (on the text or astray, line, vertical offset).
 *
 * With T fixations, L lines and K offsets, one step of the forward pass is
 *
 *   walked[j,m]  = Σ_k on[j,k] walks[walk_rows[t], k, m]
 *   arrived[j,k] = (1 - follows[t]) stay[t,j] walked[j,k] + sweep[t,j] walked[j-1,k]
 *                  + land[t,j] (returns astray[j,k]
 *                               + Σ_i nearby[|i-j|] (jump[i] walked[i,k] + resume[i] astray[i,k]))
 *   on'[j,k]     = heights[fresh_rows[t,j], k] arrived[j,k]
 *                  + heights[follow_rows[t,j], k] follows[t] stay[t,j] walked[j,k]
 *   astray'[j,k] = leave[t] on[j,k] + linger[t] astray[j,k]
 *
 * Before the first fixation the reader is astray, as `start` says. After the last, each path is
 * weighted by `end` for its line.
 *
 * Fixation t can be on only a band of W lines, from first[t] on. So [t,j] is stored at
 * [t, j - first[t]], and the cost of a step does not grow with L. */
#ifndef RELGAZE_LINES_H
#define RELGAZE_LINES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    ptrdiff_t n_fixations, n_lines, n_offsets, band;
    const int64_t *first;                 /* (T) from 0 to L - W */
    const double *start;                  /* (L, K) */
    const double *end;                    /* (L) */
    const double *stay, *sweep, *land;    /* (T, W) */
    const double *nearby, *jump, *resume; /* (L) */
    double returns;
    const double *leave, *linger; /* (T) */
    const double *walks;          /* (any, K, K) */
    const int64_t *walk_rows;     /* (T) */
    const double *heights;        /* (any, K) */
    const double *follows;        /* (T) how likely the noise is to carry over, within a line */
    const int64_t *fresh_rows;    /* (T, W), negative where the line is out of reach */
    const int64_t *follow_rows;   /* (T, W) */
} lines_model;

/* Sets the log likelihood, which is -INFINITY if no path is possible. If it is above
 * `worth_decoding`, fills `on_line` (T, W) with the probability of each line. What a row lacks of 1
 * is the probability of being astray. Returns false if memory ran out. */
bool lines_decode(const lines_model *model, double worth_decoding, double *log_likelihood,
                  double *on_line);

#endif

/* Forward-backward over the states (on the text or astray, line, vertical offset).
 *
 * With T fixations, L lines and K offsets, one step of the forward pass is
 *
 *   moved[j,k]   = stay[t,j] on[j,k] + sweep[t,j] on[j-1,k]
 *                  + land[t,j] Σ_i (jump[i,j] on[i,k] + resume[i,j] astray[i,k])
 *   on'[j,m]     = heights[height_rows[t,j], m] Σ_k moved[j,k] walks[walk_rows[t], k, m]
 *   astray'[j,k] = leave[t] on[j,k] + linger[t] astray[j,k]
 *
 * Before the first fixation the reader is astray, as `start` says. */
#ifndef RELGAZE_LINES_H
#define RELGAZE_LINES_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    ptrdiff_t n_fixations, n_lines, n_offsets;
    const double *start;               /* (L, K) */
    const double *stay, *sweep, *land; /* (T, L) */
    const double *jump, *resume;       /* (L, L) */
    const double *leave, *linger;      /* (T) */
    const double *walks;               /* (any, K, K) */
    const int64_t *walk_rows;          /* (T) */
    const double *heights;             /* (any, K) */
    const int64_t *height_rows;        /* (T, L), negative where the line is out of reach */
} lines_model;

/* The doubles of workspace that both passes share. */
size_t lines_workspace_size(const lines_model *model);

/* The log likelihood, which is -INFINITY if no path is possible. */
double lines_forward(const lines_model *model, double *workspace);

/* After a finite forward pass, fills `on_line` (T, L) with the probability of each line. What a
 * row lacks of 1 is the probability of being astray. */
void lines_backward(const lines_model *model, double *workspace, double *on_line);

#endif

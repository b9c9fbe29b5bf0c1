/* Forward-backward over the states (on the text or astray, line, vertical offset).
 *
 * With T fixations, L lines and K offsets, one step of the forward pass is
 *
 *   walked[j,m]  = Σ_k on[j,k] walks[walk_rows[t], k, m]
 *   arrived[j,k] = (1 - follows[t]) stay[t,j] walked[j,k] + sweep[t,j] walked[j-1,k]
 *                  + land[t,j] Σ_i (jump[i,j] walked[i,k] + resume[i,j] astray[i,k])
 *   on'[j,k]     = heights[fresh_rows[t,j], k] arrived[j,k]
 *                  + heights[follow_rows[t,j], k] follows[t] stay[t,j] walked[j,k]
 *   astray'[j,k] = leave[t] on[j,k] + linger[t] astray[j,k]
 *
 * Before the first fixation the reader is astray, as `start` says. After the last, each path is
 * weighted by `end` for its line. */
#ifndef RELGAZE_LINES_H
#define RELGAZE_LINES_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    ptrdiff_t n_fixations, n_lines, n_offsets;
    const double *start;               /* (L, K) */
    const double *end;                 /* (L) */
    const double *stay, *sweep, *land; /* (T, L) */
    const double *jump, *resume;       /* (L, L) */
    const double *leave, *linger;      /* (T) */
    const double *walks;               /* (any, K, K) */
    const int64_t *walk_rows;          /* (T) */
    const double *heights;             /* (any, K) */
    const double *follows;      /* (T) how likely the noise is to carry over, within a line */
    const int64_t *fresh_rows;  /* (T, L), negative where the line is out of reach */
    const int64_t *follow_rows; /* (T, L) */
} lines_model;

/* The doubles of workspace that both passes share. */
size_t lines_workspace_size(const lines_model *model);

/* The log likelihood, which is -INFINITY if no path is possible. */
double lines_forward(const lines_model *model, double *workspace);

/* After a finite forward pass, fills `on_line` (T, L) with the probability of each line. What a
 * row lacks of 1 is the probability of being astray. */
void lines_backward(const lines_model *model, double *workspace, double *on_line);

#endif

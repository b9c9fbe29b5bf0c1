/* One pass of class-conditional hidden Markov models over a batch of sequences.
 *
 * The kernel knows no distributions. In an exponential family, a state's log density is a
 * weighted sum of the observation's sufficient statistics. So it takes those statistics as
 * columns and the natural parameters as weights, and returns each weight's expected statistic.
 *
 * Each vector lane runs one sequence. A *bundle* is as many sequences as there are lanes, of
 * one class and similar lengths, padded with zeros to the longest. A *part* is a run of bundles
 * with its own row of sums, so that sharing parts among threads changes no result. A *cut* bundle
 * is one long sequence instead, with a piece of at least one step in each lane: see pieces.h.
 *
 * A state's statistics are the squares of columns 1 to Q, then the K columns. The squares, which
 * Gaussians need, are not stored: memory is slower than a multiplication.
 *
 * Sizes: C classes, S states a class, P score components, L lanes.
 */
#ifndef RELGAZE_HMM_H
#define RELGAZE_HMM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "vector/instruction_sets.h"

typedef struct {
    const double *columns;         /* (steps, K, L); column 0 is 1, or 0 in padding */
    const int64_t *bundle_starts;  /* (bundles + 1), in steps, increasing */
    const int64_t *bundle_classes; /* (bundles) */
    const int64_t *part_starts;    /* (parts + 1), in bundles */
    ptrdiff_t n_columns, n_squares, n_parts;
    ptrdiff_t n_cut; /* so many bundles, the first, are cut; 0 for a best path or curvature */
} hmm_batch;

typedef struct {
    /* Log probabilities of classes (C), first states (C, S) and moves (C, S, S + 1), then the
     * emission weights (C, S, Q + K). A state's last move is to the end; 0 if there is no end
     * state. The results are exact only if no probability is below about 1e-12. */
    const double *weights;
    /* For the curvature only. With columns a and b, a score component weighs a, b and b^2. */
    const int64_t *score_columns; /* (P, 2) */
    const double *score_weights;  /* (C, S, P, 3) */
    ptrdiff_t n_classes, n_states, n_scores;
    bool has_end;
} hmm_model;

typedef struct {
    bool all_classes; /* else each bundle meets its own class only */
    bool best_path;   /* Viterbi's path in place of the sum over paths */
    ptrdiff_t first_part, part_stride;
} hmm_options;

/* What is NULL is not computed. `free` and `curvature` need `all_classes`. */
typedef struct {
    double *totals;    /* (parts, 2): the sums of log p(c, x) and, over all classes, log p(c | x) */
    double *clamped;   /* (parts, weights): expected statistics, given the true class */
    double *free;      /* (parts, weights): the same with the class unknown */
    double *curvature; /* (parts, groups): DEM's trace; see curvature.h */
    double *log_joint; /* (bundles, C, L): log p(c, x) */
    double *posteriors; /* (steps, C, S, L): p(state | c, x) */
} hmm_results;

static inline ptrdiff_t hmm_weight_count(ptrdiff_t C, ptrdiff_t S, ptrdiff_t n_statistics) {
    return C + C * S * (1 + (S + 1) + n_statistics);
}

/* Groups of parameters: the class probabilities (1), starts (C), moves (C, S), emissions (C, S). */
static inline ptrdiff_t hmm_group_count(ptrdiff_t C, ptrdiff_t S) { return 1 + C + 2 * C * S; }

/* Returns false if memory ran out. `isa` must be available, and must have the batch's lanes. */
bool hmm_pass(instruction_set isa, const hmm_batch *batch, const hmm_model *model,
              const hmm_options *options, const hmm_results *results);

/* The paths that hmm_pass chooses from: pass.h, compiled once for each instruction set. */
typedef bool hmm_path(const hmm_batch *, const hmm_model *, const hmm_options *,
                      const hmm_results *);
hmm_path hmm_pass_portable, hmm_pass_avx2, hmm_pass_avx512;

/* Enough independent sums to keep every multiplier busy, and few enough for the registers. */
#define HMM_PEAK_CHAINS 12

/* Does rounds * HMM_PEAK_CHAINS vector multiply-adds and nothing else, and returns their total. */
double hmm_peak(instruction_set isa, ptrdiff_t rounds, double factor);

typedef double hmm_peak_path(ptrdiff_t, double);
hmm_peak_path hmm_peak_portable, hmm_peak_avx2, hmm_peak_avx512;

#endif

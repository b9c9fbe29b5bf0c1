/* Collapsed Gibbs sampling of the attitude behind each rating, in the User Rating Profile model.
 *
 * With all counts taken without it, user u's rating of item i at level v gets attitude k with
 *
 *   p(k) ∝ (user_counts[u,k] + user_prior[k]) (item_counts[i,v,k] + item_prior[i,v,k])
 *          / Σ_w (item_counts[i,w,k] + item_prior[i,w,k])
 *
 * A seed gives the same draws on every platform: the generator is SplitMix64, nothing comes from
 * libm, and no product is added to anything, so no compiler can fuse the two roundings. */
#ifndef RELGAZE_URP_H
#define RELGAZE_URP_H

#include <stddef.h>
#include <stdint.h>

#define URP_MAX_ATTITUDES 256

/* N ratings by U users of I items, with V levels and K attitudes. */
typedef struct {
    ptrdiff_t n_ratings, n_users, n_items, n_levels, n_attitudes;
    const int64_t *users, *items, *levels; /* (N) */
    const double *user_prior;              /* (K) */
    const double *item_prior;              /* (I, V, K) */
    uint8_t *attitudes;                    /* (N) */
    double *user_counts;                   /* (U, K) */
    double *item_counts;                   /* (I, V, K) */
    double *count_totals, *prior_totals;   /* (I, K) workspace: sums over the levels */
    uint64_t random;
} urp_chain;

/* Fills the counts and the totals from `attitudes`. */
void urp_count(urp_chain *chain);

/* After `urp_count`, draws the attitudes of the ratings from `first` to before `end` again. */
void urp_resample(urp_chain *chain, ptrdiff_t first, ptrdiff_t end);

/* A user outside the chain, with N ratings. Here p(k) ∝ (counts[k] + prior[k]) evidence[n,k]. */
typedef struct {
    ptrdiff_t n_ratings, n_attitudes;
    const double *prior;    /* (K) */
    const double *evidence; /* (N, K) the probability of what was seen, up to a row's factor */
    uint8_t *attitudes;     /* (N) workspace */
    double *counts;         /* (K) workspace */
    uint64_t random;
} urp_newcomer;

/* Draws each attitude given those before it. */
void urp_start_newcomer(urp_newcomer *user);

/* After `urp_start_newcomer`, draws each attitude given all the others. */
void urp_sweep_newcomer(urp_newcomer *user);

#endif

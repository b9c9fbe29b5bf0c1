#include "urp/urp.h"

#include <string.h>

/* In [0, 1), from the top 53 bits of SplitMix64 (Steele, Lea and Flood 2014). */
static double uniform(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
    return (double)((bits ^ (bits >> 31)) >> 11) / 9007199254740992.0;
}

/* An index in proportion to `weights`, which it overwrites. In range whatever they hold. */
static uint8_t draw(double *weights, ptrdiff_t count, uint64_t *random) {
    for (ptrdiff_t k = 1; k < count; k++) weights[k] += weights[k - 1];
    const double point = uniform(random) * weights[count - 1];
    int passed = 0;
    for (ptrdiff_t k = 0; k < count - 1; k++) passed += weights[k] <= point;
    return (uint8_t)passed;
}

static void tally(urp_chain *chain, ptrdiff_t n, double change) {
    const ptrdiff_t K = chain->n_attitudes, k = chain->attitudes[n];
    chain->user_counts[chain->users[n] * K + k] += change;
    chain->item_counts[(chain->items[n] * chain->n_levels + chain->levels[n]) * K + k] += change;
    chain->count_totals[chain->items[n] * K + k] += change;
}

void urp_count(urp_chain *chain) {
    const ptrdiff_t I = chain->n_items, V = chain->n_levels, K = chain->n_attitudes;
    memset(chain->user_counts, 0, (size_t)(chain->n_users * K) * sizeof(double));
    memset(chain->item_counts, 0, (size_t)(I * V * K) * sizeof(double));
    memset(chain->count_totals, 0, (size_t)(I * K) * sizeof(double));
    memset(chain->prior_totals, 0, (size_t)(I * K) * sizeof(double));
    for (ptrdiff_t i = 0; i < I; i++)
        for (ptrdiff_t v = 0; v < V; v++)
            for (ptrdiff_t k = 0; k < K; k++)
                chain->prior_totals[i * K + k] += chain->item_prior[(i * V + v) * K + k];
    for (ptrdiff_t n = 0; n < chain->n_ratings; n++) tally(chain, n, 1);
}

void urp_resample(urp_chain *chain, ptrdiff_t first, ptrdiff_t end) {
    const ptrdiff_t K = chain->n_attitudes;
    double weights[URP_MAX_ATTITUDES] = {0};
    for (ptrdiff_t n = first; n < end; n++) {
        const int64_t user = chain->users[n] * K, item = chain->items[n] * K;
        const int64_t cell = (chain->items[n] * chain->n_levels + chain->levels[n]) * K;
        tally(chain, n, -1);
        for (ptrdiff_t k = 0; k < K; k++)
            weights[k] = (chain->user_counts[user + k] + chain->user_prior[k]) *
                         (chain->item_counts[cell + k] + chain->item_prior[cell + k]) /
                         (chain->count_totals[item + k] + chain->prior_totals[item + k]);
        chain->attitudes[n] = draw(weights, K, &chain->random);
        tally(chain, n, 1);
    }
}

/* Counts rating n, which is not counted now, under a newly drawn attitude. */
static void assign(urp_newcomer *user, ptrdiff_t n, double *weights) {
    const ptrdiff_t K = user->n_attitudes;
    for (ptrdiff_t k = 0; k < K; k++) {
        /* Volatile, or the product could be fused with the sum in `draw`. */
        const volatile double weight =
            (user->counts[k] + user->prior[k]) * user->evidence[n * K + k];
        weights[k] = weight;
    }
    user->attitudes[n] = draw(weights, K, &user->random);
    user->counts[user->attitudes[n]]++;
}

void urp_start_newcomer(urp_newcomer *user) {
    double weights[URP_MAX_ATTITUDES] = {0};
    memset(user->counts, 0, (size_t)user->n_attitudes * sizeof(double));
    for (ptrdiff_t n = 0; n < user->n_ratings; n++) assign(user, n, weights);
}

void urp_sweep_newcomer(urp_newcomer *user) {
    double weights[URP_MAX_ATTITUDES] = {0};
    for (ptrdiff_t n = 0; n < user->n_ratings; n++) {
        user->counts[user->attitudes[n]]--;
        assign(user, n, weights);
    }
}

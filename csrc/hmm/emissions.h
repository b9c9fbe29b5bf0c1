/* The two matrix products of a pass: columns to emissions, and posteriors to statistics.
 *
 * Both work on blocks of up to two states by four steps or columns. That gives eight sums
 * that do not wait for each other, and still fit the registers.
 */

/* exp(-120) is nothing beside the least probability of a move, and keeps denormals away. */
#define LEAST_LOG_RATIO -120.0

/* p / p_max, from their logs. */
INLINE vec ratio_to_largest(vec log_p, vec log_largest) {
    return v_exp(v_max(v_sub(log_p, log_largest), v_set(LEAST_LOG_RATIO)));
}

/* out[t][j] = sum over k of columns[t][k] weights[j][k] */
INLINE void weigh_block(const double *columns, const vec *weights, vec *out, ptrdiff_t K,
                        ptrdiff_t S, int n_steps, int n_states) {
    vec sums[4][2];
    for (int t = 0; t < n_steps; t++)
        for (int j = 0; j < n_states; j++) sums[t][j] = v_set(0);
    for (ptrdiff_t k = 0; k < K; k++)
        for (int t = 0; t < n_steps; t++) {
            const vec x = v_load(columns + (t * K + k) * LANES);
            for (int j = 0; j < n_states; j++)
                sums[t][j] = v_fma(x, weights[j * K + k], sums[t][j]);
        }
    for (int t = 0; t < n_steps; t++)
        for (int j = 0; j < n_states; j++) out[t * S + j] = sums[t][j];
}

INLINE void weigh_steps(const double *columns, const vec *weights, vec *out, ptrdiff_t K,
                        ptrdiff_t S, int n_steps) {
    ptrdiff_t j = 0;
    for (; j + 2 <= S; j += 2) weigh_block(columns, weights + j * K, out + j, K, S, n_steps, 2);
    if (j < S) weigh_block(columns, weights + j * K, out + j, K, S, n_steps, 1);
}

/* Fills `emission` and `shift` along a chain. A step's likeliest state gets 1. */
INLINE void compute_emissions(const workspace *w, const chain *ch, ptrdiff_t S) {
    const ptrdiff_t K = w->K, n_steps = ch->length;
    const double *columns = ch->columns;
    const vec *weights = w->parameters.emissions + ch->c * S * K, *live = ch->live;
    vec *emission = ch->emission, *shift = ch->shift;

    ptrdiff_t t = 0;
    for (; t + 4 <= n_steps; t += 4)
        weigh_steps(columns + t * K * LANES, weights, emission + t * S, K, S, 4);
    for (; t < n_steps; t++)
        weigh_steps(columns + t * K * LANES, weights, emission + t * S, K, S, 1);

    for (t = 0; t < n_steps; t++) {
        vec *b = emission + t * S;
        vec largest = b[0];
        for (ptrdiff_t j = 1; j < S; j++) largest = v_max(largest, b[j]);
        if (S == 2) {
            /* One of the two ratios is 1, which saves an exp. */
            const vec second_wins = v_mul(live[t], v_greater(b[1], b[0]));
            const vec first_wins = v_sub(live[t], second_wins);
            const vec loser = ratio_to_largest(v_min(b[0], b[1]), largest);
            b[0] = v_fma(second_wins, loser, first_wins);
            b[1] = v_fma(first_wins, loser, second_wins);
        } else {
            for (ptrdiff_t j = 0; j < S; j++)
                b[j] = v_mul(live[t], ratio_to_largest(b[j], largest));
        }
        shift[t] = largest;
    }
}

/* sums[j][k] += sum over t of gamma[t][j] columns[t][k] */
INLINE void gather_block(const double *columns, const vec *gamma, vec *sums, ptrdiff_t n_steps,
                         ptrdiff_t K, ptrdiff_t S, int n_columns, int n_states) {
    vec block[4][2];
    for (int k = 0; k < n_columns; k++)
        for (int j = 0; j < n_states; j++) block[k][j] = sums[j * K + k];
    for (ptrdiff_t t = 0; t < n_steps; t++)
        for (int k = 0; k < n_columns; k++) {
            const vec x = v_load(columns + (t * K + k) * LANES);
            for (int j = 0; j < n_states; j++)
                block[k][j] = v_fma(x, gamma[t * S + j], block[k][j]);
        }
    for (int k = 0; k < n_columns; k++)
        for (int j = 0; j < n_states; j++) sums[j * K + k] = block[k][j];
}

INLINE void gather_columns(const double *columns, const vec *gamma, vec *sums, ptrdiff_t n_steps,
                           ptrdiff_t K, ptrdiff_t S, int n_columns) {
    ptrdiff_t j = 0;
    for (; j + 2 <= S; j += 2)
        gather_block(columns, gamma + j, sums + j * K, n_steps, K, S, n_columns, 2);
    if (j < S) gather_block(columns, gamma + j, sums + j * K, n_steps, K, S, n_columns, 1);
}

/* Adds a chain's statistics to `sums`. Padding adds nothing, since its columns are 0. */
INLINE void gather_statistics(const workspace *w, const chain *ch, const vec *gamma,
                              const by_weight *sums, ptrdiff_t S) {
    const ptrdiff_t K = w->K;
    vec *of_class = sums->emissions + ch->c * S * K;
    ptrdiff_t k = 0;
    for (; k + 4 <= K; k += 4)
        gather_columns(ch->columns + k * LANES, gamma, of_class + k, ch->length, K, S, 4);
    for (; k < K; k++)
        gather_columns(ch->columns + k * LANES, gamma, of_class + k, ch->length, K, S, 1);
}

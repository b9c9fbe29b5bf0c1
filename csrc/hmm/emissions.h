/* The two matrix products of a pass: columns to emissions, and posteriors to statistics.
 *
 * Both work on blocks of up to two states by four steps or statistics. That gives eight sums
 * that do not wait for each other, and still fit the registers.
 */

/* exp(-120) is nothing beside the least probability of a move, and keeps denormals away. */
#define LEAST_LOG_RATIO -120.0

/* p / p_max, from their logs. */
INLINE vec ratio_to_largest(vec log_p, vec log_largest) {
    return v_exp(v_max(v_sub(log_p, log_largest), v_set(LEAST_LOG_RATIO)));
}

/* out[t][j] = sum over k of statistics[t][k] weights[j][k] */
INLINE void weigh_block(const workspace *w, const double *columns, const vec *weights, vec *out,
                        ptrdiff_t S, int n_steps, int n_states) {
    const ptrdiff_t K = w->K, Q = w->Q, N = Q + K;
    vec sums[4][2];
    for (int t = 0; t < n_steps; t++)
        for (int j = 0; j < n_states; j++)
            sums[t][j] = v_mul(v_load(columns + t * K * LANES), weights[j * N + Q]);
    for (ptrdiff_t k = 1; k <= Q; k++)
        for (int t = 0; t < n_steps; t++) {
            const vec x = v_load(columns + (t * K + k) * LANES);
            for (int j = 0; j < n_states; j++) {
                const vec slope = v_fma(x, weights[j * N + k - 1], weights[j * N + Q + k]);
                sums[t][j] = v_fma(x, slope, sums[t][j]);
            }
        }
    for (ptrdiff_t k = Q + 1; k < K; k++)
        for (int t = 0; t < n_steps; t++) {
            const vec x = v_load(columns + (t * K + k) * LANES);
            for (int j = 0; j < n_states; j++)
                sums[t][j] = v_fma(x, weights[j * N + Q + k], sums[t][j]);
        }
    for (int t = 0; t < n_steps; t++)
        for (int j = 0; j < n_states; j++) out[t * S + j] = sums[t][j];
}

INLINE void weigh_steps(const workspace *w, const chain *ch, ptrdiff_t t, ptrdiff_t S,
                        int n_steps) {
    const ptrdiff_t N = w->Q + w->K;
    const double *columns = ch->columns + t * w->K * LANES;
    const vec *weights = w->parameters.emissions + ch->c * S * N;
    vec *out = ch->emission + t * S;
    ptrdiff_t j = 0;
    for (; j + 2 <= S; j += 2) weigh_block(w, columns, weights + j * N, out + j, S, n_steps, 2);
    if (j < S) weigh_block(w, columns, weights + j * N, out + j, S, n_steps, 1);
}

/* Turns a step's log densities into ratios to the largest, whose log goes to w->shift. */
INLINE void exponentiate(const workspace *w, const chain *ch, ptrdiff_t t, ptrdiff_t S) {
    const vec live = v_load(ch->columns + t * w->K * LANES);
    vec *b = ch->emission + t * S, largest = b[0];
    for (ptrdiff_t j = 1; j < S; j++) largest = v_max(largest, b[j]);
    if (S == 2) {
        /* One of the two ratios is 1, which saves an exp. */
        const vec first = b[0], second = b[1];
        const vec loser = v_mul(live, ratio_to_largest(v_min(first, second), largest));
        b[0] = v_if_greater(second, first, loser, live);
        b[1] = v_if_greater(second, first, live, loser);
    } else {
        for (ptrdiff_t j = 0; j < S; j++) b[j] = v_mul(live, ratio_to_largest(b[j], largest));
    }
    w->shift[t] = largest;
}

/* Fills a block's `emission`, and w->shift. */
INLINE void compute_emissions(const workspace *w, const chain *ch, ptrdiff_t S) {
    ptrdiff_t t = 0;
    for (; t + 4 <= ch->length; t += 4) weigh_steps(w, ch, t, S, 4);
    for (; t < ch->length; t++) weigh_steps(w, ch, t, S, 1);
    for (t = 0; t < ch->length; t++) exponentiate(w, ch, t, S);
}

/* sums[j][k] += sum over t of gamma[t][j] columns[t][k]. If `squared`, the same for the squares,
 * whose sums lie Q + 1 earlier. */
INLINE void gather_block(const workspace *w, const double *columns, const vec *gamma, vec *sums,
                         ptrdiff_t n_steps, ptrdiff_t S, bool squared, int n_columns,
                         int n_states) {
    const ptrdiff_t K = w->K, N = w->Q + K, to_squares = -w->Q - 1;
    vec plain[4][2], squares[4][2];
    for (int k = 0; k < n_columns; k++)
        for (int j = 0; j < n_states; j++) {
            plain[k][j] = sums[j * N + k];
            if (squared) squares[k][j] = sums[j * N + k + to_squares];
        }
    for (ptrdiff_t t = 0; t < n_steps; t++)
        for (int k = 0; k < n_columns; k++) {
            const vec x = v_load(columns + (t * K + k) * LANES), square = v_mul(x, x);
            for (int j = 0; j < n_states; j++) {
                plain[k][j] = v_fma(x, gamma[t * S + j], plain[k][j]);
                if (squared) squares[k][j] = v_fma(square, gamma[t * S + j], squares[k][j]);
            }
        }
    for (int k = 0; k < n_columns; k++)
        for (int j = 0; j < n_states; j++) {
            sums[j * N + k] = plain[k][j];
            if (squared) sums[j * N + k + to_squares] = squares[k][j];
        }
}

INLINE void gather_states(const workspace *w, const double *columns, const vec *gamma, vec *sums,
                          ptrdiff_t n_steps, ptrdiff_t S, bool squared, int n_columns) {
    const ptrdiff_t N = w->Q + w->K;
    ptrdiff_t j = 0;
    for (; j + 2 <= S; j += 2)
        gather_block(w, columns, gamma + j, sums + j * N, n_steps, S, squared, n_columns, 2);
    if (j < S) gather_block(w, columns, gamma + j, sums + j * N, n_steps, S, squared, n_columns, 1);
}

INLINE void gather_columns(const workspace *w, const double *columns, const vec *gamma, vec *sums,
                           ptrdiff_t n_steps, ptrdiff_t S, bool squared, ptrdiff_t count) {
    for (; !squared && count >= 4; count -= 4, columns += 4 * LANES, sums += 4)
        gather_states(w, columns, gamma, sums, n_steps, S, squared, 4);
    for (; count >= 2; count -= 2, columns += 2 * LANES, sums += 2)
        gather_states(w, columns, gamma, sums, n_steps, S, squared, 2);
    if (count) gather_states(w, columns, gamma, sums, n_steps, S, squared, 1);
}

/* Adds a block's statistics to `sums`, but for the first column's: see `count_steps`. Padding
 * adds nothing, since its columns are 0. */
static void gather_statistics(const workspace *w, const chain *ch, const vec *gamma,
                              const by_weight *sums) {
    const ptrdiff_t S = w->S, Q = w->Q, rest = 1 + Q;
    vec *own = sums->emissions + ch->c * S * (Q + w->K) + Q;
    gather_columns(w, ch->columns + LANES, gamma, own + 1, ch->length, S, true, Q);
    gather_columns(w, ch->columns + rest * LANES, gamma, own + rest, ch->length, S, false,
                   w->K - rest);
}

/* Discriminative EM's curvature, in time linear in a sequence's length.
 *
 * For a group of parameters, let U be its score summed along a path, in units where the Fisher
 * information is 1. The curvature is the trace of U's covariance over all classes and paths:
 *
 *     E |U|^2 - |E U|^2
 *
 * Both moments are carried forward beside alpha. For each state, row p < P of `moments` holds
 * alpha times the mean of U_p so far, and row P holds alpha times the mean of |U|^2. Adding u to
 * the paths of mass a adds a u to the first, and 2 u . (a E U) + a |u|^2 to the second.
 */

/* The trace, from the moments at the last step. U is 0 under every other class. */
INLINE vec trace(const chain *ch, const vec *moments, ptrdiff_t P, ptrdiff_t S) {
    const vec scale = v_div(*ch->posterior, *ch->evidence);
    vec result = v_set(0);
    for (ptrdiff_t p = 0; p <= P; p++) {
        vec mean = v_set(0);
        for (ptrdiff_t j = 0; j < S; j++)
            mean = v_fma(moments[p * S + j], ch->moves[j * (S + 1) + S], mean);
        mean = v_mul(mean, scale);
        result = p < P ? v_sub(result, v_mul(mean, mean)) : v_add(result, mean);
    }
    return result;
}

/* For the emission parameters of one state. */
INLINE vec emission_curvature(const workspace *w, const chain *ch, ptrdiff_t state, ptrdiff_t S) {
    const ptrdiff_t P = w->model->n_scores, K = w->K;
    const int64_t *columns = w->model->score_columns;
    const double *weights = w->model->score_weights + (ch->c * S + state) * P * 3;
    vec registers[FEW_STATES * FEW_STATES];
    vec *from = w->scratch, *to = from + (P + 1) * S;
    vec *step = S <= FEW_STATES ? registers : to + (P + 1) * S;

    for (ptrdiff_t i = 0; i < (P + 1) * S; i++) from[i] = v_set(0);
    for (ptrdiff_t t = 0; t < ch->length; t++) {
        const double *x = ch->columns + t * K * LANES;
        const vec mass = ch->alpha[t * S + state];
        vec growth = v_set(0);
        step_matrix(ch, t, step, S);
        for (ptrdiff_t p = 0; p < P; p++) {
            const double *weight = weights + 3 * p;
            const vec a = v_load(x + columns[2 * p] * LANES),
                      b = v_load(x + columns[2 * p + 1] * LANES);
            const vec slope = v_fma(b, v_set(weight[2]), v_set(weight[1]));
            const vec u = v_fma(b, slope, v_mul(a, v_set(weight[0])));
            carry(from + p * S, step, to + p * S, S);
            const vec before = to[p * S + state], after = v_fma(mass, u, before);
            to[p * S + state] = after;
            growth = v_fma(u, v_add(before, after), growth);
        }
        carry(from + P * S, step, to + P * S, S);
        to[P * S + state] = v_add(to[P * S + state], growth);
        vec *swap = from;
        from = to, to = swap;
    }
    return trace(ch, from, P, S);
}

/* Adds the score u (P) to the paths that pass from state i to j, which gain by `factor`. */
INLINE void add_move(const vec *from, vec *to, ptrdiff_t i, ptrdiff_t j, vec factor, vec alpha,
                     const vec *u, ptrdiff_t P, ptrdiff_t S) {
    vec growth = v_set(0);
    for (ptrdiff_t p = 0; p < P; p++) {
        const vec before = from[p * S + i], added = v_mul(alpha, u[p]);
        growth = v_fma(u[p], v_add(v_add(before, before), added), growth);
        to[p * S + j] = v_fma(factor, added, to[p * S + j]);
    }
    to[P * S + j] = v_fma(factor, growth, to[P * S + j]);
}

/* For the moves out of one state. With probabilities q, outcome k scores (e_k - q) / sqrt(q). */
INLINE vec move_curvature(const workspace *w, const chain *ch, ptrdiff_t state, ptrdiff_t S) {
    const ptrdiff_t P = S + w->model->has_end, last = ch->length - 1;
    const vec *q = ch->moves + state * (S + 1);
    vec *from = w->scratch, *to = from + (P + 1) * S, *step = to + (P + 1) * S;
    vec *scores = step + S * S; /* (P outcomes, P) */

    for (ptrdiff_t p = 0; p < P; p++) {
        const vec root = v_sqrt(q[p]);
        for (ptrdiff_t k = 0; k < P; k++) scores[k * P + p] = v_sub(v_set(0), root);
        scores[p * P + p] = v_sub(v_div(v_set(1), root), root);
    }
    for (ptrdiff_t i = 0; i < (P + 1) * S; i++) from[i] = v_set(0);
    for (ptrdiff_t t = 1; t <= last; t++) {
        step_matrix(ch, t, step, S);
        for (ptrdiff_t p = 0; p <= P; p++) carry(from + p * S, step, to + p * S, S);
        for (ptrdiff_t j = 0; j < S; j++)
            add_move(from, to, state, j, v_mul(q[j], ch->emission[t * S + j]),
                     ch->alpha[(t - 1) * S + state], scores + j * P, P, S);
        vec *swap = from;
        from = to, to = swap;
    }
    if (w->model->has_end)
        add_move(from, from, state, state, v_set(1), ch->alpha[last * S + state], scores + S * P, P,
                 S);
    return trace(ch, from, P, S);
}

/* For a choice made at most once: outcome k has probability q[k] and posterior weight * r[k]. */
static vec choice_curvature(const vec *q, const vec *r, vec weight, ptrdiff_t n) {
    vec result = v_set(0);
    for (ptrdiff_t k = 0; k < n; k++) {
        const vec second = v_mul(r[k], v_sub(v_set(1), q[k])), excess = v_sub(r[k], q[k]);
        result = v_add(result, v_div(v_sub(second, v_mul(weight, v_mul(excess, excess))), q[k]));
    }
    return v_mul(weight, result);
}

/* Adds one class's share of a bundle's curvature. This part needs alpha and the emissions. */
INLINE void add_state_curvatures(const workspace *w, const chain *ch, ptrdiff_t S) {
    vec *moves = w->curvature + 1 + w->C + ch->c * S, *emissions = moves + w->C * S;
    for (ptrdiff_t j = 0; j < S; j++) {
        moves[j] = v_add(moves[j], move_curvature(w, ch, j, S));
        emissions[j] = v_add(emissions[j], emission_curvature(w, ch, j, S));
    }
}

/* This part needs gamma. */
static void add_start_curvature(const workspace *w, const chain *ch) {
    vec *sum = w->curvature + 1 + ch->c;
    *sum = v_add(*sum, choice_curvature(ch->starts, ch->gamma, *ch->posterior, w->S));
}

/* The recursions along a bundle.
 *
 * In padding the emission is 0 and the previous vector is carried over, so a lane that has
 * ended keeps its last alpha, and the backward recursion starts where the lane's sequence ends.
 */

INLINE vec combine(vec so_far, vec a, vec b, bool best_path) {
    return best_path ? v_max(so_far, v_mul(a, b)) : v_fma(a, b, so_far);
}

/* A step shrinks alpha by the least probability of a move at worst, so eight cannot underflow. */
INLINE bool is_scaled(ptrdiff_t t) { return (t & 7) == 7; }

/* alpha_t(j) = b_t(j) sum over i of alpha_t-1(i) A(i, j), or the maximum for the best path.
 *
 * Some steps are scaled by a power of two, which needs no division, and the factor is folded into
 * the emissions for the recursions that follow. Returns log p(x | c); *evidence is it scaled. */
INLINE vec forward(const chain *ch, vec *scratch, vec *evidence, ptrdiff_t S, bool best_path) {
    vec registers[2 * FEW_STATES];
    vec *previous = S <= FEW_STATES ? registers : scratch, *current = previous + S;
    const vec *moves = ch->moves;
    vec shift = v_set(0), exponent = v_set(0);

    /* A lane with no sequence carries these ones through, and so stays finite. */
    for (ptrdiff_t j = 0; j < S; j++) previous[j] = v_set(1);
    for (ptrdiff_t t = 0; t < ch->length; t++) {
        vec *b = ch->emission + t * S;
        const vec ended = v_sub(v_set(1), ch->live[t]);
        fetch_upcoming(ch, t);
        for (ptrdiff_t j = 0; j < S; j++) {
            vec reach = t ? v_mul(previous[0], moves[j]) : ch->starts[j];
            for (ptrdiff_t i = 1; t && i < S; i++)
                reach = combine(reach, previous[i], moves[i * (S + 1) + j], best_path);
            current[j] = v_fma(reach, b[j], v_mul(ended, previous[j]));
        }
        if (is_scaled(t)) {
            vec largest = current[0];
            for (ptrdiff_t j = 1; j < S; j++) largest = v_max(largest, current[j]);
            /* Padding has no emission to take the factor, so there it is 1. */
            largest = v_fma(ch->live[t], largest, ended);
            const vec factor = v_normaliser(largest);
            for (ptrdiff_t j = 0; j < S; j++) {
                current[j] = v_mul(current[j], factor);
                b[j] = v_mul(b[j], factor);
            }
            exponent = v_add(exponent, v_exponent(largest));
        }
        for (ptrdiff_t j = 0; j < S; j++) ch->alpha[t * S + j] = previous[j] = current[j];
        shift = v_add(shift, ch->shift[t]);
    }

    vec total = v_set(0);
    for (ptrdiff_t j = 0; j < S; j++)
        total = combine(total, previous[j], moves[j * (S + 1) + S], best_path);
    *evidence = total;
    return v_add(v_fma(exponent, v_set(LN2), shift), v_log(total));
}

/* beta_t-1(i) = sum over j of A(i, j) b_t(j) beta_t(j), scaled so that gamma = alpha beta.
 * Fills gamma, and `counts` (S, S + 1) with the expected number of each move. */
INLINE void backward(const chain *ch, vec *scratch, vec evidence, vec *counts, ptrdiff_t S) {
    vec registers[FEW_STATES * (2 + FEW_STATES)];
    vec *beta = S <= FEW_STATES ? registers : scratch, *ahead = beta + S, *pairs = ahead + S;
    const vec *moves = ch->moves, *alpha = ch->alpha;
    const ptrdiff_t last = ch->length - 1;

    const vec scale = v_div(v_set(1), evidence);
    fetch_upcoming(ch, ch->length);
    for (ptrdiff_t i = 0; i < S; i++) {
        beta[i] = v_mul(moves[i * (S + 1) + S], scale);
        counts[i * (S + 1) + S] = ch->gamma[last * S + i] = v_mul(alpha[last * S + i], beta[i]);
        for (ptrdiff_t j = 0; j < S; j++) pairs[i * S + j] = v_set(0);
    }
    for (ptrdiff_t t = last; t > 0; t--) {
        const vec ended = v_sub(v_set(1), ch->live[t]);
        fetch_upcoming(ch, 2 * ch->length - t);
        for (ptrdiff_t j = 0; j < S; j++) ahead[j] = v_mul(ch->emission[t * S + j], beta[j]);
        for (ptrdiff_t i = 0; i < S; i++) {
            const vec before = alpha[(t - 1) * S + i];
            beta[i] = v_mul(ended, beta[i]);
            for (ptrdiff_t j = 0; j < S; j++) {
                beta[i] = v_fma(moves[i * (S + 1) + j], ahead[j], beta[i]);
                pairs[i * S + j] = v_fma(before, ahead[j], pairs[i * S + j]);
            }
            ch->gamma[(t - 1) * S + i] = v_mul(before, beta[i]);
        }
    }
    for (ptrdiff_t i = 0; i < S; i++)
        for (ptrdiff_t j = 0; j < S; j++)
            counts[i * (S + 1) + j] = v_mul(pairs[i * S + j], moves[i * (S + 1) + j]);
}

/* Replaces the first largest of S scores by 1, and the others by 0. */
static void mark_largest(vec *scores, ptrdiff_t S) {
    vec largest = scores[0], unclaimed = v_set(1);
    for (ptrdiff_t i = 1; i < S; i++) largest = v_max(largest, scores[i]);
    for (ptrdiff_t i = 0; i < S; i++) {
        scores[i] = v_mul(unclaimed, v_sub(v_set(1), v_greater(largest, scores[i])));
        unclaimed = v_sub(unclaimed, scores[i]);
    }
}

/* What `backward` gives, for the best path alone: gamma is 1 on it and 0 elsewhere. */
static void trace_back(const chain *ch, vec *counts, ptrdiff_t S) {
    const ptrdiff_t last = ch->length - 1;
    vec *state = ch->gamma + last * S;

    for (ptrdiff_t i = 0; i < S; i++)
        state[i] = v_mul(ch->alpha[last * S + i], ch->moves[i * (S + 1) + S]);
    mark_largest(state, S);
    for (ptrdiff_t i = 0; i < S; i++)
        for (ptrdiff_t j = 0; j <= S; j++) counts[i * (S + 1) + j] = j < S ? v_set(0) : state[i];

    for (ptrdiff_t t = last; t > 0; t--, state -= S) {
        vec *before = state - S;
        const vec live = ch->live[t], ended = v_sub(v_set(1), live);
        for (ptrdiff_t i = 0; i < S; i++) {
            vec move = v_set(0);
            for (ptrdiff_t j = 0; j < S; j++)
                move = v_fma(ch->moves[i * (S + 1) + j], state[j], move);
            before[i] =
                v_fma(v_mul(live, move), ch->alpha[(t - 1) * S + i], v_mul(ended, state[i]));
        }
        mark_largest(before, S);
        for (ptrdiff_t i = 0; i < S; i++)
            for (ptrdiff_t j = 0; j < S; j++) {
                vec *count = &counts[i * (S + 1) + j];
                *count = v_fma(v_mul(live, before[i]), state[j], *count);
            }
    }
}

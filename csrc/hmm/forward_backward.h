/* The recursions along a bundle.
 *
 * In padding the emission is 0 and the previous vector is carried over, so a lane that has
 * ended keeps its last alpha, and the backward recursion starts where the lane's sequence ends.
 */

INLINE vec combine(vec so_far, vec a, vec b, bool best_path) {
    return best_path ? v_max(so_far, v_mul(a, b)) : v_fma(a, b, so_far);
}

/* step(i, j): the factor by which a path gains in moving from i to j at time t. It waits for no
 * earlier step, which leaves a recursion less to wait for. */
INLINE void step_matrix(const chain *ch, ptrdiff_t t, vec *step, ptrdiff_t S) {
    const vec ended = has_ended(ch, t, S);
    for (ptrdiff_t i = 0; i < S; i++)
        for (ptrdiff_t j = 0; j < S; j++) {
            const vec move = ch->moves[i * (S + 1) + j], b = ch->emission[t * S + j];
            step[i * S + j] = i == j ? v_fma(move, b, ended) : v_mul(move, b);
        }
}

/* sum over i of a[i] b[i * stride] */
INLINE vec dot(const vec *a, const vec *b, ptrdiff_t stride, ptrdiff_t S) {
    vec sum = v_mul(a[0], b[0]);
    for (ptrdiff_t i = 1; i < S; i++) sum = v_fma(a[i], b[i * stride], sum);
    return sum;
}

/* to = from step, for a row vector. */
INLINE void carry(const vec *from, const vec *step, vec *to, ptrdiff_t S) {
    for (ptrdiff_t j = 0; j < S; j++) to[j] = dot(from, step + j, S, S);
}

/* A step shrinks alpha by the least probability of a move at worst, so eight cannot underflow. */
INLINE bool is_scaled(ptrdiff_t t) { return (t & 7) == 7; }

/* alpha_t(j) = b_t(j) sum over i of alpha_t-1(i) A(i, j), or the maximum for the best path.
 *
 * Some steps are scaled by a power of two, which needs no division, and the factor is folded into
 * the emissions for the recursions that follow. Returns the power that it took out, and at the
 * bundle's end fills `evidence`. */
INLINE vec forward(const chain *ch, vec *scratch, ptrdiff_t S, bool best_path) {
    vec registers[FEW_STATES * (2 + FEW_STATES)];
    vec *previous = S <= FEW_STATES ? registers : scratch, *current = previous + S;
    vec *step = current + S;
    const vec *moves = ch->moves;
    vec exponent = v_set(0);
    ptrdiff_t t = 0;

    if (ch->opens) {
        /* A lane with no sequence carries ones through, and so stays finite. */
        for (ptrdiff_t j = 0; j < S; j++)
            ch->alpha[j] = previous[j] = v_fma(ch->starts[j], ch->emission[j], has_ended(ch, 0, S));
        fetch_upcoming(ch, t++);
    } else {
        for (ptrdiff_t j = 0; j < S; j++) previous[j] = ch->carried[j];
    }
    for (; t < ch->length; t++) {
        vec *b = ch->emission + t * S;
        const vec ended = has_ended(ch, t, S);
        fetch_upcoming(ch, t);
        step_matrix(ch, t, step, S);
        for (ptrdiff_t j = 0; j < S; j++) {
            current[j] = v_mul(previous[0], step[j]);
            for (ptrdiff_t i = 1; i < S; i++)
                current[j] = combine(current[j], previous[i], step[i * S + j], best_path);
        }
        if (is_scaled(t)) {
            vec largest = current[0];
            for (ptrdiff_t j = 1; j < S; j++) largest = v_max(largest, current[j]);
            /* Padding has no emission to take the factor, so there it is 1. */
            largest = v_fma(v_sub(v_set(1), ended), largest, ended);
            const vec factor = v_normaliser(largest);
            for (ptrdiff_t j = 0; j < S; j++) {
                current[j] = v_mul(current[j], factor);
                b[j] = v_mul(b[j], factor);
            }
            exponent = v_add(exponent, v_exponent(largest));
        }
        for (ptrdiff_t j = 0; j < S; j++) ch->alpha[t * S + j] = previous[j] = current[j];
    }

    if (ch->closes) {
        vec total = v_mul(previous[0], moves[S]);
        for (ptrdiff_t j = 1; j < S; j++)
            total = combine(total, previous[j], moves[j * (S + 1) + S], best_path);
        *ch->evidence = total;
    } else {
        for (ptrdiff_t j = 0; j < S; j++) ch->carried[j] = previous[j];
    }
    return exponent;
}

/* beta_t-1(i) = sum over j of A(i, j) b_t(j) beta_t(j), scaled so that gamma = alpha beta.
 * Fills gamma. At the bundle's start, `move_counts` has the expected number of each move. */
INLINE void backward(const chain *ch, vec *scratch, ptrdiff_t S) {
    vec registers[2 * FEW_STATES * (1 + FEW_STATES)];
    vec *beta = S <= FEW_STATES ? registers : scratch, *later = beta + S;
    vec *pairs = later + S, *step = pairs + S * S;
    const vec *moves = ch->moves, *alpha = ch->alpha;
    vec *counts = ch->move_counts;
    const ptrdiff_t last = ch->length - 1;

    if (ch->closes) {
        const vec scale = v_div(v_set(1), *ch->evidence);
        for (ptrdiff_t i = 0; i < S; i++) {
            beta[i] = v_mul(moves[i * (S + 1) + S], scale);
            counts[i * (S + 1) + S] = v_mul(alpha[last * S + i], beta[i]);
            for (ptrdiff_t j = 0; j < S; j++) pairs[i * S + j] = v_set(0);
        }
    } else {
        for (ptrdiff_t i = 0; i < S; i++) {
            beta[i] = ch->carried[i];
            for (ptrdiff_t j = 0; j < S; j++) pairs[i * S + j] = counts[i * (S + 1) + j];
        }
    }
    for (ptrdiff_t t = last; t >= (ch->opens ? 1 : 0); t--) {
        fetch_upcoming(ch, t);
        step_matrix(ch, t, step, S);
        for (ptrdiff_t j = 0; j < S; j++) later[j] = beta[j];
        for (ptrdiff_t i = 0; i < S; i++) beta[i] = dot(step + i * S, later, 1, S);
        for (ptrdiff_t j = 0; j < S; j++) {
            const vec ahead = v_mul(ch->emission[t * S + j], later[j]);
            for (ptrdiff_t i = 0; i < S; i++)
                pairs[i * S + j] = v_fma(alpha[(t - 1) * S + i], ahead, pairs[i * S + j]);
            ch->gamma[t * S + j] = v_mul(alpha[t * S + j], later[j]);
        }
    }
    if (ch->opens) fetch_upcoming(ch, 0);
    for (ptrdiff_t i = 0; i < S; i++) {
        if (ch->opens) ch->gamma[i] = v_mul(alpha[i], beta[i]);
        else ch->carried[i] = beta[i];
        for (ptrdiff_t j = 0; j < S; j++)
            counts[i * (S + 1) + j] =
                ch->opens ? v_mul(pairs[i * S + j], moves[i * (S + 1) + j]) : pairs[i * S + j];
    }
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

/* What `backward` gives, for a whole bundle's best path: gamma is 1 on it and 0 elsewhere. */
static void trace_back(const chain *ch, ptrdiff_t S) {
    const ptrdiff_t last = ch->length - 1;
    vec *counts = ch->move_counts, *state = ch->gamma + last * S;

    for (ptrdiff_t i = 0; i < S; i++)
        state[i] = v_mul(ch->alpha[last * S + i], ch->moves[i * (S + 1) + S]);
    mark_largest(state, S);
    for (ptrdiff_t i = 0; i < S; i++)
        for (ptrdiff_t j = 0; j <= S; j++) counts[i * (S + 1) + j] = j < S ? v_set(0) : state[i];

    for (ptrdiff_t t = last; t > 0; t--, state -= S) {
        vec *before = state - S;
        const vec ended = has_ended(ch, t, S), live = v_sub(v_set(1), ended);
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

/* Cut bundles: one long sequence, in as many consecutive pieces as there are lanes.
 *
 * A piece's transfer matrix takes the state before it to its last state, and needs nothing from
 * the other pieces. Together the matrices give the likelihood, and what each piece would learn
 * from its neighbours: the probabilities of its first state, and the worth of its last. With
 * those as its starts and ends, a piece is an ordinary chain. Nothing is approximated.
 */

/* Lane l takes the value of lane l - 1, and the first takes that of `fill`. */
INLINE vec from_lane_before(vec x, vec fill) {
    double lanes[LANES + 1];
    v_store(lanes, fill);
    v_store(lanes + 1, x);
    return v_load(lanes);
}

/* Lane l takes the value of lane l + 1, and the last takes that of `fill`. */
INLINE vec from_lane_after(vec x, vec fill) {
    double lanes[LANES + 1];
    v_store(lanes + 1, fill);
    v_store(lanes, x);
    return v_load(lanes + 1);
}

INLINE vec first_lane(void) { return from_lane_before(v_set(0), v_set(1)); }
INLINE vec last_lane(void) { return from_lane_after(v_set(0), v_set(1)); }

/* a where the mask is 1, and b where it is 0. */
INLINE vec choose(vec mask, vec a, vec b) {
    return v_fma(mask, a, v_mul(v_sub(v_set(1), mask), b));
}

static double sum_of_lanes(vec x) {
    double lanes[LANES], total = 0;
    v_store(lanes, x);
    for (int lane = 0; lane < LANES; lane++) total += lanes[lane];
    return total;
}

INLINE vec sum_of_states(const vec *a, ptrdiff_t S) {
    vec sum = a[0];
    for (ptrdiff_t i = 1; i < S; i++) sum = v_add(sum, a[i]);
    return sum;
}

/* Takes the matrix in `carried` (S, S) over a leg, and returns the power of two taken out of it.
 * Each row is a forward recursion. One factor serves all, since no row is less than another times
 * the least move. */
INLINE vec transfer(const chain *ch, vec *scratch, ptrdiff_t S) {
    vec registers[FEW_STATES * (2 * FEW_STATES + 1)];
    vec *matrix = S <= FEW_STATES ? registers : scratch, *step = matrix + S * S;
    vec *row = step + S * S, exponent = v_set(0);

    for (ptrdiff_t i = 0; i < S; i++)
        for (ptrdiff_t j = 0; j < S; j++) {
            const vec reach = choose(first_lane(), ch->starts[j], ch->moves[i * (S + 1) + j]);
            matrix[i * S + j] = ch->opens ? v_mul(reach, ch->emission[j]) : ch->carried[i * S + j];
        }
    for (ptrdiff_t t = ch->opens ? 1 : 0; t < ch->length; t++) {
        fetch_upcoming(ch, t);
        step_matrix(ch, t, step, S);
        for (vec *from = matrix; from < matrix + S * S; from += S) {
            carry(from, step, row, S);
            for (ptrdiff_t j = 0; j < S; j++) from[j] = row[j];
        }
        if (is_scaled(t) || t == ch->length - 1) {
            const vec size = sum_of_states(matrix, S), factor = v_normaliser(size);
            for (ptrdiff_t i = 0; i < S * S; i++) matrix[i] = v_mul(matrix[i], factor);
            exponent = v_add(exponent, v_exponent(size));
        }
    }
    for (ptrdiff_t i = 0; i < S * S; i++) ch->carried[i] = matrix[i];
    return exponent;
}

/* After the last `transfer`, fills the class's share of w->pieces. Returns each piece's factor of
 * the scaled p(x | c). */
static vec join_pieces(const workspace *w, const chain *ch, ptrdiff_t S) {
    const vec *matrix = ch->carried;
    vec *row = w->scratch, *ends = row + S;
    vec *before = w->pieces.before + ch->c * S, *starts = w->pieces.starts + ch->c * S;
    vec *moves = w->pieces.moves + ch->c * S * (S + 1);

    /* Each round makes one more lane right. The rows of the first lane's matrix are all alike,
     * so any distribution may stand before it. */
    const vec uniform = v_set(1.0 / (double)S);
    vec total = v_set(1);
    for (ptrdiff_t j = 0; j < S; j++) before[j] = uniform;
    for (int lane = 0; lane < LANES; lane++) {
        for (ptrdiff_t j = 0; j < S; j++) row[j] = dot(before, matrix + j, S, S);
        total = sum_of_states(row, S);
        for (ptrdiff_t j = 0; j < S; j++)
            before[j] = from_lane_before(v_div(row[j], total), uniform);
    }
    total = choose(last_lane(), dot(row, ch->moves + S, S + 1, S), total);

    for (ptrdiff_t i = 0; i < S; i++) ends[i] = ch->moves[i * (S + 1) + S];
    for (int lane = 1; lane < LANES; lane++) {
        for (ptrdiff_t i = 0; i < S; i++) row[i] = dot(ends, matrix + i * S, 1, S);
        const vec size = sum_of_states(row, S);
        for (ptrdiff_t i = 0; i < S; i++)
            ends[i] = from_lane_after(v_div(row[i], size), ch->moves[i * (S + 1) + S]);
    }

    for (ptrdiff_t i = 0; i < S; i++) {
        starts[i] = choose(first_lane(), ch->starts[i], dot(before, ch->moves + i, S + 1, S));
        for (ptrdiff_t j = 0; j < S; j++) moves[i * (S + 1) + j] = ch->moves[i * (S + 1) + j];
        moves[i * (S + 1) + S] = ends[i];
    }
    return total;
}

/* After `join_pieces`, makes a chain of pieces an ordinary one. */
INLINE void use_own_ends(const workspace *w, chain *ch, ptrdiff_t S) {
    ch->starts = w->pieces.starts + ch->c * S;
    ch->moves = w->pieces.moves + ch->c * S * (S + 1);
}

/* Corrects what `backward` counted. Where two pieces meet is a move, and not an end. */
static void count_joints(const workspace *w, const chain *ch, ptrdiff_t S) {
    const vec *before = w->pieces.before + ch->c * S;
    vec *counts = ch->move_counts;
    for (ptrdiff_t j = 0; j < S; j++) {
        const vec worth = choose(first_lane(), v_set(0), v_div(ch->gamma[j], ch->starts[j]));
        for (ptrdiff_t i = 0; i < S; i++) {
            const ptrdiff_t move = i * (S + 1) + j;
            counts[move] = v_fma(v_mul(before[i], ch->moves[move]), worth, counts[move]);
        }
        counts[j * (S + 1) + S] = v_mul(last_lane(), counts[j * (S + 1) + S]);
    }
}

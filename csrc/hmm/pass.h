/* The pass over parts, tiles and blocks. Include after one vector header, with HMM_PASS defined. */
#include "hmm/workspace.h"

#include "hmm/emissions.h"
#include "hmm/forward_backward.h"

#include "hmm/curvature.h"
#include "hmm/pieces.h"

/* Fills (C) `posterior` from (C) `log_joint`, and returns log p(label | x). */
static vec weigh_classes(const vec *log_joint, vec *posterior, ptrdiff_t C, ptrdiff_t label,
                         vec occupied) {
    vec largest = log_joint[0], total = v_set(0);
    for (ptrdiff_t c = 1; c < C; c++) largest = v_max(largest, log_joint[c]);
    for (ptrdiff_t c = 0; c < C; c++) {
        posterior[c] = ratio_to_largest(log_joint[c], largest);
        total = v_add(total, posterior[c]);
    }
    const vec scale = v_div(occupied, total);
    for (ptrdiff_t c = 0; c < C; c++) posterior[c] = v_mul(posterior[c], scale);
    return v_sub(v_sub(log_joint[label], largest), v_log(total));
}

/* Adds the bundle's class, first state and moves to `sums`. A later piece has no first state. */
INLINE void count_path(const by_weight *sums, const tile *ti, const chain *ch, vec weight,
                       ptrdiff_t S) {
    const vec once = ti->is_cut ? v_mul(weight, first_lane()) : weight;
    vec *starts = sums->starts + ch->c * S, *moves = sums->moves + ch->c * S * (S + 1);
    sums->classes[ch->c] = v_add(sums->classes[ch->c], once);
    for (ptrdiff_t j = 0; j < S; j++) starts[j] = v_fma(once, ch->gamma[j], starts[j]);
    for (ptrdiff_t i = 0; i < S * (S + 1); i++)
        moves[i] = v_fma(weight, ch->move_counts[i], moves[i]);
}

/* The first column counts a state's steps. Each of them ends in a move, so no pass is needed. */
static void count_steps(const workspace *w, const by_weight *sums) {
    for (ptrdiff_t state = 0; state < w->C * w->S; state++)
        sums->emissions[state * (w->Q + w->K) + w->Q] =
            sum_of_states(sums->moves + state * (w->S + 1), w->S + 1);
}

static void store_posteriors(const workspace *w, const chain *ch, ptrdiff_t first_step) {
    for (ptrdiff_t t = 0; t < ch->length; t++)
        for (ptrdiff_t j = 0; j < w->S; j++) {
            const ptrdiff_t cell = ((first_step + t) * w->C + ch->c) * w->S + j;
            v_store(w->results->posteriors + cell * LANES, ch->gamma[t * w->S + j]);
        }
}

/* Has a leg fetch the columns that lie a block ahead. One class does it for all. In a tile of one
 * block the two recursions fetch half each, so that memory is kept busy for longer. */
INLINE void aim_fetching(const workspace *w, const tile *ti, chain *leg, ptrdiff_t block_length,
                         bool is_backward) {
    const size_t step_bytes = (size_t)w->K * sizeof(vec);
    const size_t on_return = w->goes_back && ti->n_steps <= BLOCK_STEPS ? step_bytes / 2 : 0;
    const size_t bytes = is_backward ? on_return : step_bytes - on_return;
    leg->upcoming = (uintptr_t)leg->columns + (size_t)block_length * step_bytes;
    if (is_backward) leg->upcoming += (size_t)leg->length * (step_bytes - on_return);
    leg->fetched_bytes = leg->c == ti->label ? bytes : 0;
}

/* The matrix product ignores where bundles end. The recursions follow it at once. */
INLINE void advance(const workspace *w, const tile *ti, ptrdiff_t first, ptrdiff_t c, ptrdiff_t S) {
    const ptrdiff_t end = smaller(first + BLOCK_STEPS, ti->n_steps);
    const chain block = view_steps(w, ti, first, end, c, S);
    const vec *shift = w->shift;

    compute_emissions(w, &block, S);
    for (ptrdiff_t bundle = ti->first_bundle; bundle < ti->end_bundle; bundle++) {
        chain leg = view_bundle(w, ti, bundle, first, end, c, S);
        aim_fetching(w, ti, &leg, block.length, false);
        vec exponent;
        if (ti->is_cut) exponent = transfer(&leg, w->scratch, S);
        else if (w->options->best_path) exponent = forward(&leg, w->scratch, S, true);
        else exponent = forward(&leg, w->scratch, S, false);

        vec log_factor = v_mul(exponent, v_set(LN2)), shifts = *shift++;
        for (ptrdiff_t t = 1; t < leg.length; t++) shifts = v_add(shifts, *shift++);
        log_factor = v_add(log_factor, shifts);
        *leg.log_joint = leg.opens ? log_factor : v_add(*leg.log_joint, log_factor);
    }
}

/* What needs the end of a bundle's forward recursions, and comes before the backward ones. */
INLINE void turn(const workspace *w, const tile *ti, ptrdiff_t bundle, ptrdiff_t S) {
    const ptrdiff_t place = (bundle - ti->first_bundle) * w->C;
    const vec occupied = v_load(w->batch->columns + w->batch->bundle_starts[bundle] * w->K * LANES);
    const vec begins = ti->is_cut ? first_lane() : occupied;
    vec *log_joint = w->log_joint + place, *posterior = w->posterior + place;

    for (ptrdiff_t c = ti->first_class; c < ti->end_class; c++) {
        vec log_p;
        if (ti->is_cut) {
            chain whole = view_bundle(w, ti, bundle, 0, ti->n_steps, c, S);
            log_p = v_set(sum_of_lanes(v_add(log_joint[c], v_log(join_pieces(w, &whole, S)))));
            use_own_ends(w, &whole, S);
            if (w->goes_back) forward(&whole, w->scratch, S, false);
        } else {
            log_p = v_add(log_joint[c], v_log(w->evidence[place + c]));
        }
        log_joint[c] = v_add(log_p, v_set(w->model->weights[c]));
        if (w->results->log_joint)
            v_store(w->results->log_joint + (bundle * w->C + c) * LANES, log_joint[c]);
    }
    w->totals[0] = v_fma(begins, log_joint[ti->label], w->totals[0]);
    if (!w->options->all_classes) return;

    const vec log_posterior = weigh_classes(log_joint, posterior, w->C, ti->label, occupied);
    w->totals[1] = v_fma(begins, log_posterior, w->totals[1]);
    if (!w->results->curvature) return;

    for (ptrdiff_t c = 0; c < w->C; c++) {
        const chain whole = view_bundle(w, ti, bundle, 0, ti->n_steps, c, S);
        add_state_curvatures(w, &whole, S);
    }
    w->curvature[0] =
        v_add(w->curvature[0], choice_curvature(w->parameters.classes, posterior, occupied, w->C));
}

/* The backward recursions over a block, and then its statistics. */
INLINE void retreat(const workspace *w, const tile *ti, ptrdiff_t first, ptrdiff_t c, ptrdiff_t S) {
    const ptrdiff_t end = smaller(first + BLOCK_STEPS, ti->n_steps);
    const hmm_results *results = w->results;

    for (ptrdiff_t bundle = ti->first_bundle; bundle < ti->end_bundle; bundle++) {
        chain leg = view_bundle(w, ti, bundle, first, end, c, S);
        aim_fetching(w, ti, &leg, end - first, true);
        if (ti->is_cut) use_own_ends(w, &leg, S);
        if (!w->options->best_path) {
            backward(&leg, w->scratch, S);
        } else if (leg.closes) {
            const chain whole = view_bundle(w, ti, bundle, 0, ti->n_steps, c, S);
            trace_back(&whole, S);
        }
        for (ptrdiff_t i = 0; results->free && i < leg.length * S; i++)
            leg.weighted[i] = v_mul(leg.gamma[i], *leg.posterior);
        if (!leg.opens) continue;

        if (ti->is_cut) count_joints(w, &leg, S);
        if (c == ti->label) count_path(&w->clamped, ti, &leg, v_load(leg.columns), S);
        if (results->free) count_path(&w->free, ti, &leg, *leg.posterior, S);
        if (results->curvature) add_start_curvature(w, &leg);
    }

    const chain block = view_steps(w, ti, first, end, c, S);
    if (results->clamped && c == ti->label) gather_statistics(w, &block, block.gamma, &w->clamped);
    if (results->free) gather_statistics(w, &block, block.weighted, &w->free);
    if (results->posteriors) store_posteriors(w, &block, ti->first_step + first);
}

/* All classes meet a block while it is in the cache. The way back begins with the latest. */
INLINE void run_tile(const workspace *w, const tile *ti, ptrdiff_t S) {
    ptrdiff_t first = 0;
    for (; first < ti->n_steps; first += BLOCK_STEPS)
        for (ptrdiff_t c = ti->first_class; c < ti->end_class; c++) advance(w, ti, first, c, S);
    for (ptrdiff_t bundle = ti->first_bundle; bundle < ti->end_bundle; bundle++)
        turn(w, ti, bundle, S);
    while (w->goes_back && (first -= BLOCK_STEPS) >= 0)
        for (ptrdiff_t c = ti->first_class; c < ti->end_class; c++) retreat(w, ti, first, c, S);
}

/* The longest tile that starts at bundle `first` and ends by bundle `limit`. */
static tile next_tile(const workspace *w, ptrdiff_t first, ptrdiff_t limit) {
    const int64_t *starts = w->batch->bundle_starts, *classes = w->batch->bundle_classes;
    const ptrdiff_t label = classes[first];
    const bool is_cut = first < w->batch->n_cut;
    ptrdiff_t end = first + 1;
    while (!is_cut && end < limit && classes[end] == label &&
           starts[end + 1] - starts[first] <= BLOCK_STEPS)
        end++;
    return (tile){
        .columns = w->batch->columns + starts[first] * w->K * LANES,
        .first_bundle = first,
        .end_bundle = end,
        .first_step = starts[first],
        .n_steps = starts[end] - starts[first],
        .label = label,
        .first_class = w->options->all_classes ? 0 : label,
        .end_class = w->options->all_classes ? w->C : label + 1,
        .is_cut = is_cut,
    };
}

/* Writes the lanes' total of each of `n` sums into row `part` of `table`, if there is one. */
static void store_sums(double *table, ptrdiff_t part, const vec *sums, ptrdiff_t n) {
    for (ptrdiff_t i = 0; table && i < n; i++) table[part * n + i] = sum_of_lanes(sums[i]);
}

static void run_part(const workspace *w, ptrdiff_t part) {
    const ptrdiff_t limit = w->batch->part_starts[part + 1];
    const ptrdiff_t n_weights = hmm_weight_count(w->C, w->S, w->Q + w->K);

    memset(w->totals, 0, (size_t)(w->sums_end - w->totals) * sizeof(vec));
    for (ptrdiff_t bundle = w->batch->part_starts[part]; bundle < limit;) {
        const tile ti = next_tile(w, bundle, limit);
        switch (w->S) {
        case 1: run_tile(w, &ti, 1); break;
        case 2: run_tile(w, &ti, 2); break;
        case 3: run_tile(w, &ti, 3); break;
        case 4: run_tile(w, &ti, 4); break;
        default: run_tile(w, &ti, w->S);
        }
        bundle = ti.end_bundle;
    }
    count_steps(w, &w->clamped);
    count_steps(w, &w->free);
    store_sums(w->results->totals, part, w->totals, 2);
    store_sums(w->results->clamped, part, w->clamped.classes, n_weights);
    store_sums(w->results->free, part, w->free.classes, n_weights);
    store_sums(w->results->curvature, part, w->curvature, hmm_group_count(w->C, w->S));
}

bool HMM_PASS(const hmm_batch *batch, const hmm_model *model, const hmm_options *options,
              const hmm_results *results) {
    workspace w = {.batch = batch, .model = model, .options = options, .results = results};
    if (!open_workspace(&w)) return false;
    for (ptrdiff_t part = options->first_part; part < batch->n_parts; part += options->part_stride)
        run_part(&w, part);
    free(w.allocation);
    return true;
}

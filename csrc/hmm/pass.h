/* The pass over parts, tiles and bundles. Include after one vector header, with HMM_PASS defined.
 */
#include "hmm/workspace.h"

#include "hmm/curvature.h"
#include "hmm/emissions.h"
#include "hmm/forward_backward.h"
#include "hmm/pieces.h"

/* Fills w->posterior from w->log_joint, and returns log p(label | x). */
static vec weigh_classes(const workspace *w, ptrdiff_t label, vec occupied) {
    vec largest = w->log_joint[0], total = v_set(0);
    for (ptrdiff_t c = 1; c < w->C; c++) largest = v_max(largest, w->log_joint[c]);
    for (ptrdiff_t c = 0; c < w->C; c++) {
        w->posterior[c] = ratio_to_largest(w->log_joint[c], largest);
        total = v_add(total, w->posterior[c]);
    }
    const vec scale = v_div(occupied, total);
    for (ptrdiff_t c = 0; c < w->C; c++) w->posterior[c] = v_mul(w->posterior[c], scale);
    return v_sub(v_sub(w->log_joint[label], largest), v_log(total));
}

/* Adds the chain's class, first state and moves to `sums`. `begins` is 0 in later pieces. */
INLINE void count_path(const by_weight *sums, const chain *ch, const vec *move_counts, vec weight,
                       vec begins, ptrdiff_t S) {
    const vec once = v_mul(weight, begins);
    vec *starts = sums->starts + ch->c * S, *moves = sums->moves + ch->c * S * (S + 1);
    sums->classes[ch->c] = v_add(sums->classes[ch->c], once);
    for (ptrdiff_t j = 0; j < S; j++) starts[j] = v_fma(once, ch->gamma[j], starts[j]);
    for (ptrdiff_t i = 0; i < S * (S + 1); i++) moves[i] = v_fma(weight, move_counts[i], moves[i]);
}

static void store_posteriors(const workspace *w, const chain *ch, ptrdiff_t first_step) {
    for (ptrdiff_t t = 0; t < ch->length; t++)
        for (ptrdiff_t j = 0; j < w->S; j++) {
            const ptrdiff_t cell = ((first_step + t) * w->C + ch->c) * w->S + j;
            v_store(w->results->posteriors + cell * LANES, ch->gamma[t * w->S + j]);
        }
}

INLINE void run_bundle(const workspace *w, const tile *ti, ptrdiff_t bundle, ptrdiff_t S) {
    const bool is_cut = bundle < w->batch->n_cut;
    const hmm_results *results = w->results;
    const ptrdiff_t first_step = w->batch->bundle_starts[bundle];
    const ptrdiff_t length = w->batch->bundle_starts[bundle + 1] - first_step;
    const ptrdiff_t offset = first_step - ti->first_step;
    const vec occupied = w->live[offset], begins = is_cut ? first_lane() : occupied;

    for (ptrdiff_t c = ti->first_class; c < ti->end_class; c++) {
        const chain ch = view_chain(w, ti, offset, length, c, S);
        vec *evidence = &w->evidence[c], log_p;
        if (is_cut) log_p = join_pieces(w, &ch, S);
        else if (w->options->best_path) log_p = forward(&ch, w->scratch, evidence, S, true);
        else log_p = forward(&ch, w->scratch, evidence, S, false);
        w->log_joint[c] = v_add(log_p, v_set(w->model->weights[c]));
        if (results->log_joint)
            v_store(results->log_joint + (bundle * w->C + c) * LANES, w->log_joint[c]);
    }
    w->totals[0] = v_fma(begins, w->log_joint[ti->label], w->totals[0]);
    if (w->options->all_classes)
        w->totals[1] = v_fma(begins, weigh_classes(w, ti->label, occupied), w->totals[1]);
    if (!results->clamped && !results->free && !results->curvature && !results->posteriors) return;

    for (ptrdiff_t c = ti->first_class; c < ti->end_class; c++) {
        const chain ch = view_chain(w, ti, offset, length, c, S);
        if (results->curvature) add_state_curvatures(w, &ch, S);
        if (is_cut) smooth_pieces(w, &ch, w->move_counts, S);
        else if (w->options->best_path) trace_back(&ch, w->move_counts, S);
        else backward(&ch, w->scratch, w->evidence[c], w->move_counts, S);

        if (c == ti->label) count_path(&w->clamped, &ch, w->move_counts, occupied, begins, S);
        if (results->free) {
            count_path(&w->free, &ch, w->move_counts, w->posterior[c], begins, S);
            for (ptrdiff_t i = 0; i < length * S; i++)
                ch.weighted[i] = v_mul(ch.gamma[i], w->posterior[c]);
        }
        if (results->curvature) add_start_curvature(w, &ch);
        if (results->posteriors) store_posteriors(w, &ch, first_step);
    }
    if (results->curvature)
        w->curvature[0] = v_add(
            w->curvature[0], choice_curvature(w->parameters.classes, w->posterior, occupied, w->C));
}

static ptrdiff_t block_length(const tile *ti, ptrdiff_t first) {
    return ti->n_steps - first < TILE_STEPS ? ti->n_steps - first : TILE_STEPS;
}

/* The matrix products ignore where bundles end, and go in blocks that stay in the cache. */
INLINE void run_tile(const workspace *w, const tile *ti, ptrdiff_t S) {
    for (ptrdiff_t first = 0; first < ti->n_steps; first += TILE_STEPS) {
        const ptrdiff_t length = block_length(ti, first);
        for (ptrdiff_t t = first; t < first + length; t++)
            w->live[t] = v_load(ti->columns + t * w->K * LANES);
        for (ptrdiff_t c = ti->first_class; c < ti->end_class; c++) {
            const chain block = view_chain(w, ti, first, length, c, S);
            compute_emissions(w, &block, S);
        }
    }
    for (ptrdiff_t bundle = ti->first_bundle; bundle < ti->end_bundle; bundle++)
        run_bundle(w, ti, bundle, S);
    for (ptrdiff_t first = 0; first < ti->n_steps; first += TILE_STEPS)
        for (ptrdiff_t c = ti->first_class; c < ti->end_class; c++) {
            const chain block = view_chain(w, ti, first, block_length(ti, first), c, S);
            if (w->results->clamped && c == ti->label)
                gather_statistics(w, &block, block.gamma, &w->clamped);
            if (w->results->free) gather_statistics(w, &block, block.weighted, &w->free);
        }
}

/* The longest tile that starts at bundle `first` and ends by bundle `limit`. */
static tile next_tile(const workspace *w, ptrdiff_t first, ptrdiff_t limit) {
    const int64_t *starts = w->batch->bundle_starts, *classes = w->batch->bundle_classes;
    const ptrdiff_t label = classes[first];
    ptrdiff_t end = first + 1;
    while (end < limit && classes[end] == label && starts[end + 1] - starts[first] <= TILE_STEPS)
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

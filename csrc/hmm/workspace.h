/* The memory of one pass.
 *
 * A *block* is as many steps as fit the first cache. A *tile* is a run of bundles of one class
 * within one block, or else a single bundle of many blocks. A *leg* is a bundle's steps in a block.
 */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "hmm/hmm.h"

/* A multiple of the steps between two scalings. */
#define BLOCK_STEPS 32

/* Up to this many states, the recursions are compiled for the count and run in registers. */
#define FEW_STATES 4

/* Pointers into an array that is laid out like hmm_model's weights. */
typedef struct {
    vec *classes;   /* (C) */
    vec *starts;    /* (C, S) */
    vec *moves;     /* (C, S, S + 1) */
    vec *emissions; /* (C, S, Q + K) */
} by_weight;

typedef struct {
    const hmm_batch *batch;
    const hmm_model *model;
    const hmm_options *options;
    const hmm_results *results;
    ptrdiff_t C, S, K, Q, capacity; /* capacity: the steps that are kept at once */
    bool goes_back;                 /* a result needs the backward recursion */

    by_weight parameters; /* probabilities, and emission weights, in every lane */

    /* Sums over the current part, lane by lane. They are adjacent, to be cleared at once. */
    vec *totals; /* (2) */
    by_weight clamped, free;
    vec *curvature; /* (groups) */
    vec *sums_end;

    /* The current tile, with a row for each class that it meets. So that a long bundle fits
     * the cache, gamma takes alpha's place, and `weighted` that of the emissions. */
    vec *emission; /* (C, capacity, S): scaled p(x_t | state), or 0 in padding */
    vec *alpha;    /* (C, capacity, S): scaled p(x_1..t, state) */
    vec *gamma;    /* (C, capacity, S): p(state | c, x) */
    vec *weighted; /* (C, capacity, S): p(c, state | x) */
    vec *shift;    /* (BLOCK_STEPS): the log of the factor taken out of the latest emissions */

    /* Its bundles, (BLOCK_STEPS, C) each. */
    vec *log_joint; /* until the forward recursion has ended, the log of its factors */
    vec *evidence;  /* scaled p(x | c) */
    vec *posterior; /* p(c | x), or 0 in an empty lane */

    /* From one leg to the next. */
    vec *carried;     /* (C, S, S): alpha, beta, or a transfer matrix */
    vec *move_counts; /* (C, S, S + 1) */

    vec *scratch; /* see scratch_size */
    struct {
        vec *before;         /* (C, S): p(the state before a piece | x so far) */
        vec *starts, *moves; /* like the parameters, but a piece's own starts and ends */
    } pieces;

    void *allocation;
} workspace;

typedef struct {
    const double *columns;
    ptrdiff_t first_bundle, end_bundle, first_step, n_steps;
    ptrdiff_t label, first_class, end_class;
    bool is_cut; /* then it is one bundle */
} tile;

/* Some steps under one class: views into the workspace, from the first of them. */
typedef struct {
    ptrdiff_t c, length;
    bool opens, closes; /* they include their bundle's first step, and its last */
    const double *columns;
    const vec *starts, *moves;
    vec *emission, *alpha, *gamma, *weighted;
    vec *carried, *move_counts;
    vec *log_joint, *evidence, *posterior; /* one vector each, the bundle's */
    uintptr_t upcoming;                    /* the address of columns that will soon be read */
    size_t fetched_bytes;                  /* how many of them to ask for at each step */
} chain;

/* The recursions read no columns and wait on their own results, so they fetch meanwhile. */
INLINE void fetch_upcoming(const chain *ch, ptrdiff_t t) {
    for (size_t byte = 0; byte < ch->fetched_bytes; byte += CACHE_LINE)
        PREFETCH(ch->upcoming + (size_t)t * ch->fetched_bytes + byte);
}

/* 1 in the lanes whose sequence has ended before step t, and else 0. */
INLINE vec has_ended(const chain *ch, ptrdiff_t t, ptrdiff_t S) {
    return v_greater(v_set(DBL_MIN), ch->emission[t * S]);
}

static ptrdiff_t smaller(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }
static ptrdiff_t larger(ptrdiff_t a, ptrdiff_t b) { return a > b ? a : b; }

/* What the greediest user of `scratch`, which is curvature.h, needs. */
static ptrdiff_t scratch_size(const workspace *w) {
    const ptrdiff_t S = w->S, components = larger(w->model->n_scores, S + 1);
    return 2 * S * (components + 1) + S * S + (S + 1) * (S + 1);
}

/* Hands out vectors from one block. Without a block it only counts them. */
typedef struct {
    vec *block;
    ptrdiff_t used;
} arena;

static vec *take(arena *from, ptrdiff_t count) {
    vec *start = from->block ? from->block + from->used : NULL;
    from->used += count;
    return start;
}

static by_weight take_by_weight(arena *from, const workspace *w) {
    by_weight views;
    views.classes = take(from, w->C);
    views.starts = take(from, w->C * w->S);
    views.moves = take(from, w->C * w->S * (w->S + 1));
    views.emissions = take(from, w->C * w->S * (w->Q + w->K));
    return views;
}

static void lay_out(workspace *w, arena *from) {
    const ptrdiff_t C = w->C, S = w->S, rows = w->options->all_classes ? C : 1;
    const ptrdiff_t cells = rows * w->capacity * S;
    w->parameters = take_by_weight(from, w);
    w->totals = take(from, 2);
    w->clamped = take_by_weight(from, w);
    w->free = take_by_weight(from, w);
    w->curvature = take(from, hmm_group_count(C, S));
    w->sums_end = take(from, 0);
    w->emission = w->weighted = take(from, cells);
    w->alpha = w->gamma = take(from, cells);
    w->shift = take(from, BLOCK_STEPS);
    w->log_joint = take(from, BLOCK_STEPS * C);
    w->evidence = take(from, BLOCK_STEPS * C);
    w->posterior = take(from, BLOCK_STEPS * C);
    w->carried = take(from, C * S * S);
    w->move_counts = take(from, C * S * (S + 1));
    w->scratch = take(from, scratch_size(w));
    w->pieces.before = take(from, C * S);
    w->pieces.starts = take(from, C * S);
    w->pieces.moves = take(from, C * S * (S + 1));
}

static ptrdiff_t longest_tile(const hmm_batch *batch, const hmm_options *options) {
    ptrdiff_t longest = BLOCK_STEPS;
    for (ptrdiff_t part = options->first_part; part < batch->n_parts; part += options->part_stride)
        for (int64_t b = batch->part_starts[part]; b < batch->part_starts[part + 1]; b++)
            longest = larger(longest, batch->bundle_starts[b + 1] - batch->bundle_starts[b]);
    return longest;
}

/* Allocates for the four arguments already in `w`. The caller frees w->allocation. */
static bool open_workspace(workspace *w) {
    w->C = w->model->n_classes;
    w->S = w->model->n_states;
    w->K = w->batch->n_columns;
    w->Q = w->batch->n_squares;
    const hmm_results *wanted = w->results;
    w->goes_back = wanted->clamped || wanted->free || wanted->curvature || wanted->posteriors;
    w->capacity = w->goes_back ? longest_tile(w->batch, w->options) : BLOCK_STEPS;

    arena counted = {NULL, 0};
    lay_out(w, &counted);
    w->allocation = malloc((size_t)(counted.used + 1) * sizeof(vec));
    if (!w->allocation) return false;
    /* MSVC has no aligned_alloc. */
    const size_t to_boundary = sizeof(vec) - (uintptr_t)w->allocation % sizeof(vec);
    arena block = {(vec *)((char *)w->allocation + to_boundary), 0};
    lay_out(w, &block);

    const double *weights = w->model->weights;
    const ptrdiff_t n_probabilities = w->parameters.emissions - w->parameters.classes;
    for (ptrdiff_t i = 0; i < hmm_weight_count(w->C, w->S, w->Q + w->K); i++)
        w->parameters.classes[i] = v_set(i < n_probabilities ? exp(weights[i]) : weights[i]);
    return true;
}

/* The chain of class `c` from step `first` of a tile up to step `end`. */
INLINE chain view_steps(const workspace *w, const tile *ti, ptrdiff_t first, ptrdiff_t end,
                        ptrdiff_t c, ptrdiff_t S) {
    /* With no way back, each block takes the place of the one before. */
    const ptrdiff_t kept = w->goes_back ? first : first % BLOCK_STEPS;
    const ptrdiff_t cell = ((c - ti->first_class) * w->capacity + kept) * S;
    return (chain){
        .c = c,
        .length = end - first,
        .columns = ti->columns + first * w->K * LANES,
        .starts = w->parameters.starts + c * S,
        .moves = w->parameters.moves + c * S * (S + 1),
        .emission = w->emission + cell,
        .alpha = w->alpha + cell,
        .gamma = w->gamma + cell,
        .weighted = w->weighted + cell,
        .carried = w->carried + c * S * S,
        .move_counts = w->move_counts + c * S * (S + 1),
    };
}

/* The same, for those of the steps that belong to a bundle. */
INLINE chain view_bundle(const workspace *w, const tile *ti, ptrdiff_t bundle, ptrdiff_t first,
                         ptrdiff_t end, ptrdiff_t c, ptrdiff_t S) {
    const ptrdiff_t own_first = w->batch->bundle_starts[bundle] - ti->first_step;
    const ptrdiff_t own_end = w->batch->bundle_starts[bundle + 1] - ti->first_step;
    const ptrdiff_t place = (bundle - ti->first_bundle) * w->C + c;
    chain ch = view_steps(w, ti, larger(first, own_first), smaller(end, own_end), c, S);
    ch.opens = first <= own_first;
    ch.closes = end >= own_end;
    ch.log_joint = w->log_joint + place;
    ch.evidence = w->evidence + place;
    ch.posterior = w->posterior + place;
    return ch;
}

/* The memory of one pass. A *tile* is a run of bundles of one class that fits the cache. */
#include <stdlib.h>
#include <string.h>

#include "hmm/hmm.h"

/* A tile has at most this many steps, unless it is a single bundle. */
#define TILE_STEPS 64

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
    ptrdiff_t C, S, K, Q, capacity; /* capacity: the steps of the longest tile */

    by_weight parameters; /* probabilities, and emission weights, in every lane */

    /* Sums over the current part, lane by lane. They are adjacent, to be cleared at once. */
    vec *totals; /* (2) */
    by_weight clamped, free;
    vec *curvature; /* (groups) */
    vec *sums_end;

    /* The current tile, with a row for each class that it meets. So that a long bundle fits
     * the cache, gamma takes alpha's place, and `weighted` that of the emissions. */
    vec *live;     /* (capacity): 1, or 0 in padding */
    vec *shift;    /* (C, capacity): the log of the factor taken out of `emission` */
    vec *emission; /* (C, capacity, S): scaled p(x_t | state) */
    vec *alpha;    /* (C, capacity, S): scaled p(x_1..t, state) */
    vec *gamma;    /* (C, capacity, S): p(state | c, x) */
    vec *weighted; /* (C, capacity, S): p(c, state | x) */

    /* The current bundle. */
    vec *log_joint;   /* (C) */
    vec *evidence;    /* (C): scaled p(x | c) */
    vec *posterior;   /* (C): p(c | x), or 0 in an empty lane */
    vec *move_counts; /* (S, S + 1) */
    vec *scratch;     /* see scratch_size */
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
} tile;

/* One bundle under one class: views into the workspace, from the bundle's first step. */
typedef struct {
    ptrdiff_t c, length;
    const double *columns;
    const vec *live, *starts, *moves;
    vec *shift, *emission, *alpha, *gamma, *weighted;
    uintptr_t upcoming; /* the address of as many steps in the next tile */
    size_t step_bytes;  /* 0 if another class's chain fetches them */
} chain;

/* The recursions read no columns, so each fetches half of the next tile's while it computes. */
INLINE void fetch_upcoming(const chain *ch, ptrdiff_t half_step) {
    const size_t half = ch->step_bytes / 2;
    for (size_t byte = 0; byte < half; byte += CACHE_LINE)
        PREFETCH(ch->upcoming + (size_t)half_step * half + byte);
}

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
    w->live = take(from, w->capacity);
    w->shift = take(from, rows * w->capacity);
    w->emission = w->weighted = take(from, cells);
    w->alpha = w->gamma = take(from, cells);
    w->log_joint = take(from, C);
    w->evidence = take(from, C);
    w->posterior = take(from, C);
    w->move_counts = take(from, S * (S + 1));
    w->scratch = take(from, scratch_size(w));
    w->pieces.before = take(from, C * S);
    w->pieces.starts = take(from, C * S);
    w->pieces.moves = take(from, C * S * (S + 1));
}

static ptrdiff_t longest_tile(const hmm_batch *batch, const hmm_options *options) {
    ptrdiff_t longest = TILE_STEPS;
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
    w->capacity = longest_tile(w->batch, w->options);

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

/* The chain of class `c` over `length` steps, from step `offset` of a tile. */
INLINE chain view_chain(const workspace *w, const tile *ti, ptrdiff_t offset, ptrdiff_t length,
                        ptrdiff_t c, ptrdiff_t S) {
    const size_t step_bytes = (size_t)w->K * sizeof(vec);
    const ptrdiff_t step = (c - ti->first_class) * w->capacity + offset;
    return (chain){
        .c = c,
        .length = length,
        .columns = ti->columns + offset * w->K * LANES,
        .live = w->live + offset,
        .shift = w->shift + step,
        .starts = w->parameters.starts + c * S,
        .moves = w->parameters.moves + c * S * (S + 1),
        .emission = w->emission + step * S,
        .alpha = w->alpha + step * S,
        .gamma = w->gamma + step * S,
        .weighted = w->weighted + step * S,
        .upcoming = (uintptr_t)ti->columns + (size_t)(ti->n_steps + offset) * step_bytes,
        .step_bytes = c == ti->label ? step_bytes : 0,
    };
}

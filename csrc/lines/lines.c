#include "lines/lines.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A line with less than this share of the forward probability is dropped. That leaves few lines to
 * work on, and keeps the backward values from overflowing. */
#define NEGLIGIBLE 1e-14

/* Slice 0 is the start, and slice t + 1 follows fixation t. A slice has W rows on the text, and a
 * row astray for each line that it lists. Each row has K offsets, and a slice's rows sum to 1. */
typedef struct {
    double *on;          /* (T + 1, W, K) forward values */
    double *shares;      /* (T + 1, W) the sum of each row, 0 where dropped */
    double *scales;      /* (T + 1) what each slice summed to */
    double *astray;      /* (2, L, K) of one slice, and of the next; 0 unless listed */
    double *totals;      /* (L) the sum of each row of forward values astray */
    double *later, *now; /* (W, K) backward values */
    double *walked;      /* (W, K) */
    double *row;         /* (K) */
    ptrdiff_t *listed;   /* (capacity) the lists, end to end */
    ptrdiff_t *lists;    /* (T + 2) where each slice's list begins */
    size_t capacity;
} buffers;

/* calloc checks the product, and each factor is at most twice the size of an array of the model. */
static bool allocate(const lines_model *model, buffers *b) {
    const size_t T = (size_t)model->n_fixations, L = (size_t)model->n_lines;
    const size_t W = (size_t)model->band, row = (size_t)model->n_offsets * sizeof(double);
    b->capacity = L;
    return (b->on = calloc((T + 1) * W, row)) &&
           (b->shares = calloc((T + 1) * W, sizeof(double))) &&
           (b->scales = calloc(T + 1, sizeof(double))) && (b->astray = calloc(2 * L, row)) &&
           (b->totals = calloc(L, sizeof(double))) && (b->later = calloc(W, row)) &&
           (b->now = calloc(W, row)) && (b->walked = calloc(W, row)) && (b->row = calloc(1, row)) &&
           (b->listed = calloc(L, sizeof(ptrdiff_t))) &&
           (b->lists = calloc(T + 2, sizeof(ptrdiff_t)));
}

static void release(buffers *b) {
    void *all[] = {b->on,  b->shares, b->scales, b->astray, b->totals, b->later,
                   b->now, b->walked, b->row,    b->listed, b->lists};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) free(all[i]);
}

static bool make_room(buffers *b, size_t n_listed) {
    if (n_listed <= b->capacity) return true;
    if (n_listed > PTRDIFF_MAX / (2 * sizeof(ptrdiff_t))) return false;
    ptrdiff_t *larger = realloc(b->listed, 2 * n_listed * sizeof(ptrdiff_t));
    if (!larger) return false;
    b->listed = larger;
    b->capacity = 2 * n_listed;
    return true;
}

static void clear(double *values, ptrdiff_t count) {
    memset(values, 0, (size_t)count * sizeof *values);
}

static void scale(double *values, double factor, ptrdiff_t count) {
    for (ptrdiff_t k = 0; k < count; k++) values[k] *= factor;
}

static double sum(const double *values, ptrdiff_t count) {
    double total = 0;
    for (ptrdiff_t k = 0; k < count; k++) total += values[k];
    return total;
}

static void add(double *restrict to, double weight, const double *restrict from, ptrdiff_t count) {
    for (ptrdiff_t k = 0; k < count; k++) to[k] += weight * from[k];
}

static double dot(const double *a, const double *b, ptrdiff_t count) {
    /* Four sums, so that no addition waits for the one before. */
    double sums[4] = {0};
    ptrdiff_t k = 0;
    for (; k + 4 <= count; k += 4)
        for (int lane = 0; lane < 4; lane++) sums[lane] += a[k + lane] * b[k + lane];
    for (; k < count; k++) sums[0] += a[k] * b[k];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

/* to += weights @ rows, four rows at a time so that `to` is stored less often. */
static void add_product(double *restrict to, const double *restrict weights,
                        const double *restrict rows, ptrdiff_t K) {
    ptrdiff_t i = 0;
    for (; i + 4 <= K; i += 4) {
        const double *w = weights + i, *r = rows + i * K;
        for (ptrdiff_t k = 0; k < K; k++)
            to[k] += w[0] * r[k] + w[1] * r[K + k] + w[2] * r[2 * K + k] + w[3] * r[3 * K + k];
    }
    for (; i < K; i++) add(to, weights[i], rows + i * K, K);
}

/* The line of a slice's first row on the text. */
static ptrdiff_t first_line(const lines_model *model, ptrdiff_t slice) {
    return slice ? (ptrdiff_t)model->first[slice - 1] : 0;
}

/* The weight with which fixation t goes from line i onto line j, at `at`, with fresh noise. */
static double from_line(const lines_model *model, ptrdiff_t t, ptrdiff_t at, ptrdiff_t i,
                        ptrdiff_t j) {
    const double read = i == j       ? (1 - model->follows[t]) * model->stay[at]
                        : i == j - 1 ? model->sweep[at]
                                     : 0;
    return read + model->land[at] * model->jump[i] * model->nearby[i < j ? j - i : i - j];
}

static double from_astray(const lines_model *model, ptrdiff_t at, ptrdiff_t i, ptrdiff_t j) {
    const double elsewhere = model->resume[i] * model->nearby[i < j ? j - i : i - j];
    return model->land[at] * (elsewhere + (i == j ? model->returns : 0));
}

/* Scales a slice to sum to 1, and drops its negligible rows. False if no path is left. */
static bool normalise(const lines_model *model, buffers *b, ptrdiff_t slice) {
    const ptrdiff_t W = model->band, K = model->n_offsets;
    const ptrdiff_t begin = b->lists[slice], end = b->lists[slice + 1];
    double *on = b->on + slice * W * K, *shares = b->shares + slice * W, total = 0;
    for (ptrdiff_t w = 0; w < W; w++) total += shares[w] = sum(on + w * K, K);
    for (ptrdiff_t n = begin; n < end; n++)
        total += b->totals[b->listed[n]] = sum(b->astray + b->listed[n] * K, K);
    if (!(total > 0 && isfinite(total))) return false;
    b->scales[slice] = total;

    for (ptrdiff_t w = 0; w < W; w++) {
        const double factor = shares[w] > NEGLIGIBLE * total ? 1 / total : 0;
        shares[w] *= factor;
        scale(on + w * K, factor, K);
    }
    b->lists[slice + 1] = begin;
    for (ptrdiff_t n = begin; n < end; n++) {
        const ptrdiff_t i = b->listed[n];
        const double factor = b->totals[i] > NEGLIGIBLE * total ? 1 / total : 0;
        b->totals[i] *= factor;
        scale(b->astray + i * K, factor, K);
        if (b->totals[i] > 0) b->listed[b->lists[slice + 1]++] = i;
    }
    return true;
}

/* Fills the rows on the text that follow fixation t. */
static void arrive(const lines_model *model, buffers *b, ptrdiff_t t) {
    const ptrdiff_t W = model->band, K = model->n_offsets, first = first_line(model, t);
    const double *shares = b->shares + t * W, *walk = model->walks + model->walk_rows[t] * K * K;
    clear(b->walked, W * K);
    for (ptrdiff_t v = 0; v < W; v++)
        if (shares[v] > 0) add_product(b->walked + v * K, b->on + (t * W + v) * K, walk, K);

    for (ptrdiff_t w = 0; w < W; w++) {
        const ptrdiff_t at = t * W + w, j = first_line(model, t + 1) + w;
        if (model->fresh_rows[at] < 0) continue;
        double *on = b->on + (at + W) * K;
        for (ptrdiff_t v = 0; v < W; v++)
            if (shares[v] > 0) add(on, from_line(model, t, at, first + v, j), b->walked + v * K, K);
        for (ptrdiff_t n = b->lists[t]; n < b->lists[t + 1]; n++)
            add(on, from_astray(model, at, b->listed[n], j), b->astray + b->listed[n] * K, K);

        const double *fresh = model->heights + model->fresh_rows[at] * K;
        for (ptrdiff_t k = 0; k < K; k++) on[k] *= fresh[k];
        if (j < first || j >= first + W) continue;
        const double *follow = model->heights + model->follow_rows[at] * K;
        const double follows = model->follows[t] * model->stay[at];
        for (ptrdiff_t k = 0; k < K; k++)
            on[k] += follows * follow[k] * b->walked[(j - first) * K + k];
    }
}

/* Replaces the rows astray by those that follow fixation t. False if memory ran out. */
static bool stray(const lines_model *model, buffers *b, ptrdiff_t t) {
    const ptrdiff_t W = model->band, K = model->n_offsets;
    ptrdiff_t end = b->lists[t + 1];
    if (!make_room(b, (size_t)end + (size_t)model->n_lines)) return false;
    for (ptrdiff_t n = b->lists[t]; n < b->lists[t + 1]; n++) {
        scale(b->astray + b->listed[n] * K, model->linger[t], K);
        b->listed[end++] = b->listed[n];
    }
    for (ptrdiff_t v = 0; v < W; v++) {
        const ptrdiff_t i = first_line(model, t) + v;
        if (!(b->shares[t * W + v] > 0)) continue;
        if (!(b->totals[i] > 0)) b->listed[end++] = i;
        add(b->astray + i * K, model->leave[t], b->on + (t * W + v) * K, K);
    }
    b->lists[t + 2] = end;
    return true;
}

/* The mean weight of the last fixation's line. */
static double ending(const lines_model *model, const buffers *b) {
    const ptrdiff_t T = model->n_fixations, W = model->band;
    return dot(b->shares + T * W, model->end + first_line(model, T), W) +
           dot(b->totals, model->end, model->n_lines);
}

/* False if memory ran out. */
static bool forward(const lines_model *model, buffers *b, double *log_likelihood) {
    const ptrdiff_t L = model->n_lines, K = model->n_offsets;
    *log_likelihood = -INFINITY;
    memcpy(b->astray, model->start, (size_t)(L * K) * sizeof(double));
    for (ptrdiff_t i = 0; i < L; i++) b->listed[i] = i;
    b->lists[1] = L;
    if (!normalise(model, b, 0)) return true;

    double so_far = log(b->scales[0]);
    for (ptrdiff_t t = 0; t < model->n_fixations; t++) {
        arrive(model, b, t);
        if (!stray(model, b, t)) return false;
        if (!normalise(model, b, t + 1)) return true;
        so_far += log(b->scales[t + 1]);
    }
    const double total = ending(model, b);
    if (total > 0) *log_likelihood = so_far + log(total);
    return true;
}

/* From the backward values after fixation t, in `b->later` and `later_astray`, to those before. */
static void step_back(const lines_model *model, buffers *b, ptrdiff_t t, const double *later_astray,
                      double *now_astray) {
    const ptrdiff_t W = model->band, K = model->n_offsets, first = first_line(model, t);
    const double *shares = b->shares + t * W, *walk = model->walks + model->walk_rows[t] * K * K;
    const double factor = 1 / b->scales[t + 1];
    clear(b->now, W * K);
    clear(b->walked, W * K);
    for (ptrdiff_t w = 0; w < W; w++) {
        const ptrdiff_t at = t * W + w, j = first_line(model, t + 1) + w;
        if (!(b->shares[at + W] > 0)) continue;
        const double *later = b->later + w * K, *fresh = model->heights + model->fresh_rows[at] * K;
        for (ptrdiff_t k = 0; k < K; k++) b->row[k] = factor * fresh[k] * later[k];
        for (ptrdiff_t v = 0; v < W; v++)
            if (shares[v] > 0)
                add(b->walked + v * K, from_line(model, t, at, first + v, j), b->row, K);
        for (ptrdiff_t n = b->lists[t]; n < b->lists[t + 1]; n++)
            add(now_astray + b->listed[n] * K, from_astray(model, at, b->listed[n], j), b->row, K);

        if (j < first || j >= first + W) continue;
        const double *follow = model->heights + model->follow_rows[at] * K;
        const double follows = factor * model->follows[t] * model->stay[at];
        for (ptrdiff_t k = 0; k < K; k++)
            b->walked[(j - first) * K + k] += follows * follow[k] * later[k];
    }
    for (ptrdiff_t n = b->lists[t]; n < b->lists[t + 1]; n++) {
        const ptrdiff_t i = b->listed[n];
        add(now_astray + i * K, factor * model->linger[t], later_astray + i * K, K);
    }
    for (ptrdiff_t v = 0; v < W; v++) {
        if (!(shares[v] > 0)) continue;
        for (ptrdiff_t k = 0; k < K; k++)
            b->now[v * K + k] = dot(walk + k * K, b->walked + v * K, K);
        add(b->now + v * K, factor * model->leave[t], later_astray + (first + v) * K, K);
    }
}

static void swap(double **a, double **b) {
    double *spare = *a;
    *a = *b;
    *b = spare;
}

static void backward(const lines_model *model, buffers *b, double *on_line) {
    const ptrdiff_t T = model->n_fixations, W = model->band, K = model->n_offsets;
    const double total = ending(model, b), *end = model->end + first_line(model, T);
    double *later_astray = b->astray, *now_astray = b->astray + model->n_lines * K;
    for (ptrdiff_t i = 0; i < W * K; i++) b->later[i] = end[i / K] / total;
    for (ptrdiff_t n = b->lists[T]; n < b->lists[T + 1]; n++)
        for (ptrdiff_t k = 0; k < K; k++)
            later_astray[b->listed[n] * K + k] = model->end[b->listed[n]] / total;

    for (ptrdiff_t t = T - 1; t >= 0; t--) {
        for (ptrdiff_t w = 0; w < W; w++)
            on_line[t * W + w] = dot(b->on + ((t + 1) * W + w) * K, b->later + w * K, K);
        step_back(model, b, t, later_astray, now_astray);
        for (ptrdiff_t n = b->lists[t + 1]; n < b->lists[t + 2]; n++)
            clear(later_astray + b->listed[n] * K, K);
        swap(&b->later, &b->now);
        swap(&later_astray, &now_astray);
    }
}

bool lines_decode(const lines_model *model, double worth_decoding, double *log_likelihood,
                  double *on_line) {
    buffers b = {0};
    const bool had_memory = allocate(model, &b) && forward(model, &b, log_likelihood);
    if (had_memory && *log_likelihood > worth_decoding) backward(model, &b, on_line);
    release(&b);
    return had_memory;
}

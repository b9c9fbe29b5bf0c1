#include "lines/lines.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

/* A line with less than this share of the forward probability is dropped. That leaves few lines to
 * work on, and keeps the backward values from overflowing. */
#define NEGLIGIBLE 1e-14

/* A slice is 2L rows of K offsets: first each line on the text, then each line astray. */
typedef struct {
    double *forward;     /* T + 1 slices, each summing to 1; the first is the start */
    double *shares;      /* (T + 1, 2L) the sum of each row, 0 where dropped */
    double *scales;      /* (T) */
    double *later, *now; /* a slice each of backward values */
    double *walked;      /* (L, K) */
    double *row;         /* (K) */
} buffers;

size_t lines_workspace_size(const lines_model *model) {
    const size_t T = (size_t)model->n_fixations, L = (size_t)model->n_lines;
    const size_t K = (size_t)model->n_offsets;
    return (T + 3) * 2 * L * K + (T + 1) * 2 * L + T + L * K + K;
}

static buffers divide(const lines_model *model, double *workspace) {
    const ptrdiff_t T = model->n_fixations, L = model->n_lines, K = model->n_offsets;
    buffers b;
    b.forward = workspace;
    b.shares = b.forward + (T + 1) * 2 * L * K;
    b.scales = b.shares + (T + 1) * 2 * L;
    b.later = b.scales + T;
    b.now = b.later + 2 * L * K;
    b.walked = b.now + 2 * L * K;
    b.row = b.walked + L * K;
    return b;
}

static void clear(double *values, ptrdiff_t count) {
    memset(values, 0, (size_t)count * sizeof *values);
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

/* The weight with which fixation t goes from row `from` of a slice onto line j, with fresh noise.
 */
static double move(const lines_model *model, ptrdiff_t t, ptrdiff_t from, ptrdiff_t j) {
    const ptrdiff_t L = model->n_lines, at = t * L + j;
    if (from >= L) return model->land[at] * model->resume[(from - L) * L + j];
    const double read = from == j       ? (1 - model->follows[t]) * model->stay[at]
                        : from == j - 1 ? model->sweep[at]
                                        : 0;
    return read + model->land[at] * model->jump[from * L + j];
}

/* Scales a slice to sum to 1, fills in its rows' shares, and returns the sum that it had. */
static double normalise(double *slice, double *shares, ptrdiff_t n_rows, ptrdiff_t K) {
    double total = 0;
    for (ptrdiff_t i = 0; i < n_rows; i++) {
        shares[i] = 0;
        for (ptrdiff_t k = 0; k < K; k++) shares[i] += slice[i * K + k];
        total += shares[i];
    }
    if (!(total > 0 && isfinite(total))) return 0;
    for (ptrdiff_t i = 0; i < n_rows; i++) {
        const bool kept = shares[i] > NEGLIGIBLE * total;
        const double factor = kept ? 1 / total : 0;
        shares[i] *= factor;
        for (ptrdiff_t k = 0; k < K; k++) slice[i * K + k] *= factor;
    }
    return total;
}

/* The mean weight of the last fixation's line. */
static double ending(const lines_model *model, const buffers *b) {
    const ptrdiff_t L = model->n_lines;
    const double *shares = b->shares + model->n_fixations * 2 * L;
    return dot(shares, model->end, L) + dot(shares + L, model->end, L);
}

double lines_forward(const lines_model *model, double *workspace) {
    const ptrdiff_t L = model->n_lines, K = model->n_offsets;
    const buffers b = divide(model, workspace);
    clear(b.forward, L * K);
    memcpy(b.forward + L * K, model->start, (size_t)(L * K) * sizeof(double));
    double total = normalise(b.forward, b.shares, 2 * L, K);
    if (total == 0) return -INFINITY;
    double log_likelihood = log(total);

    for (ptrdiff_t t = 0; t < model->n_fixations; t++) {
        double *before = b.forward + t * 2 * L * K, *after = before + 2 * L * K;
        double *shares = b.shares + t * 2 * L;
        const double *walk = model->walks + model->walk_rows[t] * K * K;
        clear(b.walked, L * K);
        for (ptrdiff_t i = 0; i < L; i++)
            if (shares[i] > 0) add_product(b.walked + i * K, before + i * K, walk, K);

        clear(after, 2 * L * K);
        for (ptrdiff_t j = 0; j < L; j++) {
            const ptrdiff_t at = t * L + j;
            double *on = after + j * K, *astray = after + (L + j) * K;
            if (shares[j] > 0) add(astray, model->leave[t], before + j * K, K);
            if (shares[L + j] > 0) add(astray, model->linger[t], before + (L + j) * K, K);
            if (model->fresh_rows[at] < 0) continue;

            for (ptrdiff_t i = 0; i < 2 * L; i++)
                if (shares[i] > 0)
                    add(on, move(model, t, i, j), (i < L ? b.walked : before) + i * K, K);
            const double *fresh = model->heights + model->fresh_rows[at] * K;
            const double *follow = model->heights + model->follow_rows[at] * K;
            const double follows = model->follows[t] * model->stay[at];
            for (ptrdiff_t k = 0; k < K; k++)
                on[k] = fresh[k] * on[k] + follows * follow[k] * b.walked[j * K + k];
        }
        b.scales[t] = total = normalise(after, shares + 2 * L, 2 * L, K);
        if (total == 0) return -INFINITY;
        log_likelihood += log(total);
    }
    total = ending(model, &b);
    return total > 0 ? log_likelihood + log(total) : -INFINITY;
}

void lines_backward(const lines_model *model, double *workspace, double *on_line) {
    const ptrdiff_t L = model->n_lines, K = model->n_offsets;
    const buffers b = divide(model, workspace);
    double *later = b.later, *now = b.now;
    const double total = ending(model, &b);
    for (ptrdiff_t i = 0; i < 2 * L * K; i++) later[i] = model->end[i / K % L] / total;

    for (ptrdiff_t t = model->n_fixations - 1; t >= 0; t--) {
        const double *after = b.forward + (t + 1) * 2 * L * K;
        const double *shares = b.shares + t * 2 * L, *shares_after = shares + 2 * L;
        const double *walk = model->walks + model->walk_rows[t] * K * K;
        const double factor = 1 / b.scales[t];
        clear(now, 2 * L * K);
        clear(b.walked, L * K);
        for (ptrdiff_t j = 0; j < L; j++) {
            const ptrdiff_t at = t * L + j;
            if (shares_after[L + j] > 0) {
                add(now + j * K, factor * model->leave[t], later + (L + j) * K, K);
                add(now + (L + j) * K, factor * model->linger[t], later + (L + j) * K, K);
            }
            on_line[at] = shares_after[j] > 0 ? dot(after + j * K, later + j * K, K) : 0;
            if (shares_after[j] == 0) continue;

            const double *fresh = model->heights + model->fresh_rows[at] * K;
            const double *follow = model->heights + model->follow_rows[at] * K;
            const double follows = model->follows[t] * model->stay[at];
            for (ptrdiff_t k = 0; k < K; k++) {
                b.row[k] = factor * fresh[k] * later[j * K + k];
                b.walked[j * K + k] += factor * follows * follow[k] * later[j * K + k];
            }
            for (ptrdiff_t i = 0; i < 2 * L; i++)
                if (shares[i] > 0)
                    add((i < L ? b.walked : now) + i * K, move(model, t, i, j), b.row, K);
        }
        for (ptrdiff_t i = 0; i < L; i++)
            for (ptrdiff_t k = 0; shares[i] > 0 && k < K; k++)
                now[i * K + k] += dot(walk + k * K, b.walked + i * K, K);
        double *spare = later;
        later = now;
        now = spare;
    }
}

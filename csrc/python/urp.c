/* relgaze._core.urp: checks every size and index, then runs the kernel without the GIL. */
#include "python/arrays.h"

#include <math.h>

#include "urp/urp.h"

/* Some milliseconds of work. */
#define WEIGHTS_BETWEEN_SIGNALS (1 << 22)

/* Work without the GIL, which is taken back now and then so that Ctrl-C is heard. */
typedef struct {
    PyThreadState *thread;
    Py_ssize_t weights;
} unlocked;

/* Notes that `weights` more were computed. False, with the exception set, after a signal. */
static bool may_go_on(unlocked *work, Py_ssize_t weights) {
    work->weights += weights + 1;
    if (work->weights < WEIGHTS_BETWEEN_SIGNALS) return true;
    PyEval_RestoreThread(work->thread);
    const bool quiet = PyErr_CheckSignals() == 0;
    *work = (unlocked){PyEval_SaveThread(), 0};
    return quiet;
}

static bool all_positive(const double *values, Py_ssize_t count) {
    for (Py_ssize_t i = 0; i < count; i++)
        if (!(values[i] > 0 && isfinite(values[i]))) return false;
    return true;
}

static bool require_prior(loans *held, const double *prior, Py_ssize_t K) {
    return require(held, K >= 1 && K <= URP_MAX_ATTITUDES, "there must be 1 to 256 attitudes") &&
           require(held, all_positive(prior, K), "user_prior must be positive");
}

static void *allocate(loans *held, Py_ssize_t count, size_t size) {
    void *memory = held->failed ? NULL : PyMem_Calloc((size_t)count, size);
    if (!memory && !held->failed) {
        held->failed = true;
        PyErr_NoMemory();
    }
    return memory;
}

static bool run_chain(urp_chain *chain, Py_ssize_t n_sweeps) {
    const Py_ssize_t N = chain->n_ratings, K = chain->n_attitudes;
    const Py_ssize_t block = WEIGHTS_BETWEEN_SIGNALS / K;
    unlocked work = {PyEval_SaveThread(), 0};
    bool going = true;
    urp_count(chain);
    for (Py_ssize_t done = 0; going && N && done < n_sweeps; done++)
        for (Py_ssize_t first = 0; going && first < N; first += block) {
            const Py_ssize_t count = Py_MIN(block, N - first);
            urp_resample(chain, first, first + count);
            going = may_go_on(&work, count * K);
        }
    PyEval_RestoreThread(work.thread);
    return going;
}

static PyObject *sweep(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *users, *items, *levels, *user_prior, *item_prior;
    PyObject *attitudes, *user_counts, *item_counts;
    Py_ssize_t n_sweeps;
    unsigned long long seed;
    if (!PyArg_ParseTuple(args, "(OOO)(OO)nKO(OO)", &users, &items, &levels, &user_prior,
                          &item_prior, &n_sweeps, &seed, &attitudes, &user_counts, &item_counts))
        return NULL;

    loans held = {0};
    urp_chain chain = {.random = seed};
    Py_ssize_t N = ANY_SIZE, cells[] = {ANY_SIZE, ANY_SIZE, ANY_SIZE};
    chain.users = borrow(&held, users, "users", INT64, READ, 1, &N);
    chain.items = borrow(&held, items, "items", INT64, READ, 1, &N);
    chain.levels = borrow(&held, levels, "levels", INT64, READ, 1, &N);
    chain.attitudes = borrow(&held, attitudes, "attitudes", UINT8, WRITE, 1, &N);
    chain.item_prior = borrow(&held, item_prior, "item_prior", FLOAT64, READ, 3, cells);
    chain.item_counts = borrow(&held, item_counts, "item_counts", FLOAT64, WRITE, 3, cells);
    const Py_ssize_t I = chain.n_items = cells[0], V = chain.n_levels = cells[1];
    const Py_ssize_t K = chain.n_attitudes = cells[2];
    Py_ssize_t profiles[] = {ANY_SIZE, K};
    chain.user_prior = borrow(&held, user_prior, "user_prior", FLOAT64, READ, 1, SHAPE(K));
    chain.user_counts = borrow(&held, user_counts, "user_counts", FLOAT64, WRITE, 2, profiles);
    const Py_ssize_t U = chain.n_users = profiles[0];
    chain.n_ratings = N;

    if (require_prior(&held, chain.user_prior, K)) {
        require(&held, V >= 1, "there must be a level");
        require(&held, n_sweeps >= 0, "n_sweeps must not be negative");
        require(&held, all_positive(chain.item_prior, I * V * K), "item_prior must be positive");
        for (Py_ssize_t n = 0; n < N && !held.failed; n++) {
            if (chain.users[n] < 0 || chain.users[n] >= U) require(&held, false, "no such user");
            if (chain.items[n] < 0 || chain.items[n] >= I) require(&held, false, "no such item");
            if (chain.levels[n] < 0 || chain.levels[n] >= V) require(&held, false, "no such level");
            if (chain.attitudes[n] >= K) require(&held, false, "no such attitude");
        }
    }
    double *totals = held.failed ? NULL : allocate(&held, I * K, 2 * sizeof(double));
    if (totals) {
        chain.count_totals = totals;
        chain.prior_totals = totals + I * K;
        held.failed = !run_chain(&chain, n_sweeps);
        PyMem_Free(totals);
    }
    give_back(&held);
    return held.failed ? NULL : PyLong_FromUnsignedLongLong(chain.random);
}

static bool run_newcomer(urp_newcomer *user, Py_ssize_t n_burn_in, Py_ssize_t n_sweeps,
                         double *mean_counts) {
    const Py_ssize_t K = user->n_attitudes;
    unlocked work = {PyEval_SaveThread(), 0};
    bool going = true;
    double sums[URP_MAX_ATTITUDES] = {0};
    urp_start_newcomer(user);
    for (Py_ssize_t done = -n_burn_in; going && done < n_sweeps; done++) {
        urp_sweep_newcomer(user);
        if (done >= 0)
            for (Py_ssize_t k = 0; k < K; k++) sums[k] += user->counts[k];
        going = may_go_on(&work, user->n_ratings * K);
    }
    for (Py_ssize_t k = 0; k < K; k++) mean_counts[k] = sums[k] / (double)n_sweeps;
    PyEval_RestoreThread(work.thread);
    return going;
}

static PyObject *fold_in(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *evidence, *user_prior, *mean_counts;
    Py_ssize_t n_burn_in, n_sweeps;
    unsigned long long seed;
    if (!PyArg_ParseTuple(args, "OOnnKO", &evidence, &user_prior, &n_burn_in, &n_sweeps, &seed,
                          &mean_counts))
        return NULL;

    loans held = {0};
    double counts[URP_MAX_ATTITUDES];
    urp_newcomer user = {.counts = counts, .random = seed};
    Py_ssize_t shape[] = {ANY_SIZE, ANY_SIZE};
    user.evidence = borrow(&held, evidence, "evidence", FLOAT64, READ, 2, shape);
    const Py_ssize_t N = user.n_ratings = shape[0], K = user.n_attitudes = shape[1];
    user.prior = borrow(&held, user_prior, "user_prior", FLOAT64, READ, 1, SHAPE(K));
    double *means = borrow(&held, mean_counts, "mean_counts", FLOAT64, WRITE, 1, SHAPE(K));

    if (require_prior(&held, user.prior, K)) {
        require(&held, n_burn_in >= 0 && n_sweeps >= 1, "there must be a sweep after the burn-in");
        require(&held, all_positive(user.evidence, N * K), "evidence must be positive");
    }
    user.attitudes = allocate(&held, N, sizeof(uint8_t));
    if (user.attitudes) {
        held.failed = !run_newcomer(&user, n_burn_in, n_sweeps, means);
        PyMem_Free(user.attitudes);
    }
    give_back(&held);
    return held.failed ? NULL : PyLong_FromUnsignedLongLong(user.random);
}

static PyMethodDef methods[] = {
    {"sweep", sweep, METH_VARARGS,
     "sweep(ratings, priors, n_sweeps, seed, attitudes, counts): the seed to go on with. Updates "
     "`attitudes`, and fills `counts` from them. See csrc/urp/urp.h."},
    {"fold_in", fold_in, METH_VARARGS,
     "fold_in(evidence, user_prior, n_burn_in, n_sweeps, seed, mean_counts): the seed to go on "
     "with. Fills `mean_counts` with the ratings that each attitude holds, on average."},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "urp", .m_methods = methods};

PyMODINIT_FUNC PyInit_urp(void) { return PyModuleDef_Init(&module); }

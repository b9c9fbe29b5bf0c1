/* relgaze._core.lines: checks every size and index, then runs the kernel without the GIL. */
#include "python/arrays.h"

#include "lines/lines.h"

static bool all_within(const int64_t *indices, Py_ssize_t count, int64_t lowest, int64_t limit) {
    for (Py_ssize_t i = 0; i < count; i++)
        if (indices[i] < lowest || indices[i] >= limit) return false;
    return true;
}

static PyObject *decode(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *first, *start, *end, *stay, *sweep, *land, *nearby, *jump, *resume, *leave, *linger;
    PyObject *walks, *walk_rows, *heights, *follows, *fresh_rows, *follow_rows, *on_line;
    lines_model model;
    double worth_decoding;
    if (!PyArg_ParseTuple(args, "OO(OOOOOOOdOO)(OOOOOO)dO", &first, &start, &end, &stay, &sweep,
                          &land, &nearby, &jump, &resume, &model.returns, &leave, &linger, &walks,
                          &walk_rows, &heights, &follows, &fresh_rows, &follow_rows,
                          &worth_decoding, &on_line))
        return NULL;

    loans held = {0};
    Py_ssize_t states[] = {ANY_SIZE, ANY_SIZE}, bands[] = {ANY_SIZE, ANY_SIZE};
    model.start = borrow(&held, start, "start", FLOAT64, READ, 2, states);
    model.stay = borrow(&held, stay, "stay", FLOAT64, READ, 2, bands);
    const Py_ssize_t L = model.n_lines = states[0], K = model.n_offsets = states[1];
    const Py_ssize_t T = model.n_fixations = bands[0], W = model.band = bands[1];

    Py_ssize_t walks_shape[] = {ANY_SIZE, K, K}, heights_shape[] = {ANY_SIZE, K};
    model.first = borrow(&held, first, "first", INT64, READ, 1, SHAPE(T));
    model.end = borrow(&held, end, "end", FLOAT64, READ, 1, SHAPE(L));
    model.leave = borrow(&held, leave, "leave", FLOAT64, READ, 1, SHAPE(T));
    model.linger = borrow(&held, linger, "linger", FLOAT64, READ, 1, SHAPE(T));
    model.sweep = borrow(&held, sweep, "sweep", FLOAT64, READ, 2, SHAPE(T, W));
    model.land = borrow(&held, land, "land", FLOAT64, READ, 2, SHAPE(T, W));
    model.nearby = borrow(&held, nearby, "nearby", FLOAT64, READ, 1, SHAPE(L));
    model.jump = borrow(&held, jump, "jump", FLOAT64, READ, 1, SHAPE(L));
    model.resume = borrow(&held, resume, "resume", FLOAT64, READ, 1, SHAPE(L));
    model.walks = borrow(&held, walks, "walks", FLOAT64, READ, 3, walks_shape);
    model.walk_rows = borrow(&held, walk_rows, "walk_rows", INT64, READ, 1, SHAPE(T));
    model.heights = borrow(&held, heights, "heights", FLOAT64, READ, 2, heights_shape);
    model.follows = borrow(&held, follows, "follows", FLOAT64, READ, 1, SHAPE(T));
    model.fresh_rows = borrow(&held, fresh_rows, "fresh_rows", INT64, READ, 2, SHAPE(T, W));
    model.follow_rows = borrow(&held, follow_rows, "follow_rows", INT64, READ, 2, SHAPE(T, W));
    double *posterior = borrow(&held, on_line, "on_line", FLOAT64, WRITE, 2, SHAPE(T, W));

    if (!held.failed) {
        require(&held, L >= 1 && K >= 1, "there must be a line and an offset");
        require(&held, W >= 1 && W <= L && all_within(model.first, T, 0, L - W + 1),
                "no such band of lines");
        require(&held, all_within(model.walk_rows, T, 0, walks_shape[0]), "no such walk");
        require(&held,
                all_within(model.fresh_rows, T * W, -1, heights_shape[0]) &&
                    all_within(model.follow_rows, T * W, 0, heights_shape[0]),
                "no such height");
    }
    double log_likelihood = 0;
    if (!held.failed) {
        PyThreadState *thread = PyEval_SaveThread();
        const bool had_memory = lines_decode(&model, worth_decoding, &log_likelihood, posterior);
        PyEval_RestoreThread(thread);
        if (!had_memory) {
            held.failed = true;
            PyErr_NoMemory();
        }
    }
    give_back(&held);
    return held.failed ? NULL : PyFloat_FromDouble(log_likelihood);
}

static PyMethodDef methods[] = {
    {"decode", decode, METH_VARARGS,
     "decode(first, start, moves, drift, worth_decoding, on_line): the log likelihood. If that is "
     "above `worth_decoding`, `on_line` is filled. See csrc/lines/lines.h."},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "lines", .m_methods = methods};

PyMODINIT_FUNC PyInit_lines(void) { return PyModuleDef_Init(&module); }

/* relgaze._core.hmm: checks every size and index, then runs the kernel without the GIL. */
#include "python/arrays.h"

#include "hmm/hmm.h"
#include "hmm/packing.h"

/* Far above any real model, and small enough that no size overflows. */
#define MAX_SIZE 4096

static PyObject *instruction_sets(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    PyObject *lanes_by_name = PyDict_New();
    for (instruction_set isa = 0; lanes_by_name && isa < ISA_COUNT; isa++) {
        if (!isa_available(isa)) continue;
        PyObject *lanes = PyLong_FromLong(isa_lanes(isa));
        if (!lanes || PyDict_SetItemString(lanes_by_name, isa_name(isa), lanes) < 0)
            Py_CLEAR(lanes_by_name);
        Py_XDECREF(lanes);
    }
    return lanes_by_name;
}

/* Raises ValueError and returns false, unless this machine runs the one of that name. */
static bool find_instruction_set(const char *name, instruction_set *isa) {
    for (*isa = 0; *isa < ISA_COUNT; (*isa)++)
        if (!strcmp(name, isa_name(*isa)) && isa_available(*isa)) return true;
    PyErr_Format(PyExc_ValueError, "this machine cannot run %s", name);
    return false;
}

static PyObject *multiply_add(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name;
    Py_ssize_t rounds;
    double factor;
    instruction_set isa;
    if (!PyArg_ParseTuple(args, "snd", &name, &rounds, &factor)) return NULL;
    if (!find_instruction_set(name, &isa)) return NULL;
    const double operations = 2.0 * (double)rounds * HMM_PEAK_CHAINS * isa_lanes(isa);
    return Py_BuildValue("dd", operations, hmm_peak(isa, rounds, factor));
}

static bool rises_to(const int64_t *starts, Py_ssize_t count, int64_t end) {
    if (count < 1 || starts[0] != 0 || starts[count - 1] != end) return false;
    for (Py_ssize_t i = 1; i < count; i++)
        if (starts[i] <= starts[i - 1]) return false;
    return true;
}

static bool all_below(const int64_t *indices, Py_ssize_t count, int64_t limit) {
    for (Py_ssize_t i = 0; i < count; i++)
        if (indices[i] < 0 || indices[i] >= limit) return false;
    return true;
}

static PyObject *pack_column(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *firsts, *stops, *bundle_starts, *values, *packed;
    double centre, scale;
    Py_ssize_t k;
    if (!PyArg_ParseTuple(args, "(OOO)(Odd)On", &firsts, &stops, &bundle_starts, &values, &centre,
                          &scale, &packed, &k))
        return NULL;

    loans held = {0};
    Py_ssize_t by_lane[] = {ANY_SIZE, ANY_SIZE}, n_rows = ANY_SIZE;
    hmm_lanes lanes;
    lanes.firsts = borrow(&held, firsts, "firsts", INT64, READ, 2, by_lane);
    lanes.stops = borrow(&held, stops, "stops", INT64, READ, 2, by_lane);
    const Py_ssize_t B = lanes.n_bundles = by_lane[0], L = lanes.n_lanes = by_lane[1];
    lanes.bundle_starts =
        borrow(&held, bundle_starts, "bundle_starts", INT64, READ, 1, SHAPE(B + 1));
    const double *rows = borrow(&held, values, "values", FLOAT64, READ | OR_NONE, 1, &n_rows);
    Py_ssize_t shape[] = {ANY_SIZE, ANY_SIZE, L};
    double *out = borrow(&held, packed, "packed", FLOAT64, WRITE, 3, shape);

    if (!held.failed) {
        const int64_t limit = rows ? n_rows + 1 : INT64_MAX / 2;
        require(&held, k >= 0 && k < shape[1], "the column is out of range");
        require(&held, scale > 0, "the scale must be positive");
        require(&held, rises_to(lanes.bundle_starts, B + 1, shape[0]),
                "bundle_starts must rise to steps");
        require(&held,
                all_below(lanes.firsts, B * L, limit) && all_below(lanes.stops, B * L, limit),
                "a lane's rows are out of range");
    }
    if (!held.failed) hmm_pack_column(&lanes, rows, centre, scale, out + k * L, shape[1] * L);
    give_back(&held);
    return held.failed ? NULL : Py_NewRef(Py_None);
}

static PyObject *run_pass(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name;
    PyObject *columns, *bundle_starts, *bundle_classes, *part_starts;
    PyObject *weights, *score_columns, *score_weights;
    PyObject *totals, *clamped, *unclamped, *curvature, *log_joint, *posteriors;
    Py_ssize_t C, S, Q, n_cut, first_part, part_stride;
    int has_end, all_classes, best_path;
    if (!PyArg_ParseTuple(args, "s(OOOOnn)(nnpOOO)(ppnn)(OOOOOO)", &name, &columns, &bundle_starts,
                          &bundle_classes, &part_starts, &Q, &n_cut, &C, &S, &has_end, &weights,
                          &score_columns, &score_weights, &all_classes, &best_path, &first_part,
                          &part_stride, &totals, &clamped, &unclamped, &curvature, &log_joint,
                          &posteriors))
        return NULL;

    instruction_set isa;
    if (!find_instruction_set(name, &isa)) return NULL;
    if (C < 1 || C > MAX_SIZE || S < 1 || S > MAX_SIZE)
        return PyErr_Format(PyExc_ValueError, "classes and states must be from 1 to %d", MAX_SIZE);

    loans held = {0};
    const Py_ssize_t L = isa_lanes(isa);
    Py_ssize_t shape[] = {ANY_SIZE, ANY_SIZE, L}, score_shape[] = {ANY_SIZE, 2};
    Py_ssize_t B = ANY_SIZE, n_part_starts = ANY_SIZE;

    hmm_batch batch = {.n_cut = n_cut};
    batch.columns = borrow(&held, columns, "columns", FLOAT64, READ, 3, shape);
    batch.bundle_classes = borrow(&held, bundle_classes, "bundle_classes", INT64, READ, 1, &B);
    batch.bundle_starts =
        borrow(&held, bundle_starts, "bundle_starts", INT64, READ, 1, SHAPE(B + 1));
    batch.part_starts = borrow(&held, part_starts, "part_starts", INT64, READ, 1, &n_part_starts);
    const Py_ssize_t T = shape[0], K = batch.n_columns = shape[1];
    require(&held, Q >= 0 && Q < K, "there must be a column of ones before the squared ones");
    batch.n_squares = held.failed ? 0 : Q;
    const Py_ssize_t N = batch.n_parts = n_part_starts - 1,
                     W = hmm_weight_count(C, S, batch.n_squares + K);

    hmm_model model = {.n_classes = C, .n_states = S, .has_end = has_end};
    model.weights = borrow(&held, weights, "weights", FLOAT64, READ, 1, SHAPE(W));
    if (curvature != Py_None) {
        model.score_columns =
            borrow(&held, score_columns, "score_columns", INT64, READ, 2, score_shape);
        model.n_scores = score_shape[0];
        model.score_weights = borrow(&held, score_weights, "score_weights", FLOAT64, READ, 3,
                                     SHAPE(C * S, model.n_scores, 3));
    }

    const int out = WRITE | OR_NONE;
    hmm_results results;
    results.totals = borrow(&held, totals, "totals", FLOAT64, out, 2, SHAPE(N, 2));
    results.clamped = borrow(&held, clamped, "clamped", FLOAT64, out, 2, SHAPE(N, W));
    results.free = borrow(&held, unclamped, "free", FLOAT64, out, 2, SHAPE(N, W));
    results.curvature =
        borrow(&held, curvature, "curvature", FLOAT64, out, 2, SHAPE(N, hmm_group_count(C, S)));
    results.log_joint = borrow(&held, log_joint, "log_joint", FLOAT64, out, 3, SHAPE(B, C, L));
    results.posteriors =
        borrow(&held, posteriors, "posteriors", FLOAT64, out, 4, SHAPE(T, C, S, L));

    if (!held.failed) {
        require(&held, rises_to(batch.bundle_starts, B + 1, T), "bundle_starts must rise to steps");
        require(&held, rises_to(batch.part_starts, N + 1, B), "part_starts must rise to bundles");
        require(&held, all_below(batch.bundle_classes, B, C), "a bundle's class is out of range");
        require(&held, all_below(model.score_columns, model.n_scores * 2, K),
                "a score's column is out of range");
        require(&held, first_part >= 0 && part_stride >= 1 && part_stride <= MAX_SIZE,
                "first_part or part_stride is out of range");
        require(&held, all_classes || !(results.free || results.curvature),
                "free statistics and curvature need all classes");
        require(&held, !(best_path && results.curvature), "a single path has no curvature");
        require(&held, n_cut >= 0 && n_cut <= B, "n_cut is out of range");
        require(&held, !n_cut || !(best_path || results.curvature),
                "a best path and curvature need whole sequences");
    }
    if (!held.failed) {
        const hmm_options options = {all_classes, best_path, first_part, part_stride};
        PyThreadState *thread = PyEval_SaveThread();
        held.failed = !hmm_pass(isa, &batch, &model, &options, &results);
        PyEval_RestoreThread(thread);
        if (held.failed) PyErr_NoMemory();
    }
    give_back(&held);
    return held.failed ? NULL : Py_NewRef(Py_None);
}

static PyMethodDef methods[] = {
    {"instruction_sets", instruction_sets, METH_NOARGS,
     "The lanes of each instruction set that this machine runs, the fastest last."},
    {"pack_column", pack_column, METH_VARARGS,
     "pack_column(lanes, (values, centre, scale), packed, number): see csrc/hmm/packing.h."},
    {"run_pass", run_pass, METH_VARARGS,
     "run_pass(instruction_set, batch, model, options, results): see csrc/hmm/hmm.h."},
    {"multiply_add", multiply_add, METH_VARARGS,
     "multiply_add(instruction_set, rounds, factor) -> (operations, total): arithmetic alone."},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "hmm", .m_methods = methods};

PyMODINIT_FUNC PyInit_hmm(void) { return PyModuleDef_Init(&module); }

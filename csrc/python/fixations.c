/* relgaze._core.fixations: the binding of csrc/fixations. */
#include "python/arrays.h"

#include "fixations/fixations.h"

static const char CAPSULE_NAME[] = "relgaze._core.fixations.detector";

typedef struct {
    detector *detector;
    bool busy; /* another thread is in it, without the interpreter's lock */
} handle;

static void free_handle(PyObject *capsule) {
    handle *self = PyCapsule_GetPointer(capsule, CAPSULE_NAME);
    detector_free(self->detector);
    PyMem_Free(self);
}

static PyObject *new_detector(PyObject *Py_UNUSED(module), PyObject *args) {
    int method;
    detection_settings settings;
    if (!PyArg_ParseTuple(args, "i(dd)dd", &method, &settings.x_per_degree, &settings.y_per_degree,
                          &settings.threshold, &settings.window_ms))
        return NULL;
    if (!(method >= 0 && method < N_METHODS && settings.x_per_degree > 0 &&
          settings.y_per_degree > 0 && settings.threshold >= 0 && settings.window_ms >= 0))
        return PyErr_Format(PyExc_ValueError, "a setting of the detector is out of range");
    settings.method = (detection_method)method;

    handle *self = PyMem_Calloc(1, sizeof *self);
    if (!self || !(self->detector = detector_new(&settings))) {
        PyMem_Free(self);
        return PyErr_NoMemory();
    }
    PyObject *capsule = PyCapsule_New(self, CAPSULE_NAME, free_handle);
    if (!capsule) {
        detector_free(self->detector);
        PyMem_Free(self);
    }
    return capsule;
}

static PyObject *push(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *capsule, *time_array, *x_array, *y_array;
    int finish;
    if (!PyArg_ParseTuple(args, "OOOOp", &capsule, &time_array, &x_array, &y_array, &finish))
        return NULL;
    handle *self = PyCapsule_GetPointer(capsule, CAPSULE_NAME);
    if (!self) return NULL;

    loans held = {0};
    Py_ssize_t n = ANY_SIZE;
    const double *time_ms = borrow(&held, time_array, "time_ms", FLOAT64, READ, 1, &n);
    const double *x = borrow(&held, x_array, "x", FLOAT64, READ, 1, &n);
    const double *y = borrow(&held, y_array, "y", FLOAT64, READ, 1, &n);
    if (require(&held, !self->busy, "a detector serves one thread at a time")) {
        self->busy = true;
        PyThreadState *thread = PyEval_SaveThread();
        held.failed = !detector_push(self->detector, time_ms, x, y, (size_t)n) ||
                      (finish && !detector_finish(self->detector));
        PyEval_RestoreThread(thread);
        self->busy = false;
        if (held.failed) PyErr_NoMemory();
    }
    give_back(&held);
    if (held.failed) return NULL;
    size_t count;
    const fixation *found = detector_take(self->detector, &count);
    return PyBytes_FromStringAndSize((const char *)found, (Py_ssize_t)(count * sizeof *found));
}

static PyObject *combine(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *memory_array, *time_array, *left_array, *right_array, *out_array;
    if (!PyArg_ParseTuple(args, "OOOOO", &memory_array, &time_array, &left_array, &right_array,
                          &out_array))
        return NULL;
    loans held = {0};
    Py_ssize_t n = ANY_SIZE, memory_size = sizeof(eye_memory) / sizeof(double);
    eye_memory *memory = borrow(&held, memory_array, "memory", FLOAT64, WRITE, 1, &memory_size);
    const double *time_ms = borrow(&held, time_array, "time_ms", FLOAT64, READ, 1, &n);
    const double *left = borrow(&held, left_array, "left", FLOAT64, READ, 1, &n);
    const double *right = borrow(&held, right_array, "right", FLOAT64, READ, 1, &n);
    double *out = borrow(&held, out_array, "out", FLOAT64, WRITE, 1, &n);
    if (!held.failed) {
        PyThreadState *thread = PyEval_SaveThread();
        combine_eyes(memory, time_ms, left, right, (size_t)n, out);
        PyEval_RestoreThread(thread);
    }
    give_back(&held);
    return held.failed ? NULL : Py_NewRef(Py_None);
}

static PyObject *longest_interval_ms(PyObject *Py_UNUSED(module), PyObject *usual) {
    const double usual_ms = PyFloat_AsDouble(usual);
    return PyErr_Occurred() ? NULL : PyFloat_FromDouble(longest_interval(usual_ms));
}

static PyMethodDef methods[] = {
    {"new_detector", new_detector, METH_VARARGS,
     "new_detector(method, scale, threshold, window_ms): see csrc/fixations/fixations.h."},
    {"push", push, METH_VARARGS,
     "push(detector, time_ms, x, y, finish): the settled fixations, as four float64 each."},
    {"combine", combine, METH_VARARGS,
     "combine(memory, time_ms, left, right, out): two eyes as one. `memory` is five float64."},
    {"longest_interval_ms", longest_interval_ms, METH_O,
     "The longest interval between rows that is no hole, given the usual one."},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "fixations", .m_methods = methods};

PyMODINIT_FUNC PyInit_fixations(void) { return PyModuleDef_Init(&module); }

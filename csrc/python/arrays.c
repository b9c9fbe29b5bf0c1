#include "python/arrays.h"

#include <stdint.h>
#include <string.h>

static const struct {
    const char *name, *codes;
    Py_ssize_t size;
} TYPES[] = {
    [FLOAT64] = {"float64", "d", 8},
    [INT64] = {"int64", "lq", 8},
    [UINT8] = {"uint8", "B?", 1},
};

static bool has_type(const Py_buffer *view, element_type type) {
    const char *code = view->format;
    return view->itemsize == TYPES[type].size && strlen(code) == 1 &&
           strchr(TYPES[type].codes, *code) && (uintptr_t)view->buf % (size_t)view->itemsize == 0;
}

static bool has_shape(const Py_buffer *view, int n_dimensions, Py_ssize_t *shape) {
    if (view->ndim != n_dimensions) return false;
    for (int i = 0; i < n_dimensions; i++) {
        if (shape[i] == ANY_SIZE) shape[i] = view->shape[i];
        if (shape[i] != view->shape[i]) return false;
    }
    return true;
}

void *borrow(loans *held, PyObject *array, const char *name, element_type type, int flags,
             int n_dimensions, Py_ssize_t *shape) {
    if (held->failed || (flags & OR_NONE && array == Py_None)) return NULL;
    if (!require(held, held->count < MAX_BORROWED, "too many arrays")) return NULL;

    Py_buffer *view = &held->views[held->count];
    const int request = PyBUF_C_CONTIGUOUS | PyBUF_FORMAT | (flags & WRITE ? PyBUF_WRITABLE : 0);
    if (PyObject_GetBuffer(array, view, request) == 0) {
        held->count++;
        if (!has_type(view, type))
            PyErr_Format(PyExc_TypeError, "%s must be an array of %s", name, TYPES[type].name);
        else if (!has_shape(view, n_dimensions, shape))
            PyErr_Format(PyExc_ValueError, "%s has the wrong shape", name);
        else return view->buf;
    }
    held->failed = true;
    return NULL;
}

bool require(loans *held, bool condition, const char *message) {
    if (!held->failed && !condition) {
        PyErr_SetString(PyExc_ValueError, message);
        held->failed = true;
    }
    return !held->failed;
}

void give_back(loans *held) {
    while (held->count) PyBuffer_Release(&held->views[--held->count]);
}

/* relgaze._core.asc: checks the text and the arrays, then scans without the GIL. */
#include "python/arrays.h"

#include "asc/scan.h"

static PyObject *scan(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *bytes, *columns, *widths, *flags, *others;
    Py_ssize_t start;
    if (!PyArg_ParseTuple(args, "SnOOOO", &bytes, &start, &columns, &widths, &flags, &others))
        return NULL;
    const char *text = PyBytes_AS_STRING(bytes);
    const Py_ssize_t size = PyBytes_GET_SIZE(bytes);

    loans held = {0};
    Py_ssize_t shape[] = {ASC_COLUMNS, ANY_SIZE}, others_shape[] = {ANY_SIZE, 3};
    asc_lines lines = {0};
    lines.columns = borrow(&held, columns, "columns", FLOAT64, WRITE, 2, shape);
    lines.widths = borrow(&held, widths, "widths", UINT8, WRITE, 1, SHAPE(shape[1]));
    lines.flags = borrow(&held, flags, "flags", UINT8, WRITE, 1, SHAPE(shape[1]));
    lines.others = borrow(&held, others, "others", INT64, WRITE, 2, others_shape);
    lines.max_rows = shape[1];
    lines.max_others = others_shape[0];
    require(&held, lines.max_rows > 0 && lines.max_others > 0, "the arrays must have room");
    require(&held, size > 0 && text[size - 1] == '\n', "the text must end in a line feed");
    if (require(&held, start >= 0 && start <= size, "start is out of range")) {
        PyThreadState *thread = PyEval_SaveThread();
        start = asc_scan(text, start, size, &lines);
        PyEval_RestoreThread(thread);
    }
    give_back(&held);
    if (held.failed) return NULL;
    return Py_BuildValue("nnn", start, (Py_ssize_t)lines.n_rows, (Py_ssize_t)lines.n_others);
}

static PyMethodDef methods[] = {
    {"scan", scan, METH_VARARGS,
     "scan(text, start, columns, widths, flags, others) -> (stop, n_rows, n_others): see "
     "csrc/asc/scan.h."},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "asc", .m_methods = methods};

PyMODINIT_FUNC PyInit_asc(void) { return PyModuleDef_Init(&module); }

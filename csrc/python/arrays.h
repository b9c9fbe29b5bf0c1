/* Borrowing NumPy's memory through the buffer protocol, with types and shapes checked. */
#ifndef RELGAZE_ARRAYS_H
#define RELGAZE_ARRAYS_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>

#define MAX_BORROWED 24

typedef enum { FLOAT64, INT64, UINT8 } element_type;

enum { READ = 0, WRITE = 1, OR_NONE = 2 };

/* In a shape: any size, which `borrow` fills in. */
#define ANY_SIZE (-1)

/* The arrays that one call holds. Start it as {0}, and end with `give_back`. */
typedef struct {
    Py_buffer views[MAX_BORROWED];
    int count;
    bool failed;
} loans;

/* The memory of a C-contiguous array, or NULL for an allowed None.
 *
 * A mismatch raises and sets `failed`, after which further calls do nothing. So a binding
 * borrows all its arrays, and checks once. */
void *borrow(loans *held, PyObject *array, const char *name, element_type type, int flags,
             int n_dimensions, Py_ssize_t *shape);

/* Raises ValueError(message) and sets `failed`, unless `condition` holds. Returns !failed. */
bool require(loans *held, bool condition, const char *message);

void give_back(loans *held);

#define SHAPE(...) ((Py_ssize_t[]){__VA_ARGS__})

#endif

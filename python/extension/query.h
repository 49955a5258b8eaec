/* query.h: a tenon_query as the Python object and the stream that it has exported share it.
 * - The library is only ever waited for without the GIL: its threads may need it, to read from a
 *   Python generator or to release an array that NumPy owns.
 * - A result's first arrays are read before it is exported. What goes wrong that early is then
 *   raised by tenon, and not by the consumer in its own words. */
#ifndef TENON_PYTHON_QUERY_H
#define TENON_PYTHON_QUERY_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "codes.h"
#include "tenon.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define STREAM_CAPSULE "arrow_array_stream"

typedef struct note note;

typedef enum {
    NO_RESULT,     /* not started, or read */
    RESULT_UNREAD, /* it may be exported */
    RESULT_LENT,   /* if the consumer only wants the schema, it comes back unread */
} result_state;

typedef struct {
    atomic_int references;
    tenon_query *query;
    pthread_mutex_t lock;
    note *notes; /* oldest first; under the lock */

    _Atomic result_state state;
    struct ArrowArrayStream result;
    struct ArrowArray *ahead; /* the last may be the stream's end */
    size_t ahead_count, ahead_taken;
    coded_table **coded; /* the inputs that came as codes */
    size_t coded_count;
    bool *is_stripped;   /* by column, if the result has been collected */
    const char *failure; /* if it is not the library's */
} shared_query;

/* The package's exception and warning classes. */
extern PyObject *error_class, *usage_error_class, *check_error_class, *note_class;

/* These need the GIL, and return false or NULL with an exception set. */
shared_query *query_share(tenon_query *query); /* which it takes over, and which may be NULL */
bool query_check(const shared_query *self, tenon_status status);
bool query_warn(shared_query *self, int stack_level); /* of the notes that have come in */
bool query_run(shared_query *self);
bool query_drain(shared_query *self);
bool query_start(shared_query *self);
/* Starts, and reads all rows ahead. Lists the columns that are left as bare codes: each one's
 * place, which of the coded inputs has its dictionary, and for which column. */
PyObject *query_collect(shared_query *self);
PyObject *query_export(shared_query *self); /* a capsule; None unless the result is unread */

/* These need the GIL to be released. */
void query_release(shared_query *self);
void query_drop_result(shared_query *self);

/* The stack level of whoever called the method of tenon.Result. */
#define CALLER_LEVEL 2

#endif

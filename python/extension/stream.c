/* stream.c: a query's result, as the Arrow stream that other libraries are handed. */
#include "query.h"

#define MOST_ROWS_AHEAD 65536
#define MOST_ARRAYS_AHEAD 16

static tenon_status read_array(shared_query *self, struct ArrowArray *array) {
    switch (self->result.get_next(&self->result, array)) {
    case 0: return TENON_OK;
    case EINVAL: return TENON_MISUSE;
    case EDOM: return TENON_CHECK_FAILED;
    default: return TENON_FAILED;
    }
}

static bool make_room_ahead(shared_query *self) {
    const size_t count = self->ahead_count;
    if (count & (count - 1)) return true;
    void *grown = realloc(self->ahead, (count ? 2 * count : 1) * sizeof *self->ahead);
    if (grown) self->ahead = grown;
    return grown;
}

static tenon_status read_up_to(shared_query *self, int64_t most_rows, size_t most_arrays) {
    for (int64_t rows = 0; rows < most_rows && self->ahead_count < most_arrays;) {
        if (!make_room_ahead(self)) {
            self->failure = "the system has no more memory to give";
            return TENON_FAILED;
        }
        struct ArrowArray *array = &self->ahead[self->ahead_count];
        tenon_status status = read_array(self, array);
        if (status != TENON_OK) return status;
        self->ahead_count++;
        if (!array->release) break;
        rows += array->length;
    }
    return TENON_OK;
}

static tenon_status read_ahead(shared_query *self) {
    return read_up_to(self, MOST_ROWS_AHEAD, MOST_ARRAYS_AHEAD);
}

static tenon_status read_all(shared_query *self) { return read_up_to(self, INT64_MAX, SIZE_MAX); }

static tenon_status drop_rows(shared_query *self) {
    struct ArrowArray array;
    tenon_status status;
    while ((status = read_array(self, &array)) == TENON_OK && array.release) array.release(&array);
    return status;
}

static bool begin(shared_query *self, tenon_status (*read)(shared_query *)) {
    PyThreadState *saved = PyEval_SaveThread();
    tenon_status status = tenon_stream(self->query, &self->result);
    if (status == TENON_OK) status = read(self);
    if (status != TENON_OK) query_drop_result(self);
    PyEval_RestoreThread(saved);
    return query_warn(self, CALLER_LEVEL) && query_check(self, status);
}

bool query_drain(shared_query *self) { return begin(self, drop_rows); }

bool query_start(shared_query *self) {
    if (!begin(self, read_ahead)) return false;
    self->state = RESULT_UNREAD;
    return true;
}

static bool strip_if_coded(shared_query *self, size_t column, PyObject *stripped) {
    const size_t chunks = self->ahead_count - 1;
    for (size_t table = 0; table < self->coded_count; table++) {
        const ptrdiff_t found = coded_table_find(self->coded[table], self->ahead, chunks, column);
        if (found < 0) continue;
        for (size_t i = 0; i < chunks; i++) strip_array(self->ahead[i].children[column]);
        self->is_stripped[column] = true;
        PyObject *item = Py_BuildValue("nnn", (Py_ssize_t)column, (Py_ssize_t)table, found);
        const bool is_listed = item && PyList_Append(stripped, item) == 0;
        Py_XDECREF(item);
        return is_listed;
    }
    return true;
}

PyObject *query_collect(shared_query *self) {
    if (!begin(self, read_all)) return NULL;
    const size_t width = self->ahead->release ? (size_t)self->ahead->n_children : 0;
    if (width && !(self->is_stripped = calloc(width, sizeof(bool)))) return PyErr_NoMemory();
    PyObject *stripped = PyList_New(0);
    for (size_t column = 0; stripped && column < width; column++)
        if (!strip_if_coded(self, column, stripped)) Py_CLEAR(stripped);
    if (stripped) self->state = RESULT_UNREAD;
    return stripped;
}

void query_drop_result(shared_query *self) {
    while (self->ahead_taken < self->ahead_count) {
        struct ArrowArray *array = &self->ahead[self->ahead_taken++];
        if (array->release) array->release(array);
    }
    if (self->result.release) self->result.release(&self->result);
}

/* A consumer may call with the GIL or without it, and the limited API cannot tell which. So a
 * Python thread takes it, and then lets go of it. */
typedef struct {
    PyGILState_STATE gil;
    PyThreadState *saved;
} gil_pause;

static gil_pause pause_gil(void) {
    if (!Py_IsInitialized() || !PyGILState_GetThisThreadState()) return (gil_pause){0};
    PyGILState_STATE gil = PyGILState_Ensure();
    return (gil_pause){gil, PyEval_SaveThread()};
}

static void resume_gil(gil_pause pause) {
    if (!pause.saved) return;
    PyEval_RestoreThread(pause.saved);
    PyGILState_Release(pause.gil);
}

static int raise_later(void *exception) {
    PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_DECREF(exception);
    return -1;
}

/* No exception passes through a consumer. So the stream fails, and what a signal's handler or a
 * warning raised is raised again as soon as Python runs. */
static bool tell_python(shared_query *self) {
    PyGILState_STATE gil = PyGILState_Ensure();
    bool is_calm = query_warn(self, 1);
    if (!is_calm) {
        PyObject *type, *exception, *traceback;
        PyErr_Fetch(&type, &exception, &traceback);
        PyErr_NormalizeException(&type, &exception, &traceback);
        self->failure = "tenon's query was interrupted";
        if (Py_AddPendingCall(raise_later, exception) != 0) Py_DECREF(exception);
        Py_DECREF(type);
        Py_XDECREF(traceback);
    }
    PyGILState_Release(gil);
    return is_calm;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array) {
    shared_query *self = stream->private_data;
    self->state = NO_RESULT;
    if (self->failure) return ECANCELED;
    if (self->ahead_taken < self->ahead_count) {
        *array = self->ahead[self->ahead_taken++];
        return 0;
    }
    gil_pause pause = pause_gil();
    int code = self->result.get_next(&self->result, array);
    resume_gil(pause);
    /* A consumer's own thread asks for the GIL only once, for the notes at the end. */
    bool has_ended = code || !array->release;
    if (!(pause.saved || (has_ended && Py_IsInitialized())) || tell_python(self)) return code;
    pause = pause_gil();
    if (!has_ended) array->release(array);
    resume_gil(pause);
    return ECANCELED;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    shared_query *self = stream->private_data;
    const int code = self->result.get_schema(&self->result, schema);
    for (int64_t i = 0; !code && self->is_stripped && i < schema->n_children; i++)
        if (self->is_stripped[i]) strip_schema(schema->children[i]);
    return code;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    shared_query *self = stream->private_data;
    return self->failure ? self->failure : self->result.get_last_error(&self->result);
}

static void release(struct ArrowArrayStream *stream) {
    shared_query *self = stream->private_data;
    stream->release = NULL;
    gil_pause pause = pause_gil();
    if (self->state == RESULT_LENT && !self->is_stripped)
        self->state = RESULT_UNREAD;
    else
        query_drop_result(self);
    query_release(self);
    resume_gil(pause);
}

static void destroy_capsule(PyObject *capsule) {
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, STREAM_CAPSULE);
    if (stream->release) stream->release(stream);
    free(stream);
}

PyObject *query_export(shared_query *self) {
    if (self->state != RESULT_UNREAD) Py_RETURN_NONE;
    struct ArrowArrayStream *stream = malloc(sizeof *stream);
    PyObject *capsule = stream ? PyCapsule_New(stream, STREAM_CAPSULE, destroy_capsule) : NULL;
    if (!capsule) {
        free(stream);
        return PyErr_NoMemory();
    }
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, self};
    self->state = RESULT_LENT;
    self->references++;
    return capsule;
}

#include "query.h"

#define SIGNAL_CHECK_NANOSECONDS 50000000
#define SECOND 1000000000

struct note {
    note *next;
    char text[];
};

static void keep_note(void *data, const char *text) {
    shared_query *self = data;
    note *fresh = calloc(1, sizeof *fresh + strlen(text) + 1), **last = &self->notes;
    if (!fresh) return;
    memcpy(fresh->text, text, strlen(text) + 1);
    pthread_mutex_lock(&self->lock);
    while (*last) last = &(*last)->next;
    *last = fresh;
    pthread_mutex_unlock(&self->lock);
}

static note *take_note(shared_query *self) {
    pthread_mutex_lock(&self->lock);
    note *first = self->notes;
    if (first) self->notes = first->next;
    pthread_mutex_unlock(&self->lock);
    return first;
}

bool query_warn(shared_query *self, int stack_level) {
    for (note *one; !PyErr_Occurred() && (one = take_note(self)); free(one))
        PyErr_WarnFormat(note_class, stack_level, "%s", one->text);
    return !PyErr_Occurred();
}

/* What a signal's handler raises stays set on this thread. */
static bool goes_on(void *unused) {
    (void)unused;
    if (!PyGILState_GetThisThreadState()) return true;
    PyGILState_STATE gil = PyGILState_Ensure();
    bool is_calm = !PyErr_Occurred() && PyErr_CheckSignals() == 0;
    PyGILState_Release(gil);
    return is_calm;
}

shared_query *query_share(tenon_query *query) {
    shared_query *self = query ? malloc(sizeof *self) : NULL;
    if (!self) {
        tenon_query_free(query);
        PyErr_NoMemory();
        return NULL;
    }
    *self = (shared_query){.references = 1, .query = query, .lock = PTHREAD_MUTEX_INITIALIZER};
    tenon_on_note(query, keep_note, self);
    tenon_on_wait(query, goes_on, NULL);
    return self;
}

void query_release(shared_query *self) {
    if (--self->references) return;
    query_drop_result(self);
    tenon_query_free(self->query);
    for (note *one; (one = take_note(self));) free(one);
    while (self->coded_count) coded_table_release(self->coded[--self->coded_count]);
    free((void *)self->coded);
    free(self->is_stripped);
    free(self->ahead);
    free(self);
}

bool query_check(const shared_query *self, tenon_status status) {
    if (PyErr_Occurred()) return false;
    if (status == TENON_OK) return true;
    const char *place = tenon_place(self->query);
    PyErr_Format(status == TENON_MISUSE         ? usage_error_class
                 : status == TENON_CHECK_FAILED ? check_error_class
                                                : error_class,
                 "%s%s%s", self->failure ? self->failure : tenon_message(self->query),
                 *place ? "\n" : "", place);
    return false;
}

static void *run_query(void *query) { return (void *)(intptr_t)tenon_run(query); }

/* The query gets a thread of its own, since Python handles signals only on the main one. */
static tenon_status await_run(pthread_t thread, tenon_query *query) {
    for (void *status;;) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += SIGNAL_CHECK_NANOSECONDS;
        until.tv_sec += until.tv_nsec / SECOND;
        until.tv_nsec %= SECOND;
        if (pthread_timedjoin_np(thread, &status, &until) == 0)
            return (tenon_status)(intptr_t)status;
        if (!goes_on(NULL)) tenon_cancel(query);
    }
}

bool query_run(shared_query *self) {
    pthread_t thread;
    if ((errno = pthread_create(&thread, NULL, run_query, self->query))) {
        PyErr_SetFromErrno(PyExc_OSError);
        return false;
    }
    PyThreadState *saved = PyEval_SaveThread();
    tenon_status status = await_run(thread, self->query);
    PyEval_RestoreThread(saved);
    return query_warn(self, CALLER_LEVEL) && query_check(self, status);
}

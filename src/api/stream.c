/* stream.c: a query's result as an Arrow C stream.
 * The engine pushes its rows and a stream is pulled, so the query runs on a thread of its own, and
 * waits whenever it is a few arrays ahead. Starting that thread and taking turns with it would
 * double the time of a small join in memory, so the caller's own thread tries such a join first. */
#include "api/query.h"
#include "io/arrow/array.h"
#include "io/arrow/schema.h"
#include "io/arrow/table.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#define ARRAYS_AHEAD 4
#define TRIAL_ROWS (512 * TN_KIB) /* of all inputs */
#define SQL_TRIAL_ROWS (128 * TN_KIB)
#define TRIAL_PAIRS (4.0 * TN_MIB) /* where a condition may have to be tested on each */
#define TRIAL_BYTES (64 * TN_MIB)
#define WAIT_SECONDS 0.05

typedef struct waiting_array waiting_array;
struct waiting_array {
    struct ArrowArray array;
    waiting_array *next;
};

typedef struct {
    tn_arrow_consumer consumer;
    tenon_query *query;
    pthread_t thread;
    bool has_thread;
    pid_t process;    /* that has the thread */
    double next_call; /* of the query's on_wait */
    const char *error;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    tn_arena arena;
    tn_arrow_type rows;
    waiting_array *first, *last;
    size_t count, trial_bytes;
    bool has_schema, is_abandoned, has_ended;
    tenon_status status;
} result_stream;

static void unlock_changed(result_stream *self) {
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

static tn_status take_schema(tn_arrow_consumer *consumer, struct ArrowSchema *schema) {
    result_stream *self = (result_stream *)consumer;
    tn_context *ctx = &self->query->ctx;
    tn_status status =
        self->has_schema
            ? tn_fail_misuse(ctx, "a result holds the rows of one query, and this is a second")
            : tn_arrow_import_schema(ctx, &self->arena, "the result", schema, &self->rows);
    schema->release(schema);
    TN_TRY(status);
    pthread_mutex_lock(&self->lock);
    self->has_schema = true;
    unlock_changed(self);
    return TN_OK;
}

static tn_status take_array(tn_arrow_consumer *consumer, struct ArrowArray *array) {
    result_stream *self = (result_stream *)consumer;
    tn_context *ctx = &self->query->ctx;
    waiting_array *added = malloc(sizeof *added);
    if (!added) return tn_arrow_release(array), tn_fail_for_memory(ctx);
    if (ctx->deadline && (self->trial_bytes += tn_arrow_size(&self->rows, array)) >
                             tn_min(TRIAL_BYTES, ctx->limits.memory / 8))
        ctx->is_given_up = true;
    *added = (waiting_array){tn_arrow_move(array), NULL};
    pthread_mutex_lock(&self->lock);
    *(self->first ? &self->last->next : &self->first) = added;
    self->last = added;
    self->count++;
    pthread_cond_broadcast(&self->changed);
    while (self->count >= ARRAYS_AHEAD && !ctx->deadline && !self->is_abandoned)
        pthread_cond_wait(&self->changed, &self->lock);
    pthread_mutex_unlock(&self->lock);
    return tn_check_cancelled(ctx);
}

static void *run(void *argument) {
    result_stream *self = argument;
    tenon_status status = tenon_run(self->query);
    pthread_mutex_lock(&self->lock);
    self->status = status;
    self->has_ended = true;
    unlock_changed(self);
    return NULL;
}

static struct ArrowArray pop(result_stream *self) {
    waiting_array taken = *self->first;
    free(self->first);
    self->first = taken.next;
    self->count--;
    return taken.array;
}

static void drop_arrays(result_stream *self) {
    while (self->first) {
        struct ArrowArray array = pop(self);
        array.release(&array);
    }
}

/* Ends the query, if it has not ended, and drops what has not been read. */
static void stop(result_stream *self) {
    pthread_mutex_lock(&self->lock);
    if (!self->has_ended) tenon_cancel(self->query);
    self->is_abandoned = true;
    unlock_changed(self);
    if (self->has_thread) pthread_join(self->thread, NULL);
    self->has_thread = false;
    if (self->first && self->status == TENON_OK) self->status = TENON_CANCELLED;
    drop_arrays(self);
}

/* Waits until there is an array, or only the schema, or the end. Returns with the lock held. */
static void await(result_stream *self, bool wants_array) {
    tenon_query *query = self->query;
    for (;;) {
        if (query->on_wait && tn_now() >= self->next_call) {
            if (!query->on_wait(query->wait_data)) tenon_cancel(query);
            self->next_call = tn_now() + WAIT_SECONDS;
        }
        if (query->ctx.cancelled) stop(self);
        pthread_mutex_lock(&self->lock);
        if (self->has_ended || (wants_array ? self->first != NULL : self->has_schema)) return;
        double whole, fraction = modf(tn_now() + WAIT_SECONDS, &whole);
        pthread_cond_timedwait(&self->changed, &self->lock,
                               &(struct timespec){(time_t)whole, (long)(fraction * 1e9)});
        pthread_mutex_unlock(&self->lock);
    }
}

/* A child of fork has none of the query's threads, and their locks as they happened to be. */
static bool is_inherited(const result_stream *self) {
    return self->has_thread && self->process != getpid();
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    result_stream *self = stream->private_data;
    if (tn_arrow_export_schema(&self->rows, schema)) return 0;
    self->error = "the system has no more memory to give";
    return ENOMEM;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array) {
    result_stream *self = stream->private_data;
    if (is_inherited(self)) {
        self->error = "a result cannot be read by a process that was forked while it ran";
        return EINVAL;
    }
    await(self, true);
    *array = self->first ? pop(self) : (struct ArrowArray){0};
    tenon_status status = array->release ? TENON_OK : self->status;
    unlock_changed(self);
    if (status == TENON_OK) return 0;
    self->error = status == TENON_CANCELLED ? "cancelled" : tenon_message(self->query);
    return status == TENON_FAILED      ? EIO
           : status == TENON_MISUSE    ? EINVAL
           : status == TENON_CANCELLED ? ECANCELED
                                       : EDOM;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    return ((const result_stream *)stream->private_data)->error;
}

static void release(struct ArrowArrayStream *stream) {
    result_stream *self = stream->private_data;
    stream->release = NULL;
    if (is_inherited(self)) return;
    stop(self);
    tn_arena_free(&self->query->ctx, &self->arena);
    tenon_query_free(self->query);
    pthread_cond_destroy(&self->changed);
    free(self);
}

/* Other statements may leave traces. */
static bool is_one_select(const char *text) {
    static const char blanks[] = " \t\r\n";
    text += strspn(text, blanks);
    const char *end = strchr(text, ';');
    return (strncasecmp(text, "select", 6) == 0 || strncasecmp(text, "with", 4) == 0) &&
           (!end || !end[1 + strspn(end + 1, blanks)]);
}

static bool is_small_select(const tn_request *request) {
    double rows = 0;
    for (const tn_named_file *table = request->files; table; table = table->next)
        rows += table->stream ? tn_arrow_input_rows(table->stream) : INFINITY;
    return request->files && rows <= SQL_TRIAL_ROWS && !request->script &&
           is_one_select(*request->inputs);
}

static bool is_worth_trying(const tn_request *request) {
    if (request->task || request->unmatched || request->trace) return false;
    if (request->command == TENON_SQL_COMMAND) return is_small_select(request);
    double rows = 0, pairs = 1, longest = 0, width = 0;
    for (size_t i = 0; i < request->input_count; i++) {
        if (!request->streams[i]) return false;
        rows += tn_arrow_input_rows(request->streams[i]);
        pairs *= tn_arrow_input_rows(request->streams[i]);
        longest = fmax(longest, tn_arrow_input_rows(request->streams[i]));
        width += tn_arrow_input_width(request->streams[i]);
    }
    const bool gives_all_pairs = request->cross && !request->when;
    if ((gives_all_pairs ? pairs : longest) * width > TRIAL_BYTES) return false;
    return rows <= TRIAL_ROWS && (!request->when || request->on_count || pairs <= TRIAL_PAIRS);
}

/* A trial ends by the time that the caller's on_wait is due. */
static bool try_here(result_stream *self) {
    if (tn_try_run(self->query, WAIT_SECONDS, &self->status)) return self->has_ended = true;
    drop_arrays(self);
    self->has_schema = false;
    self->rows = tn_arrow_type_of("+s");
    return false;
}

static tn_status start(result_stream *self) {
    pthread_condattr_t clock;
    pthread_condattr_init(&clock);
    pthread_condattr_setclock(&clock, CLOCK_MONOTONIC);
    pthread_cond_init(&self->changed, &clock);
    pthread_condattr_destroy(&clock);
    if (is_worth_trying(&self->query->request) && try_here(self)) return TN_OK;
    self->process = getpid();
    int error = tn_start_thread(&self->thread, run, self);
    self->has_thread = !error;
    if (error) self->has_ended = true;
    return error ? tn_fail(&self->query->ctx, "cannot start a thread: %s", strerror(error)) : TN_OK;
}

static tn_status check(tenon_query *query) {
    const tn_request *request = &query->request;
    TN_TRY(tn_check_not_run(query));
    if (request->command == TENON_INDEX_COMMAND || query->script.session)
        return tn_fail_misuse(&query->ctx, "only a join, or SQL that was not fed, gives a stream");
    if (request->output || request->format)
        return tn_fail_misuse(&query->ctx,
                              "a result that is a stream takes no --output or --format");
    if (request->command == TENON_SQL_COMMAND && !request->input_count && !request->script)
        return tn_fail_misuse(&query->ctx, "no SQL was given");
    return TN_OK;
}

tenon_status tenon_stream(tenon_query *query, struct ArrowArrayStream *result) {
    *result = (struct ArrowArrayStream){0};
    if (check(query) != TN_OK) return tn_conclude(query, TN_FAILED);
    result_stream *self = malloc(sizeof *self);
    if (!self) return tn_conclude(query, tn_fail_for_memory(&query->ctx));
    *self = (result_stream){{.begin = take_schema,
                             .take = take_array,
                             .drops_dictionaries = query->request.drops_dictionaries},
                            query,
                            .next_call = tn_now() + WAIT_SECONDS,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .rows = tn_arrow_type_of("+s")};
    *result = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, self};
    query->holders++;
    query->ctx.budget.keeps_pages = true;
    query->request.format = TN_ARROW_FORMAT;
    query->request.consumer = &self->consumer;
    tenon_status status = tn_conclude(query, start(self));
    if (status == TENON_OK) {
        await(self, false);
        if (!self->has_schema) status = self->status;
        pthread_mutex_unlock(&self->lock);
    }
    if (status != TENON_OK) release(result);
    return status;
}

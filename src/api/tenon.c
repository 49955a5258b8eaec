#include "api/index.h"
#include "api/join/run.h"
#include "api/query.h"
#include "api/task/task.h"
#include "base/stack.h"

#include <stdlib.h>

#define FEW_INPUTS 4

const char *tenon_version(void) { return TN_VERSION; }

static tenon_query *new_query(tenon_command command) {
    tenon_query *query = calloc(1, sizeof *query);
    if (!query) return NULL;
    query->holders = 1;
    tn_context_init(&query->ctx);
    query->request.command = command;
    query->request.rejects = &query->rejects;
    return query;
}

tenon_query *tenon_query_new(void) { return new_query(TENON_JOIN_COMMAND); }
tenon_query *tenon_sql_new(void) { return new_query(TENON_SQL_COMMAND); }
tenon_query *tenon_index_new(void) { return new_query(TENON_INDEX_COMMAND); }

static bool is_sql(const tenon_query *query) { return query->request.command == TENON_SQL_COMMAND; }

/* A program may keep a query that has run for long, so it lets go of all that is large. */
static void wind_up(tenon_query *query) {
    tn_request *request = &query->request;
    tn_sql_close(&query->script);
    query->script.session = NULL;
    for (; request->input_count; request->input_count--)
        tn_arrow_input_free(request->streams[request->input_count - 1]);
    for (; request->files; request->files = request->files->next)
        tn_arrow_input_free(request->files->stream);
    tn_workers_stop(&query->ctx.workers);
    tn_budget_drop_idle(&query->ctx.budget);
}

void tenon_query_free(tenon_query *query) {
    if (!query || --query->holders) return;
    wind_up(query);
    tn_rejects_free(&query->ctx, &query->rejects);
    tn_context_destroy(&query->ctx);
    free(query->plan_text);
    free(query);
}

tenon_status tn_conclude(tenon_query *query, tn_status status) {
    tn_error *error = &query->ctx.error;
    if (status == TN_OK) return TENON_OK;
    assert(error->raised);
    if (query->ctx.cancelled) { /* whatever the error, it came of that */
        error->raised = false;
        *query->script.place.text = '\0';
        snprintf(query->message, sizeof query->message, "cancelled");
        return TENON_CANCELLED;
    }
    *tn_escape(query->message, tn_text_of(error->message), false) = '\0';
    error->raised = false;
    if (error->is_failed_check) return TENON_CHECK_FAILED;
    return error->misuse ? TENON_MISUSE : TENON_FAILED;
}

static tn_status add_input(tenon_query *query, const char *input) {
    tn_context *ctx = &query->ctx;
    tn_request *request = &query->request;
    if (is_sql(query) && request->input_count)
        return tn_fail_misuse(ctx, "sql takes one QUERY, in quotes, but \"%s\" is a second", input);
    if (request->command == TENON_INDEX_COMMAND && request->input_count)
        return tn_fail_misuse(ctx, "index takes one FILE, but \"%s\" is a second", input);
    if (request->input_count == TN_COUNT(request->inputs))
        return tn_fail_misuse(ctx, "a join takes at most %d inputs", TN_MAX_INPUTS);
    const char *copy = tn_arena_string(ctx, &ctx->arena, tn_text_of(input));
    if (copy) request->inputs[request->input_count++] = copy;
    return copy ? TN_OK : TN_FAILED;
}

tenon_status tenon_add_input(tenon_query *query, const char *input) {
    if (add_input(query, input) != TN_OK) return tn_conclude(query, TN_FAILED);
    const tn_request *request = &query->request;
    return tn_conclude(query, tn_rejects_spare(&query->ctx, request->rejects,
                                               request->inputs[request->input_count - 1]));
}

static tn_status add_stream(tenon_query *query, const char *name, tn_arrow_input *stream) {
    tn_request *request = &query->request;
    TN_TRY(tn_check_not_run(query));
    if (request->command == TENON_INDEX_COMMAND || query->script.session)
        return tn_fail_misuse(&query->ctx, "only a join, or SQL before it is fed, takes a stream");
    if (is_sql(query)) return tn_request_name_table(&query->ctx, request, name, "", stream);
    TN_TRY(add_input(query, name));
    request->streams[request->input_count - 1] = stream;
    return TN_OK;
}

tenon_status tenon_add_stream(tenon_query *query, const char *name, struct ArrowArrayStream *stream,
                              bool in_memory) {
    tn_arrow_input *input;
    tn_status status = tn_arrow_input_new(&query->ctx, name, stream, in_memory, &input);
    if (status == TN_OK) status = add_stream(query, name, input);
    if (status != TN_OK) tn_arrow_input_free(input);
    return tn_conclude(query, status);
}

tenon_status tenon_set(tenon_query *query, const char *name, const char *value) {
    return tn_conclude(query, tn_request_set(&query->ctx, &query->request, name, value));
}

static void pass_note_on(void *listener, const char *note) {
    tenon_query *query = listener;
    if (query->notes_made++ < query->notes_repeated) return;
    if (query->on_note && !query->request.quiet) query->on_note(query->note_data, note);
}

void tenon_on_note(tenon_query *query, tenon_note_fn *fn, void *data) {
    query->on_note = fn;
    query->note_data = data;
    query->ctx.on_note = pass_note_on;
    query->ctx.listener = query;
}

static void pass_progress_on(void *listener, const tn_progress_report *report) {
    const tenon_query *query = listener;
    if (!query->on_progress || query->request.quiet) return;
    query->on_progress(query->progress_data,
                       report ? &(tenon_progress){report->phase, report->done, report->total,
                                                  report->written, report->seconds,
                                                  report->seconds_left}
                              : NULL);
}

void tenon_on_progress(tenon_query *query, tenon_progress_fn *fn, void *data) {
    query->on_progress = fn;
    query->progress_data = data;
    query->ctx.progress.fn = fn ? pass_progress_on : NULL;
    query->ctx.progress.listener = query;
}

void tenon_on_wait(tenon_query *query, tenon_wait_fn *fn, void *data) {
    query->on_wait = fn;
    query->wait_data = data;
}

void tenon_cancel(tenon_query *query) { query->ctx.cancelled = true; }

typedef struct {
    tenon_query *query;
    tn_status status;
} join_call;

static void call_join(void *argument) {
    join_call *call = argument;
    call->status = tn_run_join(&call->query->ctx, &call->query->request, &call->query->plan_text);
}

/* Each input takes some 45K of stack, and the caller's may be small. */
static tn_status run_join(tenon_query *query) {
    join_call call = {query, TN_OK};
    if (query->request.input_count <= FEW_INPUTS) return call_join(&call), call.status;
    tn_stack stack = {0};
    tn_stack_call(&stack, call_join, &call);
    tn_stack_free(&stack);
    return call.status;
}

static tn_status run(tenon_query *query) {
    tn_context *ctx = &query->ctx;
    TN_TRY(tn_check_cancelled(ctx));
    if (is_sql(query)) return tn_sql_run(ctx, &query->request, &query->script, &query->plan_text);
    if (query->request.command == TENON_INDEX_COMMAND) return tn_run_index(ctx, &query->request);
    if (query->request.task) return tn_run_task(ctx, &query->request, &query->plan_text);
    return run_join(query);
}

static tenon_status end_run(tenon_query *query, tn_status status) {
    query->has_run = true;
    query->request.quiet = false; /* the number of rejects is always said */
    if (status == TN_OK) status = tn_rejects_commit(&query->ctx, &query->rejects);
    wind_up(query);
    return tn_conclude(query, status);
}

tenon_status tenon_run(tenon_query *query) {
    if (tn_check_not_run(query) != TN_OK) return tn_conclude(query, TN_FAILED);
    query->has_run = true;
    tn_progress_start(&query->ctx.progress);
    tn_status status = run(query);
    tn_progress_stop(&query->ctx.progress);
    return end_run(query, status);
}

bool tn_try_run(tenon_query *query, double seconds, tenon_status *status) {
    tn_context *ctx = &query->ctx;
    ctx->deadline = tn_now() + seconds;
    const tn_status outcome = run(query);
    ctx->deadline = 0;
    if (!atomic_exchange(&ctx->is_given_up, false)) return *status = end_run(query, outcome), true;
    tn_sql_close(&query->script);
    query->script = (tn_script){0};
    ctx->error.raised = false;
    tn_progress_reset(&ctx->progress);
    free(query->plan_text);
    query->plan_text = NULL;
    query->notes_repeated = query->notes_made;
    query->notes_made = 0;
    return false;
}

tenon_status tenon_feed(tenon_query *query, const char *text) {
    if (!is_sql(query) || query->has_run)
        return tn_conclude(query,
                           tn_fail_misuse(&query->ctx, "only SQL that has not run can be fed"));
    if (!text) query->ctx.cancelled = false;
    tn_progress_start(&query->ctx.progress);
    tn_status status =
        tn_sql_feed(&query->ctx, &query->request, &query->script, text, &query->plan_text);
    tn_progress_stop(&query->ctx.progress);
    return tn_conclude(query, status);
}

tenon_awaited tenon_awaits(const tenon_query *query) {
    if (query->has_run || query->script.has_ended) return TENON_AWAITS_NOTHING;
    return query->script.size ? TENON_AWAITS_REST : TENON_AWAITS_STATEMENT;
}

const char *tenon_place(const tenon_query *query) { return query->script.place.text; }

const char *tenon_plan_text(const tenon_query *query) { return query->plan_text; }

const char *tenon_message(const tenon_query *query) { return query->message; }

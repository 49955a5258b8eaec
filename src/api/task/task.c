#include "api/task/task.h"

#include "api/join/run.h"
#include "api/task/keyed_side.h"
#include "api/task/orders.h"
#include "io/arrow/array.h"
#include "io/csv/cuts.h"
#include "motion/hash_sample.h"
#include "motion/sender.h"
#include "plan/explain.h"

#include <stdlib.h>
#include <unistd.h>

#define SAMPLED_ROWS (16 * TN_MIB) /* the most that are looked at, where files are read whole */
#define LEAST_REPEATS 4            /* of a key that is worth reporting */

typedef struct {
    tn_run_hooks hooks;
    tn_context *ctx;
    tn_orders orders;
    tn_table *tables[2];
    const tn_plan *plan;
    FILE *answer; /* each of its members ends in a comma */
    size_t notes;
    double begun;
} task;

#define SAY(...) fprintf(self->answer, __VA_ARGS__)

static void say_text(const task *self, const char *text) {
    SAY("\"");
    for (; *text; text++) SAY("%02x", (uint8_t)*text);
    SAY("\"");
}

static const char *comma(size_t index) { return index ? "," : ""; }

static void say_note(void *listener, const char *note) {
    task *self = listener;
    SAY("\"note %zu\":", self->notes++);
    say_text(self, note);
    SAY(",");
}

/* In whole numbers, which no locale spells in its own way; -1 for never. */
static void say_first_row(const task *self, double when) {
    SAY("\"first_row_ns\":%.0f,", when > 0 ? (when - self->begun) * 1e9 : -1);
}

static void list_files(const task *self, const tn_table *table) {
    SAY("{\"rows\":%.0f,\"files\":[", table->rows);
    for (size_t i = 0; i < table->slicer->file_count; i++) {
        const tn_table_file file = table->slicer->file(table->slicer, i);
        SAY("%s[", comma(i));
        say_text(self, file.path);
        SAY(",%d,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%.0f,%d,%d]", (int)file.unit, file.rows.from,
            file.rows.to, file.rows.line, file.bytes, file.delimiter, file.defines_columns);
    }
    SAY("]}");
}

static tn_status survey(const task *self) {
    SAY("\"stretches\":[");
    for (size_t i = 0; i < self->orders.stretch_count; i++) {
        const tn_task_stretch *asked = &self->orders.stretches[i];
        tn_csv_stretch found;
        TN_TRY(tn_csv_survey_stretch(self->ctx, asked->path, asked->delimiter, asked->first,
                                     asked->from, asked->to, &found));
        SAY("%s[%" PRIu64 ",%" PRIu64 ",[%d,%d],%" PRIu64 ",%" PRIu64 ",%d]", comma(i), found.start,
            found.lines, found.ends_in_quotes[false], found.ends_in_quotes[true], found.next_record,
            found.lines_before, found.is_too_long);
    }
    SAY("],");
    return TN_OK;
}

static tn_status narrow(tn_context *ctx, const tn_table *table, const tn_slice *slices,
                        size_t count) {
    tn_slicer *slicer = table->slicer;
    for (size_t i = 0; i < count; i++) {
        const tn_slice *one = &slices[i];
        const bool is_there = slicer && one->file < slicer->file_count;
        const tn_slice all = is_there ? slicer->file(slicer, one->file).rows : (tn_slice){0};
        if (one->from < all.from || one->from >= one->to || one->to > all.to)
            return tn_fail(ctx, "%s changed while it was being read", table->name);
    }
    return count ? slicer->narrow(slicer, slices, count) : TN_OK;
}

/* A sample's slices are cut anywhere, so each is read by itself for as far as it makes sense. */
static tn_status sample(const task *self, const tn_operator *rows, tn_router *router) {
    const tn_task_input *input = &self->orders.inputs[self->orders.side];
    tn_hash_sample keys;
    TN_TRY(tn_hash_sample_init(&keys, router));
    for (size_t i = 0; i < input->slice_count; i++) {
        TN_TRY(narrow(self->ctx, self->tables[self->orders.side], &input->slices[i], 1));
        keys.stop_at = keys.seen + SAMPLED_ROWS / input->slice_count;
        tn_error *before = tn_ignore_errors();
        (void)rows->run(rows, &keys.sink);
        tn_divert_errors(before);
        TN_TRY(tn_check_cancelled(self->ctx));
    }
    tn_hash_sample_sort(&keys);
    SAY("\"sampled\":%zu,\"keys\":[", keys.count);
    for (size_t first = 0, end = 0, said = 0; first < keys.count; first = end) {
        while (end < keys.count && keys.hashes[end] == keys.hashes[first]) end++;
        if (end - first >= LEAST_REPEATS)
            SAY("%s[%" PRIu64 ",%zu]", comma(said++), keys.hashes[first], end - first);
    }
    SAY("],");
    return TN_OK;
}

static tn_status send(const task *self, const tn_operator *rows, tn_router *router) {
    const tn_orders *orders = &self->orders;
    if (router)
        TN_TRY(tn_router_set_buckets(router, orders->buckets, orders->hot, orders->hot_count,
                                     orders->sender));
    tn_sent sent;
    TN_TRY(tn_send(rows, router, orders->target, &sent));
    if (router) say_first_row(self, sent.first_row);
    SAY("\"buckets\":[");
    for (size_t i = 0; i < sent.bucket_count; i++)
        SAY("%s[%" PRIu64 ",%" PRIu64 "]", comma(i), sent.buckets[i].rows, sent.buckets[i].bytes);
    SAY("],");
    return TN_OK;
}

static const tn_plan *join_of(const task *self) {
    const tn_plan *plan = self->plan;
    while (plan->kind != TN_JOIN_NODE) plan = *plan->inputs;
    return plan;
}

/* The planner may have exchanged the inputs. */
static tn_side side_in_plan(const task *self, tn_side side) {
    return join_of(self)->inputs[side]->relation->table == self->tables[side] ? side
                                                                              : tn_other(side);
}

static tn_status route_side(const task *self) {
    const bool is_sample = self->orders.action == TN_SAMPLE_TASK;
    const tn_operator *rows;
    tn_router router;
    TN_TRY(tn_keyed_side(self->ctx, join_of(self), side_in_plan(self, self->orders.side), is_sample,
                         &rows, &router));
    tn_status status = (is_sample ? sample : send)(self, rows, &router);
    tn_router_free(&router);
    return status;
}

static tn_status take_inputs(tn_run_hooks *hooks, tn_inputs *inputs) {
    task *self = (task *)hooks;
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        const tn_task_input *own = &self->orders.inputs[side];
        tn_table *table = inputs->items[side].table;
        if (self->orders.action == TN_JOIN_TASK && own->delivery.folder)
            table = tn_delivered_table_new(self->ctx, &own->delivery, table);
        else
            TN_TRY(narrow(self->ctx, table, own->slices, own->slice_count));
        if (!table) return TN_FAILED;
        self->tables[side] = inputs->items[side].table = table;
    }
    return TN_OK;
}

static void describe(const task *self) {
    const tn_limits *limits = &self->ctx->limits;
    SAY("\"keys\":%zu,\"budget\":%zu,\"work_mem\":%zu,\"inputs\":[",
        tn_routing_key_count(join_of(self)), limits->memory, limits->work_mem);
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        SAY("%s", comma(side));
        list_files(self, self->tables[side]);
    }
    SAY("],");
}

static tn_status take_plan(tn_run_hooks *hooks, const tn_plan *plan, const tn_operator **op) {
    task *self = (task *)hooks;
    const tn_orders *orders = &self->orders;
    self->plan = plan;
    *op = NULL;
    switch (orders->action) {
    case TN_LIST_TASK: describe(self); return TN_OK;
    case TN_SAMPLE_TASK:
    case TN_SCATTER_TASK: return route_side(self);
    case TN_JOIN_TASK:
        if (orders->target) return send(self, plan->op, NULL);
        *op = plan->op;
        return TN_OK;
    case TN_GATHER_TASK:
        *op = tn_receiver_new(self->ctx, &orders->inputs[TN_LEFT].delivery, plan->op->schema);
        return *op ? TN_OK : TN_FAILED;
    default: return TN_OK;
    }
}

static void report_join(const task *self) {
    const tn_reading *result = self->plan->reading;
    say_first_row(self, result->rows ? result->first_row : 0);
    SAY("\"rows\":%" PRIu64 ",\"spilled\":%" PRIu64 ",", (uint64_t)result->rows,
        tn_spilled_bytes(self->plan));
}

static void report_rejects(const task *self, const tn_reject_list *first) {
    SAY("\"rejects\":[");
    for (const tn_reject_list *list = first; list; list = list->next) {
        SAY("%s{\"count\":%" PRIu64 ",\"first\":", comma(list != first), (uint64_t)list->count);
        say_text(self, list->first_place);
        SAY("}");
    }
    SAY("],");
}

/* A stream's files are needed for as long as it is read, which only the library knows. */
static void remove_delivery(tn_context *ctx, const tn_delivery *delivery) {
    for (size_t i = 0; i < delivery->file_count; i++) {
        const char *path = tn_arena_printf(ctx, &ctx->arena, "%s/%zu", delivery->folder, i);
        if (path) unlink(path);
    }
    rmdir(delivery->folder);
}

static tn_status run_join(task *self, tn_request request) {
    const tn_orders *orders = &self->orders;
    const tn_task_action action = orders->action;
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        request.paths[side] = action == TN_CHECK_TASK ? NULL : &orders->inputs[side].paths;
    if (orders->is_for_stream) request.format = TN_ARROW_FORMAT;
    request.hooks = &self->hooks;
    request.quiet = action != TN_CHECK_TASK;
    request.explain = action == TN_CHECK_TASK;
    request.analyze = action == TN_JOIN_TASK;
    request.unordered = action >= TN_JOIN_TASK; /* in order, no estimate rearranges the keys */
    if (action == TN_SAMPLE_TASK || action == TN_SCATTER_TASK) {
        request.resources.threads = 1; /* a bucket's rows keep their order */
        self->ctx->seed = orders->seed;
    }
    char *plan_text = NULL;
    tn_status status = tn_run_join(self->ctx, &request, &plan_text);
    if (status == TN_OK && action == TN_JOIN_TASK) report_join(self);
    if (status == TN_OK && plan_text) SAY("\"plan\":"), say_text(self, plan_text), SAY(",");
    report_rejects(self, request.rejects->lists);
    free(plan_text);
    if (action == TN_GATHER_TASK && request.consumer)
        remove_delivery(self->ctx, &orders->inputs[TN_LEFT].delivery);
    return status;
}

static tn_status run(task *self, const tn_request *request) {
    tn_context *ctx = self->ctx;
    TN_TRY(tn_read_orders(ctx, request->task, &self->orders));
    if (request->input_count != 2 || request->streams[TN_LEFT] || request->streams[TN_RIGHT])
        return tn_fail_misuse(ctx, "a join across machines takes two paths");
    ctx->on_note = self->orders.action == TN_CHECK_TASK && !request->quiet ? say_note : NULL;
    ctx->listener = self;
    if (self->orders.action != TN_SURVEY_TASK) return run_join(self, *request);
    tn_context_limit(ctx, (tn_limits[]){tn_limits_from(request->resources)});
    return survey(self);
}

tn_status tn_run_task(tn_context *ctx, const tn_request *request, char **answer) {
    size_t size;
    task own = {
        {take_inputs, take_plan}, ctx, .answer = open_memstream(answer, &size), .begun = tn_now()};
    task *self = &own;
    if (!self->answer) return tn_fail_for_memory(ctx);
    SAY("{");
    tn_status status = run(self, request);
    ctx->on_note = NULL;
    SAY("\"memory\":%zu,\"ns\":%.0f}", ctx->budget.peak, (tn_now() - self->begun) * 1e9);
    if (fclose(self->answer) != 0) status = tn_fail_for_memory(ctx);
    if (status != TN_OK) free(*answer), *answer = NULL;
    return status;
}

#include "api/join/run.h"

#include "api/join/checks.h"
#include "api/join/relation.h"
#include "api/join/unmatched.h"
#include "io/open.h"
#include "plan/explain.h"
#include "write/writer.h"

#include <errno.h>
#include <sys/stat.h>

/* Measured, with a margin. A run is result columns that are neighbours in their input too. */
#define CONDITION_COLUMN_BYTES 400
#define SELECTED_COLUMN_BYTES 64
#define RUN_BYTES 1024
#define RUN_BYTES_PER_THREAD 256

static ssize_t write_trace(void *output, const char *bytes, size_t size) {
    tn_output *trace = output;
    return tn_output_write(trace, (tn_text){bytes, size}) == TN_FAILED ? 0 : (ssize_t)size;
}

/* The trace is an output like any other, so it too can name an input without harm to the run. */
static tn_status run_traced(tn_context *ctx, const char *path, const tn_operator *op, tn_sink *sink,
                            const tn_output *result, const tn_unmatched *unmatched) {
    if (!path) return op->run(op, sink);
    tn_output output;
    tn_status status = strcmp(path, "-") == 0 ? tn_output_open_standard_error(ctx, &output)
                                              : tn_output_open(ctx, &output, path);
    if (status == TN_OK && tn_outputs_collide(&output, result))
        status = tn_fail_misuse(
            ctx, "the result and --trace would both go to %s; give each its own file", output.name);
    if (status == TN_OK && unmatched->path && tn_outputs_collide(&output, &unmatched->output))
        status = tn_fail_misuse(
            ctx, "--unmatched and --trace would both go to %s; give each its own file",
            output.name);
    if (status == TN_OK &&
        !(ctx->trace = fopencookie(&output, "w", (cookie_io_functions_t){.write = write_trace})))
        status = tn_fail(ctx, "cannot write %s: %s", path, strerror(errno));
    if (status == TN_OK) {
        status = op->run(op, sink);
        bool flushed = fclose(ctx->trace) == 0;
        ctx->trace = NULL;
        if (!flushed || tn_failed(ctx) || tn_output_commit(&output) != TN_OK) status = TN_FAILED;
    }
    tn_output_close(&output);
    return status;
}

static tn_status write_result(tn_context *ctx, const tn_request *request, const tn_operator *op,
                              tn_format format, const tn_result *result, tn_unmatched *unmatched,
                              tn_output *output) {
    tn_status status = tn_open_output_for(ctx, format, request->output, output);
    tn_writer *writer = NULL;
    if (status == TN_OK) status = tn_unmatched_open(ctx, unmatched, output);
    if (status == TN_OK) status = tn_writer_open(ctx, format, result, output, &writer);
    if (status == TN_OK)
        status = run_traced(ctx, request->trace, op, &writer->sink, output, unmatched);
    status = tn_unmatched_close(unmatched, tn_writer_close(writer, status));
    if (status != TN_OK) tn_output_close(output);
    return status == TN_STOP ? TN_OK : status; /* whoever read the output has seen enough */
}

static tn_status afford(tn_context *ctx, const tn_request *request, const tn_inputs *inputs,
                        const tn_result_columns *result) {
    size_t count = inputs->column_count, runs = 0;
    for (size_t i = 1; i < result->count; i++)
        runs += result->sources[i].input != result->sources[i - 1].input ||
                result->sources[i].column != result->sources[i - 1].column + 1;
    size_t each = TN_COLUMN_BYTES + (tn_request_reads_cells(request) ? CONDITION_COLUMN_BYTES : 0);
    size_t most = tn_max(count, result->count);
    return tn_csv_afford_columns(ctx, most > count ? "--select" : "the inputs", most,
                                 count * each + (most - count) * SELECTED_COLUMN_BYTES +
                                     runs *
                                         (RUN_BYTES + ctx->limits.threads * RUN_BYTES_PER_THREAD));
}

static bool needs_order(const tn_request *request) {
    return request->first || request->unmatched || !(request->unordered || request->count);
}

static tn_status join(tn_context *ctx, const tn_request *request, tn_inputs *inputs,
                      tn_audit *audit, tn_output *output, char **plan_text) {
    tn_query_times times = {.begun = tn_now()};
    tn_format format;
    TN_TRY(tn_request_format(ctx, request, &format));
    if (request->count && format.kind == TN_PARQUET_FORMAT)
        return tn_fail_misuse(ctx, "--count writes one number as text, not Parquet");
    TN_TRY(tn_inputs_open(ctx, request, inputs));
    char delimiter = tn_format_delimiter(format, inputs->items->findings.delimiter);
    for (size_t i = 0; i < inputs->count; i++)
        TN_TRY(tn_table_set_output_delimiter(inputs->items[i].table, delimiter));
    if (request->hooks) TN_TRY(request->hooks->take_inputs(request->hooks, inputs));
    TN_TRY(afford(ctx, request, inputs, &(tn_result_columns){0}));
    tn_steps steps;
    TN_TRY(tn_find_steps(ctx, request, inputs, &steps));
    tn_result_columns columns = steps.columns;
    if (request->select) TN_TRY(tn_select_columns(ctx, request, inputs, &columns));
    TN_TRY(afford(ctx, request, inputs, &columns));

    const char *count_name = "count";
    tn_unmatched unmatched = {0};
    TN_TRY(tn_unmatched_init(ctx, request, inputs->items,
                             (tn_dialect){delimiter, tn_format_has_nulls(format)}, &unmatched));
    if (request->count && !format.consumer) format.kind = TN_COUNT_FORMAT, delimiter = 0;
    if (request->count) columns.count = 1, columns.names = &count_name;
    const tn_join_products products = {columns, delimiter,
                                       unmatched.path ? &unmatched.diversion : NULL, audit};
    tn_relation *relation;
    TN_TRY(tn_join_relation(ctx, request, inputs, &steps, &products, &relation));
    tn_audit_set_memory_aside(audit);
    const tn_plan *plan;
    tn_plan_options options = {needs_order(request), request->analyze, delimiter,
                               .typed = tn_format_is_typed(format)};
    TN_TRY(tn_plan_query(ctx, relation, options, &plan));
    times.planned = tn_now();
    if (request->explain && !request->analyze) return tn_add_plan_text(ctx, plan, times, plan_text);
    tn_result result = {.schema = plan->op->schema,
                        .delimiter = delimiter,
                        .count = columns.count,
                        .names = columns.names,
                        .columns = plan->outputs.items,
                        .typed = plan->typed,
                        .rows = plan->op->estimate.rows,
                        .ordered = !request->unordered};
    const tn_operator *audited;
    TN_TRY(tn_audit_begin(audit, plan, &audited));
    if (request->hooks) TN_TRY(request->hooks->take_plan(request->hooks, plan, &audited));
    if (audited) TN_TRY(write_result(ctx, request, audited, format, &result, &unmatched, output));
    times.ended = tn_now();
    TN_TRY(tn_audit_report(audit, request->count));
    return request->analyze ? tn_add_plan_text(ctx, plan, times, plan_text) : TN_OK;
}

static bool appears_whole(const char *path) {
    struct stat about;
    return path && strcmp(path, "-") != 0 && (stat(path, &about) != 0 || S_ISREG(about.st_mode));
}

static tn_audit *audit_for(tn_context *ctx, const tn_request *request) {
    const bool is_heard = !request->quiet && ctx->on_note;
    const tn_audit_settings settings = {
        .is_unique = {request->is_unique[TN_LEFT], request->is_unique[TN_RIGHT]},
        .requires_match = request->requires_match,
        /* Under --explain too, as it bears on the plan. */
        .summarises = is_heard && request->summary,
        .finds_near_misses = is_heard && (request->analyze || !request->explain),
        .nulls_equal = request->nulls_equal,
        .is_ordered = !request->unordered,
        .matching = request->matching,
        .hides_result = request->requires_match && appears_whole(request->output),
        .is_filtered = request->where != NULL,
        .spares_rows =
            request->where || request->count || (request->unordered && request->input_count > 2),
    };
    return tn_audit_new(ctx, settings, request->input_count - 1);
}

tn_status tn_run_join(tn_context *ctx, const tn_request *request, char **plan_text) {
    TN_TRY(tn_check_join(ctx, request));
    tn_limits limits = tn_limits_from(request->resources);
    if (request->when || request->where) tn_leave_room_for_parser(&limits);
    tn_leave_room_for_format(&limits, tn_format_of(request->format, request->output));
    tn_leave_room_for_unmatched(&limits, request);
    tn_context_limit(ctx, &limits);
    tn_inputs inputs = {0};
    tn_audit *audit = audit_for(ctx, request);
    tn_output output = {.file.fd = -1};
    tn_status status = audit ? join(ctx, request, &inputs, audit, &output, plan_text) : TN_FAILED;
    /* The result comes last, as it may replace an input: a run that fails has not done that. */
    if (status == TN_OK) status = tn_rejects_publish(ctx, request->rejects);
    if (status == TN_OK) status = tn_output_commit(&output);
    tn_output_close(&output);
    tn_audit_close(audit);
    tn_inputs_close(&inputs);
    return status;
}

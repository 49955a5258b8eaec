#include "plan/explain.h"
#include "session/statements.h"
#include "session/statements/print.h"
#include "write/writer.h"

static tn_status plan_select(tn_session *session, const PgQuery__SelectStmt *select,
                             tn_plan_options options, const tn_plan **plan, const char ***names) {
    tn_bound_query query;
    session->raw_delimiter = options.delimiter;
    TN_TRY(tn_bind_query(&session->catalog, &session->statement, select, NULL, 0, &query));
    if ((options.delimiter || options.typed) && !query.relation->columns.count)
        return tn_refuse_here(session, 0, "a result without columns");
    *names = query.names;
    return tn_plan_query(session->ctx, query.relation, options, plan);
}

static tn_status open_output(tn_session *session) {
    if (session->output.ctx) return TN_OK;
    if (tn_open_output_for(session->ctx, session->options.format, session->options.output,
                           &session->output) == TN_OK)
        return TN_OK;
    tn_output_close(&session->output);
    session->output = (tn_output){0};
    return TN_FAILED;
}

tn_status tn_run_select(tn_session *session, const PgQuery__SelectStmt *select) {
    const tn_format format = session->options.format;
    const char delimiter = tn_format_delimiter(format, ',');
    const tn_session_options *asked = &session->options;
    if (session->has_result && format.kind == TN_PARQUET_FORMAT)
        return tn_fail_misuse(session->ctx,
                              "a Parquet file holds the rows of one query, and this is a second");
    tn_query_times times = {.begun = tn_now()};
    tn_plan_options options = {
        .analyze = asked->analyze, .delimiter = delimiter, .typed = tn_format_is_typed(format)};
    const tn_plan *plan;
    const char **names;
    session->only_plans = asked->explain && !asked->analyze;
    TN_TRY(plan_select(session, select, options, &plan, &names));
    times.planned = tn_now();
    if (session->only_plans) return tn_add_plan_text(session->ctx, plan, times, asked->plan_text);
    TN_TRY(open_output(session));
    tn_output *output = &session->output;
    uint64_t size_before = output->file.size;

    tn_result result = {.schema = plan->op->schema,
                        .rows = plan->op->estimate.rows,
                        .delimiter = delimiter,
                        .count = plan->outputs.count,
                        .names = names,
                        .columns = plan->outputs.items,
                        .typed = plan->typed,
                        .ordered = true,
                        .is_sql = true};
    tn_writer *writer;
    tn_status status = tn_writer_open(session->ctx, format, &result, output, &writer);
    if (status == TN_OK) status = plan->op->run(plan->op, &writer->sink);
    status = tn_writer_close(writer, status);
    if (status == TN_FAILED && output->file.size != size_before) session->output_is_torn = true;
    TN_TRY(status);
    session->has_result = true;
    times.ended = tn_now();
    return asked->analyze ? tn_add_plan_text(session->ctx, plan, times, asked->plan_text) : TN_OK;
}

typedef struct {
    bool analyze;
    tn_explain_options options;
    const tn_plan *plan;
    tn_query_times times;
} explanation;

static tn_status read_format(tn_session *session, const PgQuery__DefElem *option, bool *json) {
    const char *format;
    TN_TRY(tn_option_text(session, option, &format));
    *json = strcmp(format, "json") == 0;
    if (*json || strcmp(format, "text") == 0) return TN_OK;
    return tn_fail_here(session, option->location,
                        "the EXPLAIN format \"%s\" is not supported; text and json are", format);
}

static tn_status read_option(tn_session *session, const PgQuery__DefElem *option,
                             explanation *self) {
    tn_explain_options *options = &self->options;
    const struct {
        const char *name;
        bool *value;
    } switches[] = {
        {"analyze", &self->analyze},
        {"verbose", &options->verbose},
        {"costs", &options->costs},
        {"buffers", &options->buffers},
        {"timing", &options->timing},
        {"summary", &options->summary},
        {"alternatives", &options->alternatives},
    };
    for (size_t i = 0; i < TN_COUNT(switches); i++)
        if (strcmp(option->defname, switches[i].name) == 0)
            return tn_option_boolean(session, option, switches[i].value);
    if (strcmp(option->defname, "format") == 0) return read_format(session, option, &options->json);
    return tn_fail_here(session, option->location, "the EXPLAIN option \"%s\" is not supported",
                        option->defname);
}

static tn_status read_options(tn_session *session, const PgQuery__ExplainStmt *explain,
                              explanation *self) {
    const PgQuery__DefElem *timing = NULL, *summary = NULL;
    self->options.costs = true;
    for (size_t i = 0; i < explain->n_options; i++) {
        const PgQuery__DefElem *option = explain->options[i]->def_elem;
        TN_TRY(read_option(session, option, self));
        if (strcmp(option->defname, "timing") == 0) timing = option;
        if (strcmp(option->defname, "summary") == 0) summary = option;
    }
    if (timing && self->options.timing && !self->analyze)
        return tn_fail_here(session, timing->location, "EXPLAIN option TIMING requires ANALYZE");
    if (!timing) self->options.timing = self->analyze;
    if (!summary) self->options.summary = self->analyze;
    return TN_OK;
}

static tn_status discard(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    (void)sink, (void)worker, (void)batch;
    return TN_OK;
}

static tn_status compose(FILE *out, void *argument) {
    const explanation *self = argument;
    if (tn_explain(out, self->plan, self->options, self->times)) return TN_OK;
    return tn_fail(self->plan->op->ctx, "the system has no more memory to give");
}

tn_status tn_run_explain(tn_session *session, const PgQuery__ExplainStmt *explain) {
    explanation self = {.times = {.begun = tn_now()}};
    TN_TRY(read_options(session, explain, &self));
    if (explain->query->node_case != PG_QUERY__NODE__NODE_SELECT_STMT)
        return tn_refuse_here(session, 0, "EXPLAIN of anything but a query");
    const char **names;
    session->only_plans = !self.analyze;
    TN_TRY(plan_select(session, explain->query->select_stmt,
                       (tn_plan_options){.analyze = self.analyze}, &self.plan, &names));
    self.times.planned = tn_now();
    if (self.analyze) {
        if (self.plan->op->run(self.plan->op, &(tn_sink){.push = discard}) == TN_FAILED)
            return TN_FAILED;
        self.times.ended = tn_now();
    }
    return tn_print(session, "QUERY PLAN", compose, &self);
}

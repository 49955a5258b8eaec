#include "sql/run_now.h"

#include "plan/plan.h"

typedef struct {
    tn_datum value;
    bool is_null;
} kept_value;

/* Workers may not use the context's arena, so constants are made after the run. */
typedef struct {
    tn_sink sink;
    tn_context *ctx;
    tn_schema schema;
    pthread_mutex_t lock;
    tn_buffer values;
    size_t count;
    tn_arena texts;
} collector;

static tn_status keep_value(collector *kept, const tn_column *column, tn_type type, size_t row) {
    kept_value *to = (kept_value *)kept->values.data + kept->count++;
    size_t size = tn_value_size(type);
    to->is_null = tn_is_null(column, row);
    memcpy(&to->value, (const char *)column->values + row * size, size);
    if (to->is_null || !tn_is_text(type)) return TN_OK;
    tn_text *text = &to->value.text;
    text->data = text->size ? tn_arena_string(kept->ctx, &kept->texts, *text) : "";
    return text->data ? TN_OK : TN_FAILED;
}

static tn_status keep_batch(collector *kept, const tn_batch *batch) {
    size_t used = kept->count * sizeof(kept_value),
           needed = used + batch->count * kept->schema.count * sizeof(kept_value);
    if (needed > kept->values.capacity)
        TN_TRY(tn_buffer_grow(kept->ctx, &kept->values, 2 * needed, used));
    for (size_t row = 0; row < batch->count; row++)
        for (size_t i = 0; i < kept->schema.count; i++)
            TN_TRY(keep_value(kept, &batch->columns[i], kept->schema.fields[i].type, row));
    return TN_OK;
}

static tn_status collect(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    (void)worker;
    collector *kept = (collector *)sink;
    pthread_mutex_lock(&kept->lock);
    tn_status status = keep_batch(kept, batch);
    pthread_mutex_unlock(&kept->lock);
    return status;
}

static tn_status run(collector *kept, tn_relation *relation, tn_exprs *constants) {
    tn_context *ctx = kept->ctx;
    tn_exprs columns = relation->columns;
    const tn_plan *plan;
    TN_TRY(tn_plan_query(ctx, relation, (tn_plan_options){0}, &plan));
    kept->schema = plan->op->schema;
    if (plan->op->run(plan->op, &kept->sink) == TN_FAILED) return TN_FAILED;
    const kept_value *values = (const kept_value *)kept->values.data;
    for (size_t i = 0; i < kept->count; i++) {
        tn_sql_type type = columns.items[i % columns.count]->type;
        const tn_datum *value = values[i].is_null ? NULL : &values[i].value;
        TN_TRY(tn_exprs_add(ctx, constants, tn_expr_constant(ctx, type, value)));
    }
    return TN_OK;
}

tn_status tn_run_now(tn_catalog *catalog, tn_relation *relation, size_t most_rows,
                     tn_exprs *constants) {
    tn_context *ctx = catalog->ctx;
    relation = tn_relation_limit(ctx, relation, 0, most_rows);
    if (!relation) return TN_FAILED;
    if (catalog->fill_kept) TN_TRY(catalog->fill_kept(catalog, relation));
    /* The planner fits these to the plan at hand. */
    size_t batch_rows = ctx->batch_rows;
    unsigned threads = ctx->limits.threads;
    collector kept = {.sink.push = collect, .ctx = ctx, .lock = PTHREAD_MUTEX_INITIALIZER};
    tn_status status = run(&kept, relation, constants);
    tn_buffer_free(ctx, &kept.values);
    tn_arena_free(ctx, &kept.texts);
    ctx->batch_rows = batch_rows;
    ctx->limits.threads = threads;
    return status;
}

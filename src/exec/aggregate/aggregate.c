/* Each column that calls are distinct in has a grouping of its own, by the key and that column. The
 * input goes to all of those and to the main grouping. Afterwards each of them passes one row of
 * each of its groups on to the main grouping, for just the calls that asked for it. */
#include "exec/aggregate/grouping.h"

typedef struct {
    size_t column;
    tn_recipe recipe; /* any value of each input column that the main grouping needs */
} distinct_step;

typedef struct {
    tn_aggregate aggregate;
    tn_recipe recipe;
    distinct_step *steps;
    size_t step_count;
    bool needs_input; /* the main grouping does, and not only the steps' rows */
} aggregate_plan;

typedef struct {
    tn_sink sink;
    const aggregate_plan *plan;
    tn_grouping *main, *steps;
    const distinct_step *step; /* that is being passed on */
    tn_column *columns;        /* for each worker, room for as many as the input has */
} aggregation;

static tn_status push_input(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    aggregation *self = (aggregation *)sink;
    for (size_t i = 0; i < self->plan->step_count; i++)
        TN_TRY(tn_grouping_push(&self->steps[i], worker, batch, TN_NO_INPUT));
    return self->plan->needs_input ? tn_grouping_push(self->main, worker, batch, TN_NO_INPUT)
                                   : TN_OK;
}

/* Puts the columns back where the input has them. */
static tn_status push_distinct(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    aggregation *self = (aggregation *)sink;
    const tn_recipe *recipe = &self->step->recipe;
    tn_column *columns = self->columns + worker * self->plan->aggregate.input->schema.count;
    for (size_t i = 0; i < recipe->result.count; i++)
        columns[recipe->calls[i].value] = batch->columns[i];
    return tn_grouping_push(self->main, worker,
                            &(tn_batch){.count = batch->count, .columns = columns},
                            self->step->column);
}

static tn_status group_rows(aggregation *self, tn_sink *sink) {
    const aggregate_plan *plan = self->plan;
    const tn_aggregate *aggregate = &plan->aggregate;
    const tn_operator *input = aggregate->input;
    size_t share = aggregate->memory / (1 + plan->step_count);
    TN_TRY(tn_grouping_init(input->ctx, self->main, &plan->recipe, share, input->estimate,
                            aggregate->op.estimate.rows, aggregate->stats));
    for (size_t i = 0; i < plan->step_count; i++)
        TN_TRY(tn_grouping_init(input->ctx, &self->steps[i], &plan->steps[i].recipe, share,
                                input->estimate, input->estimate.rows, aggregate->stats));
    self->sink.push = push_input;
    TN_TRY(input->run(input, &self->sink));
    self->sink.push = push_distinct;
    for (size_t i = 0; i < plan->step_count; i++) {
        self->step = &plan->steps[i];
        TN_TRY(tn_grouping_emit(&self->steps[i], &self->sink));
        tn_grouping_destroy(&self->steps[i]);
    }
    return tn_grouping_emit(self->main, sink);
}

static tn_status run(const tn_operator *op, tn_sink *sink) {
    const aggregate_plan *plan = (const aggregate_plan *)op;
    tn_context *ctx = op->ctx;
    *plan->aggregate.stats = (tn_aggregate_stats){.batches = 1};
    tn_arena arena = {0};
    tn_grouping *groupings = TN_NEW(ctx, &arena, tn_grouping, 1 + plan->step_count);
    if (!groupings) return TN_FAILED;
    aggregation self = {.plan = plan, .main = groupings, .steps = groupings + 1};
    self.columns =
        TN_NEW(ctx, &arena, tn_column, ctx->limits.threads * plan->aggregate.input->schema.count);
    tn_status status = self.columns ? group_rows(&self, sink) : TN_FAILED;
    for (size_t i = 0; i <= plan->step_count; i++) tn_grouping_destroy(&groupings[i]);
    tn_arena_free(ctx, &arena);
    return status;
}

static bool is_needed(const aggregate_plan *plan, size_t column, size_t distinct) {
    for (size_t i = 0; i < plan->recipe.partial.count; i++) {
        const tn_accumulator *accumulator = &plan->recipe.accumulators[i];
        if (accumulator->input == column && tn_accumulator_takes(accumulator, distinct))
            return true;
    }
    return column < plan->aggregate.key_count;
}

static tn_status add_step(tn_context *ctx, aggregate_plan *plan, size_t distinct) {
    for (size_t i = 0; i < plan->step_count; i++)
        if (plan->steps[i].column == distinct) return TN_OK;
    tn_schema input = plan->aggregate.input->schema;
    tn_aggregate_call *calls = TN_NEW(ctx, &ctx->arena, tn_aggregate_call, input.count);
    if (!calls) return TN_FAILED;
    size_t count = 0;
    for (size_t column = 0; column < input.count; column++)
        if (is_needed(plan, column, distinct))
            calls[count++] = (tn_aggregate_call){TN_ANY_VALUE, column, column, TN_NO_INPUT,
                                                 input.fields[column].type};
    distinct_step *step = &plan->steps[plan->step_count++];
    step->column = distinct;
    return tn_recipe_init(ctx, &step->recipe, input, plan->aggregate.key_count, distinct, calls,
                          count);
}

static tn_status plan_steps(tn_context *ctx, aggregate_plan *plan) {
    plan->steps = TN_NEW(ctx, &ctx->arena, distinct_step, plan->recipe.result.count);
    if (!plan->steps) return TN_FAILED;
    for (size_t i = 0; i < plan->recipe.partial.count; i++) {
        const tn_accumulator *accumulator = &plan->recipe.accumulators[i];
        if (accumulator->distinct != TN_NO_INPUT)
            TN_TRY(add_step(ctx, plan, accumulator->distinct));
        else if (accumulator->fold != TN_FOLD_FIRST)
            plan->needs_input = true;
    }
    plan->needs_input |= !plan->step_count;
    return TN_OK;
}

tn_aggregate *tn_aggregate_new(const tn_operator *input, size_t key_count,
                               const tn_aggregate_call *calls, size_t call_count,
                               double expected_groups) {
    tn_context *ctx = input->ctx;
    aggregate_plan *plan = TN_NEW(ctx, &ctx->arena, aggregate_plan, 1);
    tn_aggregate_stats *stats = TN_NEW(ctx, &ctx->arena, tn_aggregate_stats, 1);
    if (!plan || !stats ||
        tn_recipe_init(ctx, &plan->recipe, input->schema, key_count, TN_NO_INPUT, calls,
                       call_count) != TN_OK)
        return NULL;
    tn_estimate estimate = {1, 1, false};
    if (key_count)
        estimate = (tn_estimate){expected_groups, tn_cached_partitions(expected_groups),
                                 input->estimate.is_guess};
    plan->aggregate = (tn_aggregate){
        .op = {.run = run, .ctx = ctx, .schema = plan->recipe.result, .estimate = estimate},
        .input = input,
        .key_count = key_count,
        .calls = calls,
        .stats = stats,
    };
    return plan_steps(ctx, plan) == TN_OK ? &plan->aggregate : NULL;
}

#include "plan/cost/estimate.h"
#include "plan/logical/counting.h"
#include "plan/logical/pushdown.h"
#include "plan/outputs.h"
#include "plan/planner.h"

/* What an operator's batches, programs and the like take on each worker, outside its own memory. */
#define OPERATOR_SCRATCH (192 * TN_KIB)
#define COLUMN_SCRATCH 256

typedef struct {
    size_t holders; /* operators that hold rows */
    size_t morsels; /* of the largest table */
} census;

static void take_census(const tn_relation *relation, census *counts) {
    tn_relation_kind kind = relation->kind;
    counts->holders +=
        kind == TN_JOIN_RELATION || kind == TN_GROUP_RELATION || kind == TN_SORT_RELATION;
    if (relation->table) counts->morsels = tn_max(counts->morsels, relation->table->morsels);
    for (size_t i = 0; i < relation->input_count; i++) take_census(relation->inputs[i], counts);
}

static size_t worker_scratch(size_t holders, size_t columns) {
    return (tn_max(holders, 1) - 1) * OPERATOR_SCRATCH + holders * columns * COLUMN_SCRATCH;
}

/* A plan of many operators has fewer workers, so that half of the memory is left for rows. */
static size_t affordable_workers(const tn_limits *limits, size_t holders, size_t columns) {
    return tn_spare_memory(limits) / 2 / tn_max(worker_scratch(holders, columns), 1);
}

/* What the budget has left for all operators, now that tables and the plan have theirs. */
static size_t operator_memory(const tn_context *ctx, size_t holders, size_t columns) {
    const tn_limits *limits = &ctx->limits;
    size_t scratch = worker_scratch(holders, columns);
    size_t taken = limits->reserved + tn_budget_live(&ctx->budget) + limits->threads * scratch;
    return limits->allocations - tn_min(taken, limits->allocations);
}

static size_t within_limits(const tn_context *ctx, size_t memory) {
    return tn_max(tn_min(memory, ctx->limits.work_mem), TN_MIN_WORK_MEM);
}

tn_status tn_claim_memory(tn_planner *self, size_t *memory, double need) {
    tn_memory_claim *claim = TN_PLANNED(tn_memory_claim, 1);
    if (!claim) return TN_FAILED;
    *claim = (tn_memory_claim){memory, need, self->claims};
    self->claims = claim;
    return TN_OK;
}

/* Operators may all be alive at once. Those that expect to need much less than an equal share get
 * a good margin over their need, and the others share the rest. */
static void share_memory(tn_planner *self, size_t memory) {
    size_t count = 0, large = 0;
    for (const tn_memory_claim *claim = self->claims; claim; claim = claim->next) count++;
    size_t equal = memory / tn_max(count, 1);
    for (const tn_memory_claim *claim = self->claims; claim; claim = claim->next) {
        double ample = 4 * claim->need + (double)equal / 4;
        *claim->memory = ample < (double)equal ? within_limits(self->ctx, (size_t)ample) : 0;
        memory -= tn_min(*claim->memory, memory);
        large += !*claim->memory;
    }
    for (const tn_memory_claim *claim = self->claims; claim; claim = claim->next) {
        if (!large) *claim->memory = within_limits(self->ctx, equal);
        if (!*claim->memory) *claim->memory = within_limits(self->ctx, memory / large);
    }
}

tn_status tn_plan_query(tn_context *ctx, tn_relation *relation, tn_plan_options options,
                        const tn_plan **plan) {
    if (!relation) return TN_FAILED;
    census counts = {0};
    take_census(relation, &counts);
    size_t workers = affordable_workers(&ctx->limits, counts.holders, relation->columns.count);
    ctx->limits.threads =
        (unsigned)tn_clamp(tn_min(counts.morsels, workers), 1, ctx->limits.threads);
    ctx->batch_rows =
        tn_clamp(64 * TN_KIB / tn_max(ctx->column_count, 1), 1, TN_BATCH_ROWS); /* for samples */

    tn_exprs columns = relation->columns,
             outputs = options.delimiter || options.typed || options.kept ? (tn_exprs){0} : columns;
    if (!(relation = tn_push_conditions_down(ctx, relation))) return TN_FAILED;
    TN_TRY(tn_estimate_rows(&(tn_estimator){ctx, options.ordered}, &relation));
    TN_TRY(tn_weigh_counted_joins(ctx, relation));
    if (options.delimiter) TN_TRY(tn_output_columns(ctx, columns, options.delimiter, &outputs));
    if (options.kept) TN_TRY(tn_kept_columns(ctx, columns, &outputs));
    const tn_typed_column *typed = NULL;
    if (options.typed) TN_TRY(tn_typed_columns(ctx, relation, columns, &outputs, &typed));

    ctx->batch_rows = TN_BATCH_ROWS;
    size_t memory = operator_memory(ctx, counts.holders, outputs.count);
    tn_planner planner = {ctx, options, within_limits(ctx, memory / tn_max(counts.holders, 1)),
                          NULL};
    tn_plan *top = tn_plan_values(&planner, relation, outputs);
    if (!top) return TN_FAILED;
    if (options.delimiter || typed) top->outputs = columns;
    top->typed = typed;
    share_memory(&planner, operator_memory(ctx, counts.holders, outputs.count));
    *plan = top;
    return TN_OK;
}

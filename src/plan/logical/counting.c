#include "plan/logical/counting.h"

#include "plan/logical/columns.h"

/* The conditions between a join and the count. */
typedef struct conditions conditions;
struct conditions {
    const tn_expr *condition; /* may be NULL */
    const conditions *next;
};

static bool passes_rows_on(const tn_relation *relation) {
    return relation->kind == TN_FILTER_RELATION || relation->kind == TN_DIVERSION_RELATION;
}

const tn_expr *tn_weight_of(const tn_relation *relation) {
    return passes_rows_on(relation) ? tn_weight_of(relation->inputs[0]) : relation->weight;
}

static bool is_used(const conditions *above, tn_column_set columns) {
    for (; above; above = above->next)
        if (above->condition && tn_uses_any(above->condition, columns)) return true;
    return false;
}

/* A join is weighed if its inputs are, or if one of them has no column that is used above it. */
static tn_status weigh(tn_context *ctx, tn_relation *relation, const conditions *above) {
    conditions here = {relation->condition, above};
    if (passes_rows_on(relation)) return weigh(ctx, relation->inputs[0], &here);
    if (relation->kind != TN_JOIN_RELATION || tn_takes_one_match(relation)) return TN_OK;
    bool pairs = tn_rules_of(relation->join_kind).pairs, gains = false;
    for (tn_side side = TN_LEFT; side <= (pairs ? TN_RIGHT : TN_LEFT); side++) {
        tn_relation *input = relation->inputs[side];
        tn_column_set own = tn_column_set_of(ctx, input->columns);
        if (!own.words) return TN_FAILED;
        TN_TRY(weigh(ctx, input, &here));
        gains |= tn_weight_of(input) || (pairs && !is_used(above, own));
    }
    if (!gains) return TN_OK;
    tn_plan_column *weight = tn_new_column(ctx, NULL, "rows", tn_type_of_kind(TN_SQL_BIGINT));
    if (!weight) return TN_FAILED;
    weight->source = relation;
    relation->weight = &weight->expr;
    return TN_OK;
}

static bool only_counts_rows(const tn_relation *group) {
    return group->kind == TN_GROUP_RELATION && !group->values.count &&
           group->aggregation_count == 1 && group->aggregations->function == TN_COUNT_ROWS;
}

tn_status tn_weigh_counted_joins(tn_context *ctx, tn_relation *relation) {
    for (size_t i = 0; i < relation->input_count; i++)
        TN_TRY(tn_weigh_counted_joins(ctx, relation->inputs[i]));
    if (!only_counts_rows(relation)) return TN_OK;
    tn_aggregation *count = TN_NEW(ctx, &ctx->arena, tn_aggregation, 1);
    if (!count) return TN_FAILED;
    TN_TRY(weigh(ctx, relation->inputs[0], NULL));
    *count = *relation->aggregations;
    count->operand = tn_weight_of(relation->inputs[0]);
    relation->aggregations = count;
    return TN_OK;
}

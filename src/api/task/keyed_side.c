#include "api/task/keyed_side.h"

#include "exec/project.h"
#include "motion/receiver.h"
#include "plan/logical/columns.h"
#include "plan/planner.h"

#include <stdlib.h>

/* Under NOT IN, a NULL key concerns every row. */
size_t tn_routing_key_count(const tn_plan *join) {
    const tn_expr *condition = join->relation->condition;
    return condition && condition->kind == TN_NOT ? 0 : join->keys[TN_LEFT].count;
}

static int compare_columns(const void *a, const void *b) {
    return tn_compare_scan_columns(&tn_about(*(const tn_expr *const *)a)->scanned,
                                   &tn_about(*(const tn_expr *const *)b)->scanned);
}

tn_status tn_keyed_side(tn_context *ctx, const tn_plan *join, tn_side side, bool is_sample,
                        const tn_operator **rows, tn_router *router) {
    const tn_plan *input = join->inputs[side];
    const size_t key_count = tn_routing_key_count(join);
    tn_column_list read = {.ctx = ctx};
    TN_TRY(tn_list_columns_of_all(&read, is_sample ? join->keys[side] : input->scanned_layout));
    TN_TRY(tn_list_columns_of(&read, input->filter));
    const tn_exprs columns = read.columns;
    if (columns.count) qsort(columns.items, columns.count, sizeof *columns.items, compare_columns);
    tn_exprs wanted = {0};
    TN_TRY(tn_exprs_add_all(ctx, &wanted, columns));
    for (size_t i = 0; i < key_count; i++)
        TN_TRY(tn_exprs_add(ctx, &wanted, tn_expr_equality_key(ctx, join->keys[side].items[i])));
    tn_scan *scan = tn_scan_of(ctx, input->relation, columns);
    if (!scan) return TN_FAILED;
    scan->spec.sample_bytes = is_sample;
    if (!(*rows = tn_project_new(&scan->op, columns, input->filter, wanted))) return TN_FAILED;
    *router = tn_router_for(*rows, key_count, join->nulls_equal);
    return TN_OK;
}

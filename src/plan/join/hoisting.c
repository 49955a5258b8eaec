/* Where every pair is tested, what a residual computes from one side alone is computed once for
 * each row instead. Parts that can fail stay, as they may never be reached. */
#include "expr/inspect.h"
#include "expr/kernel.h"
#include "plan/join/draft.h"

static bool note_first(void *first, const tn_expr *column) {
    *(const tn_expr **)first = column;
    return true;
}

static const tn_expr *hoist(void *argument, const tn_expr *part) {
    tn_join_draft *join = argument;
    tn_context *ctx = join->planner->ctx;
    if (!part->operands.count || tn_expr_can_fail(part) ||
        (part->function && !part->function->kernel) ||
        !(tn_is_made_of(part, join->sides[TN_LEFT]) || tn_is_made_of(part, join->sides[TN_RIGHT])))
        return NULL;
    const tn_expr *column = tn_column_for(ctx, part), *first = NULL;
    if (!column || tn_exprs_add(ctx, &join->hoisted, column) != TN_OK ||
        tn_exprs_add(ctx, &join->hoisted, part) != TN_OK)
        return NULL;
    tn_expr_any_column(part, note_first, &first);
    tn_about(column)->stands_for = tn_about(first)->stands_for; /* which puts it on that side */
    return column;
}

tn_status tn_hoist_from_residual(tn_join_draft *join) {
    if (!join->spec.residual) return TN_OK;
    join->spec.residual = tn_expr_replace(join->planner->ctx, join->spec.residual, hoist, join);
    return tn_failed(join->planner->ctx) ? TN_FAILED : TN_OK;
}

const tn_expr *tn_value_of_carried(const tn_join_draft *join, const tn_expr *column) {
    for (size_t i = 0; i < join->hoisted.count; i += 2)
        if (join->hoisted.items[i] == column) return join->hoisted.items[i + 1];
    return column;
}

/* A join's condition as keys, bounds and a residual. */
#include "expr/inspect.h"
#include "plan/conjuncts.h"
#include "plan/join_draft.h"

static const tn_expr *equality_of_not_in(const tn_relation *join, tn_exprs conjuncts) {
    if (join->join_kind != TN_ANTI_JOIN || conjuncts.count != 1 ||
        (*conjuncts.items)->kind != TN_NOT)
        return NULL;
    const tn_expr *test = *(*conjuncts.items)->operands.items;
    return test->kind == TN_IS_FALSE && (*test->operands.items)->kind == TN_EQUAL
               ? *test->operands.items
               : NULL;
}

/* Takes an inequality between the sides as the bounds that it sets, unless those are taken. */
static tn_status take_bounds(tn_join_draft *join, const tn_expr *test) {
    bool is_less = test->kind == TN_LESS || test->kind == TN_LESS_EQUAL;
    if (!is_less && test->kind != TN_GREATER && test->kind != TN_GREATER_EQUAL) return TN_OK;
    const tn_expr *low = test->operands.items[!is_less], *high = test->operands.items[is_less];
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        tn_column_set own = join->sides[side], other = join->sides[tn_other(side)];
        if (join->lows[side] || !tn_uses_any(low, own) || !tn_uses_only(low, own) ||
            !tn_uses_any(high, other) || !tn_uses_only(high, other))
            continue;
        join->lows[side] = low;
        join->highs[tn_other(side)] = high;
        return tn_exprs_add(join->planner->ctx, &join->inequalities, test);
    }
    return TN_OK;
}

/* Makes `*bound` NULL in the rows that fail a test of their own side among the first `count`. */
static tn_status guard_bound(tn_join_draft *join, tn_side side, size_t count,
                             const tn_expr **bound) {
    tn_context *ctx = join->planner->ctx;
    tn_exprs guards = {0};
    for (size_t i = 0; i < count; i++)
        if (tn_uses_only(join->rest.items[i], join->sides[side]))
            TN_TRY(tn_exprs_add(ctx, &guards, join->rest.items[i]));
    const tn_expr *guard;
    TN_TRY(tn_conjoin(ctx, guards, &guard));
    if (guard)
        *bound = TN_EXPR(ctx, TN_CASE, guard, *bound, tn_expr_constant(ctx, (*bound)->type, NULL));
    return *bound ? TN_OK : TN_FAILED;
}

/* Bounds are worked out for every row, so they must not fail on rows that an earlier test keeps
 * away, or that meet no row at all. */
static tn_status find_bounds(tn_join_draft *join) {
    if (join->relation->as_of) TN_TRY(take_bounds(join, join->relation->as_of));
    const bool meets_no_row =
        join->relation->inputs[TN_LEFT]->rows == 0 || join->relation->inputs[TN_RIGHT]->rows == 0;
    for (size_t i = 0; i < join->rest.count; i++) {
        const tn_expr *test = join->rest.items[i];
        if (meets_no_row && tn_expr_can_fail(test)) continue;
        const bool had[2] = {join->lows[TN_LEFT] != NULL, join->lows[TN_RIGHT] != NULL};
        TN_TRY(take_bounds(join, test));
        for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
            if (had[side] || !join->lows[side] || !tn_expr_can_fail(test)) continue;
            TN_TRY(guard_bound(join, side, i, &join->lows[side]));
            TN_TRY(guard_bound(join, tn_other(side), i, &join->highs[tn_other(side)]));
        }
    }
    return TN_OK;
}

tn_status tn_split_condition(tn_join_draft *join) {
    tn_planner *self = join->planner;
    TN_TRY(tn_add_conjuncts(self->ctx, &join->conjuncts, join->relation->condition));
    bool *nulls_equal = TN_PLANNED(bool, join->conjuncts.count);
    if (!nulls_equal) return TN_FAILED;
    const tn_expr *not_in = equality_of_not_in(join->relation, join->conjuncts);
    for (size_t i = 0; i < join->conjuncts.count; i++) {
        const tn_expr *one = not_in ? not_in : join->conjuncts.items[i], *operands[2];
        bool is_key = tn_is_key(one, join->sides, operands);
        TN_TRY(tn_exprs_add(self->ctx, is_key ? &join->equalities : &join->rest,
                            join->conjuncts.items[i]));
        if (!is_key) continue;
        join->spec.null_aware = not_in != NULL;
        nulls_equal[join->spec.key_count++] = one->kind == TN_NOT_DISTINCT;
        for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
            TN_TRY(tn_exprs_add(self->ctx, &join->compared[side], operands[side]));
            TN_TRY(tn_exprs_add(self->ctx, &join->keys[side],
                                tn_expr_equality_key(self->ctx, operands[side])));
        }
    }
    join->spec.nulls_equal = nulls_equal;
    TN_TRY(find_bounds(join));
    return tn_conjoin(self->ctx, join->rest, &join->spec.residual);
}

/* The equalities go first, so that the rest is tested on the same pairs as by any other algorithm.
 */
tn_status tn_drop_keys(tn_join_draft *join) {
    tn_context *ctx = join->planner->ctx;
    tn_exprs all = {0};
    for (size_t i = 0; i < join->conjuncts.count; i++)
        TN_TRY(tn_exprs_add(ctx, &all,
                            i < join->equalities.count
                                ? join->equalities.items[i]
                                : join->rest.items[i - join->equalities.count]));
    join->spec.key_count = join->keys[TN_LEFT].count = join->keys[TN_RIGHT].count = 0;
    join->spec.null_aware = false;
    return tn_conjoin(ctx, all, &join->spec.residual);
}

static bool is_exact_bound(const tn_join_draft *join, const tn_expr *test) {
    for (size_t i = 0; i < join->inequalities.count; i++)
        if (join->inequalities.items[i] == test)
            return test->kind == TN_LESS_EQUAL || test->kind == TN_GREATER_EQUAL;
    return false;
}

tn_status tn_drop_exact_bounds(tn_join_draft *join) {
    tn_context *ctx = join->planner->ctx;
    tn_exprs kept = {0};
    for (size_t i = 0; i < join->rest.count; i++)
        if (!is_exact_bound(join, join->rest.items[i]))
            TN_TRY(tn_exprs_add(ctx, &kept, join->rest.items[i]));
    return tn_conjoin(ctx, kept, &join->spec.residual);
}

/* A join's condition as keys, bounds and a residual. */
#include "expr/inspect.h"
#include "expr/kernel.h"
#include "plan/join/never_null.h"
#include "plan/logical/conjuncts.h"

static const tn_expr *equality_of_not_in(const tn_relation *join, tn_exprs conjuncts) {
    if (join->join_kind != TN_ANTI_JOIN || conjuncts.count != 1) return NULL;
    const tn_expr *test = tn_test_unless_false(*conjuncts.items);
    return test && test->kind == TN_EQUAL ? test : NULL;
}

/* Between values that are never NULL, the test of NOT IN is an ordinary key. */
static void drop_needless_null_tests(tn_join_draft *join) {
    for (size_t i = 0; i < join->conjuncts.count; i++) {
        const tn_expr *test = tn_test_unless_false(join->conjuncts.items[i]);
        if (test && test->kind == TN_EQUAL && tn_is_never_null(join, test->operands.items[0]) &&
            tn_is_never_null(join, test->operands.items[1]))
            join->conjuncts.items[i] = test;
    }
}

tn_status tn_split_condition(tn_join_draft *join) {
    tn_planner *self = join->planner;
    TN_TRY(tn_add_conjuncts(self->ctx, &join->conjuncts, join->relation->condition));
    drop_needless_null_tests(join);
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
    TN_TRY(tn_choose_bounds(join));
    TN_TRY(tn_find_alternatives(join));
    return tn_conjoin(self->ctx, join->rest, &join->spec.residual);
}

/* The equalities go first, as they rule out most pairs. Other algorithms compute every row's keys,
 * so a key that can fail is still computed for every row. */
tn_status tn_drop_keys(tn_join_draft *join) {
    tn_context *ctx = join->planner->ctx;
    tn_exprs all = {0};
    TN_TRY(tn_exprs_add_all(ctx, &all, join->equalities));
    TN_TRY(tn_exprs_add_all(ctx, &all, join->rest));
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        for (size_t i = 0; i < join->keys[side].count; i++)
            if (tn_expr_can_fail(join->keys[side].items[i]))
                TN_TRY(tn_exprs_add(ctx, &join->key_checks[side],
                                    TN_EXPR(ctx, TN_IS_NULL, join->keys[side].items[i])));
    join->spec.key_count = join->keys[TN_LEFT].count = join->keys[TN_RIGHT].count = 0;
    join->spec.null_aware = false;
    return tn_conjoin(ctx, all, &join->spec.residual);
}

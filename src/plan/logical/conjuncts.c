#include "plan/logical/conjuncts.h"

#include "expr/inspect.h"

static bool is_equality(const tn_expr *expr) {
    return expr->kind == TN_EQUAL || expr->kind == TN_NOT_DISTINCT;
}

tn_exprs tn_parts_of(const tn_expr **at) {
    return (*at)->kind == TN_AND ? (*at)->operands : (tn_exprs){at, 1};
}

const tn_expr *tn_test_unless_false(const tn_expr *condition) {
    if (condition->kind != TN_NOT) return NULL;
    const tn_expr *negated = *condition->operands.items;
    return negated->kind == TN_IS_FALSE ? *negated->operands.items : NULL;
}

static bool holds(tn_exprs list, const tn_expr *wanted) {
    for (size_t i = 0; i < list.count; i++) {
        const tn_expr *one = list.items[i];
        if (tn_expr_same(one, wanted) ||
            (is_equality(one) && one->kind == wanted->kind &&
             tn_expr_same(one->operands.items[0], wanted->operands.items[1]) &&
             tn_expr_same(one->operands.items[1], wanted->operands.items[0])))
            return true;
    }
    return false;
}

static tn_status add_all(tn_context *ctx, tn_exprs *list, tn_expr_kind kind, tn_exprs operands) {
    return tn_exprs_add(ctx, list, tn_expr_make(ctx, kind, operands.items, operands.count));
}

static tn_status add_factored(tn_context *ctx, tn_exprs *list, const tn_expr *either) {
    const size_t count = either->operands.count;
    tn_exprs *arms = NULL, common = {0}, rests = {0};
    for (size_t arm = 0; arm < count; arm++) {
        if (!(arms = tn_grown(ctx, arms, arm, sizeof *arms))) return TN_FAILED;
        arms[arm] = (tn_exprs){0};
        TN_TRY(tn_add_conjuncts(ctx, &arms[arm], either->operands.items[arm]));
        /* One that can fail may rely on what stands before it in its arm. */
        for (size_t i = 0; !arm && i < arms->count; i++)
            if (i == 0 || !tn_expr_can_fail(arms->items[i]))
                TN_TRY(tn_exprs_add(ctx, &common, arms->items[i]));
        size_t kept = 0;
        for (size_t i = 0; i < common.count; i++)
            if (!arm || holds(arms[arm], common.items[i])) common.items[kept++] = common.items[i];
        if (!(common.count = kept)) return tn_exprs_add(ctx, list, either);
    }
    TN_TRY(tn_exprs_add_all(ctx, list, common));
    for (size_t arm = 0; arm < count; arm++) {
        tn_exprs parts = arms[arm], rest = {0};
        for (size_t i = 0; i < parts.count; i++)
            if (!holds(common, parts.items[i])) TN_TRY(tn_exprs_add(ctx, &rest, parts.items[i]));
        if (!rest.count) return TN_OK;
        TN_TRY(add_all(ctx, &rests, TN_AND, rest));
    }
    return add_all(ctx, list, TN_OR, rests);
}

tn_status tn_add_conjuncts(tn_context *ctx, tn_exprs *list, const tn_expr *condition) {
    tn_exprs parts = condition ? tn_parts_of(&condition) : (tn_exprs){0};
    for (size_t i = 0; i < parts.count; i++) {
        const tn_expr *part = parts.items[i];
        if (part->kind == TN_CONSTANT && !part->is_null && part->value.integer) continue;
        TN_TRY(part->kind == TN_OR ? add_factored(ctx, list, part) : tn_exprs_add(ctx, list, part));
    }
    return TN_OK;
}

tn_status tn_conjoin(tn_context *ctx, tn_exprs conjuncts, const tn_expr **condition) {
    *condition =
        conjuncts.count ? tn_expr_make(ctx, TN_AND, conjuncts.items, conjuncts.count) : NULL;
    return *condition || !conjuncts.count ? TN_OK : TN_FAILED;
}

tn_status tn_add_implied(tn_context *ctx, tn_exprs *list, const tn_expr *condition,
                         tn_column_set columns) {
    if (condition->kind != TN_OR) return TN_OK;
    tn_exprs arms = {0};
    for (size_t arm = 0; arm < condition->operands.count; arm++) {
        tn_exprs parts = tn_parts_of(&condition->operands.items[arm]), own = {0};
        for (size_t i = 0; i < parts.count; i++)
            if (tn_uses_only(parts.items[i], columns) && !tn_expr_can_fail(parts.items[i]))
                TN_TRY(tn_exprs_add(ctx, &own, parts.items[i]));
            else
                TN_TRY(tn_add_implied(ctx, &own, parts.items[i], columns));
        if (!own.count) return TN_OK;
        TN_TRY(add_all(ctx, &arms, TN_AND, own));
    }
    return add_all(ctx, list, TN_OR, arms);
}

bool tn_rejects_nulls(const tn_expr *condition, tn_column_set columns) {
    const tn_expr **operands = condition->operands.items;
    size_t rejecting = 0;
    switch (condition->kind) {
    case TN_AND:
    case TN_OR:
        for (size_t i = 0; i < condition->operands.count; i++)
            rejecting += tn_rejects_nulls(operands[i], columns);
        return condition->kind == TN_AND ? rejecting > 0 : rejecting == condition->operands.count;
    case TN_IS_TRUE: return tn_rejects_nulls(*operands, columns);
    case TN_NOT:
        if ((*operands)->kind == TN_IS_NULL) condition = *(*operands)->operands.items;
        break;
    default: break;
    }
    return tn_expr_is_strict(condition, tn_set_has, &columns);
}

bool tn_is_key(const tn_expr *condition, const tn_column_set sides[2], const tn_expr *operands[2]) {
    for (size_t first = 0; is_equality(condition) && first < 2; first++) {
        bool is_key = true;
        for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
            operands[side] = condition->operands.items[side ^ first];
            is_key &= tn_is_made_of(operands[side], sides[side]);
        }
        if (is_key) return true;
    }
    return false;
}

#include "expr/inspect.h"

#include "expr/node.h"
#include "expr/values.h"

/* Merging the same columns twice makes two origins, so those count only by their pattern. */
static bool same_type(tn_sql_type a, tn_sql_type b) {
    return a.kind == b.kind && a.size == b.size && a.scale == b.scale &&
           tn_same_arrow_type(a.arrow, b.arrow) &&
           (a.kind != TN_SQL_CELL || a.origin->pattern == b.origin->pattern);
}

bool tn_expr_same(const tn_expr *a, const tn_expr *b) {
    if (a == b) return true;
    if (a->hash != b->hash || a->kind != b->kind || a->kind == TN_COLUMN ||
        a->function != b->function || a->operands.count != b->operands.count ||
        !same_type(a->type, b->type))
        return false;
    if (a->kind == TN_CONSTANT)
        return a->is_null == b->is_null &&
               tn_texts_equal(tn_constant_bytes(a), tn_constant_bytes(b));
    for (size_t i = 0; i < a->operands.count; i++)
        if (!tn_expr_same(a->operands.items[i], b->operands.items[i])) return false;
    return true;
}

bool tn_expr_any_column(const tn_expr *expr, bool (*test)(void *argument, const tn_expr *column),
                        void *argument) {
    if (expr->kind == TN_COLUMN) return test(argument, expr);
    for (size_t i = 0; i < tn_computed_operands(expr); i++)
        if (tn_expr_any_column(expr->operands.items[i], test, argument)) return true;
    return false;
}

const tn_expr *tn_expr_replace(tn_context *ctx, const tn_expr *expr,
                               const tn_expr *(*replace)(void *argument, const tn_expr *part),
                               void *argument) {
    if (!expr) return NULL;
    const tn_expr *other = replace(argument, expr);
    if (other) return other;
    size_t count = expr->operands.count;
    const tn_expr **operands = NULL;
    for (size_t i = 0; i < tn_computed_operands(expr); i++) {
        const tn_expr *operand = tn_expr_replace(ctx, expr->operands.items[i], replace, argument);
        if (operand == expr->operands.items[i]) continue;
        if (operand && !operands && (operands = tn_node_list(ctx, count)) != NULL)
            memcpy(operands, expr->operands.items, count * sizeof(tn_expr *));
        if (!operand || !operands) return NULL;
        operands[i] = operand;
    }
    if (!operands) return expr;
    if (!expr->function) return tn_expr_make(ctx, expr->kind, operands, count);
    tn_expr model = *expr;
    model.operands.items = operands;
    return tn_node_like(ctx, model);
}

bool tn_expr_is_strict(const tn_expr *expr, bool (*is_null)(void *argument, const tn_expr *column),
                       void *argument) {
    if (expr->kind == TN_COLUMN) return is_null(argument, expr);
    if (expr->kind == TN_CONSTANT) return expr->is_null;
    if (expr->function && expr->function->traits & TN_SEES_NULLS) return false;
    /* One NULL operand settles a function. The other kinds need all that can be their result. */
    bool one_settles = expr->function != NULL;
    size_t count = tn_computed_operands(expr);
    for (size_t i = 0; i < count; i++) {
        if (expr->kind == TN_CASE && i % 2 == 0 && i + 1 < count) continue;
        if (tn_expr_is_strict(expr->operands.items[i], is_null, argument) == one_settles)
            return one_settles;
    }
    return !one_settles;
}

bool tn_expr_can_fail(const tn_expr *expr) { return expr->can_fail; }

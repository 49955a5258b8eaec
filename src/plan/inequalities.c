#include "plan/inequalities.h"

static bool is_of(const tn_expr *operand, tn_column_set side) {
    return tn_uses_any(operand, side) && tn_uses_only(operand, side);
}

tn_inequality tn_inequality_of(const tn_expr *test, const tn_column_set sides[2]) {
    const bool is_less = test->kind == TN_LESS || test->kind == TN_LESS_EQUAL;
    if (!is_less && test->kind != TN_GREATER && test->kind != TN_GREATER_EQUAL)
        return (tn_inequality){0};
    const tn_expr *low = test->operands.items[!is_less], *high = test->operands.items[is_less];
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        if (is_of(low, sides[side]) && is_of(high, sides[tn_other(side)]))
            return (tn_inequality){test, low, high, side,
                                   test->kind == TN_LESS || test->kind == TN_GREATER};
    return (tn_inequality){0};
}

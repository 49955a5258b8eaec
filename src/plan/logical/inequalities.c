#include "plan/logical/inequalities.h"

#include "expr/inspect.h"
#include "expr/kernel.h"
#include "plan/logical/conjuncts.h"
#include "value/calendar.h"

#include <math.h>

bool tn_is_inequality(const tn_expr *test, const tn_expr *operands[2]) {
    if (test->kind < TN_LESS || test->kind > TN_GREATER_EQUAL) return false;
    for (size_t i = 0; i < 2; i++)
        operands[i ^ (test->kind >= TN_GREATER)] = test->operands.items[i];
    return true;
}

tn_inequality tn_inequality_of(const tn_expr *test, const tn_column_set sides[2]) {
    const tn_expr *operands[2], *unless_false = tn_test_unless_false(test),
                                *core = unless_false ? unless_false : test;
    const bool is_negated = core->kind == TN_NOT;
    if (is_negated) core = *core->operands.items;
    if (!tn_is_inequality(core, operands)) return (tn_inequality){0};
    const tn_expr *low = operands[is_negated], *high = operands[!is_negated];
    const bool is_strict = (core->kind == TN_LESS || core->kind == TN_GREATER) != is_negated;
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        if (tn_is_made_of(low, sides[side]) && tn_is_made_of(high, sides[tn_other(side)]))
            return (tn_inequality){test, low, high, side, is_strict, unless_false != NULL};
    return (tn_inequality){0};
}

static bool is_call(const tn_expr *expr, const char *name, size_t count) {
    return expr->function && expr->function->name && strcmp(expr->function->name, name) == 0 &&
           expr->operands.count == count;
}

/* Those of integers overflow and those of doubles round, so they cannot be moved across. */
static bool is_exact_difference(const tn_expr *expr) {
    if (!is_call(expr, "-", 2)) return false;
    const tn_sql_kind kind = expr->operands.items[1]->type.kind;
    return kind == TN_SQL_NUMERIC || kind == TN_SQL_DATE;
}

static bool is_finite_constant(const tn_expr *expr) {
    if (expr->kind != TN_CONSTANT || expr->is_null) return false;
    return expr->type.kind == TN_SQL_NUMERIC ? expr->value.decimal.number_class == TN_FINITE
                                             : expr->type.kind == TN_SQL_INTEGER;
}

/* From a - b and a limit, appends: a `comparison` b `sign` limit. */
static tn_status add_moved(tn_context *ctx, tn_exprs *list, const tn_expr *difference,
                           tn_expr_kind comparison, const char *sign, const tn_expr *limit) {
    const tn_expr *moved =
        tn_expr_call(ctx, sign, (const tn_expr *[]){difference->operands.items[1], limit}, 2);
    return tn_exprs_add(ctx, list, TN_EXPR(ctx, comparison, *difference->operands.items, moved));
}

/* A lower limit alone implies nothing: NaN is above it, whichever operand that comes from. */
static tn_status add_band(tn_context *ctx, const tn_expr *test, tn_exprs conjuncts,
                          tn_exprs *list) {
    const tn_expr *upper[2], *lower[2];
    if (!tn_is_inequality(test, upper) || !is_finite_constant(upper[1])) return TN_OK;
    const bool is_absolute = is_call(upper[0], "abs", 1);
    const tn_expr *difference = is_absolute ? *upper[0]->operands.items : upper[0];
    if (!is_exact_difference(difference)) return TN_OK;
    if (is_absolute) TN_TRY(add_moved(ctx, list, difference, TN_GREATER_EQUAL, "-", upper[1]));
    for (size_t i = 0; i < conjuncts.count; i++)
        if (tn_is_inequality(conjuncts.items[i], lower) && is_finite_constant(lower[0]) &&
            tn_expr_same(lower[1], difference))
            TN_TRY(add_moved(ctx, list, difference, TN_GREATER_EQUAL, "+", lower[0]));
    return add_moved(ctx, list, difference, TN_LESS_EQUAL, "+", upper[1]);
}

/* The least or greatest value of a kind. False if it has none. */
static bool find_extreme(tn_sql_kind kind, bool greatest, tn_datum *value) {
    const int64_t day = greatest ? TN_LAST_DAY : TN_FIRST_DAY;
    switch (kind) {
    case TN_SQL_NUMERIC:
        value->decimal =
            (tn_decimal){.number_class = greatest ? TN_NOT_A_NUMBER : TN_MINUS_INFINITY};
        return true;
    case TN_SQL_DOUBLE: value->real = greatest ? NAN : -INFINITY; return true;
    case TN_SQL_DATE: value->integer = day; return true;
    case TN_SQL_TIMESTAMP:
        value->integer = (day + greatest) * TN_DAY_MICROSECONDS - greatest;
        return true;
    default: value->integer = greatest ? INT64_MAX : INT64_MIN; return tn_is_integer_kind(kind);
    }
}

static bool is_column(void *column, const tn_expr *other) { return column == other; }

/* Both operands take the extreme for NULL, as a missing end passes even a NULL. */
static tn_status add_open_end(tn_context *ctx, const tn_expr *test, tn_exprs *list) {
    if (test->kind != TN_OR || test->operands.count != 2) return TN_OK;
    const bool null_is_first = (*test->operands.items)->kind == TN_IS_NULL;
    const tn_expr *is_null = test->operands.items[!null_is_first], *operands[2];
    if (is_null->kind != TN_IS_NULL ||
        !tn_is_inequality(test->operands.items[null_is_first], operands))
        return TN_OK;
    void *end = (void *)*is_null->operands.items;
    const bool is_high = tn_expr_is_strict(operands[1], is_column, end);
    tn_sql_kind kind = operands[0]->type.kind;
    if (tn_is_integer_kind(kind)) kind = TN_SQL_BIGINT;
    tn_datum value;
    if (!(is_high || tn_expr_is_strict(operands[0], is_column, end)) ||
        !find_extreme(kind, is_high, &value))
        return TN_OK;
    const tn_expr *extreme = tn_expr_constant(ctx, tn_type_of_kind(kind), &value);
    return tn_exprs_add(ctx, list,
                        TN_EXPR(ctx, TN_LESS_EQUAL, TN_EXPR(ctx, TN_COALESCE, operands[0], extreme),
                                TN_EXPR(ctx, TN_COALESCE, operands[1], extreme)));
}

tn_status tn_add_implied_inequalities(tn_context *ctx, tn_exprs conjuncts, tn_exprs *list) {
    for (size_t i = 0; i < conjuncts.count; i++) {
        TN_TRY(add_band(ctx, conjuncts.items[i], conjuncts, list));
        TN_TRY(add_open_end(ctx, conjuncts.items[i], list));
    }
    return TN_OK;
}

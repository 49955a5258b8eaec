#include "expr/compare.h"

#include "expr/cells.h"
#include "expr/coerce.h"
#include "expr/declared.h"
#include "expr/node.h"
#include "expr/values.h"
#include "value/units.h"

#include <math.h>

/* NaN is equal to itself and above all else. */
static TN_ALWAYS_INLINE int order_doubles(double a, double b) {
    return isunordered(a, b) ? (isnan(a) != 0) - (isnan(b) != 0) : TN_ORDER(a, b);
}

static TN_ALWAYS_INLINE int order_decimals(const tn_decimal *a, const tn_decimal *b) {
    int order = tn_decimal_compare(*a, *b);
    return TN_ORDER(order, 0);
}

static TN_ALWAYS_INLINE int order_texts(tn_text a, tn_text b) {
    int order = tn_text_order(a, b);
    return TN_ORDER(order, 0);
}

/* -1, 0 or 1. */
static TN_ALWAYS_INLINE int order_at(tn_type storage, tn_vector a, tn_vector b, size_t row) {
    switch (storage) {
    case TN_INT64: return TN_ORDER(tn_integer_at(a, row), tn_integer_at(b, row));
    case TN_DOUBLE: return order_doubles(tn_double_at(a, row), tn_double_at(b, row));
    case TN_DECIMAL: return order_decimals(tn_decimal_at(a, row), tn_decimal_at(b, row));
    default: return order_texts(tn_text_at(a, row), tn_text_at(b, row));
    }
}

/* A comparison's variant is the set of orders for which it holds. */
enum { BELOW = 1, SAME = 2, ABOVE = 4 };

static int mirrored(int holds) {
    return (holds & BELOW) << 2 | (holds & SAME) | (holds & ABOVE) >> 2;
}

static TN_ALWAYS_INLINE void compare_as(tn_call *call, tn_type storage) {
    tn_vector a = call->operands[0], b = call->operands[1];
    int64_t *results = call->result.integers;
    int holds = tn_variant(call);
    TN_EACH_ROW (row, call->rows) results[row] = holds >> (order_at(storage, a, b, row) + 1) & 1;
}

static TN_ALWAYS_INLINE int64_t holds_for(int holds, int64_t a, int64_t b) {
    return ((a < b) & holds) | ((a == b) & holds >> 1) | ((a > b) & holds >> 2);
}

static TN_ALWAYS_INLINE void compare_all(int64_t *restrict results, const int64_t *restrict a,
                                         tn_vector right, size_t count, int holds, int64_t flip) {
    const int64_t *restrict b = right.values, constant = *b;
    if (right.mask)
        for (size_t i = 0; i < count; i++) results[i] = holds_for(holds, a[i], b[i]) ^ flip;
    else
        for (size_t i = 0; i < count; i++) results[i] = holds_for(holds, a[i], constant) ^ flip;
}

/* For the first rows of a column, and another column or a constant. */
static TN_VECTORISED void compare_integers(int64_t *restrict results, const int64_t *restrict a,
                                           tn_vector b, size_t count, int holds) {
    const bool flips = holds & (holds - 1); /* two orders are all but the third */
    switch (flips ? holds ^ (BELOW | SAME | ABOVE) : holds) {
    case BELOW: compare_all(results, a, b, count, BELOW, flips); break;
    case SAME: compare_all(results, a, b, count, SAME, flips); break;
    default: compare_all(results, a, b, count, ABOVE, flips);
    }
}

/* The way to round the right operand of an inequality to the left's scale that changes no answer.
 */
static tn_rounding rounding_for(int holds) {
    return holds == ABOVE || holds == (BELOW | SAME) ? TN_DOWNWARDS : TN_UPWARDS;
}

/* Compares integers, or decimals that can be had as units, in all places up to the last row's.
 * False if that cannot be done, or does not pay. */
static bool compare_densely(tn_call *call, tn_type storage) {
    const bool swaps = !call->operands[0].mask;
    tn_vector a = call->operands[swaps], b = call->operands[!swaps];
    const int given = tn_variant(call), holds = swaps ? mirrored(given) : given;
    const size_t span = tn_dense_span(call->rows);
    if (!span || !a.mask) return false;
    int64_t units[2][TN_BATCH_ROWS];
    if (storage == TN_DECIMAL) {
        const int32_t scale = tn_decimal_at(a, *call->rows.list)->scale;
        tn_decimal constant = *tn_decimal_at(b, *call->rows.list);
        if (!b.mask && constant.scale > scale && holds != SAME && holds != (BELOW | ABOVE) &&
            !tn_decimal_round(constant, scale, rounding_for(holds), &constant))
            return false;
        if (constant.scale > scale || !tn_decimal_pad_small(&constant, scale) ||
            !tn_units_of(b.mask ? b.values : &constant, b.mask ? span : 1, scale, units[1]) ||
            !tn_units_of(a.values, span, scale, units[0]))
            return false;
        a.values = units[0];
        b.values = units[1];
    }
    compare_integers(call->result.integers, a.values, b, span, holds);
    tn_result_restore_nulls(&call->result, span);
    return true;
}

/* The rows of a column mostly have one scale, so a constant is brought to that just once. */
static void compare_with_decimal(tn_call *call, int holds) {
    const tn_decimal *values = call->operands[0].values;
    tn_decimal constant = *tn_decimal_at(call->operands[1], 0);
    const int32_t scale = values[*call->rows.list].scale;
    if (constant.number_class != TN_FINITE || constant.scale > scale ||
        !tn_decimal_pad_small(&constant, scale) || !tn_decimal_is_small(constant)) {
        compare_as(call, TN_DECIMAL);
        return;
    }
    const tn_decimal *original = tn_decimal_at(call->operands[1], 0);
    int64_t *results = call->result.integers;
    TN_EACH_ROW (row, call->rows) {
        const tn_decimal *value = &values[row];
        if (TN_LIKELY(value->scale == scale && value->number_class == TN_FINITE &&
                      tn_decimal_is_small(*value)))
            results[row] = holds_for(holds, (int64_t)value->digits, (int64_t)constant.digits);
        else
            results[row] = holds_for(holds, order_decimals(value, original), 0);
    }
}

static void match_texts(tn_call *call, bool wanted) {
    tn_vector a = call->operands[0], b = call->operands[1];
    int64_t *results = call->result.integers;
    TN_EACH_ROW (row, call->rows)
        results[row] = tn_texts_equal(tn_text_at(a, row), tn_text_at(b, row)) == wanted;
}

static tn_status compare(tn_call *call) {
    int holds = tn_variant(call);
    switch (tn_storage_of(tn_operand_type(call, 0))) {
    case TN_INT64:
        if (!compare_densely(call, TN_INT64)) compare_as(call, TN_INT64);
        break;
    case TN_DOUBLE: compare_as(call, TN_DOUBLE); break;
    case TN_DECIMAL:
        if (compare_densely(call, TN_DECIMAL)) break;
        if (call->operands[0].mask && !call->operands[1].mask)
            compare_with_decimal(call, holds);
        else
            compare_as(call, TN_DECIMAL);
        break;
    default:
        if (holds == SAME || holds == (BELOW | ABOVE))
            match_texts(call, holds == SAME);
        else
            compare_as(call, TN_TEXT);
    }
    return TN_OK;
}

/* All NULLs hold the same value, so only a NULL and that value can be taken for each other. */
static tn_status compare_with_nulls(tn_call *call) {
    TN_TRY(compare(call));
    tn_vector a = call->operands[0], b = call->operands[1];
    if (!a.validity && !b.validity) return TN_OK;
    TN_EACH_ROW (row, call->rows)
        call->result.integers[row] &= tn_null_at(a, row) == tn_null_at(b, row);
    return TN_OK;
}

/* An integer is ordered against a numeric constant as against a whole one, and so stays as it is.
 * `holds` is for the integer on the left. */
static const tn_expr *whole_bound(tn_context *ctx, const tn_expr *integer, const tn_expr *bound,
                                  int holds) {
    tn_decimal rounded;
    if (!tn_is_integer_kind(integer->type.kind) || bound->kind != TN_CONSTANT || bound->is_null ||
        bound->type.kind != TN_SQL_NUMERIC || bound->value.decimal.number_class != TN_FINITE ||
        !tn_decimal_round(bound->value.decimal, 0, rounding_for(holds), &rounded) ||
        !tn_decimal_is_small(rounded))
        return bound;
    return tn_expr_integer(ctx, TN_SQL_BIGINT, (int64_t)rounded.digits);
}

const tn_expr *tn_make_comparison(tn_context *ctx, tn_expr_kind kind, const tn_expr *a,
                                  const tn_expr *b) {
    static const tn_function functions[] = {
        [TN_EQUAL] = {.kernel = compare, .variant = SAME},
        [TN_NOT_EQUAL] = {.kernel = compare, .variant = BELOW | ABOVE},
        [TN_LESS] = {.kernel = compare, .variant = BELOW},
        [TN_LESS_EQUAL] = {.kernel = compare, .variant = BELOW | SAME},
        [TN_GREATER] = {.kernel = compare, .variant = ABOVE},
        [TN_GREATER_EQUAL] = {.kernel = compare, .variant = ABOVE | SAME},
        [TN_NOT_DISTINCT] = {.kernel = compare_with_nulls,
                             .variant = SAME,
                             .traits = TN_SEES_NULLS},
    };
    if (kind >= TN_LESS && kind <= TN_GREATER_EQUAL &&
        (!(b = whole_bound(ctx, a, b, functions[kind].variant)) ||
         !(a = whole_bound(ctx, b, a, mirrored(functions[kind].variant)))))
        return NULL;
    tn_common_reading reading;
    if (tn_choose_reading(ctx, kind, a, b, &reading) != TN_OK) return NULL;
    const tn_expr *operands[] = {tn_apply_reading(ctx, a, reading),
                                 tn_apply_reading(ctx, b, reading)};
    return tn_node_like(ctx, (tn_expr){.kind = kind,
                                       .type = tn_type_of_kind(TN_SQL_BOOLEAN),
                                       .function = &functions[kind],
                                       .operands = {operands, 2}});
}

/* A quoted literal leaves a cell a cell: nullif(price, 'NA') is still ordered as numbers are. */
static bool keeps_its_type(tn_sql_kind kind, tn_sql_kind other) {
    if (kind == TN_SQL_CELL) return other == TN_SQL_UNKNOWN || other == TN_SQL_CELL;
    if (tn_is_integer_kind(kind)) return other != TN_SQL_NUMERIC && other != TN_SQL_DOUBLE;
    return tn_is_time_kind(kind);
}

const tn_expr *tn_make_nullif(tn_context *ctx, const tn_expr *value, const tn_expr *unwanted) {
    const tn_expr *equal = tn_make_comparison(ctx, TN_EQUAL, value, unwanted);
    tn_sql_type type = value->type;
    if (!equal || (!keeps_its_type(type.kind, unwanted->type.kind) &&
                   tn_common_type(ctx, (const tn_expr *[]){value, unwanted}, 2, "NULLIF", &type)))
        return NULL;
    const tn_expr *arms[] = {equal, tn_expr_constant(ctx, type, NULL),
                             tn_expr_cast(ctx, value, type, TN_IMPLICIT_CAST)};
    return tn_expr_make(ctx, TN_CASE, arms, 3);
}

/* Cells are followed by as many operands again: the values that they are ordered by. */
static tn_status pick_extremes(tn_call *call) {
    size_t total = call->expr->operands.count;
    size_t count = call->expr->type.kind == TN_SQL_CELL ? total / 2 : total;
    const tn_vector *ranks = call->operands + (total - count);
    tn_type storage = tn_storage_of(tn_operand_type(call, total - count));
    TN_EACH_ROW (row, call->rows) {
        size_t best = 0;
        for (size_t i = 1; i < count; i++) {
            if (tn_null_at(ranks[i], row)) continue;
            if (tn_null_at(ranks[best], row) ||
                order_at(storage, ranks[i], ranks[best], row) == tn_variant(call))
                best = i;
        }
        tn_result_copy(&call->result, call->operands[best], (tn_rows){&(uint16_t){row}, 1});
    }
    return TN_OK;
}

const tn_expr *tn_make_extreme(tn_context *ctx, bool greatest, const tn_expr *const *operands,
                               size_t count) {
    static const tn_function functions[] = {
        {"LEAST", pick_extremes, .traits = TN_SEES_NULLS, .variant = -1},
        {"GREATEST", pick_extremes, .traits = TN_SEES_NULLS, .variant = 1},
    };
    const tn_function *function = &functions[greatest];
    const tn_expr **list = tn_node_list(ctx, 2 * count);
    if (!list) return NULL;
    size_t typed = 0; /* a quoted literal must not have cells ordered as text */
    for (size_t i = 0; i < count; i++)
        if (operands[i]->type.kind != TN_SQL_UNKNOWN) list[typed++] = operands[i];
    tn_sql_type type;
    if ((typed && tn_check_unpacked(ctx, *list, "ordered") != TN_OK) ||
        tn_common_type(ctx, list, typed, function->name, &type) != TN_OK)
        return NULL;
    type.size = type.scale = 0;
    bool is_cell = type.kind == TN_SQL_CELL;
    for (size_t i = 0; i < count; i++) {
        list[i] = tn_expr_cast(ctx, operands[i], type, TN_IMPLICIT_CAST);
        if (is_cell) list[count + i] = tn_ordered_like(ctx, operands[i], type);
    }
    return tn_node_call(ctx, function, type, list, is_cell ? 2 * count : count);
}

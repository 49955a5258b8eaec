/* cast.c: which types convert to which, and the conversions that neither read nor write text. */
#include "base/utf8.h"
#include "expr/declared.h"
#include "expr/node.h"
#include "expr/read.h"
#include "expr/spell.h"
#include "expr/uuid.h"
#include "expr/values.h"
#include "value/calendar.h"
#include "value/units.h"

#include <math.h>

static tn_status to_integers(tn_call *call) {
    tn_vector from = call->operands[0];
    tn_type storage = tn_storage_of(tn_operand_type(call, 0));
    tn_sql_kind kind = call->expr->type.kind;
    TN_EACH_ROW (row, call->rows) {
        int64_t *value = &call->result.integers[row];
        bool fits = true;
        if (storage == TN_DECIMAL) {
            const tn_decimal *decimal = tn_decimal_at(from, row);
            if (decimal->number_class != TN_FINITE)
                return tn_fail(call->ctx, "cannot convert %s to %s",
                               decimal->number_class == TN_NOT_A_NUMBER ? "NaN" : "infinity",
                               tn_sql_kind_name(kind));
            fits = tn_decimal_to_integer(*decimal, value);
        } else if (storage == TN_DOUBLE) {
            double real = rint(tn_double_at(from, row));
            fits = real >= -0x1p63 && real < 0x1p63;
            *value = fits ? (int64_t)real : 0;
        } else {
            *value = tn_integer_at(from, row);
        }
        if (!fits || !tn_integer_fits(*value, kind)) return tn_fail_out_of_range(call->ctx, kind);
    }
    return TN_OK;
}

static tn_status integers_to_booleans(tn_call *call) {
    TN_EACH_ROW (row, call->rows)
        call->result.integers[row] = tn_integer_at(call->operands[0], row) != 0;
    return TN_OK;
}

static tn_status integers_to_decimals(tn_call *call) {
    tn_vector from = call->operands[0];
    const size_t span = from.mask ? tn_dense_span(call->rows) : 0;
    if (span) /* a NULL's 0 stays that */
        tn_decimals_of(from.values, span, 0, call->result.decimals);
    else
        TN_EACH_ROW (row, call->rows)
            call->result.decimals[row] = tn_decimal_of(tn_integer_at(from, row));
    return TN_OK;
}

static tn_status doubles_to_decimals(tn_call *call) {
    TN_EACH_ROW (row, call->rows)
        if (!tn_decimal_from_double(tn_double_at(call->operands[0], row),
                                    &call->result.decimals[row]))
            return tn_fail_numeric_overflow(call->ctx);
    return TN_OK;
}

static tn_status to_doubles(tn_call *call) {
    tn_vector from = call->operands[0];
    bool is_decimal = tn_operand_type(call, 0).kind == TN_SQL_NUMERIC;
    TN_EACH_ROW (row, call->rows)
        call->result.doubles[row] = is_decimal ? tn_decimal_to_double(*tn_decimal_at(from, row))
                                               : (double)tn_integer_at(from, row);
    return TN_OK;
}

static tn_status to_coarser_times(tn_call *call) {
    bool from_nanoseconds = tn_operand_type(call, 0).kind == TN_SQL_NANOSTAMP;
    bool to_date = call->expr->type.kind == TN_SQL_DATE;
    TN_EACH_ROW (row, call->rows) {
        int64_t time = tn_integer_at(call->operands[0], row);
        if (from_nanoseconds) time = tn_divide_down(time, 1000);
        call->result.integers[row] = to_date ? tn_date_of_timestamp(time) : time;
    }
    return TN_OK;
}

/* A date beyond microseconds becomes infinity, which keeps it in order with every timestamp. */
static tn_status to_finer_times(tn_call *call) {
    tn_sql_kind kind = call->expr->type.kind;
    int64_t unit = tn_nanoseconds_in(tn_operand_type(call, 0).kind) / tn_nanoseconds_in(kind);
    TN_EACH_ROW (row, call->rows) {
        int64_t time = tn_integer_at(call->operands[0], row), *finer = &call->result.integers[row];
        if (!__builtin_mul_overflow(time, unit, finer)) continue;
        if (kind == TN_SQL_NANOSTAMP) return tn_fail_out_of_range(call->ctx, kind);
        *finer = time < 0 ? -TN_INFINITE_TIMESTAMP : TN_INFINITE_TIMESTAMP;
    }
    return TN_OK;
}

static tn_status fit_decimals(tn_call *call) {
    tn_sql_type type = call->expr->type;
    int digits = type.scale < 0 ? type.size - type.scale : type.size;
    tn_int128 limit = 1;
    for (int i = 0; i < digits && i < TN_DECIMAL_DIGITS; i++) limit *= 10;
    TN_EACH_ROW (row, call->rows) {
        tn_decimal *value = &call->result.decimals[row];
        if (!tn_decimal_round(*tn_decimal_at(call->operands[0], row), type.scale, TN_HALF_AWAY,
                              value))
            return tn_fail(call->ctx, "numeric field overflow");
        if (value->number_class == TN_NOT_A_NUMBER) continue;
        if (value->number_class != TN_FINITE || value->digits >= limit || value->digits <= -limit)
            return tn_fail(call->ctx,
                           "numeric field overflow: a field with precision %d, scale %d must round "
                           "to an absolute value less than 10^%d",
                           type.size, type.scale, type.size - type.scale);
    }
    return TN_OK;
}

/* An assignment may cut off only spaces. */
static tn_status fit_texts(tn_call *call) {
    int32_t size = call->expr->type.size;
    bool cuts_anything = tn_variant(call) == TN_EXPLICIT_CAST;
    TN_EACH_ROW (row, call->rows) {
        tn_text text = tn_text_at(call->operands[0], row);
        tn_text kept = text.size <= (size_t)size ? text : tn_first_characters(text, size);
        for (size_t i = kept.size; !cuts_anything && i < text.size; i++)
            if (text.data[i] != ' ')
                return tn_fail(call->ctx, "value too long for type character varying(%d)", size);
        call->result.texts[row] = kept;
    }
    return TN_OK;
}

static const tn_expr *relabel(tn_context *ctx, const tn_expr *value, tn_sql_type type,
                              tn_cast_context context) {
    static const tn_function written = {0}, unseen = {.traits = TN_UNSEEN};
    bool is_seen = context == TN_EXPLICIT_CAST || value->type.kind == TN_SQL_UNKNOWN;
    return tn_node_call(ctx, is_seen ? &written : &unseen, type, &value, 1);
}

/* NULL if the values need not change. */
static const tn_function *conversion(tn_sql_kind from, tn_sql_kind to) {
    static const tn_function narrow = {.kernel = to_integers, .traits = TN_MAY_FAIL};
    static const tn_function truth = {.kernel = integers_to_booleans};
    static const tn_function exact = {.kernel = integers_to_decimals};
    static const tn_function rounded = {.kernel = doubles_to_decimals, .traits = TN_MAY_FAIL};
    static const tn_function real = {.kernel = to_doubles};
    static const tn_function coarser = {.kernel = to_coarser_times};
    static const tn_function finer = {.kernel = to_finer_times};
    static const tn_function finest = {.kernel = to_finer_times, .traits = TN_MAY_FAIL};
    if (tn_is_integer_kind(to)) return from > to ? &narrow : NULL;
    if (to == TN_SQL_NUMERIC) return from == TN_SQL_DOUBLE ? &rounded : &exact;
    if (to == TN_SQL_DOUBLE) return &real;
    if (to == TN_SQL_BOOLEAN) return &truth;
    if (!tn_is_time_kind(to)) return NULL;
    return from > to ? &coarser : to == TN_SQL_NANOSTAMP ? &finest : &finer;
}

static bool is_allowed(tn_sql_kind from, tn_sql_kind to, tn_cast_context context) {
    if (from == TN_SQL_RAW || to == TN_SQL_RAW || to == TN_SQL_UNKNOWN) return false;
    if (to == TN_SQL_PACKED) return false;
    if (from == TN_SQL_UNKNOWN || from == TN_SQL_CELL || tn_widens_to(from, to)) return true;
    if (to == TN_SQL_CELL) return false;
    if (to == TN_SQL_TEXT || tn_widens_to(to, from)) return context != TN_IMPLICIT_CAST;
    return context == TN_EXPLICIT_CAST &&
           (from == TN_SQL_TEXT || (from == TN_SQL_INTEGER && to == TN_SQL_BOOLEAN) ||
            (from == TN_SQL_BOOLEAN && to == TN_SQL_INTEGER));
}

static const tn_expr *change_kind(tn_context *ctx, const tn_expr *value, tn_sql_type type,
                                  tn_cast_context context) {
    tn_sql_kind from = value->type.kind, to = type.kind;
    if (tn_check_unpacked(ctx, value, "given another type") != TN_OK) return NULL;
    if (!is_allowed(from, to, context))
        return tn_no_expr(
            ctx, "cannot cast type %s to %s%s", tn_sql_kind_name(from), tn_sql_kind_name(to),
            is_allowed(from, to, TN_EXPLICIT_CAST) ? " without an explicit cast" : "");
    type.size = type.scale = 0;
    bool from_text = tn_is_text(tn_storage_of(value->type));
    bool to_text = tn_is_text(tn_storage_of(type));
    if (from_text != to_text)
        return from_text ? tn_read_text(ctx, value, to, context) : tn_cast_to_text(ctx, value);
    const tn_function *function = conversion(from, to);
    return function ? tn_node_call(ctx, function, type, &value, 1)
                    : relabel(ctx, value, type, context);
}

static const tn_expr *change_limit(tn_context *ctx, const tn_expr *value, tn_sql_type type,
                                   tn_cast_context context) {
    static const tn_function digits = {.kernel = fit_decimals, .traits = TN_MAY_FAIL};
    static const tn_function assign = {.kernel = fit_texts, .traits = TN_MAY_FAIL};
    static const tn_function cut = {.kernel = fit_texts, .variant = TN_EXPLICIT_CAST};
    if (!type.size) return relabel(ctx, value, type, context);
    const tn_function *function = type.kind == TN_SQL_NUMERIC   ? &digits
                                  : context == TN_EXPLICIT_CAST ? &cut
                                                                : &assign;
    return tn_node_call(ctx, function, type, &value, 1);
}

const tn_expr *tn_expr_cast(tn_context *ctx, const tn_expr *value, tn_sql_type type,
                            tn_cast_context context) {
    if (value && type.kind == TN_SQL_PACKED && tn_is_null_constant(value))
        return tn_expr_constant(ctx, type, NULL);
    if (value && tn_is_uuid(type) && !tn_is_uuid(value->type)) {
        value = tn_expr_cast(ctx, value, tn_type_of_kind(TN_SQL_TEXT), TN_EXPLICIT_CAST);
        return tn_node_call(ctx, &tn_checked_uuid_of_text, type, &value, 1);
    }
    if (value && tn_is_binary(value->type) &&
        (context == TN_EXPLICIT_CAST || (tn_is_uuid(value->type) && !tn_is_binary(type))))
        value = tn_cast_to_text(ctx, value);
    if (value && value->type.kind != type.kind) value = change_kind(ctx, value, type, context);
    if (!value) return NULL;
    if (type.kind == TN_SQL_PACKED && !tn_same_arrow_type(value->type.arrow, type.arrow) &&
        !tn_same_opaque_type(value->type.arrow, type.arrow))
        return tn_no_expr(ctx, "cannot cast a list, struct or extension to another");
    if (value->type.size != type.size || value->type.scale != type.scale)
        return change_limit(ctx, value, type, context);
    if (!tn_same_arrow_type(value->type.arrow, type.arrow) ||
        (type.kind == TN_SQL_CELL && value->type.origin != type.origin))
        return relabel(ctx, value, type, TN_IMPLICIT_CAST);
    return value;
}

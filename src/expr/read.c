#include "expr/read.h"

#include "base/text.h"
#include "expr/bad_cell.h"
#include "expr/cells.h"
#include "expr/node.h"
#include "expr/values.h"
#include "value/calendar.h"
#include "value/parse.h"

#include <math.h>

/* A cell is a numeric first, and so is rounded where text would be refused. */
static tn_parse_result parse_integer(tn_text text, bool is_cell, tn_sql_kind kind, int64_t *value) {
    tn_parse_result result = tn_parse_integer(text, value);
    tn_decimal decimal;
    if (result == TN_MALFORMED && is_cell && tn_parse_decimal(text, &decimal) == TN_PARSED)
        result = tn_decimal_to_integer(decimal, value) ? TN_PARSED : TN_OUT_OF_RANGE;
    return result == TN_PARSED && !tn_integer_fits(*value, kind) ? TN_OUT_OF_RANGE : result;
}

/* Text that is no time may be infinity, spelled as a number's is. */
static tn_parse_result or_infinity(tn_parse_result result, tn_text text, int64_t infinity,
                                   int64_t *time) {
    double number;
    if (result == TN_PARSED || tn_parse_double(text, &number) != TN_PARSED || !isinf(number))
        return result;
    *time = number < 0 ? -infinity : infinity;
    return TN_PARSED;
}

static tn_parse_result parse(tn_text text, bool is_cell, tn_sql_kind kind, void *value) {
    switch (kind) {
    case TN_SQL_BOOLEAN: return tn_parse_boolean(text, value);
    case TN_SQL_NUMERIC: return tn_parse_decimal(text, value);
    case TN_SQL_DOUBLE: return tn_parse_double(text, value);
    case TN_SQL_DATE: return or_infinity(tn_parse_date(text, value), text, TN_INFINITE_DATE, value);
    case TN_SQL_TIMESTAMP:
        return or_infinity(tn_parse_timestamp(text, value), text, TN_INFINITE_TIMESTAMP, value);
    case TN_SQL_NANOSTAMP: return tn_parse_nanostamp(text, value);
    default: return parse_integer(text, is_cell, kind, value);
    }
}

static void raise_bad_text(tn_context *ctx, bool misuse, tn_text text, tn_sql_kind kind,
                           tn_parse_result fault) {
    const char *type = kind == TN_SQL_TIMESTAMP ? "timestamp" : tn_sql_kind_name(kind);
    tn_phrase shown = tn_excerpt(text);
    if (fault == TN_MALFORMED)
        tn_raise(ctx, misuse, NULL, 0, "invalid input syntax for type %s: \"%s\"", type,
                 shown.text);
    else if (tn_is_time_kind(kind))
        tn_raise(ctx, misuse, NULL, 0, "date/time field value out of range: \"%s\"", shown.text);
    else
        tn_raise(ctx, misuse, NULL, 0, "value \"%s\" is out of range for type %s", shown.text,
                 type);
}

static tn_status fail_to_read(const tn_call *call, tn_text text, tn_sql_kind kind,
                              tn_parse_result fault) {
    tn_sql_type from = tn_operand_type(call, 0);
    if (from.kind != TN_SQL_CELL) {
        raise_bad_text(call->ctx, false, text, kind, fault);
        return TN_FAILED;
    }
    tn_phrase words = {"is not a number"};
    if (tn_is_time_kind(kind))
        words = (tn_phrase){"is not an ISO date or timestamp"};
    else if (kind == TN_SQL_BOOLEAN)
        words = (tn_phrase){"is not a boolean"};
    else if (fault == TN_OUT_OF_RANGE)
        snprintf(words.text, sizeof words.text, "is out of range for type %s",
                 tn_sql_kind_name(kind));
    tn_raise_bad_cell(call->ctx, from.origin, text, words.text, NULL);
    return TN_FAILED;
}

/* Reads as many of the first rows as the fast readers can, and returns the rest. */
static tn_rows read_in_bulk(const tn_call *call, tn_sql_kind kind) {
    tn_vector texts = call->operands[0];
    tn_rows rows = call->rows;
    const uint16_t *list = tn_rows_if_sparse(rows);
    size_t done = 0;
    if (texts.mask && kind == TN_SQL_NUMERIC)
        done = tn_parse_decimals(texts.values, list, rows.count, call->result.decimals);
    else if (texts.mask && kind == TN_SQL_TIMESTAMP)
        done = tn_parse_timestamps(texts.values, list, rows.count, call->result.integers);
    return (tn_rows){rows.list + done, rows.count - done};
}

static tn_status read_kind(tn_call *call, tn_sql_kind kind) {
    bool is_cell = tn_operand_type(call, 0).kind == TN_SQL_CELL;
    size_t size = tn_value_size(call->result.storage);
    tn_rows rest = read_in_bulk(call, kind);
    TN_EACH_ROW (row, rest) {
        tn_text text = tn_text_at(call->operands[0], row);
        tn_parse_result result =
            parse(text, is_cell, kind, (char *)call->result.values + row * size);
        if (result != TN_PARSED) return fail_to_read(call, text, kind, result);
    }
    return TN_OK;
}

static tn_status read_values(tn_call *call) { return read_kind(call, call->expr->type.kind); }

/* Only a cast may drop a cell's time of day. */
static tn_status read_whole_days(tn_call *call) {
    TN_TRY(read_kind(call, TN_SQL_TIMESTAMP));
    int64_t *values = call->result.integers;
    TN_EACH_ROW (row, call->rows) {
        if (values[row] % TN_DAY_MICROSECONDS && !tn_is_infinite_timestamp(values[row])) {
            tn_raise_bad_cell(call->ctx, tn_operand_type(call, 0).origin,
                              tn_text_at(call->operands[0], row), "is not a date",
                              "use ::date to drop its time, or ::timestamp to keep it");
            return TN_FAILED;
        }
        values[row] = tn_date_of_timestamp(values[row]);
    }
    return TN_OK;
}

static const tn_expr *read_literal(tn_context *ctx, tn_text text, tn_sql_kind kind) {
    tn_datum value;
    tn_parse_result result = parse(text, false, kind, &value);
    if (result == TN_PARSED) return tn_expr_constant(ctx, tn_type_of_kind(kind), &value);
    raise_bad_text(ctx, true, text, kind, result);
    return NULL;
}

const tn_expr *tn_read_text(tn_context *ctx, const tn_expr *text, tn_sql_kind kind,
                            tn_cast_context context) {
    static const tn_function cast = {.kernel = read_values, .traits = TN_MAY_FAIL};
    static const tn_function use = {.kernel = read_values, .traits = TN_MAY_FAIL | TN_UNSEEN};
    static const tn_function day = {.kernel = read_whole_days, .traits = TN_MAY_FAIL | TN_UNSEEN};
    if (text->type.kind == TN_SQL_UNKNOWN && text->kind == TN_CONSTANT && !text->is_null)
        return read_literal(ctx, text->value.text, kind);
    tn_note_thousands(ctx, text->type);
    const tn_function *function = &cast;
    if (text->type.kind == TN_SQL_CELL && context == TN_IMPLICIT_CAST)
        function = kind == TN_SQL_DATE ? &day : &use;
    return tn_node_call(ctx, function, tn_type_of_kind(kind), &text, 1);
}

static tn_status make_instants(tn_call *call) {
    tn_vector times = call->operands[0];
    tn_sql_kind kind = tn_operand_type(call, 0).kind;
    int64_t unit = tn_nanoseconds_in(kind);
    TN_EACH_ROW (row, call->rows) {
        tn_decimal *instant = &call->result.decimals[row];
        tn_parse_result result = TN_PARSED;
        if (tn_is_time_kind(kind))
            *instant = (tn_decimal){.digits = (tn_int128)tn_integer_at(times, row) * unit};
        else
            result = tn_parse_instant(tn_text_at(times, row), instant);
        if (result != TN_PARSED)
            return fail_to_read(call, tn_text_at(times, row), TN_SQL_TIMESTAMP, result);
    }
    return TN_OK;
}

const tn_expr *tn_instant_of(tn_context *ctx, const tn_expr *time) {
    static const tn_function of_time = {
        .kernel = make_instants, .result = TN_SQL_NUMERIC, .traits = TN_UNSEEN};
    static const tn_function of_text = {
        .kernel = make_instants, .result = TN_SQL_NUMERIC, .traits = TN_MAY_FAIL | TN_UNSEEN};
    return time ? tn_node_of(ctx, tn_is_time_kind(time->type.kind) ? &of_time : &of_text, time)
                : NULL;
}

const tn_expr *tn_expr_number(tn_context *ctx, const char *literal) {
    tn_text text = tn_text_of(literal);
    text.data = tn_arena_string(ctx, &ctx->arena, text); /* for the slack */
    if (!text.data) return NULL;
    int64_t value;
    if (tn_parse_integer(text, &value) != TN_PARSED) {
        tn_datum unused;
        bool needs_double = strpbrk(literal, "eE") &&
                            parse(text, false, TN_SQL_NUMERIC, &unused) == TN_OUT_OF_RANGE;
        return read_literal(ctx, text, needs_double ? TN_SQL_DOUBLE : TN_SQL_NUMERIC);
    }
    bool is_narrow = tn_integer_fits(value, TN_SQL_INTEGER);
    return tn_expr_integer(ctx, is_narrow ? TN_SQL_INTEGER : TN_SQL_BIGINT, value);
}

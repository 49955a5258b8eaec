#include "expr/spell.h"

#include "base/text.h"
#include "expr/declared.h"
#include "expr/node.h"
#include "expr/uuid.h"
#include "value/calendar.h"
#include "value/format.h"
#include "value/quoting.h"

#include <ctype.h>

/* A timestamp that has a time zone is an instant, and is shown in UTC. */
static char *put_zone(char *to, tn_sql_type type) {
    return type.arrow && tn_arrow_values_of(type)->has_zone ? mempcpy(to, "+00", 3) : to;
}

char *tn_format_value(char *to, tn_sql_type type, tn_vector values, size_t row) {
    if (tn_is_short_float(type)) return tn_format_float(to, (float)tn_double_at(values, row));
    if (tn_is_time_of_day(type)) return tn_format_time_of_day(to, *tn_decimal_at(values, row));
    switch (type.kind) {
    case TN_SQL_BOOLEAN: return tn_format_boolean(to, tn_integer_at(values, row));
    case TN_SQL_NUMERIC: return tn_format_decimal(to, *tn_decimal_at(values, row));
    case TN_SQL_DOUBLE: return tn_format_double(to, tn_double_at(values, row));
    case TN_SQL_DATE: return tn_format_date(to, tn_integer_at(values, row));
    case TN_SQL_TIMESTAMP:
        to = tn_format_timestamp(to, tn_integer_at(values, row));
        return tn_is_infinite_timestamp(tn_integer_at(values, row)) ? to : put_zone(to, type);
    case TN_SQL_NANOSTAMP:
        return put_zone(tn_format_nanostamp(to, tn_integer_at(values, row)), type);
    default: return tn_format_integer(to, tn_integer_at(values, row));
    }
}

static tn_status format_values(tn_call *call) {
    tn_vector values = call->operands[0];
    tn_sql_type type = tn_operand_type(call, 0);
    TN_EACH_ROW (row, call->rows) {
        size_t size = type.kind == TN_SQL_NUMERIC ? tn_decimal_room(*tn_decimal_at(values, row))
                                                  : TN_FORMAT_ROOM;
        char *to = tn_scratch_room(call->scratch, size);
        if (!to) return TN_FAILED;
        if (!tn_null_at(values, row)) to = tn_format_value(to, type, values, row);
        call->result.texts[row] = tn_scratch_keep(call->scratch, to);
    }
    return TN_OK;
}

static tn_status name_truths(tn_call *call) {
    static const char words[sizeof "falsetrue" + TN_SLACK] = "falsetrue";
    const tn_text names[] = {{words, 5}, {words + 5, 4}};
    TN_EACH_ROW (row, call->rows)
        call->result.texts[row] = names[tn_integer_at(call->operands[0], row) != 0];
    return TN_OK;
}

static tn_status spell_bytes(tn_call *call) {
    TN_EACH_ROW (row, call->rows) {
        tn_text bytes = tn_text_at(call->operands[0], row);
        char *to = tn_scratch_room(call->scratch, 2 * bytes.size + 2);
        if (!to) return TN_FAILED;
        to = mempcpy(to, "\\x", 2);
        for (size_t i = 0; i < bytes.size; i++) to = tn_put_hex(to, (uint8_t)bytes.data[i]);
        call->result.texts[row] = tn_scratch_keep(call->scratch, to);
    }
    return TN_OK;
}

const tn_expr *tn_spelled(tn_context *ctx, const tn_expr *value) {
    static const tn_function spell = {
        .kernel = format_values, .result = TN_SQL_TEXT, .traits = TN_UNSEEN};
    if (!value || tn_check_unpacked(ctx, value, "written as text") != TN_OK) return NULL;
    if (tn_is_binary(value->type)) return tn_cast_to_text(ctx, value);
    return tn_is_text(tn_storage_of(value->type)) ? value : tn_node_of(ctx, &spell, value);
}

const tn_expr *tn_cast_to_text(tn_context *ctx, const tn_expr *value) {
    static const tn_function of_boolean = {.kernel = name_truths, .result = TN_SQL_TEXT};
    static const tn_function of_other = {.kernel = format_values, .result = TN_SQL_TEXT};
    static const tn_function of_bytes = {.kernel = spell_bytes, .result = TN_SQL_TEXT};
    if (tn_is_uuid(value->type)) return tn_node_of(ctx, &tn_text_of_uuid, value);
    if (tn_is_binary(value->type) || tn_is_opaque(value->type))
        return tn_node_of(ctx, &of_bytes, value);
    return tn_node_of(ctx, value->type.kind == TN_SQL_BOOLEAN ? &of_boolean : &of_other, value);
}

static tn_status quote_fields(tn_call *call) {
    tn_vector texts = call->operands[0];
    char delimiter = (char)tn_integer_at(call->operands[1], 0);
    TN_EACH_ROW (row, call->rows) {
        tn_text text = tn_text_at(texts, row);
        if (text.size ? tn_needs_quotes(text, delimiter) : !tn_null_at(texts, row)) {
            char *to = tn_scratch_room(call->scratch, 2 * text.size + 2);
            if (!to) return TN_FAILED;
            text = tn_scratch_keep(call->scratch, tn_put_quoted(to, text));
        }
        call->result.texts[row] = text;
    }
    return TN_OK;
}

const tn_expr *tn_expr_output(tn_context *ctx, const tn_expr *value, char delimiter) {
    static const tn_function plain = {
        .kernel = format_values, .result = TN_SQL_RAW, .traits = TN_SEES_NULLS | TN_UNSEEN};
    static const tn_function quoted = {.kernel = quote_fields, .traits = TN_SEES_NULLS | TN_UNSEEN};
    if (!value || value->type.kind == TN_SQL_RAW) return value;
    bool occurs_in_values = isalnum((unsigned char)delimiter) || strchr("+-.: ", delimiter);
    if (!tn_is_text(tn_storage_of(value->type)) && !occurs_in_values)
        return tn_node_of(ctx, &plain, value);
    const tn_expr *operands[] = {tn_spelled(ctx, value),
                                 tn_expr_integer(ctx, TN_SQL_INTEGER, delimiter)};
    return tn_node_call(ctx, &quoted, tn_type_of_kind(TN_SQL_RAW), operands, 2);
}

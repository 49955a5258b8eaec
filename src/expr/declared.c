#include "expr/declared.h"

#include "base/text.h"
#include "base/utf8.h"
#include "expr/canonical.h"
#include "expr/coerce.h"
#include "expr/node.h"
#include "expr/spell.h"

#include <math.h>

static const tn_arrow_type binary = {TN_ARROW_BYTES, 4, .is_binary = true, .format = "z",
                                     .name = ""};
static const tn_arrow_type instant = {
    TN_ARROW_TIMESTAMP,  8,         .scale = TN_MICROSECOND_DIGITS, .has_zone = true,
    .format = "tsu:UTC", .name = ""};

static tn_sql_kind integer_kind(size_t bits) {
    return bits <= 16 ? TN_SQL_SMALLINT : bits <= 32 ? TN_SQL_INTEGER : TN_SQL_BIGINT;
}

static tn_sql_kind kind_of(const tn_arrow_type *type) {
    if (type->is_opaque) return TN_SQL_PACKED;
    if (tn_arrow_storage(type) == TN_DECIMAL) return TN_SQL_NUMERIC;
    switch (type->kind) {
    case TN_ARROW_NULL: return TN_SQL_UNKNOWN;
    case TN_ARROW_BOOLEAN: return TN_SQL_BOOLEAN;
    case TN_ARROW_SIGNED: return integer_kind(8 * type->size);
    case TN_ARROW_UNSIGNED: return integer_kind(8 * type->size + 1);
    case TN_ARROW_FLOAT: return TN_SQL_DOUBLE;
    case TN_ARROW_DATE: return TN_SQL_DATE;
    case TN_ARROW_TIMESTAMP:
        return type->scale == TN_NANOSECOND_DIGITS ? TN_SQL_NANOSTAMP : TN_SQL_TIMESTAMP;
    case TN_ARROW_BYTES:
    case TN_ARROW_VIEW:
    case TN_ARROW_FIXED_BYTES: return TN_SQL_TEXT;
    default: return TN_SQL_PACKED;
    }
}

tn_sql_type tn_declared_type(const tn_arrow_type *type) {
    return (tn_sql_type){.kind = kind_of(tn_arrow_value_type(type)), .arrow = type};
}

static bool holds(const tn_arrow_type *wide, const tn_expr *value) {
    const tn_arrow_type *own = tn_arrow_values_of(value->type);
    if (tn_same_arrow_type(wide, value->type.arrow) || tn_is_null_constant(value) ||
        (own && own->kind == TN_ARROW_NULL))
        return true;
    if (wide->dictionary) return false;
    if (wide->is_opaque || tn_is_opaque(value->type))
        return tn_same_opaque_type(wide, value->type.arrow);
    switch (wide->kind) {
    case TN_ARROW_TIMESTAMP: return wide->scale >= (own ? own->scale : TN_MICROSECOND_DIGITS);
    case TN_ARROW_BYTES:
    case TN_ARROW_VIEW: return wide->is_binary || !own || !own->is_binary;
    case TN_ARROW_UNSIGNED:
    case TN_ARROW_FLOAT: return own && own->kind == wide->kind && own->size <= wide->size;
    case TN_ARROW_TIME:
    case TN_ARROW_DURATION: return own && own->kind == wide->kind && own->scale <= wide->scale;
    default: return false;
    }
}

const tn_arrow_type *tn_common_arrow_type(tn_sql_kind kind, const tn_expr *const *values,
                                          size_t count) {
    const tn_arrow_type *widest = NULL;
    for (size_t i = 0; i < count; i++)
        if (values[i]->type.kind == kind && values[i]->type.arrow &&
            !(widest && holds(widest, values[i])))
            widest = values[i]->type.arrow;
    for (size_t i = 0; widest && i < count; i++)
        if (!holds(widest, values[i])) widest = NULL;
    for (size_t i = 0; !widest && i < count; i++) {
        const tn_arrow_type *own = tn_arrow_values_of(values[i]->type);
        if (own && own->is_binary && !own->is_uuid && kind == TN_SQL_TEXT) widest = &binary;
        if (own && own->has_zone && kind == TN_SQL_TIMESTAMP) widest = &instant;
    }
    return widest;
}

tn_sql_type tn_loosened_type(tn_sql_type type) {
    const tn_arrow_type *own = tn_arrow_values_of(type);
    if (!own || type.kind == TN_SQL_PACKED) return type;
    bool holds_all = own->is_uuid || own->kind == TN_ARROW_BYTES || own->kind == TN_ARROW_VIEW ||
                     (own->kind == TN_ARROW_TIMESTAMP && own->scale >= TN_MICROSECOND_DIGITS);
    type.arrow = holds_all ? own : own->is_binary ? &binary : own->has_zone ? &instant : NULL;
    if (own->kind == TN_ARROW_DECIMAL && own->precision <= TN_DECIMAL_DIGITS)
        type.size = own->precision, type.scale = own->scale;
    return type;
}

static const char *name_of(const tn_expr *value) {
    return value->name ? value->name : value->type.arrow ? value->type.arrow->name : "?column?";
}

/* An extension's parameters are shown if they are text. */
static tn_phrase type_name_of(tn_sql_type type) {
    tn_phrase name;
    if (!tn_is_opaque(type)) {
        snprintf(name.text, sizeof name.text, "%s",
                 type.kind == TN_SQL_PACKED ? tn_arrow_kind_name(type.arrow)
                                            : tn_sql_kind_name(type.kind));
        return name;
    }
    tn_text parameters = tn_arrow_extension_parameters(type.arrow);
    if (!tn_is_utf8(parameters)) parameters.size = 0;
    snprintf(name.text, sizeof name.text, "%.100s%s%.100s",
             tn_excerpt(tn_arrow_extension_name(type.arrow)).text, parameters.size ? " " : "",
             tn_excerpt(parameters).text);
    return name;
}

tn_status tn_check_unpacked(tn_context *ctx, const tn_expr *value, const char *used) {
    if (value->type.kind != TN_SQL_PACKED) return TN_OK;
    const tn_arrow_type *type = value->type.arrow;
    const char *remedy = type->kind == TN_ARROW_UNREADABLE ? "convert it"
                         : tn_part_beyond_parquet(type)    ? "it can only be passed on to Arrow"
                         : type->is_opaque
                             ? "convert it to a plain type first, or pass it on to Arrow or Parquet"
                             : "it can only be passed on to Arrow or Parquet";
    return tn_fail_misuse(ctx, "column \"%s\" has the Arrow type %s, which cannot be %s; %s",
                          name_of(value), type_name_of(value->type).text, used, remedy);
}

tn_status tn_check_equatable(tn_context *ctx, const tn_expr *a, const tn_expr *b,
                             const char *used) {
    if (!tn_is_opaque(a->type) && !tn_is_opaque(b->type)) {
        TN_TRY(tn_check_unpacked(ctx, a, used));
        return tn_check_unpacked(ctx, b, used);
    }
    if (tn_same_opaque_type(a->type.arrow, b->type.arrow)) return TN_OK;
    return tn_fail_misuse(ctx,
                          "\"%s\" (%s) and \"%s\" (%s) cannot be compared: an Arrow extension type "
                          "matches only itself; convert them to one type first",
                          name_of(a), type_name_of(a->type).text, name_of(b),
                          type_name_of(b->type).text);
}

static bool is_plain_text(const tn_expr *key) {
    return key->type.kind == TN_SQL_CELL ||
           (key->type.kind == TN_SQL_TEXT && !tn_is_binary(key->type));
}

bool tn_keys_are_typed(const tn_expr *const keys[2]) {
    return !is_plain_text(keys[0]) || !is_plain_text(keys[1]);
}

static bool is_unsigned_long(const tn_expr *key) {
    return key->type.kind == TN_SQL_NUMERIC && key->type.arrow &&
           tn_arrow_values_of(key->type)->kind == TN_ARROW_UNSIGNED;
}

static bool is_whole(const tn_expr *key) {
    return tn_is_integer_kind(key->type.kind) || is_unsigned_long(key);
}

static bool is_spelled(const tn_expr *key) { return !tn_is_text(tn_storage_of(key->type)); }

static tn_status take_low_bits(tn_call *call) {
    TN_EACH_ROW (row, call->rows)
        call->result.integers[row] = (int64_t)tn_decimal_at(call->operands[0], row)->digits;
    return TN_OK;
}

/* A double that is no integer becomes NaN, which no integer equals. */
static tn_status take_whole_doubles(tn_call *call) {
    TN_EACH_ROW (row, call->rows) {
        double value = tn_double_at(call->operands[0], row);
        call->result.decimals[row] = fabs(value) <= 0x1p64 && value == trunc(value)
                                         ? (tn_decimal){.digits = (tn_int128)value}
                                         : (tn_decimal){.number_class = TN_NOT_A_NUMBER};
    }
    return TN_OK;
}

static tn_status make_exact_doubles(tn_call *call) {
    TN_EACH_ROW (row, call->rows) {
        tn_int128 whole = tn_decimal_at(call->operands[0], row)->digits;
        if ((tn_int128)(call->result.doubles[row] = (double)whole) != whole)
            return tn_fail(
                call->ctx,
                "an integer key has too many digits to share a column with floating-point "
                "keys; give the two keys different names");
    }
    return TN_OK;
}

static tn_status check_comparable(tn_context *ctx, const tn_expr *const keys[2]) {
    tn_sql_kind a = keys[0]->type.kind, b = keys[1]->type.kind;
    TN_TRY(tn_check_equatable(ctx, keys[0], keys[1], "a key"));
    if (!is_spelled(keys[0]) || !is_spelled(keys[1]) || tn_widens_to(a, b) || tn_widens_to(b, a))
        return TN_OK;
    return tn_fail_misuse(ctx, "the keys \"%s\" (%s) and \"%s\" (%s) cannot be compared",
                          keys[0]->name, tn_sql_kind_name(a), keys[1]->name, tn_sql_kind_name(b));
}

tn_status tn_match_typed_keys(tn_context *ctx, const tn_expr *keys[2]) {
    static const tn_function bits = {
        .kernel = take_low_bits, .result = TN_SQL_BIGINT, .traits = TN_UNSEEN};
    static const tn_function whole = {
        .kernel = take_whole_doubles, .result = TN_SQL_NUMERIC, .traits = TN_UNSEEN};
    TN_TRY(check_comparable(ctx, keys));
    const tn_expr *const given[] = {keys[0], keys[1]};
    for (size_t i = 0; i < 2; i++) {
        const tn_expr *own = given[i], *other = given[!i], *typed = is_spelled(own) ? own : other;
        if (is_spelled(own) != is_spelled(other))
            keys[i] = tn_node_of(ctx, tn_canonical_against(typed->type), tn_spelled(ctx, own));
        else if (is_unsigned_long(own) && is_unsigned_long(other))
            keys[i] = tn_node_of(ctx, &bits, own);
        else if (own->type.kind == TN_SQL_DOUBLE && is_whole(other))
            keys[i] = tn_node_of(ctx, &whole, own);
    }
    return tn_all_made(keys, 2) ? TN_OK : TN_FAILED;
}

const tn_expr *tn_declared_key(const tn_expr *key) {
    bool is_converted = key->function && key->function->traits & TN_UNSEEN;
    return is_converted && (*key->operands.items)->type.arrow ? *key->operands.items : key;
}

tn_status tn_unify_typed_keys(tn_context *ctx, const tn_expr *keys[2]) {
    static const tn_function exact = {
        .kernel = make_exact_doubles, .result = TN_SQL_DOUBLE, .traits = TN_MAY_FAIL | TN_UNSEEN};
    TN_TRY(check_comparable(ctx, keys));
    const tn_expr *const given[] = {keys[0], keys[1]};
    for (size_t i = 0; i < 2; i++) {
        const tn_expr *own = given[i], *other = given[!i];
        if (own->type.kind == TN_SQL_CELL)
            keys[i] = tn_coerce(ctx, own, TN_SQL_TEXT);
        else if (is_spelled(own) && !is_spelled(other) && other->type.kind != TN_SQL_UNKNOWN)
            keys[i] = tn_cast_to_text(ctx, own);
        else if (is_whole(own) && other->type.kind == TN_SQL_DOUBLE)
            keys[i] = tn_node_of(ctx, &exact, tn_coerce(ctx, own, TN_SQL_NUMERIC));
    }
    tn_sql_type type;
    return tn_unify(ctx, keys, 2, "JOIN", &type);
}

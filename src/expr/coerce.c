#include "expr/coerce.h"

#include "expr/canonical.h"
#include "expr/cells.h"
#include "expr/declared.h"
#include "expr/node.h"
#include "expr/read.h"
#include "expr/spell.h"
#include "expr/uuid.h"
#include "value/cell.h"
#include "value/parse.h"

const tn_expr *tn_coerce(tn_context *ctx, const tn_expr *value, tn_sql_kind kind) {
    if (!value || (value->type.kind == kind && !tn_is_uuid(value->type))) return value;
    return tn_expr_cast(ctx, value, tn_type_of_kind(kind), TN_IMPLICIT_CAST);
}

static bool is_untyped(tn_sql_kind kind) { return kind == TN_SQL_UNKNOWN || kind == TN_SQL_CELL; }

const tn_expr *tn_expr_condition(tn_context *ctx, const tn_expr *value, const char *clause) {
    if (value && value->type.kind != TN_SQL_BOOLEAN && !is_untyped(value->type.kind))
        return tn_no_expr(ctx, "argument of %s must be type boolean, not type %s", clause,
                          tn_sql_kind_name(value->type.kind));
    return tn_coerce(ctx, value, TN_SQL_BOOLEAN);
}

const tn_expr *tn_expr_as_number(tn_context *ctx, const tn_expr *value, const char *user) {
    if (!value || tn_is_number_kind(value->type.kind)) return value;
    if (is_untyped(value->type.kind)) return tn_coerce(ctx, value, TN_SQL_NUMERIC);
    if (tn_check_unpacked(ctx, value, "computed with") != TN_OK) return NULL;
    return tn_no_expr(ctx, "function %s(%s) does not exist", user,
                      tn_sql_kind_name(value->type.kind));
}

/* Widens `*kind` to hold `other` too, if some kind does. */
static bool widen(tn_sql_kind *kind, tn_sql_kind other) {
    if (*kind == TN_SQL_UNKNOWN || tn_widens_to(*kind, other)) *kind = other;
    return other == TN_SQL_UNKNOWN || tn_widens_to(other, *kind);
}

/* A limit stays only if all the values have it. */
static tn_sql_type with_shared_limit(tn_sql_kind kind, const tn_expr *const *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        tn_sql_type type = values[i]->type, first = values[0]->type;
        if (type.kind != kind || type.size != first.size || type.scale != first.scale)
            return tn_type_of_kind(kind);
    }
    return count ? values[0]->type : tn_type_of_kind(kind);
}

tn_status tn_common_type(tn_context *ctx, const tn_expr *const *values, size_t count,
                         const char *clause, tn_sql_type *type) {
    if (!tn_all_made(values, count)) return TN_FAILED;
    tn_sql_kind kind = TN_SQL_UNKNOWN;
    tn_sql_type cells = {0};
    bool has_literal = false;
    for (size_t i = 0; i < count; i++) {
        tn_sql_type next = values[i]->type;
        has_literal |= next.kind == TN_SQL_UNKNOWN && !values[i]->is_null;
        if (next.kind == TN_SQL_CELL) {
            if (!cells.origin) cells = next;
            TN_TRY(tn_merge_cell_types(ctx, &cells, next));
        } else if (!widen(&kind, next.kind)) {
            return tn_fail_misuse(ctx, "%s types %s and %s cannot be matched", clause,
                                  tn_sql_kind_name(kind), tn_sql_kind_name(next.kind));
        }
    }
    if (cells.origin && tn_is_integer_kind(kind)) kind = TN_SQL_NUMERIC;
    if (kind != TN_SQL_UNKNOWN)
        *type = with_shared_limit(kind, values, count);
    else
        *type = cells.origin && !has_literal ? cells : tn_type_of_kind(TN_SQL_TEXT);
    type->arrow = tn_common_arrow_type(type->kind, values, count);
    if (kind == TN_SQL_PACKED && !type->arrow)
        return tn_fail_misuse(
            ctx, "%s lists, structs or extensions of different types cannot be matched", clause);
    return TN_OK;
}

tn_status tn_unify(tn_context *ctx, const tn_expr **values, size_t count, const char *clause,
                   tn_sql_type *type) {
    TN_TRY(tn_common_type(ctx, values, count, clause, type));
    for (size_t i = 0; i < count; i++)
        if (!(values[i] = tn_expr_cast(ctx, values[i], *type, TN_IMPLICIT_CAST))) return TN_FAILED;
    return TN_OK;
}

const char *tn_comparison_name(tn_expr_kind comparison) {
    static const char *const names[] = {"=", "<>", "<", "<=", ">", ">=", "="};
    return names[comparison - TN_EQUAL];
}

static const tn_function *canonical_for(tn_sql_type cell, tn_sql_type other) {
    if (!is_untyped(other.kind)) return tn_canonical_against(other);
    bool agrees = other.kind == TN_SQL_UNKNOWN || other.origin->pattern == cell.origin->pattern;
    return agrees ? tn_canonical_among(cell) : NULL;
}

static tn_sql_kind order_for(tn_sql_type cell, tn_sql_type other) {
    if (tn_is_integer_kind(other.kind)) return TN_SQL_NUMERIC;
    if (other.kind == TN_SQL_DATE) return TN_SQL_TIMESTAMP;
    if (!is_untyped(other.kind)) return other.kind;
    tn_sql_kind own = tn_cells_ordered_as(cell);
    return own == TN_SQL_TEXT && other.kind == TN_SQL_CELL ? tn_cells_ordered_as(other) : own;
}

/* Numeric or timestamp, if the value is one that is spelled as it should be; else text. */
static tn_sql_kind plain_kind_of(const tn_expr *value) {
    tn_sql_type type = value->type;
    if (type.kind == TN_SQL_CELL)
        return type.origin->is_local ? TN_SQL_TEXT : tn_cells_ordered_as(type);
    if (type.kind == TN_SQL_UNKNOWN && value->kind == TN_CONSTANT && !value->is_null) {
        tn_spelling spelling = tn_spelling_of(value->value.text);
        if (spelling == TN_SPELLS_NUMBER) return TN_SQL_NUMERIC;
        return spelling >= TN_SPELLS_DATE ? TN_SQL_TIMESTAMP : TN_SQL_TEXT;
    }
    return tn_is_number_kind(type.kind) ? TN_SQL_NUMERIC
           : tn_is_time_kind(type.kind) ? TN_SQL_TIMESTAMP
                                        : TN_SQL_TEXT;
}

static bool clashes_with(const tn_expr *cell, const tn_expr *other) {
    return cell->type.kind == TN_SQL_CELL && cell->type.origin->is_local &&
           plain_kind_of(other) == tn_cells_ordered_as(cell->type);
}

bool tn_spellings_clash(const tn_expr *a, const tn_expr *b) {
    return clashes_with(a, b) || clashes_with(b, a);
}

/* Whether a time that meets one in nanoseconds might lie beyond what those can count. */
static bool outranges_nanoseconds(tn_context *ctx, const tn_expr *value, const tn_expr *other) {
    tn_sql_kind kind = value->type.kind;
    if (other->type.kind != TN_SQL_NANOSTAMP || kind == TN_SQL_NANOSTAMP ||
        !(tn_is_time_kind(kind) || is_untyped(kind)))
        return false;
    if (value->kind != TN_CONSTANT || value->is_null) return !value->is_null;
    int64_t nanoseconds;
    if (is_untyped(kind))
        return tn_parse_nanostamp(value->value.text, &nanoseconds) == TN_OUT_OF_RANGE;
    const tn_expr *converted = tn_coerce(ctx, value, TN_SQL_NANOSTAMP);
    return converted && converted->kind != TN_CONSTANT;
}

static bool is_uuid_against_text(tn_sql_type own, tn_sql_type other) {
    return tn_is_uuid(own) && !tn_is_binary(other) &&
           (other.kind == TN_SQL_TEXT || is_untyped(other.kind));
}

tn_status tn_choose_reading(tn_context *ctx, tn_expr_kind comparison, const tn_expr *left,
                            const tn_expr *right, tn_common_reading *reading) {
    *reading = (tn_common_reading){.kind = TN_SQL_TEXT};
    tn_sql_type a = left->type, b = right->type;
    const bool is_order = comparison >= TN_LESS && comparison <= TN_GREATER_EQUAL;
    TN_TRY(tn_check_equatable(ctx, left, right, "compared"));
    if (is_order) TN_TRY(tn_check_unpacked(ctx, left, "ordered"));
    if (is_uuid_against_text(a, b) || is_uuid_against_text(b, a)) {
        reading->canonical = &tn_uuid_of_text;
        return TN_OK;
    }
    reading->as_instants =
        outranges_nanoseconds(ctx, left, right) || outranges_nanoseconds(ctx, right, left);
    if (a.kind == TN_SQL_CELL || b.kind == TN_SQL_CELL) {
        tn_sql_type cell = a.kind == TN_SQL_CELL ? a : b, other = a.kind == TN_SQL_CELL ? b : a;
        if (!is_order && !tn_spellings_clash(left, right)) {
            *reading = (tn_common_reading){TN_SQL_TEXT, canonical_for(cell, other), false};
            return TN_OK;
        }
        reading->kind = order_for(cell, other);
        if (reading->kind == TN_SQL_TEXT && is_untyped(other.kind))
            reading->canonical = tn_order_guard(tn_order_guard(cell) ? cell : other);
        return TN_OK;
    }
    tn_sql_kind kind = a.kind;
    if (!widen(&kind, b.kind))
        return tn_fail_misuse(ctx, "operator does not exist: %s %s %s", tn_sql_kind_name(a.kind),
                              tn_comparison_name(comparison), tn_sql_kind_name(b.kind));
    if (kind != TN_SQL_UNKNOWN) reading->kind = reading->as_instants ? TN_SQL_NUMERIC : kind;
    return TN_OK;
}

const tn_expr *tn_apply_reading(tn_context *ctx, const tn_expr *value, tn_common_reading reading) {
    if (reading.as_instants) return tn_instant_of(ctx, value);
    if (tn_is_uuid(value->type)) return value;
    if (reading.canonical) return tn_node_of(ctx, reading.canonical, tn_spelled(ctx, value));
    if (tn_is_integer_kind(reading.kind) && tn_is_integer_kind(value->type.kind)) return value;
    return tn_coerce(ctx, value, reading.kind);
}

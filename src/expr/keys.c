/* keys.c: values as what joins and groupings hash, and as what sorts order. */
#include "expr/keys.h"

#include "expr/bad_cell.h"
#include "expr/canonical.h"
#include "expr/cells.h"
#include "expr/coerce.h"
#include "expr/declared.h"
#include "expr/node.h"
#include "expr/values.h"
#include "value/ordering.h"
#include "value/short_number.h"
#include "value/units.h"

#include <math.h>

static tn_status key_doubles(tn_call *call) {
    TN_EACH_ROW (row, call->rows) {
        double value = tn_double_at(call->operands[0], row);
        value = isnan(value) ? NAN : value == 0 ? 0 : value;
        call->result.integers[row] = (int64_t)tn_load64(&value);
    }
    return TN_OK;
}

/* As key_decimals does, for whole numbers. The keys replace them. */
static TN_VECTORISED bool key_whole_numbers(int64_t *restrict words, size_t count,
                                            tn_text *restrict keys) {
    uint64_t large = 0;
    for (size_t row = 0; row < count; row++) {
        large |= ((uint64_t)words[row] + (UINT64_C(1) << 54)) >> 55;
        words[row] = (int64_t)((uint64_t)words[row] << 8);
    }
    for (size_t row = 0; row < count; row++)
        keys[row] = (tn_text){(const char *)&words[row], sizeof *words};
    return !large;
}

/* Most take eight bytes, which a hash table neither stores nor compares. */
static tn_status key_decimals(tn_call *call) {
    const int64_t most = INT64_MAX >> 8;
    const tn_vector values = call->operands[0];
    if (values.mask && !tn_rows_if_sparse(call->rows) && !tn_decimal_at(values, 0)->scale) {
        int64_t *words = tn_scratch_take(call->scratch, call->rows.count * sizeof *words);
        if (!words) return TN_FAILED;
        if (tn_units_of(values.values, call->rows.count, 0, words) &&
            key_whole_numbers(words, call->rows.count, call->result.texts))
            return TN_OK;
    }
    char *to = tn_scratch_room(call->scratch, call->rows.count * sizeof(tn_decimal));
    if (!to) return TN_FAILED;
    TN_EACH_ROW (row, call->rows) {
        tn_decimal value = tn_decimal_trimmed(*tn_decimal_at(call->operands[0], row));
        size_t size = sizeof(uint64_t);
        if (value.number_class == TN_FINITE && value.scale <= UINT8_MAX && value.digits >= -most &&
            value.digits <= most)
            tn_store64(to, (uint64_t)value.digits << 8 | (uint64_t)value.scale);
        else
            memcpy(to, &value, size = sizeof value);
        call->result.texts[row] = (tn_text){to, size};
        to += size;
    }
    tn_scratch_keep(call->scratch, to);
    return TN_OK;
}

const tn_expr *tn_expr_equality_key(tn_context *ctx, const tn_expr *value) {
    static const tn_function of_double = {
        .kernel = key_doubles, .result = TN_SQL_BIGINT, .traits = TN_UNSEEN};
    static const tn_function of_decimal = {
        .kernel = key_decimals, .result = TN_SQL_TEXT, .traits = TN_UNSEEN};
    if (!value || tn_check_equatable(ctx, value, value, "compared") != TN_OK) return NULL;
    tn_sql_kind kind = value->type.kind;
    const tn_function *function = kind == TN_SQL_DOUBLE    ? &of_double
                                  : kind == TN_SQL_NUMERIC ? &of_decimal
                                  : kind == TN_SQL_CELL    ? tn_canonical_among(value->type)
                                                           : NULL;
    return function ? tn_node_of(ctx, function, value) : value;
}

static tn_status key_units(tn_call *call) {
    const tn_vector values = call->operands[0];
    if (!values.mask || tn_rows_if_sparse(call->rows) ||
        !tn_units_of(values.values, call->rows.count, tn_decimal_at(values, 0)->scale,
                     call->result.integers))
        TN_EACH_ROW (row, call->rows)
            call->result.integers[row] = (int64_t)tn_decimal_at(values, row)->digits;
    return TN_OK;
}

const tn_expr *tn_expr_grouping_key(tn_context *ctx, const tn_expr *value) {
    static const tn_function of_units = {
        .kernel = key_units, .result = TN_SQL_BIGINT, .traits = TN_UNSEEN};
    return value && value->function && value->function->traits & TN_GIVES_UNITS
               ? tn_node_of(ctx, &of_units, value)
               : tn_expr_equality_key(ctx, value);
}

/* The only cells among the items are those that are ordered as numbers. NULL if one is none. */
static char *order_value(char *to, tn_sql_kind kind, tn_vector values, size_t row) {
    switch (kind) {
    case TN_SQL_NUMERIC: return tn_order_decimal(to, tn_decimal_at(values, row));
    case TN_SQL_DOUBLE: return tn_order_double(to, tn_double_at(values, row));
    case TN_SQL_TEXT: return tn_order_text(to, tn_text_at(values, row));
    case TN_SQL_CELL: return tn_order_number_cell(to, tn_text_at(values, row));
    default: return tn_order_integer(to, tn_integer_at(values, row));
    }
}

static char *order_item(const tn_call *call, size_t operand, size_t row, char *to) {
    enum { NULL_FIRST, PRESENT, NULL_LAST };
    tn_vector values = call->operands[operand];
    int64_t flags = tn_integer_at(call->operands[operand + 1], 0);
    if (tn_null_at(values, row)) {
        *to++ = flags & TN_NULLS_FIRST ? NULL_FIRST : NULL_LAST;
        return to;
    }
    *to++ = PRESENT;
    tn_sql_type type = tn_operand_type(call, operand);
    char *end = order_value(to, type.kind, values, row);
    if (!end && flags & TN_TEXT_LAST) {
        *to = (char)UINT8_MAX;
        end = tn_order_text(to + 1, tn_text_at(values, row));
    }
    if (!end)
        tn_raise_bad_cell(call->ctx, type.origin, tn_text_at(values, row),
                          "is not a number, and the column is ordered as numbers", NULL);
    else if (flags & TN_DESCENDING)
        for (; to < end; to++) *to = (char)~*to;
    return end;
}

static size_t sort_key_room(const tn_call *call, size_t row) {
    size_t room = 0;
    for (size_t i = 0; i < call->expr->operands.count; i += 2) {
        tn_sql_kind kind = tn_operand_type(call, i).kind;
        bool is_text = kind == TN_SQL_TEXT || kind == TN_SQL_CELL;
        room += 1 + tn_ordering_room(is_text ? tn_text_at(call->operands[i], row).size : 0);
    }
    return room;
}

static tn_status make_sort_keys(tn_call *call) {
    TN_EACH_ROW (row, call->rows) {
        char *to = tn_scratch_room(call->scratch, sort_key_room(call, row));
        for (size_t i = 0; to && i < call->expr->operands.count; i += 2)
            to = order_item(call, i, row, to);
        if (!to) return TN_FAILED;
        call->result.texts[row] = tn_scratch_keep(call->scratch, to);
    }
    return TN_OK;
}

const tn_function tn_sort_key_function = {.kernel = make_sort_keys,
                                          .traits = TN_SEES_NULLS | TN_MAY_FAIL};

static const tn_expr *sortable(tn_context *ctx, const tn_expr *value) {
    if (value && tn_check_unpacked(ctx, value, "ordered") != TN_OK) return NULL;
    if (value && value->type.kind == TN_SQL_UNKNOWN) return tn_coerce(ctx, value, TN_SQL_TEXT);
    if (!value || value->type.kind != TN_SQL_CELL) return value;
    tn_note_thousands(ctx, value->type);
    bool is_number = tn_cells_ordered_as(value->type) == TN_SQL_NUMERIC;
    return is_number ? value : tn_ordered_like(ctx, value, value->type);
}

static int64_t rank_of_double(double value) {
    const int64_t magnitude = (int64_t)tn_load64(&value) & INT64_MAX;
    return isnan(value) ? INT64_MAX : value < 0 ? -magnitude : magnitude;
}

/* The quotient of two exact doubles is rounded correctly, so it never falls as numbers rise. */
static TN_ALWAYS_INLINE bool rank_number(tn_int128 digits, int32_t scale, int64_t *rank) {
    const int64_t most = INT64_C(1) << 53;
    if (digits > most || digits < -most || scale >= TN_WORD_DIGITS) return false;
    *rank = rank_of_double((double)(int64_t)digits / (double)(int64_t)tn_powers_of_ten[scale]);
    return true;
}

static TN_ALWAYS_INLINE bool rank_value(tn_sql_kind kind, tn_vector values, size_t row,
                                        int64_t *rank) {
    if (kind == TN_SQL_NUMERIC) {
        const tn_decimal *value = tn_decimal_at(values, row);
        return value->number_class == TN_FINITE && rank_number(value->digits, value->scale, rank);
    }
    if (kind == TN_SQL_CELL) {
        tn_short_number value;
        return tn_read_short_number(tn_text_at(values, row), &value) &&
               rank_number(value.negative ? -(int64_t)value.digits : (int64_t)value.digits,
                           value.scale, rank);
    }
    if (kind == TN_SQL_TEXT) {
        const tn_text text = tn_text_at(values, row);
        const uint64_t start = __builtin_bswap64(tn_load64(text.data));
        *rank = (int64_t)((text.size < 8 ? start & ~(UINT64_MAX >> 8 * text.size) : start) >> 1);
    } else {
        *rank = kind == TN_SQL_DOUBLE ? rank_of_double(tn_double_at(values, row))
                                      : tn_integer_at(values, row);
    }
    return true;
}

/* The operands after the flags are later items. Their cells are left for the sort key to judge. */
static void unrank_doubtful(tn_call *call) {
    for (size_t i = 2; i < call->expr->operands.count; i++) {
        if (tn_operand_type(call, i).kind != TN_SQL_CELL) continue;
        const tn_vector cells = call->operands[i];
        TN_EACH_ROW (row, call->rows)
            if (!tn_null_at(cells, row) &&
                !tn_read_short_number(tn_text_at(cells, row), &(tn_short_number){0}))
                tn_result_set_null(&call->result, row);
    }
}

static TN_VECTORISED void flip_all(int64_t *restrict to, const int64_t *restrict from, size_t count,
                                   int64_t flip) {
    for (size_t row = 0; row < count; row++) to[row] = from[row] ^ flip;
}

/* As rank_number does. False if that would refuse one. */
static TN_VECTORISED bool rank_units(int64_t *ranks, size_t count, double divisor, int64_t flip) {
    uint64_t large = 0;
    for (size_t row = 0; row < count; row++) {
        const int64_t units = ranks[row], sign = units >> 63;
        const union {
            double quotient;
            int64_t bits;
        } number = {(double)units / divisor};
        large |= ((uint64_t)units + (UINT64_C(1) << 53)) >> 54;
        ranks[row] = (((number.bits & INT64_MAX) ^ sign) - sign) ^ flip;
    }
    return !large;
}

/* Ranks all places up to the last row's, if they hold integers or units and no NULL. */
static bool rank_densely(tn_call *call, int64_t flip) {
    const tn_vector values = call->operands[0];
    const tn_type storage = tn_storage_of(tn_operand_type(call, 0));
    const size_t span = tn_dense_span(call->rows);
    int64_t *ranks = call->result.integers;
    if (!span || !values.mask || values.validity) return false;
    if (storage == TN_INT64) flip_all(ranks, values.values, span, flip);
    if (storage != TN_DECIMAL) return storage == TN_INT64;
    const int32_t scale = tn_decimal_at(values, *call->rows.list)->scale;
    return scale < TN_WORD_DIGITS && tn_units_of(values.values, span, scale, ranks) &&
           rank_units(ranks, span, (double)(int64_t)tn_powers_of_ten[scale], flip);
}

static void rank_singly(tn_call *call, int64_t flags, int64_t flip) {
    const tn_vector values = call->operands[0];
    const tn_sql_kind kind = tn_operand_type(call, 0).kind;
    int64_t *ranks = call->result.integers;
    TN_EACH_ROW (row, call->rows) {
        int64_t rank;
        if (tn_null_at(values, row))
            ranks[row] = flags & TN_NULLS_FIRST ? INT64_MIN : INT64_MAX;
        else if (rank_value(kind, values, row, &rank))
            ranks[row] = rank ^ flip;
        else
            tn_result_set_null(&call->result, row);
    }
}

static tn_status make_ranks(tn_call *call) {
    const int64_t flags = tn_integer_at(call->operands[1], 0),
                  flip = flags & TN_DESCENDING ? -1 : 0;
    if (!rank_densely(call, flip)) rank_singly(call, flags, flip);
    unrank_doubtful(call);
    return TN_OK;
}

static const tn_expr *flags_of(tn_context *ctx, tn_order_item item) {
    return tn_expr_integer(ctx, TN_SQL_INTEGER,
                           item.descending * TN_DESCENDING | item.nulls_first * TN_NULLS_FIRST |
                               item.text_last * TN_TEXT_LAST);
}

const tn_expr *tn_expr_rank(tn_context *ctx, const tn_order_item *items, size_t count) {
    static const tn_function function = {.kernel = make_ranks, .traits = TN_SEES_NULLS | TN_UNSEEN};
    tn_exprs operands = {0};
    if (tn_exprs_add(ctx, &operands, sortable(ctx, items->value)) != TN_OK ||
        tn_exprs_add(ctx, &operands, flags_of(ctx, *items)) != TN_OK)
        return NULL;
    for (size_t i = 1; i < count; i++) {
        const tn_expr *later = sortable(ctx, items[i].value);
        if (later && !later->can_fail && later->type.kind != TN_SQL_CELL) continue;
        if (tn_exprs_add(ctx, &operands, later) != TN_OK) return NULL;
    }
    return tn_node_call(ctx, &function, tn_type_of_kind(TN_SQL_BIGINT), operands.items,
                        operands.count);
}

const tn_expr *tn_expr_sort_key(tn_context *ctx, const tn_order_item *items, size_t count) {
    const tn_expr **operands = tn_node_list(ctx, 2 * count);
    if (!operands) return NULL;
    for (size_t i = 0; i < count; i++) {
        operands[2 * i] = sortable(ctx, items[i].value);
        operands[2 * i + 1] = flags_of(ctx, items[i]);
    }
    return tn_node_call(ctx, &tn_sort_key_function, tn_type_of_kind(TN_SQL_TEXT), operands,
                        2 * count);
}

#include "expr/kernel.h"

#include "base/bits.h"

#define VALIDITY_BYTES (TN_BATCH_ROWS / 8)

tn_vector tn_vector_of_constant(const tn_expr *constant) {
    static const uint8_t all_null[VALIDITY_BYTES];
    return (tn_vector){&constant->value, constant->is_null ? all_null : NULL, 0};
}

tn_status tn_result_init(tn_scratch *scratch, tn_result *result, tn_sql_type type, tn_rows rows) {
    tn_type storage = tn_storage_of(type);
    size_t places = (size_t)rows.list[rows.count - 1] + 1;
    scratch->used = tn_round_up(scratch->used, TN_CACHE_LINE); /* for whole vectors */
    uint8_t *bytes = tn_scratch_take(scratch, VALIDITY_BYTES + places * tn_value_size(storage));
    if (!bytes) return TN_FAILED;
    memset(bytes, 0xff, VALIDITY_BYTES);
    *result = (tn_result){.values = bytes + VALIDITY_BYTES, .validity = bytes, .storage = storage};
    return TN_OK;
}

static TN_ALWAYS_INLINE void empty(tn_result *result, size_t row) {
    if (tn_is_text(result->storage))
        result->texts[row] = tn_no_text();
    else if (result->storage == TN_DECIMAL)
        result->decimals[row] = tn_decimal_of(0);
    else
        tn_store64(result->integers + row, 0);
}

void tn_result_set_null(tn_result *result, size_t row) {
    result->has_nulls = true;
    result->validity[row / 8] &= (uint8_t) ~(1U << row % 8);
    empty(result, row);
}

void tn_result_restore_nulls(tn_result *result, size_t span) {
    for (size_t first = 0; result->has_nulls && first < span; first += 64)
        for (uint64_t nulls = ~tn_load64(result->validity + first / 8); nulls; nulls &= nulls - 1)
            result->integers[first + (size_t)__builtin_ctzll(nulls)] = 0;
}

static TN_VECTORISED void repeat_integer(int64_t *to, int64_t value, size_t count) {
    for (size_t row = 0; row < count; row++) to[row] = value;
}

const int64_t *tn_integers_of(tn_vector vector, size_t count, int64_t *room) {
    if (vector.mask) return vector.values;
    repeat_integer(room, tn_integer_at(vector, 0), count);
    return room;
}

static TN_ALWAYS_INLINE void copy_values(char *to, tn_vector from, tn_rows rows, size_t size) {
    TN_EACH_ROW (row, rows)
        memcpy(to + row * size, (const char *)from.values + (row & from.mask) * size, size);
}

void tn_result_copy(tn_result *result, tn_vector from, tn_rows rows) {
    switch (tn_value_size(result->storage)) {
    case sizeof(int64_t):
        if (!from.mask && rows.count && !tn_rows_if_sparse(rows))
            repeat_integer(result->integers, (int64_t)tn_load64(from.values), rows.count);
        else
            copy_values(result->values, from, rows, sizeof(int64_t));
        break;
    case sizeof(tn_text): copy_values(result->values, from, rows, sizeof(tn_text)); break;
    default: copy_values(result->values, from, rows, sizeof(tn_decimal)); break;
    }
    if (!from.validity) return;
    if (!from.mask && tn_null_at(from, 0) && rows.count) { /* the values are a NULL's already */
        uint8_t flags[TN_BATCH_ROWS];
        tn_unpack_bits(flags, result->validity, TN_BATCH_ROWS);
        TN_EACH_ROW (row, rows) flags[row] = false;
        tn_pack_bits(result->validity, (const bool *)flags, TN_BATCH_ROWS);
        result->has_nulls = true;
        return;
    }
    TN_EACH_ROW (row, rows)
        if (tn_null_at(from, row)) tn_result_set_null(result, row);
}

static TN_VECTORISED size_t flag_truths(const int64_t *restrict truths, size_t count,
                                        uint8_t *restrict flags) {
    uint16_t total = 0;
    for (size_t row = 0; row < count; row++) flags[row] = truths[row] != 0;
    for (size_t row = 0; row < count; row++) total += flags[row];
    return total;
}

size_t tn_rows_where(tn_rows rows, tn_vector truths, uint16_t *kept) {
    const int64_t *values = truths.values;
    size_t count = truths.mask || !*values ? 0 : rows.count, at = 0;
    if (truths.mask && !tn_rows_if_sparse(rows)) {
        uint8_t flags[TN_BATCH_ROWS];
        count = flag_truths(values, rows.count, flags);
        if (count && count < rows.count) return tn_list_flagged(flags, rows.count, kept);
    } else if (truths.mask) {
        /* As in tn_select_flagged, a step's loads come before its stores. */
        for (; at + 4 <= rows.count; at += 4) {
            const size_t a = rows.list[at], b = rows.list[at + 1], c = rows.list[at + 2],
                         d = rows.list[at + 3];
            const bool keeps[] = {values[a], values[b], values[c], values[d]};
            kept[count] = (uint16_t)a;
            kept[count += keeps[0]] = (uint16_t)b;
            kept[count += keeps[1]] = (uint16_t)c;
            kept[count += keeps[2]] = (uint16_t)d;
            count += keeps[3];
        }
        for (; at < rows.count; at++) {
            kept[count] = rows.list[at];
            count += values[kept[count]] != 0;
        }
        return count;
    }
    memmove(kept, rows.list, count * sizeof *kept);
    return count;
}

/* As pass_nulls_on does, for all places up to the last row's, and without a branch for each. */
static void pass_nulls_densely(tn_call *call, const uint8_t *validity, size_t span,
                               uint16_t *left) {
    tn_result *result = &call->result;
    const tn_rows rows = call->rows;
    uint8_t flags[TN_BATCH_ROWS];
    tn_unpack_bits(flags, validity, span);
    size_t count = 0;
    if (tn_rows_if_sparse(rows)) {
        TN_EACH_ROW (row, rows) {
            left[count] = (uint16_t)row;
            count += flags[row];
        }
    } else {
        count = tn_list_flagged(flags, span, left);
    }
    if (count == rows.count) return;
    call->rows = (tn_rows){left, count};
    result->has_nulls = true;
    for (size_t first = 0; first < span; first += 64) {
        const size_t places = tn_min(span - first, 64);
        uint64_t valid = 0;
        memcpy(&valid, validity + first / 8, (places + 7) / 8);
        uint64_t nulls = ~valid & UINT64_MAX >> (64 - places);
        tn_store64(result->validity + first / 8, tn_load64(result->validity + first / 8) & ~nulls);
        for (; nulls; nulls &= nulls - 1) empty(result, first + (size_t)__builtin_ctzll(nulls));
    }
}

/* Makes the result NULL wherever `operand` is, and takes those rows out of the call. */
static tn_status pass_nulls_on(tn_call *call, tn_vector operand) {
    uint16_t *left = tn_scratch_take(call->scratch, call->rows.count * sizeof *left);
    if (!left) return TN_FAILED;
    const size_t span = operand.mask && call->rows.count ? tn_dense_span(call->rows) : 0;
    if (span) return pass_nulls_densely(call, operand.validity, span, left), TN_OK;
    size_t count = 0;
    TN_EACH_ROW (row, call->rows) {
        if (tn_null_at(operand, row))
            tn_result_set_null(&call->result, row);
        else
            left[count++] = (uint16_t)row;
    }
    call->rows = (tn_rows){left, count};
    return TN_OK;
}

tn_status tn_apply(tn_scratch *scratch, const tn_expr *expr, const tn_vector *operands,
                   tn_rows rows, tn_vector *result) {
    const tn_function *function = expr->function;
    if (!function->kernel) {
        *result = operands[0];
        return TN_OK;
    }
    tn_call call = {
        .ctx = scratch->ctx, .scratch = scratch, .expr = expr, .operands = operands, .rows = rows};
    TN_TRY(tn_result_init(scratch, &call.result, expr->type, rows));
    size_t strict = function->traits & TN_SEES_NULLS ? 0 : tn_computed_operands(expr);
    for (size_t i = 0; i < strict; i++)
        if (operands[i].validity) TN_TRY(pass_nulls_on(&call, operands[i]));
    if (call.rows.count) TN_TRY(function->kernel(&call));
    *result = tn_result_vector(&call.result);
    return TN_OK;
}

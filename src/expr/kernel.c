#include "expr/kernel.h"

#define VALIDITY_BYTES (TN_BATCH_ROWS / 8)

tn_vector tn_vector_of_constant(const tn_expr *constant) {
    static const uint8_t all_null[VALIDITY_BYTES];
    return (tn_vector){&constant->value, constant->is_null ? all_null : NULL, 0};
}

tn_status tn_result_init(tn_scratch *scratch, tn_result *result, tn_sql_type type, tn_rows rows) {
    tn_type storage = tn_storage_of(type);
    size_t places = (size_t)rows.list[rows.count - 1] + 1;
    uint8_t *bytes = tn_scratch_take(scratch, VALIDITY_BYTES + places * tn_value_size(storage));
    if (!bytes) return TN_FAILED;
    memset(bytes, 0xff, VALIDITY_BYTES);
    *result = (tn_result){.values = bytes + VALIDITY_BYTES, .validity = bytes, .storage = storage};
    return TN_OK;
}

void tn_result_set_null(tn_result *result, size_t row) {
    result->has_nulls = true;
    result->validity[row / 8] &= (uint8_t) ~(1U << row % 8);
    if (tn_is_text(result->storage))
        result->texts[row] = tn_no_text();
    else if (result->storage == TN_DECIMAL)
        result->decimals[row] = tn_decimal_of(0);
    else
        tn_store64(result->integers + row, 0);
}

static TN_ALWAYS_INLINE void copy_values(char *to, tn_vector from, tn_rows rows, size_t size) {
    TN_EACH_ROW (row, rows)
        memcpy(to + row * size, (const char *)from.values + (row & from.mask) * size, size);
}

void tn_result_copy(tn_result *result, tn_vector from, tn_rows rows) {
    switch (tn_value_size(result->storage)) {
    case sizeof(int64_t): copy_values(result->values, from, rows, sizeof(int64_t)); break;
    case sizeof(tn_text): copy_values(result->values, from, rows, sizeof(tn_text)); break;
    default: copy_values(result->values, from, rows, sizeof(tn_decimal)); break;
    }
    if (!from.validity) return;
    if (!from.mask && rows.count == TN_BATCH_ROWS && tn_null_at(from, 0)) {
        memset(result->validity, 0, VALIDITY_BYTES); /* the values are those of a NULL already */
        result->has_nulls = true;
        return;
    }
    TN_EACH_ROW (row, rows)
        if (tn_null_at(from, row)) tn_result_set_null(result, row);
}

/* Makes the result NULL wherever `operand` is, and takes those rows out of the call. */
static tn_status pass_nulls_on(tn_call *call, tn_vector operand) {
    uint16_t *left = tn_scratch_take(call->scratch, call->rows.count * sizeof *left);
    if (!left) return TN_FAILED;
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

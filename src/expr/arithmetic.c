/* arithmetic.c: the four operations, remainders, signs and rounding. */
#include "expr/functions.h"
#include "expr/values.h"

#include <math.h>

typedef enum { ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER } operation;

#define fail_division(call) tn_fail((call)->ctx, "division by zero")

/* False on overflow. A divisor is not zero. */
static TN_ALWAYS_INLINE bool combine_integers(operation op, int64_t a, int64_t b, int64_t *result) {
    switch (op) {
    case ADD: return !__builtin_add_overflow(a, b, result);
    case SUBTRACT: return !__builtin_sub_overflow(a, b, result);
    case MULTIPLY: return !__builtin_mul_overflow(a, b, result);
    case DIVIDE:
        if (b == -1) return !__builtin_sub_overflow(0, a, result);
        *result = a / b;
        return true;
    default: *result = b == -1 ? 0 : a % b; return true;
    }
}

static TN_ALWAYS_INLINE tn_status on_integers_by(tn_call *call, operation op) {
    tn_vector a = call->operands[0], b = call->operands[1];
    tn_sql_kind kind = call->expr->type.kind;
    int64_t *results = call->result.integers;
    TN_EACH_ROW (row, call->rows) {
        int64_t result, right = tn_integer_at(b, row);
        if (op >= DIVIDE && !right) return fail_division(call);
        if (!combine_integers(op, tn_integer_at(a, row), right, &result) ||
            !tn_integer_fits(result, kind))
            return tn_fail_out_of_range(call->ctx, kind);
        results[row] = result;
    }
    return TN_OK;
}

/* Of numbers that fit 32 bits, whose quotient a double has closely enough. */
static TN_ALWAYS_INLINE int64_t combine_small(operation op, int32_t a, int32_t b) {
    if (op < DIVIDE)
        return op == ADD ? (int64_t)a + b : op == SUBTRACT ? (int64_t)a - b : (int64_t)a * b;
    const int64_t quotient = (int64_t)((double)a / (double)(b | !b));
    return op == DIVIDE ? quotient : a - quotient * b;
}

static TN_ALWAYS_INLINE bool on_small_by(const int64_t *restrict a, const int64_t *restrict b,
                                         size_t count, unsigned spare_bits,
                                         int64_t *restrict results, operation op) {
    int64_t misfits = 0;
    for (size_t i = 0; i < count; i++) {
        const int64_t result = results[i] = combine_small(op, (int32_t)a[i], (int32_t)b[i]);
        misfits |= (a[i] ^ (int32_t)a[i]) | (b[i] ^ (int32_t)b[i]) | (op >= DIVIDE && !b[i]) |
                   (result ^ (int64_t)((uint64_t)result << spare_bits) >> spare_bits);
    }
    return !misfits;
}

/* False if an operand is not small, a divisor is 0, or a result needs the word's `spare_bits`. */
static TN_VECTORISED bool on_small_integers(operation op, const int64_t *a, const int64_t *b,
                                            size_t count, unsigned spare_bits, int64_t *results) {
    switch (op) {
    case ADD: return on_small_by(a, b, count, spare_bits, results, ADD);
    case SUBTRACT: return on_small_by(a, b, count, spare_bits, results, SUBTRACT);
    case MULTIPLY: return on_small_by(a, b, count, spare_bits, results, MULTIPLY);
    case DIVIDE: return on_small_by(a, b, count, spare_bits, results, DIVIDE);
    default: return on_small_by(a, b, count, spare_bits, results, REMAINDER);
    }
}

/* Tries all places up to the last row's at once. What goes wrong is for the rows to find singly. */
static bool on_integers_densely(tn_call *call) {
    const size_t span = tn_dense_span(call->rows);
    const tn_sql_kind kind = call->expr->type.kind;
    if (!span) return false;
    int64_t room[2][TN_BATCH_ROWS];
    const bool is_done = on_small_integers((operation)tn_variant(call),
                                           tn_integers_of(call->operands[0], span, room[0]),
                                           tn_integers_of(call->operands[1], span, room[1]), span,
                                           kind == TN_SQL_SMALLINT  ? 48
                                           : kind == TN_SQL_INTEGER ? 32
                                                                    : 0,
                                           call->result.integers);
    tn_result_restore_nulls(&call->result, span);
    return is_done;
}

static tn_status on_integers(tn_call *call) {
    if (on_integers_densely(call)) return TN_OK;
    switch (tn_variant(call)) {
    case ADD: return on_integers_by(call, ADD);
    case SUBTRACT: return on_integers_by(call, SUBTRACT);
    case MULTIPLY: return on_integers_by(call, MULTIPLY);
    case DIVIDE: return on_integers_by(call, DIVIDE);
    default: return on_integers_by(call, REMAINDER);
    }
}

static TN_ALWAYS_INLINE bool combine_decimals(operation op, tn_decimal a, tn_decimal b,
                                              tn_decimal *result) {
    switch (op) {
    case ADD: return tn_decimal_add(a, b, result);
    case SUBTRACT: return tn_decimal_subtract(a, b, result);
    case MULTIPLY: return tn_decimal_multiply(a, b, result);
    case DIVIDE: return tn_decimal_divide(a, b, result);
    default: return tn_decimal_remainder(a, b, result);
    }
}

static TN_ALWAYS_INLINE tn_status on_decimals_by(tn_call *call, operation op) {
    tn_vector left = call->operands[0], right = call->operands[1];
    tn_decimal *results = call->result.decimals;
    TN_EACH_ROW (row, call->rows) {
        const tn_decimal *a = tn_decimal_at(left, row), *b = tn_decimal_at(right, row);
        if (op >= DIVIDE && b->number_class == TN_FINITE && !b->digits) {
            if (a->number_class != TN_NOT_A_NUMBER) return fail_division(call);
            results[row] = *a;
        } else if (!combine_decimals(op, *a, *b, &results[row])) {
            return tn_fail_numeric_overflow(call->ctx);
        }
    }
    return TN_OK;
}

static tn_status on_decimals(tn_call *call) {
    switch (tn_variant(call)) {
    case ADD: return on_decimals_by(call, ADD);
    case SUBTRACT: return on_decimals_by(call, SUBTRACT);
    case MULTIPLY: return on_decimals_by(call, MULTIPLY);
    case DIVIDE: return on_decimals_by(call, DIVIDE);
    default: return on_decimals_by(call, REMAINDER);
    }
}

static tn_status on_doubles(tn_call *call) {
    tn_vector left = call->operands[0], right = call->operands[1];
    operation op = (operation)tn_variant(call);
    TN_EACH_ROW (row, call->rows) {
        double a = tn_double_at(left, row), b = tn_double_at(right, row);
        if (op == DIVIDE && b == 0 && !isnan(a)) return fail_division(call);
        double result = op == ADD ? a + b : op == SUBTRACT ? a - b : op == MULTIPLY ? a * b : a / b;
        if (TN_UNLIKELY(isinf(result)) && !isinf(a) && !isinf(b))
            return tn_fail(call->ctx, "value out of range: overflow");
        if (TN_UNLIKELY(result == 0) && op >= MULTIPLY && a != 0 && b != 0 && !isinf(b))
            return tn_fail(call->ctx, "value out of range: underflow");
        call->result.doubles[row] = result;
    }
    return TN_OK;
}

typedef enum { KEEP, NEGATE, ABSOLUTE, SIGN } sign_change;

static tn_status sign_integers(tn_call *call) {
    tn_sql_kind kind = call->expr->type.kind;
    sign_change change = (sign_change)tn_variant(call);
    TN_EACH_ROW (row, call->rows) {
        int64_t value = tn_integer_at(call->operands[0], row);
        if ((change == NEGATE || (change == ABSOLUTE && value < 0)) &&
            (__builtin_sub_overflow(0, value, &value) || !tn_integer_fits(value, kind)))
            return tn_fail_out_of_range(call->ctx, kind);
        call->result.integers[row] = value;
    }
    return TN_OK;
}

static tn_decimal change_sign(sign_change change, tn_decimal value) {
    if (value.number_class == TN_NOT_A_NUMBER) return value;
    int sign = value.number_class == TN_FINITE          ? TN_ORDER(value.digits, 0)
               : value.number_class == TN_PLUS_INFINITY ? 1
                                                        : -1;
    if (change == SIGN) return tn_decimal_of(sign);
    return change == NEGATE || (change == ABSOLUTE && sign < 0) ? tn_decimal_negate(value) : value;
}

static tn_status sign_decimals(tn_call *call) {
    TN_EACH_ROW (row, call->rows)
        call->result.decimals[row] =
            change_sign((sign_change)tn_variant(call), *tn_decimal_at(call->operands[0], row));
    return TN_OK;
}

static tn_status sign_doubles(tn_call *call) {
    sign_change change = (sign_change)tn_variant(call);
    TN_EACH_ROW (row, call->rows) {
        double value = tn_double_at(call->operands[0], row);
        call->result.doubles[row] = change == NEGATE     ? -value
                                    : change == ABSOLUTE ? fabs(value)
                                    : change == SIGN     ? TN_ORDER(value, 0)
                                                         : value;
    }
    return TN_OK;
}

static tn_status round_decimals(tn_call *call) {
    bool has_places = call->expr->operands.count > 1;
    TN_EACH_ROW (row, call->rows) {
        int64_t places = has_places ? tn_integer_at(call->operands[1], row) : 0;
        if (!tn_decimal_round(*tn_decimal_at(call->operands[0], row), (int)places,
                              (tn_rounding)tn_variant(call), &call->result.decimals[row]))
            return tn_fail_numeric_overflow(call->ctx);
    }
    return TN_OK;
}

/* Unlike a decimal, a double that lies half way goes to the even neighbour. */
static tn_status round_doubles(tn_call *call) {
    tn_rounding rounding = (tn_rounding)tn_variant(call);
    TN_EACH_ROW (row, call->rows) {
        double value = tn_double_at(call->operands[0], row);
        call->result.doubles[row] = rounding == TN_HALF_AWAY      ? rint(value)
                                    : rounding == TN_TOWARDS_ZERO ? trunc(value)
                                    : rounding == TN_DOWNWARDS    ? floor(value)
                                                                  : ceil(value);
    }
    return TN_OK;
}

/* clang-format off */
#define BINARY(name, op, kernel, kind) \
    {name, TN_SIGNATURE(kernel, kind, kind, kind), .traits = TN_MAY_FAIL, .variant = (op)}
#define EXACT_BINARIES(name, op) \
    BINARY(name, op, on_integers, TN_SQL_SMALLINT), BINARY(name, op, on_integers, TN_SQL_INTEGER), \
    BINARY(name, op, on_integers, TN_SQL_BIGINT), BINARY(name, op, on_decimals, TN_SQL_NUMERIC)
#define BINARIES(name, op) EXACT_BINARIES(name, op), BINARY(name, op, on_doubles, TN_SQL_DOUBLE)

#define UNARY(name, how, kernel, kind, fails) \
    {name, TN_SIGNATURE(kernel, kind, kind), .traits = (fails), .variant = (how)}
#define FRACTIONAL_SIGNS(name, how) \
    UNARY(name, how, sign_decimals, TN_SQL_NUMERIC, 0), \
    UNARY(name, how, sign_doubles, TN_SQL_DOUBLE, 0)
#define SIGNS(name, how) \
    UNARY(name, how, sign_integers, TN_SQL_SMALLINT, TN_MAY_FAIL), \
    UNARY(name, how, sign_integers, TN_SQL_INTEGER, TN_MAY_FAIL), \
    UNARY(name, how, sign_integers, TN_SQL_BIGINT, TN_MAY_FAIL), FRACTIONAL_SIGNS(name, how)
#define ROUNDINGS(name, how) \
    UNARY(name, how, round_decimals, TN_SQL_NUMERIC, 0), \
    UNARY(name, how, round_doubles, TN_SQL_DOUBLE, 0)
#define TO_PLACES(name, how) \
    {name, TN_SIGNATURE(round_decimals, TN_SQL_NUMERIC, TN_SQL_NUMERIC, TN_SQL_INTEGER), \
     .traits = TN_MAY_FAIL, .variant = (how)}

const tn_function tn_arithmetic_functions[] = {
    BINARIES("+", ADD), BINARIES("-", SUBTRACT), BINARIES("*", MULTIPLY), BINARIES("/", DIVIDE),
    EXACT_BINARIES("%", REMAINDER), EXACT_BINARIES("mod", REMAINDER),
    SIGNS("+", KEEP), SIGNS("-", NEGATE), SIGNS("abs", ABSOLUTE), FRACTIONAL_SIGNS("sign", SIGN),
    ROUNDINGS("round", TN_HALF_AWAY), TO_PLACES("round", TN_HALF_AWAY),
    ROUNDINGS("trunc", TN_TOWARDS_ZERO), TO_PLACES("trunc", TN_TOWARDS_ZERO),
    ROUNDINGS("floor", TN_DOWNWARDS), ROUNDINGS("ceil", TN_UPWARDS),
    ROUNDINGS("ceiling", TN_UPWARDS),
    {0},
};
/* clang-format on */

/* power.c: powers and square roots, with the scales that PostgreSQL gives them.
 * A power that 38 digits cannot hold exactly is computed as a long double, and has fewer. */
#include "expr/functions.h"
#include "expr/values.h"
#include "value/format.h"

#include <math.h>
#include <sys/param.h>

#define LEAST_SIGNIFICANT_DIGITS 16
#define INEXACT_DIGITS 19 /* what a long double is good for */

#define fail_negative_root(ctx) tn_fail(ctx, "cannot take square root of a negative number")

static tn_status root_doubles(tn_call *call) {
    TN_EACH_ROW (row, call->rows) {
        double value = tn_double_at(call->operands[0], row);
        if (value < 0) return fail_negative_root(call->ctx);
        call->result.doubles[row] = sqrt(value);
    }
    return TN_OK;
}

/* A finite decimal's digits, without the point. */
typedef struct {
    char text[TN_FORMAT_ROOM + TN_SLACK];
    int count;
} digit_string;

static digit_string digits_of(tn_decimal value) {
    digit_string digits = {0};
    digits.count =
        (int)(tn_format_decimal(digits.text, (tn_decimal){.digits = value.digits}) - digits.text);
    return digits;
}

static int digit_at(const digit_string *digits, int place) {
    return place >= 0 && place < digits->count ? digits->text[place] - '0' : 0;
}

/* PostgreSQL counts in groups of four digits: which of them is the first, 0 being the units'. */
static int weight_of(int whole_digits) { return (int)floor((whole_digits - 1) / 4.0); }

/* To so many places, rounded down. False if the square would not fit in 36 digits. */
static bool root_at_once(tn_decimal value, int digit_count, int scale, tn_decimal *root) {
    const int zeros = 2 * scale - value.scale;
    if (digit_count + zeros > 36) return false;
    tn_int128 square = value.digits;
    for (int left = zeros; left > 0; left -= TN_WORD_DIGITS)
        square *= tn_powers_of_ten[tn_min((size_t)left, TN_WORD_DIGITS)];
    /* One step of Newton's brings a double's digits to within one of the root. */
    int64_t guess = (int64_t)sqrt((double)square);
    if (guess)
        guess += (int64_t)((double)(square - (tn_int128)guess * guess) / (2 * (double)guess));
    while ((tn_int128)guess * guess > square) guess--;
    while ((tn_int128)(guess + 1) * (guess + 1) <= square) guess++;
    *root = (tn_decimal){.digits = guess, .scale = scale};
    return true;
}

/* By long division, which makes a digit of each pair, to one place more than is wanted. */
static bool square_root(tn_decimal value, tn_decimal *result) {
    const tn_int128 most_root = (tn_int128)1e35; /* the next remainder still fits */
    digit_string digits = digits_of(value);
    int whole = digits.count - value.scale, weight = value.digits ? weight_of(whole) : 0;
    int scale = MAX(LEAST_SIGNIFICANT_DIGITS - 2 * weight - 1, value.scale);
    int place = -(whole & 1);
    tn_decimal root = {.scale = (place - whole) / 2};
    if (root_at_once(value, digits.count, scale + 1, &root))
        return tn_decimal_round(root, scale, TN_HALF_AWAY, result);
    for (tn_int128 rest = 0; root.scale <= scale && root.digits < most_root; place += 2) {
        rest = 100 * rest + 10 * digit_at(&digits, place) + digit_at(&digits, place + 1);
        int digit = 9;
        while ((20 * root.digits + digit) * digit > rest) digit--;
        rest -= (20 * root.digits + digit) * digit;
        root.digits = 10 * root.digits + digit;
        root.scale++;
    }
    return tn_decimal_round(root, root.scale - 1, TN_HALF_AWAY, result);
}

static tn_status root_decimals(tn_call *call) {
    TN_EACH_ROW (row, call->rows) {
        tn_decimal value = *tn_decimal_at(call->operands[0], row);
        if (value.digits < 0 || value.number_class == TN_MINUS_INFINITY)
            return fail_negative_root(call->ctx);
        if (value.number_class == TN_FINITE && !square_root(value, &value))
            return tn_fail_numeric_overflow(call->ctx);
        call->result.decimals[row] = value;
    }
    return TN_OK;
}

static tn_status check_power(tn_context *ctx, long double base, long double exponent) {
    if (base == 0 && exponent < 0)
        return tn_fail(ctx, "zero raised to a negative power is undefined");
    if (base < 0 && !isnan(exponent) && floorl(exponent) != exponent)
        return tn_fail(ctx,
                       "a negative number raised to a non-integer power yields a complex result");
    return TN_OK;
}

static tn_status raise_doubles(tn_call *call) {
    TN_EACH_ROW (row, call->rows) {
        double base = tn_double_at(call->operands[0], row);
        double exponent = tn_double_at(call->operands[1], row);
        TN_TRY(check_power(call->ctx, base, exponent));
        double result = pow(base, exponent);
        if (isfinite(base) && isfinite(exponent) && (isinf(result) || (result == 0 && base != 0)))
            return tn_fail(call->ctx, "value out of range: %s", result ? "overflow" : "underflow");
        call->result.doubles[row] = result;
    }
    return TN_OK;
}

static long double approximate(tn_decimal value) {
    if (value.number_class != TN_FINITE) return tn_decimal_to_double(value);
    return (long double)value.digits / powl(10, value.scale);
}

/* False if the exact result has too many digits. */
static bool raise_exactly(tn_decimal base, int32_t exponent, tn_decimal *result) {
    base = tn_decimal_trimmed(base);
    *result = tn_decimal_of(1);
    for (; exponent; exponent /= 2) {
        if (exponent % 2 && !tn_decimal_multiply(*result, base, result)) return false;
        if (exponent > 1 && !tn_decimal_multiply(base, base, &base)) return false;
    }
    return true;
}

static tn_status raise_decimal(tn_context *ctx, tn_decimal base, tn_decimal exponent,
                               tn_decimal *result) {
    long double x = approximate(base), y = approximate(exponent);
    TN_TRY(check_power(ctx, x, y));
    long double near = powl(x, y);
    if (!isfinite(x) || !isfinite(y))
        return tn_decimal_from_double((double)near, result) ? TN_OK : tn_fail_numeric_overflow(ctx);
    bool is_whole = floorl(y) == y && fabsl(y) <= INT32_MAX;
    bool is_exact = is_whole && y >= 0 && raise_exactly(base, (int32_t)y, result);
    if (!is_exact && (isinf(near) ||
                      !tn_decimal_near(fabsl(near) < 1e-1000L ? 0 : near, INEXACT_DIGITS, result)))
        return tn_fail_numeric_overflow(ctx);
    int magnitude = near == 0 ? 0 : (int)log10l(fabsl(near));
    int scale = MAX(LEAST_SIGNIFICANT_DIGITS - (is_whole ? 0 : magnitude), base.scale);
    if (!is_whole) scale = MAX(scale, exponent.scale);
    int known_digits = is_exact ? TN_DECIMAL_DIGITS : INEXACT_DIGITS;
    if (scale + magnitude >= known_digits) scale = MAX(known_digits - 1 - magnitude, 0);
    return tn_decimal_round(*result, scale, TN_HALF_AWAY, result) ? TN_OK
                                                                  : tn_fail_numeric_overflow(ctx);
}

static tn_status raise_decimals(tn_call *call) {
    TN_EACH_ROW (row, call->rows)
        TN_TRY(raise_decimal(call->ctx, *tn_decimal_at(call->operands[0], row),
                             *tn_decimal_at(call->operands[1], row), &call->result.decimals[row]));
    return TN_OK;
}

/* clang-format off */
#define POWER(name, kernel, kind) {name, TN_SIGNATURE(kernel, kind, kind, kind), .traits = TN_MAY_FAIL}
#define POWERS(name) \
    POWER(name, raise_decimals, TN_SQL_NUMERIC), POWER(name, raise_doubles, TN_SQL_DOUBLE)

const tn_function tn_power_functions[] = {
    POWERS("power"), POWERS("pow"), POWERS("^"),
    {"sqrt", TN_SIGNATURE(root_decimals, TN_SQL_NUMERIC, TN_SQL_NUMERIC), .traits = TN_MAY_FAIL},
    {"sqrt", TN_SIGNATURE(root_doubles, TN_SQL_DOUBLE, TN_SQL_DOUBLE), .traits = TN_MAY_FAIL},
    {0},
};
/* clang-format on */

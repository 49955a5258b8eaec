#include "value/decimal.h"

#include "value/wide.h"

#include <sys/param.h>

const uint64_t tn_powers_of_ten[] = {
    1U,
    10U,
    100U,
    1000U,
    10000U,
    100000U,
    1000000U,
    10000000U,
    100000000U,
    1000000000U,
    10000000000U,
    100000000000U,
    1000000000000U,
    10000000000000U,
    100000000000000U,
    1000000000000000U,
    10000000000000000U,
    100000000000000000U,
    1000000000000000000U,
    10000000000000000000U,
};

static const tn_decimal not_a_number = {.number_class = TN_NOT_A_NUMBER};

static bool is_finite(tn_decimal value) { return value.number_class == TN_FINITE; }

/* 0 for NaN. */
static int sign_of(tn_decimal value) {
    if (is_finite(value)) return (value.digits > 0) - (value.digits < 0);
    return (value.number_class == TN_PLUS_INFINITY) - (value.number_class == TN_MINUS_INFINITY);
}

/* NaN without a sign. */
static tn_decimal infinity_of(int sign) {
    if (!sign) return not_a_number;
    return (tn_decimal){.number_class = sign > 0 ? TN_PLUS_INFINITY : TN_MINUS_INFINITY};
}

static tn_decimal finite_of(int sign, tn_uint128 magnitude, int scale) {
    return (tn_decimal){(tn_int128)(sign < 0 ? -magnitude : magnitude), scale, TN_FINITE};
}

/* The magnitude, with `scale` places. Returns whether that is all of it. */
static bool widen(tn_wide *wide, tn_decimal value, int scale) {
    tn_wide_set(wide, tn_decimal_magnitude(value));
    return tn_wide_scale(wide, 0, scale - value.scale);
}

/* The same, clamped to 128 bits. */
static tn_uint128 magnitude_at(tn_decimal value, int scale) {
    tn_wide wide;
    widen(&wide, value, scale);
    return tn_wide_clamped(&wide);
}

/* Rounds a magnitude with `scale` places to `wanted` places, or as many as fit. */
static bool narrow(tn_wide *wide, int sign, int scale, int wanted, tn_decimal *result) {
    /* Four words less 19 digits are still too many, so these digits do not decide the rounding. */
    for (; wide->size > 3 && scale >= TN_WORD_DIGITS; scale -= TN_WORD_DIGITS)
        tn_wide_scale(wide, 0, -TN_WORD_DIGITS);
    bool up = false;
    for (; scale > wanted || tn_wide_clamped(wide) > TN_DECIMAL_MAX - up; scale--) {
        if (!scale) return false;
        up = tn_wide_divide(wide, 10) >= 5;
    }
    *result = finite_of(sign, tn_wide_clamped(wide) + up, scale);
    return true;
}

bool tn_decimal_add_any(tn_decimal a, tn_decimal b, tn_decimal *sum) {
    if (!is_finite(a) || !is_finite(b)) {
        *sum = is_finite(a)                                       ? b
               : is_finite(b) || a.number_class == b.number_class ? a
                                                                  : not_a_number;
        return true;
    }
    tn_decimal coarse = a.scale < b.scale ? a : b, fine = a.scale < b.scale ? b : a;
    tn_uint128 term = tn_decimal_magnitude(fine);
    int sign = sign_of(coarse);
    tn_wide wide;
    widen(&wide, coarse, fine.scale);
    if (sign == sign_of(fine)) {
        tn_wide_add(&wide, term);
    } else if (tn_wide_clamped(&wide) >= term) {
        tn_wide_subtract(&wide, term);
    } else {
        tn_wide_set(&wide, term - tn_wide_clamped(&wide));
        sign = sign_of(fine);
    }
    return narrow(&wide, sign, fine.scale, fine.scale, sum);
}

bool tn_decimal_multiply_any(tn_decimal a, tn_decimal b, tn_decimal *product) {
    int sign = sign_of(a) * sign_of(b);
    if (!is_finite(a) || !is_finite(b)) {
        *product = infinity_of(sign);
        return true;
    }
    tn_wide wide;
    tn_wide_set_product(&wide, tn_decimal_magnitude(a), tn_decimal_magnitude(b));
    return narrow(&wide, sign, a.scale + b.scale, TN_DECIMAL_MAX_SCALE, product);
}

/* PostgreSQL keeps digits in groups of four on either side of the point. This is the first group
 * that is not zero, and its power of 10000. */
typedef struct {
    uint64_t value;
    int weight;
} digit_group;

static digit_group leading_group(tn_decimal value) {
    tn_uint128 magnitude = tn_decimal_magnitude(value);
    if (!magnitude) return (digit_group){0};
    int weight = -(value.scale / 4), odd_places = value.scale % 4;
    if (magnitude < tn_powers_of_ten[odd_places])
        return (digit_group){(uint64_t)magnitude * tn_powers_of_ten[4 - odd_places], weight - 1};
    magnitude /= tn_powers_of_ten[odd_places];
    for (; magnitude >= 10000; weight++) magnitude /= 10000;
    return (digit_group){(uint64_t)magnitude, weight};
}

/* Enough for 16 significant digits by PostgreSQL's estimate, and no less than either operand's. */
static int quotient_scale(tn_decimal a, tn_decimal b) {
    digit_group dividend = leading_group(a), divisor = leading_group(b);
    int weight = dividend.weight - divisor.weight - (dividend.value <= divisor.value);
    return MIN(MAX(16 - 4 * weight, MAX(a.scale, b.scale)), TN_DECIMAL_MAX_SCALE);
}

bool tn_decimal_divide(tn_decimal a, tn_decimal b, tn_decimal *quotient) {
    int sign = sign_of(a) * sign_of(b);
    if (!is_finite(b)) {
        *quotient = is_finite(a) && sign_of(b) ? tn_decimal_of(0) : not_a_number;
        return true;
    }
    if (!is_finite(a)) {
        *quotient = infinity_of(sign);
        return true;
    }
    int scale = quotient_scale(a, b);
    tn_wide wide;
    widen(&wide, a, b.scale + scale + 1); /* one more place, to round by */
    tn_wide_divide(&wide, tn_decimal_magnitude(b));
    return narrow(&wide, sign, scale + 1, scale, quotient);
}

bool tn_decimal_remainder(tn_decimal a, tn_decimal b, tn_decimal *remainder) {
    if (!is_finite(a) || !is_finite(b)) {
        *remainder = is_finite(a) && sign_of(b) ? a : not_a_number;
        return true;
    }
    int scale = MAX(a.scale, b.scale);
    tn_uint128 divisor = magnitude_at(b, scale);
    tn_wide wide;
    widen(&wide, a, scale);
    *remainder =
        divisor > TN_DECIMAL_MAX ? a : finite_of(sign_of(a), tn_wide_divide(&wide, divisor), scale);
    return true;
}

static int rank_of(tn_decimal value) {
    return value.number_class == TN_NOT_A_NUMBER ? 3 : sign_of(value) * (is_finite(value) ? 1 : 2);
}

int tn_decimal_compare_any(tn_decimal a, tn_decimal b) {
    if (rank_of(a) != rank_of(b)) return rank_of(a) > rank_of(b) ? 1 : -1;
    int scale = MAX(a.scale, b.scale);
    tn_uint128 first = magnitude_at(a, scale), second = magnitude_at(b, scale);
    return sign_of(a) * ((first > second) - (first < second));
}

static bool rounds_away(tn_rounding rounding, int sign, unsigned next_digit, bool exact) {
    if (rounding == TN_HALF_AWAY) return next_digit >= 5;
    return (next_digit || !exact) && rounding == (sign < 0 ? TN_DOWNWARDS : TN_UPWARDS);
}

bool tn_decimal_round(tn_decimal value, int scale, tn_rounding rounding, tn_decimal *rounded) {
    if (!is_finite(value)) {
        *rounded = value;
        return true;
    }
    scale = MIN(MAX(scale, -TN_DECIMAL_DIGITS - 1), TN_DECIMAL_MAX_SCALE);
    tn_wide wide;
    bool exact = widen(&wide, value, scale + 1);
    unsigned next_digit = (unsigned)tn_wide_divide(&wide, 10);
    tn_wide_add(&wide, rounds_away(rounding, sign_of(value), next_digit, exact));
    if (scale < 0) tn_wide_scale(&wide, 0, -scale);
    if (tn_wide_clamped(&wide) > TN_DECIMAL_MAX) return false;
    *rounded = finite_of(sign_of(value), tn_wide_clamped(&wide), MAX(scale, 0));
    return true;
}

bool tn_decimal_to_integer(tn_decimal value, int64_t *integer) {
    if (value.scale && !tn_decimal_round(value, 0, TN_HALF_AWAY, &value)) return false;
    if (!is_finite(value) || !tn_decimal_is_small(value)) return false;
    *integer = (int64_t)value.digits;
    return true;
}

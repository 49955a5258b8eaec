#include "value/doubles.h"

#include "value/digits.h"
#include "value/format.h"
#include "value/wide.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define HIDDEN_BIT (UINT64_C(1) << (DBL_MANT_DIG - 1))
#define LEAST_TWOS (DBL_MIN_EXP - DBL_MANT_DIG)

/* `significand` * 2^`twos`. */
typedef struct {
    uint64_t significand;
    int twos;
    bool closer_below; /* is the number before it than the one after */
} binary;

/* `bits` have no sign. */
static binary binary_of(uint64_t bits, uint64_t hidden_bit, int least_twos) {
    uint64_t fraction = bits & (hidden_bit - 1);
    int biased = (int)(bits >> __builtin_ctzll(hidden_bit));
    return biased
               ? (binary){hidden_bit | fraction, least_twos + biased - 1, !fraction && biased > 1}
               : (binary){fraction, least_twos, false};
}

typedef struct {
    uint64_t floor;
    bool exact;
} scaled;

/* The number that lies some quarters of its last bit from `number`, times 10^`tens`. */
static scaled scale_near(binary number, int quarters, int tens) {
    tn_wide wide;
    tn_wide_set(&wide, 4 * number.significand + (uint64_t)quarters);
    bool exact = tn_wide_scale(&wide, number.twos - 2, tens);
    return (scaled){(uint64_t)tn_wide_clamped(&wide), exact};
}

/* Scales the number to 18 or 19 digits, along with the midpoints between it and its neighbours,
 * and drops digits for as long as some number is left strictly between those. */
static uint64_t shortest_digits(binary number, int *exponent) {
    int top_bit = number.twos + 63 - __builtin_clzll(number.significand);
    int tens = 17 - (top_bit * 78913 >> 18); /* the fraction is log10(2) */
    scaled value = scale_near(number, 0, tens), upper = scale_near(number, 2, tens);
    uint64_t below = scale_near(number, number.closer_below ? -1 : -2, tens).floor;
    uint64_t last = upper.floor - upper.exact, unit = 1;
    for (*exponent = -tens; last / 10 > below / 10; ++*exponent) {
        last /= 10;
        below /= 10;
        unit *= 10;
    }
    uint64_t digits = value.floor / unit, twice_rest = value.floor % unit * 2;
    digits += twice_rest > unit || (twice_rest == unit && (!value.exact || digits % 2));
    return tn_clamp(digits, below + 1, last);
}

static tn_number_class class_of(double value) {
    if (isfinite(value)) return TN_FINITE;
    return isnan(value) ? TN_NOT_A_NUMBER : value < 0 ? TN_MINUS_INFINITY : TN_PLUS_INFINITY;
}

/* `digits` * 10^`exponent`, with the sign and class of `value`. */
static tn_numeral numeral_like(double value, uint64_t digits, int exponent, char *room) {
    tn_numeral numeral = tn_numeral_of_decimal((tn_decimal){digits, 0, class_of(value)}, room);
    numeral.negative = signbit(value) && !isnan(value);
    if (digits) numeral.exponent += exponent;
    numeral.scale = -numeral.exponent;
    return numeral;
}

static tn_numeral shortest_numeral(double value, binary number, char *room) {
    int exponent = 0;
    uint64_t digits = isfinite(value) && value != 0 ? shortest_digits(number, &exponent) : 0;
    return numeral_like(value, digits, exponent, room);
}

tn_numeral tn_numeral_of_double(double value, char *room) {
    return shortest_numeral(value, binary_of(tn_load64(&value) << 1 >> 1, HIDDEN_BIT, LEAST_TWOS),
                            room);
}

tn_numeral tn_numeral_of_float(float value, char *room) {
    return shortest_numeral(value,
                            binary_of(tn_load32(&value) << 1 >> 1, 1U << (FLT_MANT_DIG - 1),
                                      FLT_MIN_EXP - FLT_MANT_DIG),
                            room);
}

bool tn_decimal_near(long double value, int significant, tn_decimal *decimal) {
    char text[TN_FORMAT_ROOM];
    uint64_t digits = 0;
    int exponent = 0;
    if (isfinite(value)) {
        snprintf(text, sizeof text, "%.*Le", significant - 1, value);
        const char *mark = strrchr(text, 'e');
        for (const char *at = text; at < mark; at++) /* the point is the locale's */
            if (tn_is_digit(*at)) digits = digits * 10 + (unsigned)(*at - '0');
        exponent = (int)strtol(mark + 1, NULL, 10) - (significant - 1);
    }
    const long double sign = isfinite(value) ? copysignl(1, value) : value; /* fits a double */
    tn_numeral numeral = numeral_like((double)sign, digits, exponent, text);
    return tn_numeral_to_decimal(&numeral, decimal);
}

double tn_decimal_to_double(tn_decimal value) {
    if (value.number_class == TN_FINITE &&
        tn_decimal_magnitude(value) <= 2 * (tn_uint128)HIDDEN_BIT &&
        value.scale <= TN_WORD_DIGITS) /* both are exact, so there is one rounding */
        return (double)(int64_t)value.digits / (double)tn_powers_of_ten[value.scale];
    char room[TN_FORMAT_ROOM];
    tn_numeral numeral = tn_numeral_of_decimal(value, room);
    return tn_numeral_to_double(&numeral);
}

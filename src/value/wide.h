/* wide.h: unsigned integers that hold any intermediate result of decimals exactly. */
#ifndef TN_WIDE_H
#define TN_WIDE_H

#include "value/decimal.h"

/* The widest is a dividend, padded for the scales of both the divisor and the quotient. */
#define TN_WIDE_WORDS ((TN_DECIMAL_DIGITS + 2 * TN_DECIMAL_MAX_SCALE) / TN_WORD_DIGITS + 2)

typedef struct {
    size_t size;                   /* the highest word is not zero */
    uint64_t words[TN_WIDE_WORDS]; /* the lowest first */
} tn_wide;

void tn_wide_set(tn_wide *wide, tn_uint128 value);
void tn_wide_set_product(tn_wide *wide, tn_uint128 a, tn_uint128 b);

/* The value, or the greatest that 128 bits hold if it is greater. */
static inline tn_uint128 tn_wide_clamped(const tn_wide *wide) {
    if (wide->size > 2) return ~(tn_uint128)0;
    tn_uint128 value = 0;
    for (size_t i = wide->size; i-- > 0;) value = value << 64 | wide->words[i];
    return value;
}

void tn_wide_add(tn_wide *wide, tn_uint128 term);
void tn_wide_subtract(tn_wide *wide, tn_uint128 term); /* which is not the greater */

/* Returns the remainder. The divisor is from 1 to 2^127. */
tn_uint128 tn_wide_divide(tn_wide *wide, tn_uint128 divisor);

/* Multiplies by 2^`twos` * 10^`tens`, rounding down. Returns whether the result is exact. */
bool tn_wide_scale(tn_wide *wide, int twos, int tens);

#endif

/* half.h: floating-point numbers of 16 bits: a sign, 5 bits of exponent and 10 of fraction. */
#ifndef TN_HALF_H
#define TN_HALF_H

#include "base/common.h"

#include <math.h>

enum { TN_HALF_SIGN = 0x8000, TN_HALF_INFINITY = 0x7c00, TN_HALF_NAN = 0x7e00 };

static inline double tn_half_to_double(uint16_t half) {
    int exponent = half >> 10 & 31, fraction = half & 1023;
    double magnitude = exponent == 31 ? (fraction ? NAN : INFINITY)
                       : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                      : ldexp(fraction, -24);
    return half & TN_HALF_SIGN ? -magnitude : magnitude;
}

/* The nearest. */
static inline uint16_t tn_half_of_double(double value) {
    uint16_t sign = signbit(value) ? TN_HALF_SIGN : 0;
    value = fabs(value);
    if (!(value < 65520)) return sign | (isnan(value) ? TN_HALF_NAN : TN_HALF_INFINITY);
    int exponent = value < 0x1p-14 ? -14 : ilogb(value);
    return sign | (uint16_t)((exponent + 14) * 1024 + lrint(ldexp(value, 10 - exponent)));
}

#endif

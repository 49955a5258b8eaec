#include "value/units.h"

/* A decimal is three of these: its low digits, its high digits, and its scale under its class. */
typedef int64_t word __attribute__((may_alias));

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && TN_FINITE == 0, "as words are read");

static TN_VECTORISED bool narrow(const word *restrict words, size_t count, int64_t scale,
                                 int64_t *restrict units) {
    int64_t differences = 0;
    for (size_t i = 0; i < count; i++) {
        units[i] = words[3 * i];
        differences |= (words[3 * i + 1] ^ words[3 * i] >> 63) | (words[3 * i + 2] ^ scale);
    }
    return !differences;
}

static TN_VECTORISED void widen(const int64_t *restrict units, size_t count, int64_t scale,
                                word *restrict words) {
    for (size_t i = 0; i < count; i++) {
        words[3 * i] = units[i];
        words[3 * i + 1] = units[i] >> 63;
        words[3 * i + 2] = scale;
    }
}

bool tn_units_of(const tn_decimal *values, size_t count, int32_t scale, int64_t *units) {
    return narrow((const word *)values, count, scale, units);
}

void tn_decimals_of(const int64_t *units, size_t count, int32_t scale, tn_decimal *values) {
    widen(units, count, scale, (word *)values);
}

/* bits.h: a bitmap as flags, a byte for each bit, which vectorised loops can use. */
#ifndef TN_BITS_H
#define TN_BITS_H

#include "base/common.h"

/* Makes a bitmap of flags. They are read eight at a time, so there must be up to seven more. */
static inline void tn_pack_bits(uint8_t *bits, const bool *flags, size_t count) {
    for (size_t i = 0; i < count; i += 8)
        bits[i / 8] = (uint8_t)(tn_load64(flags + i) * 0x0102040810204080 >> 56);
}

/* The reverse. Flags are written eight at a time, so there must be room for up to seven more. */
static inline void tn_unpack_bits(uint8_t *flags, const uint8_t *bits, size_t count) {
    for (size_t i = 0; i < count; i += 8) {
        const uint64_t own_bits = bits[i / 8] * UINT64_C(0x0101010101010101) & 0x8040201008040201;
        tn_store64(flags + i, (own_bits + 0x7f7f7f7f7f7f7f7f) >> 7 & 0x0101010101010101);
    }
}

#endif

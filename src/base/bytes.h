/* bytes.h: comparing and hashing strings of bytes. */
#ifndef TN_BASE_BYTES_H
#define TN_BASE_BYTES_H

#include "base/common.h"

#include <endian.h>

/* How many leading bytes are the same, given that `known` are. Slack follows both. */
static TN_ALWAYS_INLINE size_t tn_shared_size(tn_text a, tn_text b, size_t known) {
    const size_t most = tn_min(a.size, b.size);
    for (size_t at = known; at < most; at += sizeof(uint64_t)) {
        uint64_t difference = le64toh(tn_load64(a.data + at) ^ tn_load64(b.data + at));
        if (difference) return tn_min(at + (size_t)__builtin_ctzll(difference) / 8, most);
    }
    return most;
}

/* As tn_text_order, and faster for short strings. Slack follows both. */
static TN_ALWAYS_INLINE int tn_compare_bytes(tn_text a, tn_text b) {
    size_t at = tn_shared_size(a, b, 0);
    if (at < a.size && at < b.size) return (uint8_t)a.data[at] - (uint8_t)b.data[at];
    return (a.size > b.size) - (a.size < b.size);
}

/* XXH3. Index files hold these hashes, so it stays that. */
uint64_t tn_hash_bytes(tn_text bytes, uint64_t seed);

#endif

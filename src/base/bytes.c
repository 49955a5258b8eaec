#include "base/bytes.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t tn_hash_bytes(tn_text bytes, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}

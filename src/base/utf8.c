#include "base/utf8.h"

#define BLOCK 256
#define CONTEXT 3 /* bytes before one that decide what it may be */

/* Whether any byte of a block is out of place after those before it. */
static TN_ALWAYS_INLINE bool has_fault(const uint8_t *bytes) {
    uint8_t faults = 0, all = bytes[-1] | bytes[-2] | bytes[-3];
    for (size_t i = 0; i < BLOCK; i++) all |= bytes[i];
    if (all < 0x80) return false;
    for (ptrdiff_t i = 0; i < BLOCK; i++) {
        const uint8_t byte = bytes[i], last = bytes[i - 1];
        const uint8_t is_due = (last >= 0xc0) | (bytes[i - 2] >= 0xe0) | (bytes[i - 3] >= 0xf0);
        faults |= (is_due ^ ((byte & 0xc0) == 0x80)) | ((byte & 0xfe) == 0xc0) | (byte > 0xf4) |
                  ((last == 0xe0) & (byte < 0xa0)) | ((last == 0xed) & (byte > 0x9f)) |
                  ((last == 0xf0) & (byte < 0x90)) | ((last == 0xf4) & (byte > 0x8f));
    }
    return faults;
}

TN_VECTORISED static bool blocks_have_fault(const uint8_t *bytes, size_t size) {
    for (size_t at = 0; at <= size; at += BLOCK) {
        const uint8_t *block = bytes + at;
        uint8_t padded[CONTEXT + BLOCK]; /* the zeros show a character that is cut short */
        if (!at || size - at < BLOCK) {
            const size_t before = at ? CONTEXT : 0;
            memset(padded, 0, sizeof padded);
            memcpy(padded + CONTEXT - before, block - before, before + tn_min(size - at, BLOCK));
            block = padded + CONTEXT;
        }
        if (has_fault(block)) return true;
    }
    return false;
}

bool tn_is_long_utf8(tn_text text) {
    return !text.size || !blocks_have_fault((const uint8_t *)text.data, text.size);
}

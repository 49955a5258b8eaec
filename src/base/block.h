/* block.h: the budget's memory for libraries, which free by address alone. */
#ifndef TN_BLOCK_H
#define TN_BLOCK_H

#include "base/context.h"

/* A block begins with its buffer, on a cache line of its own. */
static inline tn_buffer *tn_block_buffer(void *block) {
    return (tn_buffer *)((char *)block - TN_CACHE_LINE);
}

/* Aligned to a cache line. NULL, with the context's error set, when memory runs out. */
static inline void *tn_block_new(tn_context *ctx, size_t size) {
    tn_buffer buffer = {0};
    if (tn_buffer_reserve(ctx, &buffer, TN_CACHE_LINE + size) != TN_OK) return NULL;
    memcpy(buffer.data, &buffer, sizeof buffer);
    return buffer.data + TN_CACHE_LINE;
}

static inline void tn_block_free(tn_context *ctx, void *block) {
    tn_buffer_free(ctx, tn_block_buffer(block));
}

#endif

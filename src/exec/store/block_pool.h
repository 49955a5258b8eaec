/* block_pool.h: blocks of stored rows, and the memory that they come from. */
#ifndef TN_BLOCK_POOL_H
#define TN_BLOCK_POOL_H

#include "data/row.h"

/* Where a block lies in a temporary file; nowhere if its size is 0. */
typedef struct {
    uint64_t offset, size;
} tn_extent;

/* Rows follow this header. */
typedef struct tn_block tn_block;
struct tn_block {
    /* On disk, each block names the one written before it. So a list of any length costs no
     * memory, and is read newest first. */
    tn_extent previous;
    uint32_t size; /* with this header */
    uint32_t rows;
    tn_block *next;      /* in memory */
    size_t own_capacity; /* not 0 for a row too long for the pool, in a buffer of its own */
};

static inline tn_row *tn_block_first_row(const tn_block *block) { return (tn_row *)(block + 1); }

static inline tn_row *tn_block_end(const tn_block *block) {
    return (tn_row *)((const char *)block + block->size);
}

/* Blocks of one size, cut from slabs that are large enough for huge pages. It only grows. Its user
 * sees to locking. */
typedef struct {
    tn_context *ctx;
    size_t block_size;
    size_t bytes; /* in all slabs */
    size_t first_slab, largest_slab;
    tn_buffer slabs; /* an array of tn_buffer */
    size_t slab_count;
    char *uncut, *slab_end;
    tn_block *free;
} tn_block_pool;

tn_block_pool tn_block_pool_of(tn_context *ctx, size_t block_size, size_t expected, size_t limit);

/* How much taking a block would add to the pool's bytes. */
size_t tn_block_pool_growth(const tn_block_pool *pool);

/* The most by which a pool of these settings exceeds the `bytes` that are taken from it. */
size_t tn_block_pool_excess(size_t bytes, size_t limit);

TN_CHECKED tn_status tn_block_pool_take(tn_block_pool *pool, tn_block **block);
void tn_block_pool_give(tn_block_pool *pool, tn_block *block);

/* Frees all blocks, taken or not. The pool can be used again. */
void tn_block_pool_empty(tn_block_pool *pool);

#endif

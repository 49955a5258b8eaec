#include "exec/store/block_pool.h"

tn_block_pool tn_block_pool_of(tn_context *ctx, size_t block_size, size_t expected, size_t limit) {
    size_t largest = tn_max(tn_power_of_two_below(limit / 8), block_size);
    size_t first = tn_clamp(tn_power_of_two_below(expected), block_size, TN_HUGE_PAGE);
    return (tn_block_pool){.ctx = ctx,
                           .block_size = block_size,
                           .first_slab = tn_min(first, largest),
                           .largest_slab = largest};
}

/* Slabs double until they are huge pages, and then stay a small share of the pool. */
static size_t slab_after(size_t bytes) {
    return tn_power_of_two_below(tn_max(tn_min(bytes, TN_HUGE_PAGE), bytes / 32));
}

size_t tn_block_pool_growth(const tn_block_pool *pool) {
    if (pool->free || pool->uncut != pool->slab_end) return 0;
    return tn_clamp(slab_after(pool->bytes), pool->first_slab, pool->largest_slab);
}

size_t tn_block_pool_excess(size_t bytes, size_t limit) {
    return tn_min(slab_after(bytes), tn_power_of_two_below(limit / 8));
}

static tn_status add_slab(tn_block_pool *pool, size_t size) {
    size_t listed = pool->slab_count * sizeof(tn_buffer);
    TN_TRY(tn_buffer_grow(pool->ctx, &pool->slabs, listed + sizeof(tn_buffer), listed));
    tn_buffer slab = {0};
    TN_TRY(tn_buffer_reserve(pool->ctx, &slab, size - TN_SLACK));
    ((tn_buffer *)pool->slabs.data)[pool->slab_count++] = slab;
    pool->bytes += size;
    pool->uncut = slab.data;
    pool->slab_end = slab.data + size;
    return TN_OK;
}

tn_status tn_block_pool_take(tn_block_pool *pool, tn_block **block) {
    size_t growth = tn_block_pool_growth(pool);
    if (growth) TN_TRY(add_slab(pool, growth));
    if (pool->free) {
        *block = pool->free;
        pool->free = pool->free->next;
    } else {
        *block = (tn_block *)pool->uncut;
        pool->uncut += pool->block_size;
    }
    return TN_OK;
}

void tn_block_pool_give(tn_block_pool *pool, tn_block *block) {
    block->next = pool->free;
    pool->free = block;
}

void tn_block_pool_empty(tn_block_pool *pool) {
    while (pool->slab_count)
        tn_buffer_free(pool->ctx, (tn_buffer *)pool->slabs.data + --pool->slab_count);
    tn_buffer_free(pool->ctx, &pool->slabs);
    pool->bytes = 0;
    pool->uncut = pool->slab_end = NULL;
    pool->free = NULL;
}

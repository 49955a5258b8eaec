/* bloom.h: a Bloom filter of stored rows' keys, to drop rows early that cannot match.
 * Each partition has its own words, so adding a block stays in cache. */
#ifndef TN_BLOOM_H
#define TN_BLOOM_H

#include "exec/store/block_pool.h"

/* All of a key's bits are in one word, so a test is one miss. The low half of the hash chooses the
 * word, among fewer than 2^32, and the high half up to five bits. */
static inline size_t tn_bloom_word(uint64_t hash, size_t words) {
    return (uint32_t)hash * words >> 32;
}

static TN_ALWAYS_INLINE uint64_t tn_bloom_bits(uint64_t hash, unsigned count) {
    uint64_t bits = 0;
#pragma GCC unroll 5
    for (unsigned i = 0; i < count; i++) bits |= (uint64_t)1 << (hash >> (32 + 6 * i) & 63);
    return bits;
}

/* What one worker has seen of the filter's worth. */
typedef struct {
    _Alignas(TN_CACHE_LINE) uint64_t tested, rejected, untested;
    uint64_t trial_tested, trial_rejected;
    uint64_t pause; /* rows still to be let through untested */
} tn_bloom_trial;

typedef struct {
    tn_context *ctx;
    size_t words_per_partition, bytes;
    pthread_mutex_t locks[32]; /* each for the words of some partitions */
    atomic_bool exists;        /* memory is taken only when the first block is added */
    tn_buffer words;
} tn_bloom;

/* How much of `memory` a filter for this many keys should have; 0 if it would be of no use. */
size_t tn_bloom_size_for(double keys, size_t memory);

void tn_bloom_init(tn_context *ctx, tn_bloom *bloom, size_t bytes, size_t partitions);
void tn_bloom_destroy(tn_bloom *bloom); /* also while zeroed */

/* Adds a block's keys, from any worker. Has the form of a store's on_spill. */
tn_status tn_bloom_add(void *argument, size_t partition, const tn_block *block);

/* The same for a batch's keys, in a filter of one partition. */
TN_CHECKED tn_status tn_bloom_add_keys(tn_bloom *bloom, const tn_keys *keys, size_t count);

/* A filter that has removed few rows rests for a long while before it is tried again. If it does
 * now, counts `rows` as let through. */
bool tn_bloom_is_paused(tn_bloom_trial *trial, size_t rows);

/* Sets `passes[row]` for the selected rows: false if the key is certainly absent. The filter
 * exists. */
void tn_bloom_filter(const tn_bloom *bloom, tn_bloom_trial *trial, const tn_keys *keys,
                     const uint16_t *partitions, const tn_selection *selection, bool *passes);

/* The same in a filter of one partition, which leaves in `rows` those that may be present. */
void tn_bloom_sift(const tn_bloom *bloom, tn_bloom_trial *trial, const tn_keys *keys,
                   tn_selection *rows);

#endif

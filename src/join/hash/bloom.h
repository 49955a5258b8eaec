/* bloom.h: a Bloom filter that keeps probe rows that cannot match from being spilled.
 * It holds every key of every spilled build partition, and is asked only about rows of those
 * partitions: the others meet the hash table itself. Each partition has its own words, so adding a
 * block stays in cache, and a key's bits share one word, so a test is one miss. */
#ifndef TN_BLOOM_H
#define TN_BLOOM_H

#include "exec/store/block_pool.h"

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
    atomic_bool exists;        /* memory is taken only when the first block is spilled */
    tn_buffer words;
} tn_bloom;

/* How much of `memory` a filter for this many keys should have; 0 if it would be of no use. */
size_t tn_bloom_size_for(double keys, size_t memory);

void tn_bloom_init(tn_context *ctx, tn_bloom *bloom, size_t bytes, size_t partitions);
void tn_bloom_destroy(tn_bloom *bloom); /* also while zeroed */

/* Adds a block's keys, from any worker. Has the form of a store's on_spill. */
tn_status tn_bloom_add(void *argument, size_t partition, const tn_block *block);

/* Clears `spills[row]` for selected rows whose key is certainly absent. Where that proves rare, it
 * does nothing for a long while before it tries again. */
void tn_bloom_filter(const tn_bloom *bloom, tn_bloom_trial *trial, const tn_keys *keys,
                     const uint16_t *partitions, const tn_selection *selection, bool *spills);

#endif

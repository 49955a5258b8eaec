#include "join/bloom.h"

#include "base/estimated_size.h"

#define BYTES_PER_KEY 2
#define BITS_PER_KEY 3         /* that it sets */
#define LEAST_BITS_PER_KEY 1.5 /* with fewer, nearly all bits would be set */
#define TRIAL_ROWS 16384
#define PAUSE_ROWS (32 * TRIAL_ROWS)
#define WORTHWHILE_SHARE 16 /* testing a row costs about a sixteenth of spilling it */

size_t tn_bloom_size_for(double keys, size_t memory) {
    size_t bytes = tn_min(tn_estimated_size(keys) * BYTES_PER_KEY + TN_KIB, memory / 8);
    return (double)bytes * 8 < keys * LEAST_BITS_PER_KEY ? 0 : bytes;
}

void tn_bloom_init(tn_context *ctx, tn_bloom *bloom, size_t bytes, size_t partitions) {
    size_t words = tn_clamp(bytes / sizeof(uint64_t) / partitions, 1, UINT32_MAX);
    *bloom = (tn_bloom){
        .ctx = ctx, .words_per_partition = words, .bytes = words * partitions * sizeof(uint64_t)};
    for (size_t i = 0; i < TN_COUNT(bloom->locks); i++) pthread_mutex_init(&bloom->locks[i], NULL);
}

void tn_bloom_destroy(tn_bloom *bloom) {
    tn_buffer_free(bloom->ctx, &bloom->words);
    bloom->exists = false;
}

static uint64_t *word_of(const tn_bloom *bloom, size_t partition, uint64_t hash) {
    size_t words = bloom->words_per_partition;
    return (uint64_t *)bloom->words.data + partition * words + tn_bloom_word(hash, words);
}

static uint64_t bits_of(uint64_t hash) { return tn_bloom_bits(hash, BITS_PER_KEY); }

static tn_status allocate(tn_bloom *bloom) {
    tn_status status = TN_OK;
    pthread_mutex_lock(bloom->locks);
    if (!bloom->exists) {
        status = tn_buffer_reserve(bloom->ctx, &bloom->words, bloom->bytes);
        if (status == TN_OK) memset(bloom->words.data, 0, bloom->bytes);
        bloom->exists = status == TN_OK;
    }
    pthread_mutex_unlock(bloom->locks);
    return status;
}

tn_status tn_bloom_add(void *argument, size_t partition, const tn_block *block) {
    tn_bloom *bloom = argument;
    if (!bloom->exists) TN_TRY(allocate(bloom));
    pthread_mutex_t *lock = &bloom->locks[partition % TN_COUNT(bloom->locks)];
    pthread_mutex_lock(lock);
    for (const tn_row *row = tn_block_first_row(block), *end = tn_block_end(block); row < end;
         row = tn_row_after(row)) {
        __builtin_prefetch((const char *)row + 8 * TN_CACHE_LINE);
        *word_of(bloom, partition, row->hash) |= bits_of(row->hash);
    }
    pthread_mutex_unlock(lock);
    return TN_OK;
}

tn_status tn_bloom_add_keys(tn_bloom *bloom, const tn_keys *keys, size_t count) {
    if (!bloom->exists) TN_TRY(allocate(bloom));
    pthread_mutex_lock(bloom->locks);
    for (size_t row = 0; row < count; row++)
        *word_of(bloom, 0, keys->hashes[row]) |= bits_of(keys->hashes[row]);
    pthread_mutex_unlock(bloom->locks);
    return TN_OK;
}

bool tn_bloom_is_paused(tn_bloom_trial *trial, size_t rows) {
    if (!trial->pause) return false;
    trial->pause -= tn_min(trial->pause, rows);
    trial->untested += rows;
    return true;
}

void tn_bloom_filter(const tn_bloom *bloom, tn_bloom_trial *trial, const tn_keys *keys,
                     const uint16_t *partitions, const tn_selection *selection, bool *passes) {
    const size_t count = selection->count;
    const uint64_t *words[TN_BATCH_ROWS];
    for (size_t i = 0; i < count; i++) {
        size_t row = selection->rows[i];
        __builtin_prefetch(words[i] = word_of(bloom, partitions[row], keys->hashes[row]));
    }
    size_t rejected = 0;
    for (size_t i = 0; i < count; i++) {
        size_t row = selection->rows[i];
        uint64_t bits = bits_of(keys->hashes[row]);
        passes[row] = (*words[i] & bits) == bits;
        rejected += !passes[row];
    }
    trial->tested += count;
    trial->rejected += rejected;
    trial->trial_tested += count;
    trial->trial_rejected += rejected;
    if (trial->trial_tested < TRIAL_ROWS) return;
    if (trial->trial_rejected < trial->trial_tested / WORTHWHILE_SHARE) trial->pause = PAUSE_ROWS;
    trial->trial_tested = trial->trial_rejected = 0;
}

void tn_bloom_sift(const tn_bloom *bloom, tn_bloom_trial *trial, const tn_keys *keys,
                   tn_selection *rows) {
    static const uint16_t one_partition[TN_BATCH_ROWS];
    bool passes[TN_BATCH_ROWS];
    tn_bloom_filter(bloom, trial, keys, one_partition, rows, passes);
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        uint16_t row = rows->rows[count] = rows->rows[i];
        count += passes[row];
    }
    rows->count = count;
}

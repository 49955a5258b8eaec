#include "exec/sort/bounds.h"

#include <stdlib.h>

#define HIGHEST (~(tn_sort_key)0)

static int compare_keys(const void *a, const void *b) { return tn_compare_keys(a, b); }

void tn_order_sample(tn_sort_sample sample) {
    qsort(sample.keys, sample.count, sizeof *sample.keys, compare_keys);
}

static TN_ALWAYS_INLINE tn_sort_key summary_of(tn_text prefix, tn_text bytes) {
    if (TN_UNLIKELY(tn_shared_size(prefix, bytes, 0) < prefix.size))
        return tn_compare_bytes(bytes, prefix) < 0 ? 0 : HIGHEST;
    return tn_sort_key_of(tn_word_at(bytes, prefix.size),
                          tn_word_at(bytes, prefix.size + sizeof(uint64_t)));
}

static tn_status allocate(tn_context *ctx, tn_bounds *bounds, size_t partitions) {
    *bounds = (tn_bounds){.partitions = partitions,
                          .number_count = tn_power_of_two_below(2 * partitions - 1)};
    bounds->numbers = TN_NEW(ctx, &bounds->arena, tn_sort_key, bounds->number_count);
    if (!bounds->numbers) return TN_FAILED;
    for (size_t i = partitions; i < bounds->number_count; i++) bounds->numbers[i] = HIGHEST;
    return TN_OK;
}

tn_status tn_bounds_by_quantile(tn_context *ctx, tn_bounds *bounds, size_t partitions,
                                tn_quantile_fn *quantile, const void *argument) {
    TN_TRY(allocate(ctx, bounds, partitions));
    for (size_t i = 1; i < partitions; i++)
        bounds->numbers[i] = quantile(argument, (double)i / (double)partitions);
    return TN_OK;
}

tn_status tn_bounds_by_sample(tn_context *ctx, tn_bounds *bounds, size_t partitions,
                              tn_sort_sample sample, bool by_bytes) {
    assert(partitions <= sample.count);
    TN_TRY(allocate(ctx, bounds, partitions));
    if (by_bytes && !(bounds->keys = TN_NEW(ctx, &bounds->arena, tn_whole_key, partitions)))
        return TN_FAILED;
    size_t shared = tn_shared_size(sample.keys[0].bytes, sample.keys[sample.count - 1].bytes, 0);
    for (size_t i = 1; i < partitions; i++) {
        tn_whole_key key = sample.keys[i * sample.count / partitions];
        bounds->numbers[i] = key.number;
        if (!by_bytes) continue;
        key.bytes.data = tn_arena_string(ctx, &bounds->arena, key.bytes);
        if (!key.bytes.data) return TN_FAILED;
        bounds->keys[i] = key;
        bounds->prefix = (tn_text){key.bytes.data, shared};
        bounds->numbers[i] = summary_of(bounds->prefix, key.bytes);
    }
    return TN_OK;
}

void tn_bounds_free(tn_context *ctx, tn_bounds *bounds) {
    tn_arena_free(ctx, &bounds->arena);
    *bounds = (tn_bounds){0};
}

/* A binary search for all rows at once, so that no step waits for the one before. */
static TN_ALWAYS_INLINE void search(const tn_bounds *bounds, const tn_sort_key *keys, size_t count,
                                    uint16_t *restrict partitions) {
    const tn_sort_key *least = bounds->numbers;
    for (size_t step = bounds->number_count / 2; step > 0; step /= 2)
        for (size_t row = 0; row < count; row++)
            partitions[row] += step & (0 - (size_t)(keys[row] >= least[partitions[row] + step]));
}

void tn_bounds_place_numbers(const tn_bounds *bounds, const tn_batch *batch, uint16_t *partitions) {
    const size_t count = batch->count;
    tn_sort_key keys[TN_BATCH_ROWS];
    for (size_t row = 0; row < count; row++)
        keys[row] =
            tn_sort_key_of(batch->keys->hashes[row], batch->positions ? batch->positions[row] : 0);
    search(bounds, keys, count, partitions);
}

/* For a key with the same summary as the least of the partition `last`. */
static size_t break_tie(const tn_bounds *bounds, size_t last, tn_whole_key key) {
    if (tn_compare_keys(&key, &bounds->keys[last]) >= 0) return last;
    size_t low = 0;
    for (size_t high = last; high - low > 1;) {
        size_t middle = (low + high) / 2;
        if (bounds->numbers[middle] < bounds->numbers[last] ||
            tn_compare_keys(&key, &bounds->keys[middle]) >= 0)
            low = middle;
        else
            high = middle;
    }
    return low;
}

void tn_bounds_place_bytes(const tn_bounds *bounds, const tn_batch *batch, uint16_t *partitions,
                           tn_keys *keys) {
    const size_t count = batch->count;
    const tn_text *bytes = keys->bytes = batch->keys->bytes;
    tn_sort_key summaries[TN_BATCH_ROWS];
    for (size_t row = 0; row < count; row++) {
        summaries[row] = summary_of(bounds->prefix, bytes[row]);
        keys->hashes[row] = (uint64_t)(summaries[row] >> 64);
    }
    memset(keys->classes, TN_KEY_LONG, count);
    search(bounds, summaries, count, partitions);
    for (size_t row = 0; row < count; row++) {
        size_t found = tn_min(partitions[row], bounds->partitions - 1);
        if (found && summaries[row] == bounds->numbers[found])
            found = break_tie(bounds, found, (tn_whole_key){bytes[row], batch->positions[row]});
        partitions[row] = (uint16_t)found;
    }
}

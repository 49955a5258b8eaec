#include "exec/sort/sample.h"

#include "exec/store/store_reader.h"

#define MOST_KEYS 4096

typedef struct {
    tn_row_store *store;
    tn_arena *arena;
    tn_sort_sample *sample;
    size_t room; /* for more bytes of keys */
    tn_buffer loaded;
} sampling;

/* Reads as much of a block as the key of its first row takes. */
static tn_status load_start(sampling *self, tn_block_ref ref, const tn_block **block) {
    size_t size = sizeof(tn_block) + self->store->settings.layout->key_offset;
    TN_TRY(tn_buffer_reserve(self->store->ctx, &self->loaded, size));
    TN_TRY(tn_block_peek(self->store, ref, self->loaded.data, size));
    const tn_row *row = tn_block_first_row((const tn_block *)self->loaded.data);
    if (row->key_class == TN_KEY_LONG) {
        size = sizeof(tn_block) + row->size;
        TN_TRY(tn_buffer_reserve(self->store->ctx, &self->loaded, size));
        TN_TRY(tn_block_peek(self->store, ref, self->loaded.data, size));
    }
    *block = (const tn_block *)self->loaded.data;
    return TN_OK;
}

static tn_status take_first_key(sampling *self, tn_block_ref ref) {
    const tn_block *block = ref.resident;
    if (!block) TN_TRY(load_start(self, ref, &block));
    tn_whole_key key = tn_key_of_row(self->store->settings.layout, tn_block_first_row(block));
    if (key.bytes.size > self->room && self->sample->count >= 2) return TN_OK;
    self->room -= tn_min(self->room, key.bytes.size);
    if (key.bytes.data &&
        !(key.bytes.data = tn_arena_string(self->store->ctx, self->arena, key.bytes)))
        return TN_FAILED;
    self->sample->keys[self->sample->count++] = key;
    return TN_OK;
}

/* From the middle of each of `wanted` stretches, so that even two keys divide sorted rows well. */
static tn_status take_keys(sampling *self, tn_block_cursor cursor, size_t blocks, size_t wanted) {
    for (size_t block = 0, stretch = 0; stretch < wanted; block++) {
        tn_block_ref ref;
        TN_TRY(tn_block_cursor_next(&cursor, &ref));
        if (block < (2 * stretch + 1) * blocks / (2 * wanted)) continue;
        TN_TRY(take_first_key(self, ref));
        stretch++;
    }
    return TN_OK;
}

tn_status tn_sample_partition(tn_row_store *store, size_t partition, bool by_bytes, size_t memory,
                              tn_arena *arena, tn_sort_sample *sample) {
    const tn_partition *about = &store->partitions[partition];
    size_t blocks = about->blocks_written + about->blocks_held;
    size_t key_size = sizeof(tn_whole_key) + (by_bytes ? about->bytes / about->rows : 0);
    size_t wanted = tn_clamp(memory / key_size, 2, tn_min(blocks, MOST_KEYS));
    *sample = (tn_sort_sample){.keys = TN_NEW(store->ctx, arena, tn_whole_key, wanted)};
    if (!sample->keys) return TN_FAILED;
    sampling self = {store, arena, sample, .room = memory};
    tn_status status = take_keys(&self, tn_blocks_of(store, partition), blocks, wanted);
    tn_buffer_free(store->ctx, &self.loaded);
    tn_order_sample(*sample);
    return status;
}

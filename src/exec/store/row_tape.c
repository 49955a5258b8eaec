#include "exec/store/row_tape.h"

/* A slab is at most an eighth of this share of the memory, so that little of it goes unused. */
#define SLAB_SHARE 16

static size_t block_size_for(const tn_context *ctx, double row_size, size_t memory) {
    return tn_store_shape_for(ctx, tn_max(memory, TN_MIN_WORK_MEM) * ctx->limits.threads,
                              (tn_store_wishes){.row_size = row_size})
        .block_size;
}

double tn_tape_capacity(const tn_context *ctx, double row_size, size_t memory) {
    const size_t block = block_size_for(ctx, row_size, memory);
    const size_t slab = tn_max(tn_block_pool_excess(memory, memory / SLAB_SHARE), block);
    return (double)tn_max(memory / slab * slab, block) *
           tn_block_use_of(block, row_size).rows_share;
}

tn_status tn_tape_init(tn_context *ctx, tn_row_tape *tape, tn_tape_settings settings) {
    tape->pool = tn_block_pool_of(ctx, block_size_for(ctx, settings.row_size, settings.memory), 0,
                                  settings.memory / SLAB_SHARE);
    return tn_store_init(ctx, &tape->store,
                         (tn_store_settings){
                             .layout = settings.layout,
                             .pool = &tape->pool,
                             .partition_count = 1,
                             .limit = settings.memory,
                             .row_overhead = settings.row_overhead,
                             .never_spills = !settings.traffic,
                             .is_tape = true,
                             .traffic = settings.traffic,
                         });
}

void tn_tape_destroy(tn_row_tape *tape) {
    if (!tape->store.ctx) return;
    tn_store_destroy(&tape->store);
    tn_block_pool_empty(&tape->pool);
}

tn_status tn_tape_write(tn_row_tape *tape, const tn_batch *batch, size_t *next) {
    static const uint16_t partitions[TN_BATCH_ROWS];
    tn_selection all;
    tn_select_all(&all, batch->count);
    return tn_store_add_from(&tape->store, 0, batch, &all, partitions, next);
}

tn_status tn_tape_finish(tn_row_tape *tape) {
    TN_TRY(tn_store_finish(&tape->store));
    if (tn_tape_is_spilled(tape)) tn_block_pool_empty(&tape->pool);
    return TN_OK;
}

void tn_tape_rewind(tn_tape_reader *reader, const tn_row_tape *tape) {
    reader->tape = tape;
    reader->row = reader->end = NULL;
    reader->next = tn_store_lane(&tape->store, 0, 0)->first;
    reader->offset = 0;
}

static void enter(tn_tape_reader *reader, const tn_block *block) {
    reader->row = tn_block_first_row(block);
    reader->end = tn_block_end(block);
}

/* The one lane's blocks lie one after the other in the first file. */
static tn_status load_block(tn_tape_reader *reader) {
    const tn_row_store *store = &reader->tape->store;
    const tn_spill_file *file = store->files;
    tn_buffer *loaded = &reader->loaded;
    size_t usual = tn_min(reader->tape->pool.block_size, file->file.size - reader->offset);
    TN_TRY(tn_buffer_reserve(store->ctx, loaded, usual));
    TN_TRY(tn_spill_read(store->ctx, file, loaded->data, usual, reader->offset));
    size_t size = ((const tn_block *)loaded->data)->size;
    if (size > usual) {
        TN_TRY(tn_buffer_reserve(store->ctx, loaded, size));
        TN_TRY(tn_spill_read(store->ctx, file, loaded->data, size, reader->offset));
    }
    store->settings.traffic->read += size;
    reader->offset += tn_store_size_on_disk(store, size);
    enter(reader, (const tn_block *)loaded->data);
    return TN_OK;
}

tn_status tn_tape_read(tn_tape_reader *reader, tn_row **rows, size_t room, size_t *count) {
    if (reader->row == reader->end && reader->offset < reader->tape->store.files->file.size)
        TN_TRY(load_block(reader));
    size_t found = 0;
    for (;;) {
        tn_row *row = reader->row, *const end = reader->end;
        for (; row != end && found < room; row = tn_row_after(row)) rows[found++] = row;
        reader->row = row;
        if (found == room || !reader->next) break;
        enter(reader, reader->next);
        reader->resident_bytes += reader->next->size;
        reader->next = reader->next->next;
    }
    *count = found;
    return TN_OK;
}

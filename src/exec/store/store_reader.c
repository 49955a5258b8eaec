#include "exec/store/store_reader.h"

#define BLOCKS_PER_MORSEL 32

/* Moves on from the lane `lane` until there is a next block, or no more partitions. */
static void settle(tn_block_cursor *cursor, unsigned lane) {
    const tn_row_store *store = cursor->store;
    for (; cursor->partition < cursor->end; cursor->partition++, lane = 0) {
        if (store->partitions[cursor->partition].spilled != cursor->spilled) continue;
        for (; lane < store->ctx->limits.threads; lane++) {
            const tn_lane *blocks = tn_store_lane(store, lane, cursor->partition);
            cursor->next = (tn_block_ref){blocks->first, blocks->newest, lane};
            if (cursor->next.resident || cursor->next.extent.size) return;
        }
    }
}

tn_block_cursor tn_block_cursor_of(tn_row_store *store, size_t partition, size_t end,
                                   bool spilled) {
    tn_block_cursor cursor = {
        .store = store, .partition = partition, .end = end, .spilled = spilled};
    settle(&cursor, 0);
    return cursor;
}

tn_status tn_block_peek(const tn_row_store *store, tn_block_ref ref, void *to, size_t size) {
    return tn_spill_read(store->ctx, &store->files[ref.lane % TN_STORE_FILES], to, size,
                         ref.extent.offset);
}

tn_status tn_block_cursor_next(tn_block_cursor *cursor, tn_block_ref *ref) {
    tn_block_ref *next = &cursor->next;
    *ref = *next;
    if (ref->resident)
        next->resident = ref->resident->next;
    else
        TN_TRY(tn_block_peek(cursor->store, *ref, &next->extent, sizeof next->extent));
    if (!next->resident && !next->extent.size) settle(cursor, ref->lane + 1);
    return TN_OK;
}

tn_status tn_block_load(tn_row_store *store, tn_block_ref ref, char **room,
                        const tn_block **block) {
    *block = ref.resident;
    if (ref.resident) return TN_OK;
    TN_TRY(tn_block_peek(store, ref, *room, ref.extent.size));
    store->settings.traffic->read += ref.extent.size;
    *block = (const tn_block *)*room;
    *room += tn_block_room(ref);
    return TN_OK;
}

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_block_ref refs[BLOCKS_PER_MORSEL];
    size_t ref_count, room;
    tn_buffer loaded;
    tn_row_decoder decoder;
} reading_worker;

typedef struct {
    tn_source source;
    const tn_store_reader *reader;
    size_t morsel_size;
    bool has_begun;
    reading_worker *workers;
} reading;

static tn_status claim(tn_source *source, unsigned worker, bool *claimed) {
    reading *self = (reading *)source;
    reading_worker *own = &self->workers[worker];
    tn_block_cursor *cursor = self->reader->cursor;
    if (self->has_begun && self->reader->halt && *self->reader->halt) return TN_OK;
    self->has_begun = true;
    own->ref_count = own->room = 0;
    for (size_t size = 0; !tn_block_cursor_is_done(cursor) && own->ref_count < BLOCKS_PER_MORSEL;) {
        size += cursor->next.resident ? cursor->next.resident->size : cursor->next.extent.size;
        if (own->ref_count && size > self->morsel_size) break;
        TN_TRY(tn_block_cursor_next(cursor, &own->refs[own->ref_count]));
        own->room += tn_block_room(own->refs[own->ref_count++]);
    }
    *claimed = own->ref_count > 0;
    return TN_OK;
}

static tn_status push_rows(reading_worker *own, unsigned worker, tn_row *const *rows, size_t count,
                           tn_sink *sink) {
    tn_batch batch =
        tn_rows_decode(&own->decoder, rows, count, TN_DECODE_KEYS | TN_DECODE_POSITIONS);
    return sink->push(sink, worker, &batch);
}

static tn_status produce(tn_source *source, unsigned worker, tn_sink *sink) {
    reading *self = (reading *)source;
    reading_worker *own = &self->workers[worker];
    tn_row_store *store = self->reader->cursor->store;
    const size_t batch_rows = store->ctx->batch_rows;
    const bool all = self->reader->filter == TN_ALL_ROWS;
    const bool marked = self->reader->filter == TN_MARKED_ROWS;
    if (own->room)
        TN_TRY(tn_buffer_reserve(store->ctx, &own->loaded, tn_max(own->room, self->morsel_size)));
    char *room = own->loaded.data;
    tn_row *rows[TN_BATCH_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < own->ref_count; i++) {
        const tn_block *block;
        TN_TRY(tn_block_load(store, own->refs[i], &room, &block));
        for (tn_row *row = tn_block_first_row(block), *end = tn_block_end(block); row < end;
             row = tn_row_after(row)) {
            rows[count] = row;
            count += all | (tn_row_is_marked(row) == marked);
            if (count < batch_rows) continue;
            TN_TRY(push_rows(own, worker, rows, count, sink));
            count = 0;
        }
    }
    return count ? push_rows(own, worker, rows, count, sink) : TN_OK;
}

/* Few workers are used on little data, and on rows so long that each one's copies of them count. */
static size_t workers_for(const tn_store_reader *reader, size_t morsel_size) {
    const tn_block_cursor *cursor = reader->cursor;
    size_t bytes = 0, largest = 1;
    for (size_t i = cursor->partition; i < cursor->end; i++) {
        bytes += cursor->store->partitions[i].bytes;
        largest = tn_max(largest, cursor->store->partitions[i].largest_block);
    }
    size_t most = tn_min(reader->memory / 8 / largest, reader->op.ctx->limits.threads);
    return tn_max(tn_min(bytes / morsel_size, most), 1);
}

static tn_status run(const tn_operator *op, tn_sink *sink) {
    const tn_store_reader *reader = (const tn_store_reader *)op;
    tn_context *ctx = op->ctx;
    if (tn_block_cursor_is_done(reader->cursor)) return TN_OK;
    reading self = {.source = {.claim = claim, .produce = produce}, .reader = reader};
    self.morsel_size =
        tn_clamp(reader->memory / 32 / ctx->limits.threads, TN_KIB, ctx->limits.output_size);
    self.source.workers = workers_for(reader, self.morsel_size);
    tn_arena arena = {0};
    self.workers = TN_NEW(ctx, &arena, reading_worker, self.source.workers);
    if (!self.workers) return TN_FAILED;
    tn_status status = TN_OK;
    for (size_t i = 0; status == TN_OK && i < self.source.workers; i++)
        status = tn_row_decoder_init(ctx, &arena, &self.workers[i].decoder,
                                     reader->cursor->store->settings.layout);
    if (status == TN_OK) status = tn_pump(ctx, &self.source, sink);
    for (size_t i = 0; i < self.source.workers; i++) tn_buffer_free(ctx, &self.workers[i].loaded);
    tn_arena_free(ctx, &arena);
    return status;
}

tn_store_reader tn_store_reader_of(tn_block_cursor *cursor, size_t memory) {
    const tn_row_store *store = cursor->store;
    return (tn_store_reader){
        .op = {.run = run, .ctx = store->ctx, .schema = store->settings.layout->schema},
        .cursor = cursor,
        .memory = memory,
    };
}

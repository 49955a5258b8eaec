#include "exec/table/chunk_writer.h"

#include "exec/turns.h"

#define OPEN_CHUNK (8 * TN_KIB) /* the most that an insert copies to add to the last chunk */

/* Rows in order: those in chunks, and then those in the builder. */
typedef struct {
    _Alignas(TN_CACHE_LINE) tn_chunk_list chunks;
    tn_chunk_builder builder;
    tn_buffer scratch;
} lane;

typedef struct {
    tn_sink sink;
    tn_chunk_home *home;
    tn_column_totals *totals;
    size_t chunk_size;
    tn_turns turns;
    lane *lanes; /* for each worker's morsel */
    /* These belong to the worker whose turn it is. */
    lane result;
    tn_vectors vectors;
} writing;

static tn_status flush(writing *self, lane *to, bool is_open) {
    tn_chunk_builder *builder = &to->builder;
    if (!builder->rows) return TN_OK;
    for (size_t i = 0; i < builder->schema.count; i++) {
        self->totals[i].text_bytes += builder->columns[i].text_size;
        if (builder->columns[i].nulls) self->totals[i].had_null = true;
    }
    tn_chunk chunk;
    TN_TRY(tn_chunk_list_reserve(self->home->ctx, &to->chunks, 1));
    TN_TRY(tn_chunk_place(self->home, builder, is_open, &to->scratch, &chunk));
    tn_chunk_list_push(&to->chunks, chunk);
    return TN_OK;
}

static tn_status add_batch(writing *self, lane *to, const tn_batch *batch) {
    for (size_t next = 0; next < batch->count;) {
        TN_TRY(tn_chunk_builder_add(&to->builder, batch, &next, self->chunk_size));
        if (to->builder.size >= self->chunk_size) TN_TRY(flush(self, to, false));
    }
    return TN_OK;
}

static tn_status copy_to_result(writing *self, const char *chunk, size_t rows) {
    const size_t batch_rows = self->home->ctx->batch_rows;
    for (size_t first = 0; first < rows; first += batch_rows) {
        tn_batch batch = {.count = tn_min(batch_rows, rows - first),
                          .columns = self->vectors.columns};
        for (size_t i = 0; i < self->vectors.schema.count; i++)
            tn_chunk_read(chunk, i, first, batch.count, &self->vectors, i);
        TN_TRY(add_batch(self, &self->result, &batch));
    }
    return TN_OK;
}

static void begin(tn_sink *sink, unsigned worker) {
    tn_turn_take(&((writing *)sink)->turns, worker);
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    writing *self = (writing *)sink;
    return add_batch(self, &self->lanes[worker], batch);
}

/* After a failure a builder may hold part of a row, so none is touched again. */
static tn_status hand_in(writing *self, unsigned worker) {
    tn_context *ctx = self->home->ctx;
    lane *own = &self->lanes[worker];
    if (tn_failed(ctx)) return TN_FAILED;
    if (own->builder.size >= self->chunk_size / 4) TN_TRY(flush(self, own, false));
    const size_t left_over = own->builder.rows;
    if (left_over) {
        TN_TRY(tn_buffer_reserve(ctx, &own->scratch, tn_chunk_size(&own->builder)));
        tn_chunk_seal(&own->builder, own->scratch.data);
    }
    tn_turn_await(&self->turns, worker);
    if (tn_failed(ctx)) return TN_FAILED;
    if (own->chunks.count) {
        TN_TRY(flush(self, &self->result, false));
        TN_TRY(tn_chunk_list_reserve(ctx, &self->result.chunks, own->chunks.count));
        tn_chunk_list_move(&self->result.chunks, &own->chunks);
    }
    return copy_to_result(self, own->scratch.data, left_over);
}

static tn_status end(tn_sink *sink, unsigned worker) {
    writing *self = (writing *)sink;
    tn_status status = hand_in(self, worker);
    tn_turn_end(&self->turns, worker);
    return status;
}

static tn_status write_all(writing *self, tn_arena *arena, const tn_chunk *start,
                           const tn_operator *rows) {
    tn_context *ctx = self->home->ctx;
    tn_chunk_builder *last = &self->result.builder;
    for (unsigned i = 0; i < ctx->limits.threads; i++)
        TN_TRY(tn_chunk_builder_init(ctx, arena, &self->lanes[i].builder, rows->schema));
    TN_TRY(tn_chunk_builder_init(ctx, arena, last, rows->schema));
    TN_TRY(tn_vectors_init(ctx, arena, &self->vectors, rows->schema));
    if (start) TN_TRY(copy_to_result(self, start->resident.data, start->rows));
    for (size_t i = 0; i < rows->schema.count; i++)
        self->totals[i].text_bytes -= last->columns[i].text_size; /* not new, but flushed again */
    TN_TRY(rows->run(rows, &self->sink));
    return flush(self, &self->result, last->size < OPEN_CHUNK);
}

static void free_lane(tn_chunk_home *home, lane *own) {
    tn_chunk_list_free(home, &own->chunks);
    tn_chunk_builder_free(&own->builder);
    tn_buffer_free(home->ctx, &own->scratch);
}

tn_status tn_chunks_write(tn_chunk_home *home, const tn_chunk *start, const tn_operator *rows,
                          tn_chunk_list *chunks, tn_column_totals *totals) {
    tn_context *ctx = home->ctx;
    tn_arena arena = {0};
    writing self = {.sink = {begin, push, end},
                    .home = home,
                    .totals = totals,
                    .chunk_size = tn_max(ctx->limits.output_size, OPEN_CHUNK),
                    .lanes = TN_NEW(ctx, &arena, lane, ctx->limits.threads)};
    tn_status status = self.lanes ? write_all(&self, &arena, start, rows) : TN_FAILED;
    *chunks = self.result.chunks;
    self.result.chunks = (tn_chunk_list){0};
    free_lane(home, &self.result);
    for (unsigned i = 0; self.lanes && i < ctx->limits.threads; i++)
        free_lane(home, &self.lanes[i]);
    tn_arena_free(ctx, &arena);
    return status;
}

#include "join/range/inner_rows.h"

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_prefix tails, reaches;
} storing_worker;

typedef struct {
    tn_sink sink;
    tn_inner_rows *rows;
    tn_range_columns columns;
    storing_worker *workers;
} storing;

static TN_ALWAYS_INLINE void narrow(tn_prefix *prefix, tn_text bound) {
    if (TN_UNLIKELY(!prefix->has_begun)) {
        prefix->has_begun = true;
        memcpy(prefix->bytes, bound.data, prefix->size = tn_min(bound.size, TN_LONGEST_PREFIX));
    }
    const size_t shared = tn_shared_size(tn_prefix_text(prefix), bound, 0);
    if (TN_UNLIKELY(shared < prefix->size)) prefix->size = shared;
}

static tn_status store_batch(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    static const uint16_t partitions[TN_BATCH_ROWS];
    const storing *self = (storing *)sink;
    storing_worker *own = &self->workers[worker];
    const tn_text *tails = tn_bounds_in(batch, self->columns.tail);
    const tn_text *reaches = tn_bounds_in(batch, self->columns.reach);
    tn_selection kept;
    kept.count = 0;
    for (size_t row = 0; row < batch->count; row++) {
        if (batch->keys->classes[row] == TN_KEY_NULL || !tails[row].size || !reaches[row].size)
            continue;
        kept.rows[kept.count++] = (uint16_t)row;
        if (!tn_is_unreadable(tails[row])) narrow(&own->tails, tails[row]);
        if (reaches != tails && !tn_is_unreadable(reaches[row]))
            narrow(&own->reaches, reaches[row]);
    }
    return tn_store_add(&self->rows->store, worker, batch, &kept, partitions);
}

static tn_status init(tn_inner_rows *rows, const tn_sweep *sweep, size_t memory,
                      size_t row_overhead) {
    const tn_join_spec *spec = &sweep->join->spec;
    const tn_side side = tn_other(sweep->outer);
    tn_store_wishes wishes = {.row_size = tn_join_row_size(spec, side)};
    wishes.bytes = wishes.row_size * spec->inputs[side]->estimate.rows;
    rows->layout =
        tn_row_layout_of(spec->inputs[side]->schema, sweep->emitter->layouts[side].has_position);
    rows->pool =
        tn_block_pool_of(sweep->ctx, tn_store_shape_for(sweep->ctx, memory / 8, wishes).block_size,
                         wishes.bytes < (double)memory ? (size_t)wishes.bytes : memory, memory);
    return tn_store_init(sweep->ctx, &rows->store,
                         (tn_store_settings){.layout = &rows->layout,
                                             .pool = &rows->pool,
                                             .partition_count = 1,
                                             .limit = memory,
                                             .row_overhead = row_overhead,
                                             .traffic = &sweep->join->stats->traffic});
}

tn_status tn_inner_rows_store(tn_inner_rows *rows, const tn_sweep *sweep, size_t memory,
                              size_t row_overhead) {
    tn_context *ctx = sweep->ctx;
    TN_TRY(init(rows, sweep, memory, row_overhead));
    tn_arena arena = {0};
    storing self = {{.push = store_batch},
                    rows,
                    tn_range_columns_of(sweep),
                    TN_NEW(ctx, &arena, storing_worker, ctx->limits.threads)};
    if (!self.workers) return TN_FAILED;
    const tn_operator *input = sweep->inputs[tn_other(sweep->outer)];
    tn_status status = input->run(input, &self.sink);
    for (const storing_worker *own = self.workers; own < self.workers + ctx->limits.threads;
         own++) {
        if (own->tails.has_begun) narrow(&rows->tail_prefix, tn_prefix_text(&own->tails));
        if (own->reaches.has_begun) narrow(&rows->reach_prefix, tn_prefix_text(&own->reaches));
    }
    if (self.columns.reach == self.columns.tail) rows->reach_prefix = rows->tail_prefix;
    tn_arena_free(ctx, &arena);
    return status == TN_OK ? tn_store_finish(&rows->store) : status;
}

void tn_inner_rows_free(tn_inner_rows *rows) {
    if (!rows->store.ctx) return;
    tn_store_destroy(&rows->store);
    tn_block_pool_empty(&rows->pool);
    rows->store.ctx = NULL;
}

tn_status tn_inner_rows_spill(tn_inner_rows *rows, tn_block_cursor *cursor) {
    TN_TRY(tn_store_spill_all(&rows->store));
    tn_block_pool_empty(&rows->pool);
    *cursor = tn_block_cursor_of(&rows->store, 0, 1, true);
    return TN_OK;
}

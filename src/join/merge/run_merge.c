/* One reader stays at the first inner row that is not below the outer key, and another goes on
 * where that key's rows pass the end of the block. So backing up reads nothing again, unless a key
 * has whole blocks of rows. */
#include "join/merge/run_merge.h"

#include "exec/sort/sort_key.h"
#include "join/candidates.h"

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_run_reader first, rest;
    size_t row; /* in the block of `first` */
    const tn_row_layout *layout;
    tn_candidates found;
} merger;

typedef struct {
    tn_stage stage;
    const tn_sweep *sweep;
    merger *workers;
} merging;

static TN_ALWAYS_INLINE int compare(const merger *own, const tn_row *row, tn_text key) {
    return tn_compare_bytes(tn_row_long_key(own->layout, row), key);
}

/* Pairs point into the blocks that the readers hold. */
static tn_status let_go(merger *own, const tn_run_reader *reader) {
    return reader->is_loaded ? tn_candidates_flush(&own->found) : TN_OK;
}

static tn_status advance(merger *own, tn_text key) {
    const tn_run_block *block = own->first.block;
    for (; block && own->row < block->count; own->row++)
        if (compare(own, tn_run_row(block, own->row), key) >= 0) return TN_OK;
    if (!block) return TN_OK;
    if (own->rest.block && own->rest.number > own->first.number) {
        tn_run_reader ahead = own->rest;
        own->rest = own->first;
        own->first = ahead;
    }
    TN_TRY(let_go(own, &own->first));
    return tn_run_seek(&own->first, key, &own->row);
}

static tn_status pair_up(merger *own, size_t row, tn_text key) {
    const tn_run_block *block = own->first.block;
    for (uint64_t number = own->first.number, next = own->row; block; next = 0) {
        for (; next < block->count; next++) {
            tn_row *stored = tn_run_row(block, next);
            if (compare(own, stored, key)) return TN_OK;
            if (tn_candidates_add(&own->found, row, stored))
                TN_TRY(tn_candidates_flush(&own->found));
            if (tn_candidates_suffice(&own->found, row)) return TN_OK;
        }
        if (++number != own->rest.number) TN_TRY(let_go(own, &own->rest));
        if (tn_candidates_suffice(&own->found, row)) return TN_OK;
        TN_TRY(tn_run_read(&own->rest, number));
        block = own->rest.block;
    }
    return TN_OK;
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    merging *self = (merging *)sink;
    merger *own = &self->workers[worker];
    const tn_text *keys = batch->keys->bytes;
    tn_candidates_begin(&own->found, self->sweep, worker, batch);
    TN_TRY(tn_run_seek(&own->first, keys[0], &own->row));
    for (size_t row = 0; row < batch->count && tn_key_may_match(keys[row]); row++) {
        TN_TRY(advance(own, keys[row]));
        TN_TRY(pair_up(own, row, keys[row]));
    }
    TN_TRY(tn_candidates_flush(&own->found));
    return tn_emission_end(&own->found.emission);
}

tn_status tn_merge_with_run(tn_sweep *sweep, tn_key_sorter *outer, const tn_sorted_run *run) {
    tn_context *ctx = sweep->ctx;
    TN_TRY(tn_sweep_start_emitting(sweep, false));
    tn_arena arena = {0};
    merging self = {tn_order_stage(&sweep->emitter->order, push), sweep,
                    TN_NEW(ctx, &arena, merger, ctx->limits.threads)};
    if (!self.workers) return TN_FAILED;
    for (merger *own = self.workers; own < self.workers + ctx->limits.threads; own++) {
        own->first.run = own->rest.run = run;
        own->layout = &sweep->emitter->layouts[tn_other(sweep->outer)];
    }
    tn_status status = tn_key_sorter_drain(outer, &self.stage.sink);
    for (merger *own = self.workers; own < self.workers + ctx->limits.threads; own++) {
        tn_run_reader_free(&own->first);
        tn_run_reader_free(&own->rest);
    }
    tn_arena_free(ctx, &arena);
    return status;
}

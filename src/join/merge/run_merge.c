/* One reader stays at the first inner row that is not below the outer key, and another goes on
 * where that key's rows pass the end of the block. So backing up reads nothing again, unless a key
 * has whole blocks of rows. */
#include "join/merge/run_merge.h"

#include "join/candidates.h"
#include "join/merge/streaming.h"

#define SEEK_WASTE (2 * TN_READS_PER_SORT)  /* of a key that goes back */
#define LOAD_WASTE (16 * TN_READS_PER_SORT) /* of each block that is read for it */

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_run_reader first, rest;
    const tn_row_layout *layout;
    tn_candidates found;
    tn_normal_keys normal; /* of rows that stream */
} merger;

typedef struct {
    tn_stage stage;
    const tn_sweep *sweep;
    tn_key_form form;
    merger *workers;
} merging;

static TN_ALWAYS_INLINE int compare(const merger *own, const tn_row *row, tn_text key) {
    return tn_compare_bytes(tn_row_long_key(own->layout, row), key);
}

/* Pairs point into the blocks that the readers hold. */
static tn_status let_go(merger *own, const tn_run_reader *reader) {
    return reader->is_loaded ? tn_candidates_flush(&own->found) : TN_OK;
}

static tn_status seek(merger *own, tn_text key) {
    TN_TRY(let_go(own, &own->first));
    return tn_run_seek(&own->first, key);
}

static tn_status advance(merger *own, tn_text key) {
    if (!own->first.block) return TN_OK;
    const tn_run_block *block = own->first.block;
    if (compare(own, tn_run_row(block, own->first.row), key) >= 0 ||
        tn_run_seek_in_block(&own->first, key))
        return TN_OK;
    if (own->rest.block && own->rest.number > own->first.number) {
        tn_run_reader ahead = own->rest;
        own->rest = own->first;
        own->first = ahead;
    }
    return seek(own, key);
}

static tn_status pair_up(merger *own, size_t row, tn_text key) {
    const tn_run_block *block = own->first.block;
    for (uint64_t number = own->first.number, next = own->first.row; block; next = 0) {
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

static tn_status finish_batch(merger *own) {
    TN_TRY(tn_candidates_flush(&own->found));
    return tn_emission_end(&own->found.emission);
}

static tn_status merge_sorted(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    const merging *self = (merging *)sink;
    merger *own = &self->workers[worker];
    const tn_text *keys = batch->keys->bytes;
    tn_candidates_begin(&own->found, self->sweep, worker, batch);
    for (size_t row = 0; row < batch->count && tn_key_may_match(keys[row]); row++) {
        TN_TRY(row ? advance(own, keys[row]) : seek(own, keys[row]));
        TN_TRY(pair_up(own, row, keys[row]));
    }
    return finish_batch(own);
}

static tn_status merge_streamed(void *argument, unsigned worker, const tn_batch *batch,
                                uint64_t *waste) {
    const merging *self = argument;
    const tn_sweep *sweep = self->sweep;
    merger *own = &self->workers[worker];
    const tn_column *columns = batch->columns + sweep->inputs[sweep->outer]->schema.count;
    TN_TRY(tn_keys_normalise(sweep->ctx, &own->normal, &self->form, columns, NULL, batch->count));
    const tn_text *keys = own->normal.keys;
    const uint16_t *rows = own->normal.matchable.rows;
    tn_candidates_begin(&own->found, sweep, worker, batch);
    *waste = 0;
    for (size_t i = 0; i < own->normal.matchable.count; i++) {
        const tn_text key = keys[rows[i]];
        const bool goes_back = i && tn_compare_bytes(key, keys[rows[i - 1]]) < 0;
        const uint64_t loads = own->first.loads;
        TN_TRY(i && !goes_back ? advance(own, key) : seek(own, key));
        if (goes_back) *waste += SEEK_WASTE + LOAD_WASTE * (own->first.loads - loads);
        TN_TRY(pair_up(own, rows[i], key));
    }
    return finish_batch(own);
}

static tn_status merge(merging *self, tn_sweep *sweep, tn_key_sorter *outer, bool streams) {
    if (streams) {
        const tn_streaming how = {merge_streamed, self, true, .rest = tn_key_sorter_sink(outer)};
        bool has_rest;
        TN_TRY(tn_stream_outer(sweep, how, &has_rest));
        if (!has_rest) return TN_OK;
    }
    TN_TRY(tn_sweep_start_emitting(sweep, false));
    self->stage = tn_order_stage(&sweep->emitter->order, merge_sorted);
    return tn_key_sorter_drain(outer, &self->stage.sink);
}

tn_status tn_merge_with_run(tn_sweep *sweep, tn_key_sorter *outer, const tn_sorted_run *run,
                            bool streams) {
    tn_context *ctx = sweep->ctx;
    tn_arena arena = {0};
    merging self = {.sweep = sweep,
                    .form = tn_key_form_of(sweep->join, sweep->outer),
                    .workers = TN_NEW(ctx, &arena, merger, ctx->limits.threads)};
    if (!self.workers) return TN_FAILED;
    for (merger *own = self.workers; own < self.workers + ctx->limits.threads; own++) {
        own->first.run = own->rest.run = run;
        own->layout = &sweep->emitter->layouts[tn_other(sweep->outer)];
    }
    tn_status status = merge(&self, sweep, outer, streams);
    for (merger *own = self.workers; own < self.workers + ctx->limits.threads; own++) {
        tn_run_reader_free(&own->first);
        tn_run_reader_free(&own->rest);
        tn_buffer_free(ctx, &own->normal.bytes);
    }
    tn_sweep_note_memory(sweep, sweep->join->stats->sorts[sweep->outer].peak_memory +
                                    tn_sorted_run_footprint(run));
    tn_arena_free(ctx, &arena);
    return status;
}

/* nested_loop.c: the plain nested loop, which the other algorithms are measured against.
 * The inner input is stored once, in its order, and read again for each outer row. With signatures
 * it is indexed instead; if it is too large for that, the block nested loop takes over. */
#include "exec/in_turn.h"
#include "exec/store/row_tape.h"
#include "join/candidates.h"
#include "join/loop/signature_index.h"

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_tape_reader reader;
    uint64_t passes;
} loop_worker;

typedef struct {
    tn_stage stage;
    tn_sweep *sweep;
    tn_row_tape inner;
    bool is_too_large; /* for memory, and its tape has ended */
    tn_signature_index index;
    loop_worker *workers;
} nested_loop;

static tn_status store_batch(void *argument, const tn_batch *batch) {
    nested_loop *self = argument;
    if (self->is_too_large) return TN_OK;
    size_t next = 0;
    TN_TRY(tn_tape_write(&self->inner, batch, &next));
    self->is_too_large = next < batch->count;
    return TN_OK;
}

static tn_status store_inner(nested_loop *self) {
    tn_sweep *sweep = self->sweep;
    const tn_join_spec *spec = &sweep->join->spec;
    const tn_side side = tn_other(sweep->outer);
    /* Blocks cannot tell a row's first match. */
    const bool may_end = spec->signature_count && !spec->takes_first;
    if (may_end) TN_TRY(tn_sweep_make_repeatable(sweep, side));
    TN_TRY(tn_tape_init(sweep->ctx, &self->inner,
                        (tn_tape_settings){
                            .layout = &sweep->emitter->layouts[side],
                            .row_size = tn_join_row_size(spec, side),
                            .memory = sweep->memory,
                            .row_overhead = tn_signature_index_row_bytes(spec),
                            .traffic = may_end ? NULL : &sweep->join->stats->traffic,
                        }));
    TN_TRY(tn_run_in_turn(sweep->inputs[side], store_batch, self));
    return tn_tape_finish(&self->inner);
}

/* Pairs one outer row with the inner rows. Resident ones may wait unflushed for the next row's. */
static tn_status pass_over_inner(tn_tape_reader *reader, tn_candidates *found, uint16_t row) {
    const tn_emission *emission = &found->emission;
    tn_pairs *pairs = &found->pairs;
    while (!tn_emission_is_settled(emission, row)) {
        size_t count;
        TN_TRY(tn_tape_read(reader, pairs->stored + pairs->count, emission->room - pairs->count,
                            &count));
        if (!count) break;
        for (size_t i = 0; i < count; i++) pairs->rows[pairs->count + i] = row;
        pairs->count += count;
        if (pairs->count == emission->room || tn_tape_is_spilled(reader->tape))
            TN_TRY(tn_candidates_flush(found));
    }
    return TN_OK;
}

static tn_status join_batch(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    nested_loop *self = (nested_loop *)sink;
    const tn_sweep *sweep = self->sweep;
    if (self->index.sweep)
        return tn_signature_index_join(&self->index, worker, sweep->outer, batch);
    loop_worker *own = &self->workers[worker];
    tn_candidates found;
    tn_candidates_begin(&found, sweep, worker, batch);
    for (size_t row = 0; row < batch->count; row++) {
        own->passes++;
        tn_tape_rewind(&own->reader, &self->inner);
        TN_TRY(pass_over_inner(&own->reader, &found, (uint16_t)row));
    }
    TN_TRY(tn_candidates_flush(&found));
    return tn_emission_end(&found.emission);
}

static tn_status run(nested_loop *self) {
    tn_sweep *sweep = self->sweep;
    TN_TRY(store_inner(self));
    if (self->is_too_large) return TN_OK;
    if (sweep->join->spec.signature_count && !tn_tape_is_spilled(&self->inner))
        TN_TRY(tn_signature_index_build(&self->index, sweep, tn_other(sweep->outer), &self->inner));
    TN_TRY(tn_sweep_start_emitting(sweep, true));
    self->stage = tn_order_stage(&sweep->emitter->order, join_batch);
    const tn_operator *outer = sweep->inputs[sweep->outer];
    return outer->run(outer, &self->stage.sink);
}

tn_status tn_sweep_nested_loop(tn_sweep *sweep) {
    tn_context *ctx = sweep->ctx;
    tn_arena arena = {0};
    nested_loop self = {.sweep = sweep,
                        .workers = TN_NEW(ctx, &arena, loop_worker, ctx->limits.threads)};
    if (!self.workers) return TN_FAILED;
    tn_status status = run(&self);
    tn_sweep_stats *stats = sweep->join->stats;
    tn_sweep_note_memory(sweep, self.inner.store.peak);
    for (unsigned i = 0; i < ctx->limits.threads; i++) {
        stats->passes += self.workers[i].passes;
        stats->revisited += self.workers[i].reader.resident_bytes;
        tn_buffer_free(ctx, &self.workers[i].reader.loaded);
    }
    tn_signature_index_free(&self.index);
    tn_tape_destroy(&self.inner);
    tn_arena_free(ctx, &arena);
    return status == TN_OK && self.is_too_large ? tn_sweep_block_nested_loop(sweep) : status;
}

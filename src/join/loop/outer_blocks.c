#include "join/loop/outer_blocks.h"

#include "exec/in_turn.h"
#include "join/loop/signature_index.h"

/* The textbook's two pages, for the input and the output. The overflow's buffer lies in them. */
#define BUFFER_BYTES (16 * TN_KIB)

static tn_tape_settings settings_for(const tn_sweep *sweep) {
    return (tn_tape_settings){.layout = &sweep->emitter->layouts[sweep->outer],
                              .row_size = tn_join_row_size(&sweep->join->spec, sweep->outer)};
}

static tn_status begin_block(tn_outer_blocks *self) {
    const tn_sweep *sweep = self->sweep;
    tn_tape_settings settings = settings_for(sweep);
    settings.memory = sweep->memory - tn_min(BUFFER_BYTES, sweep->memory / 2);
    settings.row_overhead = tn_signature_index_row_bytes(&sweep->join->spec);
    tn_tape_destroy(&self->block);
    return tn_tape_init(sweep->ctx, &self->block, settings);
}

static tn_status end_block(tn_outer_blocks *self) {
    TN_TRY(tn_tape_finish(&self->block));
    tn_sweep_note_memory(self->sweep, self->block.store.peak);
    if (self->seeker) self->sweep->join->stats->revisited += self->block.store.partitions->bytes;
    return TN_OK;
}

/* Rows from a seeker. */

static bool is_worth_seeking(const tn_sweep *sweep) {
    const tn_join_spec *spec = &sweep->join->spec;
    /* These rows are sorted among the first sweep's, so they need the positions that it gave. */
    if (spec->ordered && sweep->is_second && sweep->outer == TN_LEFT) return false;
    double bytes = spec->inputs[sweep->outer]->estimate.rows * tn_join_row_size(spec, sweep->outer);
    return sweep->join->seekable[sweep->outer] && bytes > (double)sweep->memory / 2;
}

/* Positions are spread over the morsels that a scan would have, as the result's sort expects. */
static tn_status read_sought(tn_outer_blocks *self) {
    const tn_sweep *sweep = self->sweep;
    const tn_estimate estimate = sweep->join->spec.inputs[sweep->outer]->estimate;
    tn_numbering *numbering = &self->numbering;
    TN_TRY(tn_seeker_next(self->seeker, &self->rest));
    if ((double)numbering->rows * (double)tn_max(estimate.morsels, 1) >= estimate.rows)
        tn_numbering_begin(numbering, numbering->morsel + 1);
    if (!tn_number_rows(numbering, self->rest.count))
        return tn_fail(sweep->ctx, "too many rows to keep in order; use --unordered");
    self->rest.keys = &tn_no_keys;
    self->rest.positions = numbering->positions;
    return TN_OK;
}

static tn_status open_seeker(tn_outer_blocks *self) {
    TN_TRY(tn_seeker_open(self->sweep->join->seekable[self->sweep->outer], &self->seeker));
    tn_seeker_seek_range(self->seeker, 0, UINT64_MAX);
    return tn_outer_blocks_advance(self);
}

/* Rows from a pipeline. */

static tn_status store_batch(void *argument, const tn_batch *batch) {
    tn_outer_blocks *self = argument;
    size_t next = 0;
    if (!self->overflow.store.ctx) {
        TN_TRY(tn_tape_write(&self->block, batch, &next));
        if (next == batch->count) return TN_OK;
        tn_tape_settings settings = settings_for(self->sweep);
        settings.traffic = &self->sweep->join->stats->traffic;
        TN_TRY(tn_tape_init(self->sweep->ctx, &self->overflow, settings));
    }
    return tn_tape_write(&self->overflow, batch, &next);
}

static tn_status read_overflow(tn_outer_blocks *self) {
    tn_row *rows[TN_BATCH_ROWS];
    size_t count;
    TN_TRY(tn_tape_read(&self->reader, rows, self->sweep->ctx->batch_rows, &count));
    self->rest = tn_rows_decode(&self->decoder, rows, count, TN_DECODE_KEYS | TN_DECODE_POSITIONS);
    return TN_OK;
}

static tn_status run_pipeline(tn_outer_blocks *self) {
    const tn_sweep *sweep = self->sweep;
    TN_TRY(begin_block(self));
    TN_TRY(tn_run_in_turn(sweep->inputs[sweep->outer], store_batch, self));
    TN_TRY(end_block(self));
    if (!self->overflow.store.ctx) return TN_OK;
    TN_TRY(tn_tape_finish(&self->overflow));
    TN_TRY(tn_row_decoder_init(sweep->ctx, &self->arena, &self->decoder,
                               &sweep->emitter->layouts[sweep->outer]));
    tn_tape_rewind(&self->reader, &self->overflow);
    return read_overflow(self);
}

/* Either. */

tn_status tn_outer_blocks_open(tn_outer_blocks *blocks, const tn_sweep *sweep) {
    *blocks = (tn_outer_blocks){.sweep = sweep};
    return is_worth_seeking(sweep) ? open_seeker(blocks) : run_pipeline(blocks);
}

tn_status tn_outer_blocks_advance(tn_outer_blocks *blocks) {
    TN_TRY(begin_block(blocks));
    do {
        if (blocks->rest.count) TN_TRY(tn_tape_write(&blocks->block, &blocks->rest, &blocks->next));
        if (blocks->next < blocks->rest.count) break;
        blocks->next = 0;
        TN_TRY(blocks->seeker ? read_sought(blocks) : read_overflow(blocks));
    } while (blocks->rest.count);
    return end_block(blocks);
}

void tn_outer_blocks_close(tn_outer_blocks *blocks) {
    tn_context *ctx = blocks->sweep->ctx;
    tn_seeker_close(blocks->seeker);
    tn_buffer_free(ctx, &blocks->reader.loaded);
    tn_tape_destroy(&blocks->overflow);
    tn_tape_destroy(&blocks->block);
    tn_arena_free(ctx, &blocks->arena);
}

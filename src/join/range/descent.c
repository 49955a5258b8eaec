#include "join/range/descent.h"

#define DECODED_ROWS 32

tn_status tn_descent_init(tn_descent *descent, tn_arena *arena, const tn_sweep *sweep,
                          const tn_sorted_run *run, const tn_block_reaches *block_reaches,
                          tn_offers *holder) {
    *descent = (tn_descent){.block_reaches = block_reaches,
                            .ctx = sweep->ctx,
                            .layout = &sweep->emitter->layouts[tn_other(sweep->outer)],
                            .reach_column = tn_range_columns_of(sweep).reach,
                            .seeker = {.run = run},
                            .walker = {.run = run},
                            .holder = holder};
    if (!block_reaches) return TN_OK;
    return tn_row_decoder_init(sweep->ctx, arena, &descent->decoder, descent->layout);
}

void tn_descent_free(tn_descent *descent) {
    if (!descent->ctx) return;
    tn_run_reader_free(&descent->seeker);
    tn_run_reader_free(&descent->walker);
    tn_buffer_free(descent->ctx, &descent->sought);
}

/* The least key that is above all within the limits. */
static tn_text key_above(char *to, tn_range_limits limits) {
    char *end = tn_copy(tn_copy(to, limits.head), limits.ceiling);
    *end++ = 0;
    return (tn_text){to, (size_t)(end - to)};
}

tn_status tn_descent_start(tn_descent *descent, tn_range_limits limits) {
    size_t size = limits.head.size + limits.ceiling.size + 1;
    TN_TRY(tn_buffer_reserve(descent->ctx, &descent->sought, size));
    tn_run_reader *seeker = &descent->seeker;
    TN_TRY(tn_run_seek(seeker, key_above(descent->sought.data, limits), &descent->end));
    descent->limits = limits;
    descent->block = seeker->block ? seeker->number : tn_sorted_run_blocks(seeker->run);
    if (!seeker->block) descent->end = 0;
    descent->decoded = SIZE_MAX;
    return TN_OK;
}

/* Has the walker at a block with rows to come, unless there is none. */
static tn_status find_rows(tn_descent *self) {
    if (!self->end) {
        if (self->block_reaches)
            TN_TRY(tn_block_reaches_skip(self->block_reaches, self->limits.floor, &self->block));
        if (!self->block) return TN_OK;
        self->block--;
        self->end = self->decoded = SIZE_MAX;
    }
    tn_run_reader *walker = &self->walker;
    if (!walker->block || walker->number != self->block) {
        if (walker->is_loaded) TN_TRY(tn_offers_flush(self->holder));
        TN_TRY(tn_run_read(walker, self->block));
    }
    self->end = tn_min(self->end, walker->block->count);
    return TN_OK;
}

static tn_text reach_of(tn_descent *self, size_t row) {
    if (row < self->decoded) {
        tn_row *rows[DECODED_ROWS];
        size_t count = tn_min(row + 1, tn_min(DECODED_ROWS, self->ctx->batch_rows));
        self->decoded = row + 1 - count;
        for (size_t i = 0; i < count; i++)
            rows[i] = tn_run_row(self->walker.block, self->decoded + i);
        tn_batch batch = tn_rows_decode(&self->decoder, rows, count, 0);
        self->reaches = tn_bounds_in(&batch, self->reach_column);
    }
    return self->reaches[row - self->decoded];
}

tn_status tn_descent_next(tn_descent *descent, tn_range_row *next) {
    const tn_range_limits limits = descent->limits;
    next->row = NULL;
    for (;;) {
        TN_TRY(find_rows(descent));
        if (!descent->end) return TN_OK;
        tn_row *row = tn_run_row(descent->walker.block, --descent->end);
        tn_text key = tn_row_long_key(descent->layout, row);
        if (!tn_begins_with(key, limits.head)) return TN_OK;
        next->tail = tn_key_tail(key, limits.head);
        next->reach = descent->block_reaches ? reach_of(descent, descent->end) : next->tail;
        if (tn_compare_bytes(tn_as_high(next->reach), limits.floor) >= 0) next->row = row;
        if (next->row || !descent->block_reaches) return TN_OK;
    }
}

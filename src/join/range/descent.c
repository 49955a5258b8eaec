#include "join/range/descent.h"

tn_descent tn_descent_of(const tn_sweep *sweep, const tn_sorted_run *run,
                         const tn_block_reaches *block_reaches, tn_offers *holder) {
    return (tn_descent){.block_reaches = block_reaches,
                        .ctx = sweep->ctx,
                        .layout = &sweep->emitter->layouts[tn_other(sweep->outer)],
                        .reach_column = tn_range_columns_of(sweep).reach,
                        .walker = {.run = run},
                        .holder = holder};
}

void tn_descent_free(tn_descent *descent) {
    if (!descent->ctx) return;
    tn_run_reader_free(&descent->walker);
    tn_buffer_free(descent->ctx, &descent->sought);
}

/* The least key that is above all within the limits. */
static tn_text key_above(char *to, tn_range_limits limits) {
    char *end = tn_copy(tn_copy(to, limits.head), limits.ceiling);
    *end++ = 0;
    return (tn_text){to, (size_t)(end - to)};
}

/* The block that a seeker has come to the end of is the one that the walker will want next. */
static tn_status pass_block_on(tn_descent *self, tn_run_reader *seeker, tn_text key) {
    if (!seeker->block || !seeker->is_loaded) return TN_OK;
    const tn_row *last = tn_run_row(seeker->block, seeker->block->count - 1);
    TN_TRY(tn_offers_flush(self->holder));
    if (tn_compare_bytes(tn_row_long_key(self->layout, last), key) >= 0) return TN_OK;
    const tn_buffer room = self->walker.room;
    self->walker = *seeker;
    *seeker = (tn_run_reader){seeker->run, .number = seeker->number + 1, .room = room};
    return TN_OK;
}

tn_status tn_descent_start(tn_descent *descent, tn_run_reader *seeker, tn_range_limits limits) {
    size_t size = limits.head.size + limits.ceiling.size + 1;
    TN_TRY(tn_buffer_reserve(descent->ctx, &descent->sought, size));
    const tn_text key = key_above(descent->sought.data, limits);
    if (!tn_run_seek_in_block(seeker, key)) {
        TN_TRY(pass_block_on(descent, seeker, key));
        const uint64_t loads = seeker->loads;
        TN_TRY(tn_run_seek(seeker, key));
        descent->loads += seeker->loads - loads;
    }
    descent->limits = limits;
    descent->block = seeker->block;
    descent->number = seeker->number;
    descent->end = seeker->row;
    return TN_OK;
}

/* Goes to the nearest earlier block that may have rows to come, unless there is none. */
static tn_status step_back(tn_descent *self) {
    if (self->block_reaches)
        TN_TRY(tn_block_reaches_skip(self->block_reaches, self->limits.floor, &self->number));
    if (!self->number) return TN_OK;
    tn_run_reader *walker = &self->walker;
    if (--self->number != walker->number || !walker->block) {
        if (walker->is_loaded) TN_TRY(tn_offers_flush(self->holder));
        TN_TRY(tn_run_read(walker, self->number));
        self->loads += walker->is_loaded;
    }
    self->block = walker->block;
    self->end = walker->block->count;
    return TN_OK;
}

tn_status tn_descent_next(tn_descent *descent, tn_range_row *next) {
    const tn_range_limits limits = descent->limits;
    next->row = NULL;
    for (;;) {
        if (!descent->end) TN_TRY(step_back(descent));
        if (!descent->end) return TN_OK;
        tn_row *row = tn_run_row(descent->block, --descent->end);
        tn_text key = tn_row_long_key(descent->layout, row);
        if (!tn_begins_with(key, limits.head)) return TN_OK;
        next->tail = tn_text_after(key, limits.head.size);
        next->reach = descent->block_reaches
                          ? tn_row_text(descent->layout, row, descent->reach_column)
                          : next->tail;
        if (tn_compare_bytes(tn_as_high(next->reach), limits.floor) >= 0) next->row = row;
        if (next->row || !descent->block_reaches) return TN_OK;
    }
}

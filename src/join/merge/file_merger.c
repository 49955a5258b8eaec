#include "join/merge/file_merger.h"

#define CACHED_ROWS (256 * TN_KIB) /* more are held only for a key that has more */

tn_status tn_file_merger_open(tn_file_merger *merger, const tn_sweep *sweep,
                              const tn_key_directory *directory, size_t memory) {
    merger->sweep = sweep;
    merger->layout = &sweep->emitter->layouts[tn_other(sweep->outer)];
    merger->memory = memory;
    tn_ordered_keys_init(&merger->outer, sweep);
    return tn_file_cursor_open(&merger->cursor, sweep, directory);
}

void tn_file_merger_close(tn_file_merger *merger) {
    if (!merger->sweep) return;
    tn_file_cursor_close(&merger->cursor);
    tn_ordered_keys_free(&merger->outer);
    tn_buffer_free(merger->sweep->ctx, &merger->previous.bytes);
    tn_buffer_free(merger->sweep->ctx, &merger->held);
}

static tn_batch batch_to_store(const tn_file_merger *self) {
    tn_batch batch = self->cursor.batch;
    batch.keys = &tn_no_keys;
    return batch;
}

static void write_rows(tn_file_merger *self) {
    if (!self->unwritten.count) return;
    tn_batch batch = batch_to_store(self);
    tn_rows_encode(self->layout, &batch, self->sizes, self->unwritten.rows, self->places,
                   self->unwritten.count);
    self->unwritten.count = 0;
}

static tn_status flush(tn_file_merger *self) {
    write_rows(self);
    return tn_candidates_flush(&self->found);
}

/* Keeps only the group, and that only if there is room for it. */
static tn_status make_room(tn_file_merger *self, size_t stride) {
    TN_TRY(flush(self));
    size_t kept = self->held_size - self->group.start;
    const size_t needed = kept + stride;
    /* Growing takes the old room and the new one together, and both are rounded up. */
    if (kept && needed > self->held.capacity && 5 * needed > self->memory)
        self->group.is_whole = false;
    if (!self->group.is_whole) kept = 0;
    if (kept) memmove(self->held.data, self->held.data + self->group.start, kept);
    self->group.start = 0;
    self->held_size = kept;
    const size_t usual = tn_min(self->memory, CACHED_ROWS);
    return tn_buffer_grow(self->sweep->ctx, &self->held, tn_max(kept + stride, usual), kept);
}

/* Gives the cursor's next row a place in the group. */
static TN_ALWAYS_INLINE tn_status hold_next(tn_file_merger *self, tn_row **stored) {
    if (TN_UNLIKELY(!self->is_measured)) {
        tn_batch batch = batch_to_store(self);
        tn_rows_measure(self->layout, &batch, self->sizes);
        self->is_measured = true;
    }
    const uint16_t row = tn_file_cursor_row(&self->cursor, self->cursor.next++);
    const size_t stride = tn_row_stride(self->sizes[row]);
    if (self->held_size == self->group.start)
        self->group.offset = self->cursor.batch.positions[row];
    if (TN_UNLIKELY(self->held_size + stride > self->held.capacity))
        TN_TRY(make_room(self, stride));
    char *place = self->places[self->unwritten.count] = self->held.data + self->held_size;
    self->unwritten.rows[self->unwritten.count++] = row;
    self->held_size += stride;
    *stored = (tn_row *)place;
    (*stored)->size = self->sizes[row];
    return TN_OK;
}

/* Moves on to the first row that is not below `key`, and tells whether it has that key. */
static TN_ALWAYS_INLINE tn_status find(tn_file_merger *self, tn_key_order order, tn_text key,
                                       bool *is_found) {
    tn_file_cursor *cursor = &self->cursor;
    do {
        for (size_t next = cursor->next; next < cursor->count; next++) {
            int result = tn_compare_in(order, tn_file_cursor_key(cursor, next), key);
            if (result < 0) continue;
            cursor->next = next;
            *is_found = result == 0;
            return TN_OK;
        }
        write_rows(self);
        self->is_measured = false;
        TN_TRY(tn_file_cursor_read(cursor, key, self->horizon));
    } while (cursor->count);
    *is_found = false;
    return TN_OK;
}

static TN_ALWAYS_INLINE tn_status add(tn_file_merger *self, size_t row, tn_row *stored) {
    return tn_candidates_add(&self->found, row, stored) ? flush(self) : TN_OK;
}

/* Pairs an outer row with the group, and then with the rows that the cursor has yet to add. */
static TN_ALWAYS_INLINE tn_status pair_up(tn_file_merger *self, tn_key_order order, size_t row,
                                          tn_text key) {
    for (size_t at = self->group.start; at < self->held_size;) {
        tn_row *stored = (tn_row *)(self->held.data + at);
        at += tn_row_stride(stored->size);
        TN_TRY(add(self, row, stored));
        if (tn_candidates_suffice(&self->found, row)) return TN_OK;
    }
    while (!self->group.has_ended) {
        bool is_found;
        TN_TRY(find(self, order, key, &is_found));
        if (!is_found) break;
        tn_row *stored;
        TN_TRY(hold_next(self, &stored));
        TN_TRY(add(self, row, stored));
        if (tn_candidates_suffice(&self->found, row)) return TN_OK;
    }
    self->group.has_ended = true;
    return TN_OK;
}

/* `step` compares the key with the outer one before it. */
static TN_ALWAYS_INLINE void choose_group(tn_file_merger *self, tn_text key, int step) {
    if (step == 0 && self->group.is_whole) return;
    if (TN_UNLIKELY(step == 0)) tn_file_cursor_return_to(&self->cursor, self->group.offset);
    if (TN_UNLIKELY(step < 0)) tn_file_cursor_rewind(&self->cursor, key);
    self->cursor.is_repeating = step == 0;
    self->group = (tn_held_group){.start = self->held_size, .is_whole = true};
}

static TN_ALWAYS_INLINE tn_status merge(tn_file_merger *self, tn_key_order order) {
    const tn_selection *rows = &self->outer.normal.matchable;
    if (!rows->count) return TN_OK;
    self->horizon = self->outer.keys[rows->rows[rows->count - 1]];
    tn_text previous = self->previous.key;
    for (size_t i = 0; i < rows->count; i++) {
        const tn_text key = self->outer.keys[rows->rows[i]];
        choose_group(self, key, previous.data ? tn_compare_in(order, key, previous) : 1);
        TN_TRY(pair_up(self, order, rows->rows[i], key));
        previous = key;
    }
    return tn_key_keep(self->sweep->ctx, &self->previous, self->horizon);
}

tn_status tn_file_merger_push(tn_file_merger *merger, unsigned worker, const tn_batch *batch) {
    const tn_sweep *sweep = merger->sweep;
    const tn_column *keys = batch->columns + sweep->inputs[sweep->outer]->schema.count;
    TN_TRY(tn_ordered_keys_make(&merger->outer, keys, batch->count));
    tn_candidates_begin(&merger->found, sweep, worker, batch);
    TN_TRY(merger->outer.order == TN_BY_BYTES ? merge(merger, TN_BY_BYTES)
                                              : merge(merger, TN_BY_SIZE_THEN_BYTES));
    TN_TRY(flush(merger));
    return tn_emission_end(&merger->found.emission);
}

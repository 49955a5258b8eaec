#include "exec/sort/top_rows.h"

#include "exec/sort/radix.h"

#define FIRST_BUFFER (24 * TN_KIB)

static bool may_be_needed(const tn_top_rows *top, tn_text key) {
    if (!top->threshold_end) return true;
    const char *threshold = top->buffer.data + top->threshold_end - top->threshold_size;
    return tn_compare_bytes(key, (tn_text){threshold, top->threshold_size}) < 0;
}

/* The entries for sorting the rows follow them in the buffer. */
static size_t room_for(size_t count, size_t size) {
    return tn_round_up(size, sizeof(tn_sort_entry)) + count * TN_ENTRY_BYTES;
}

/* Marks the rows that are needed, and returns the last of them in order. */
static const tn_row *mark_needed(tn_top_rows *top) {
    tn_sort_entry *entries = (tn_sort_entry *)(top->buffer.data + room_for(0, top->size));
    tn_row *row = (tn_row *)top->buffer.data;
    for (size_t i = 0; i < top->count; i++, row = tn_row_after(row))
        entries[i] = (tn_sort_entry){0, row};
    tn_radix_sort(top->layout, entries, entries + top->count, top->count);
    for (size_t i = 0; i < top->needed; i++) entries[i].row->matched = true;
    return entries[top->needed - 1].row;
}

tn_row *tn_top_rows_prune(tn_top_rows *top) {
    tn_row *const first = (tn_row *)top->buffer.data;
    if (top->count <= top->needed) return first;
    const tn_row *last_needed = mark_needed(top);
    tn_row *to = first;
    for (tn_row *row = first, *next, *end = (tn_row *)(top->buffer.data + top->size); row < end;
         row = next) {
        next = tn_row_after(row);
        if (!row->matched) continue;
        row->matched = false;
        memmove(to, row, row->size);
        if (row == last_needed) {
            tn_text key = tn_row_long_key(top->layout, to);
            top->threshold_end = (size_t)(key.data - top->buffer.data) + key.size;
            top->threshold_size = key.size;
        }
        to = tn_row_after(to);
    }
    top->count = top->needed;
    top->size = (size_t)((char *)to - top->buffer.data);
    return first;
}

static bool has_room(const tn_top_rows *top, size_t stride) {
    return room_for(top->count + 1, top->size + stride) <= top->buffer.capacity;
}

/* Rows are sorted only when half of them can go, so each costs a bounded share of the sorting. */
static tn_status try_to_make_room(tn_top_rows *top, size_t stride) {
    if (top->count >= 2 * top->needed) tn_top_rows_prune(top);
    size_t least = room_for(top->count + 1, top->size + stride);
    if (least <= top->buffer.capacity || least > top->memory) return TN_OK;
    return tn_buffer_grow(top->ctx, &top->buffer, tn_clamp(2 * least, FIRST_BUFFER, top->memory),
                          top->size);
}

tn_status tn_top_rows_add(tn_top_rows *top, const tn_batch *batch, tn_selection *overflow) {
    const tn_text *bytes = batch->keys->bytes;
    overflow->count = 0;
    uint16_t row = 0;
    while (row < batch->count && !may_be_needed(top, bytes[row])) row++;
    if (row == batch->count) return TN_OK;

    tn_keys keys = {.bytes = bytes};
    memset(keys.classes, TN_KEY_LONG, batch->count);
    tn_batch stored = *batch;
    stored.keys = &keys;
    uint32_t sizes[TN_BATCH_ROWS];
    tn_rows_measure(top->layout, &stored, sizes);
    for (; row < batch->count; row++) {
        if (!may_be_needed(top, bytes[row])) continue;
        size_t stride = tn_row_stride(sizes[row]);
        if (!has_room(top, stride)) TN_TRY(try_to_make_room(top, stride));
        if (!has_room(top, stride)) {
            overflow->rows[overflow->count++] = row;
            continue;
        }
        char *place = top->buffer.data + top->size;
        tn_rows_encode(top->layout, &stored, sizes, &row, &place, 1);
        top->size += stride;
        top->count++;
    }
    return TN_OK;
}

void tn_top_rows_free(tn_top_rows *top) { tn_buffer_free(top->ctx, &top->buffer); }

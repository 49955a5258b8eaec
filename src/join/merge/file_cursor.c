#include "join/merge/file_cursor.h"

#define WORTH_SKIPPING (32 * TN_KIB)

tn_status tn_file_cursor_open(tn_file_cursor *cursor, const tn_sweep *sweep,
                              const tn_key_directory *directory) {
    const tn_side side = tn_other(sweep->outer);
    *cursor = (tn_file_cursor){.directory = directory,
                               .first_key = tn_join_payload(&sweep->join->spec, side).count};
    tn_ordered_keys_init(&cursor->ordered, sweep);
    return tn_seeker_open(sweep->join->seekable[side], &cursor->seeker);
}

void tn_file_cursor_close(tn_file_cursor *cursor) {
    tn_seeker_close(cursor->seeker);
    tn_ordered_keys_free(&cursor->ordered);
}

void tn_file_cursor_return_to(tn_file_cursor *cursor, uint64_t offset) {
    cursor->next = cursor->count = 0;
    cursor->place = cursor->end = offset;
    cursor->is_reading = false;
}

static bool is_below(const tn_file_cursor *cursor, size_t index, tn_text key) {
    return tn_compare_in(cursor->ordered.order, tn_file_cursor_key(cursor, index), key) < 0;
}

void tn_file_cursor_rewind(tn_file_cursor *cursor, tn_text key) {
    if (!cursor->next || !is_below(cursor, 0, key)) {
        tn_file_cursor_return_to(cursor, tn_key_directory_start(cursor->directory, key));
        return;
    }
    for (; !is_below(cursor, cursor->next - 1, key); cursor->next--) cursor->waste++;
}

/* Reading ahead to the horizon pays only where the keys lie close: not just after a jump. */
static void choose_range(tn_file_cursor *cursor, tn_text key, tn_text horizon) {
    if (!cursor->is_reading && cursor->end == UINT64_MAX) return;
    const uint64_t start = tn_key_directory_start(cursor->directory, key);
    if (start > cursor->end || (start > cursor->place && start - cursor->place > WORTH_SKIPPING))
        tn_file_cursor_return_to(cursor, start);
    if (cursor->is_reading) return;
    uint64_t end = tn_key_directory_end(cursor->directory, key);
    if (end <= cursor->end) return;
    if (cursor->place < cursor->end)
        end = tn_max(end, tn_key_directory_end(cursor->directory, horizon));
    tn_seeker_seek_range(cursor->seeker, cursor->end, end);
    cursor->end = end;
    cursor->is_reading = true;
}

static tn_status read_batch(tn_file_cursor *cursor) {
    tn_batch *batch = &cursor->batch;
    TN_TRY(tn_seeker_next(cursor->seeker, batch));
    cursor->is_reading = batch->count > 0;
    if (!batch->count) return TN_OK;
    cursor->rows_read += batch->count;
    cursor->place = batch->positions[batch->count - 1];
    if (cursor->place <= cursor->furthest && !cursor->is_repeating) cursor->waste += batch->count;
    cursor->furthest = tn_max(cursor->furthest, cursor->place);
    TN_TRY(
        tn_ordered_keys_make(&cursor->ordered, batch->columns + cursor->first_key, batch->count));
    cursor->count = cursor->ordered.normal.matchable.count;
    return TN_OK;
}

tn_status tn_file_cursor_read(tn_file_cursor *cursor, tn_text key, tn_text horizon) {
    cursor->next = cursor->count = 0;
    while (!cursor->count) {
        choose_range(cursor, key, horizon);
        if (!cursor->is_reading) break;
        TN_TRY(read_batch(cursor));
    }
    return TN_OK;
}

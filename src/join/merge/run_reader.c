#include "join/merge/run_directory.h"

static tn_status load(const tn_sorted_run *run, const tn_spill_file *file, void *to, size_t size,
                      uint64_t offset) {
    run->traffic->read += size;
    return tn_spill_read(run->ctx, file, to, size, offset);
}

static tn_status look_up(const tn_sorted_run *run, uint64_t number, tn_run_entry *entry) {
    if (number >= run->resident_entries)
        return load(run, &run->entry_file, entry, sizeof *entry,
                    (number - run->resident_entries) * sizeof *entry);
    *entry = ((const tn_run_entry *)run->entries.data)[number];
    return TN_OK;
}

void tn_run_reader_free(tn_run_reader *reader) {
    if (reader->run) tn_buffer_free(reader->run->ctx, &reader->room);
    reader->block = NULL;
}

tn_status tn_run_read(tn_run_reader *reader, uint64_t number) {
    const tn_sorted_run *run = reader->run;
    if (reader->block && reader->number == number) return TN_OK;
    *reader = (tn_run_reader){run, .number = tn_min(number, run->blocks), .loads = reader->loads,
                              .room = reader->room};
    if (number >= run->blocks) return TN_OK;
    tn_run_entry entry;
    TN_TRY(look_up(run, number, &entry));
    reader->block = entry.resident;
    if (entry.resident) return TN_OK;
    TN_TRY(tn_buffer_reserve(run->ctx, &reader->room, tn_max(entry.size, run->pool.block_size)));
    TN_TRY(load(run, &run->block_file, reader->room.data, entry.size, entry.offset));
    reader->block = (const tn_run_block *)reader->room.data;
    reader->is_loaded = true;
    reader->loads++;
    return TN_OK;
}

static TN_ALWAYS_INLINE bool row_is_below(const tn_run_reader *reader, size_t row, tn_text key) {
    tn_text own = tn_row_long_key(reader->run->layout, tn_run_row(reader->block, row));
    return tn_compare_bytes(own, key) < 0;
}

/* Whether all of a block's keys are below `key`. It is read only if the directory cannot tell. */
static tn_status block_is_below(tn_run_reader *reader, uint64_t number, tn_text key, bool *below) {
    if (!reader->block || reader->number != number) {
        tn_run_entry entry;
        TN_TRY(look_up(reader->run, number, &entry));
        tn_text start = {entry.key_start, tn_min(entry.key_size, TN_RUN_KEY_START)};
        *below = tn_compare_bytes(start, key) < 0;
        if (start.size == entry.key_size || tn_shared_size(start, key, 0) < start.size)
            return TN_OK;
        TN_TRY(tn_run_read(reader, number));
    }
    *below = reader->block && row_is_below(reader, reader->block->count - 1, key);
    return TN_OK;
}

/* Finds the first block that is not below `key`: in doubling steps from the reader's own until
 * they overshoot, and then by halves. */
static tn_status find_block(tn_run_reader *reader, tn_text key, uint64_t *number) {
    uint64_t low = 0, high = reader->run->blocks;
    for (uint64_t probe = tn_min(reader->number, high - 1), step = 1; low < high; step *= 2) {
        bool below;
        TN_TRY(block_is_below(reader, probe, key, &below));
        if (below)
            low = probe + 1;
        else
            high = probe;
        uint64_t middle = low + (high - low) / 2;
        step = tn_min(step, high - low);
        probe = below ? tn_min(probe + step, middle) : tn_max(probe - step, middle);
    }
    *number = low;
    return TN_OK;
}

/* The first row from `low` up to `high` that is not below `key`, or else `high`. */
static size_t bisect(const tn_run_reader *reader, size_t low, size_t high, tn_text key) {
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (row_is_below(reader, middle, key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Goes on in doubling steps from where the latest seek ended. */
bool tn_run_seek_in_block(tn_run_reader *reader, tn_text key) {
    if (!reader->block) return false;
    const size_t count = reader->block->count;
    size_t low = 0, high = reader->row;
    for (size_t step = 1; high < count && row_is_below(reader, high, key); step *= 2) {
        low = high + 1;
        high = tn_min(high + step, count);
    }
    if (!low && high && row_is_below(reader, high - 1, key)) return true;
    const size_t row = bisect(reader, low, high, key);
    if (row == count || (!row && reader->number)) return false;
    reader->row = row;
    return true;
}

tn_status tn_run_seek(tn_run_reader *reader, tn_text key) {
    if (tn_run_seek_in_block(reader, key)) return TN_OK;
    uint64_t number;
    TN_TRY(find_block(reader, key, &number));
    TN_TRY(tn_run_read(reader, number));
    if (reader->block) reader->row = bisect(reader, 0, reader->block->count - 1, key);
    return TN_OK;
}

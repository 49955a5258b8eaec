#include "join/range/earliest.h"

#define FAN 16

static void consider(const tn_earliest *self, size_t level, size_t first, size_t end,
                     tn_sort_entry *best) {
    for (size_t i = first; i < end; i++) {
        tn_sort_entry one = self->levels[level][i];
        if (!level) one.key = tn_row_position(one.row);
        if (one.key < best->key) *best = one;
    }
}

tn_status tn_earliest_build(tn_context *ctx, tn_earliest *earliest, const tn_directory *directory) {
    TN_TRY(tn_buffer_reserve(ctx, &earliest->buffer,
                             (directory->count / (FAN - 1) + 1) * sizeof(tn_sort_entry)));
    tn_sort_entry *to = (tn_sort_entry *)earliest->buffer.data;
    earliest->levels[0] = directory->entries;
    for (size_t level = 1, count = directory->count / FAN; count; level++, count /= FAN) {
        earliest->levels[level] = to;
        for (size_t i = 0; i < count; i++, to++) {
            *to = (tn_sort_entry){.key = UINT64_MAX};
            consider(earliest, level - 1, i * FAN, (i + 1) * FAN, to);
        }
    }
    return TN_OK;
}

static size_t first_that_reaches(const tn_directory *directory, tn_stretch rows,
                                 const tn_bound *floor) {
    while (rows.first < rows.end) {
        const uint32_t middle = rows.first + (rows.end - rows.first) / 2;
        if (tn_compare_reach(directory, middle, directory->entries[middle].key, floor) < 0)
            rows.first = middle + 1;
        else
            rows.end = middle;
    }
    return rows.first;
}

tn_row *tn_earliest_find(const tn_earliest *earliest, const tn_directory *directory,
                         tn_stretch rows, const tn_bound *floor) {
    tn_sort_entry best = {.key = UINT64_MAX};
    size_t first = first_that_reaches(directory, rows, floor), end = rows.end;
    for (size_t level = 0; first < end; level++) {
        const size_t inner_first = tn_min((first + FAN - 1) / FAN * FAN, end);
        const size_t inner_end = tn_max(end / FAN * FAN, inner_first);
        consider(earliest, level, first, inner_first, &best);
        consider(earliest, level, inner_end, end, &best);
        first = inner_first / FAN, end = inner_end / FAN;
    }
    return best.row;
}
